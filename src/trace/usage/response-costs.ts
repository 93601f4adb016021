import * as Effect from "effect/Effect"
import { loadPrices } from "../../model/mod.ts"
import { jsonList } from "../../store/mod.ts"
import { PROMPT_SQL } from "../convert/caveats.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { type Chargeable, chargeOf } from "../rules/charge.ts"

interface Response extends Chargeable {
  readonly piece: number
  readonly seq: number
}

/** Gives the cost of any step of these sessions, by its place in the corpus. A copy of another's response costs nothing. */
export const responseCosts = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>) {
  const prices = yield* loadPrices
  const responses = yield* readCatalog(
    (sql) => sql<Response>`
      select responses.*, ts as at, ${sql.literal(PROMPT_SQL)} as prompt
      from sources join pieces on source_id = sources.id join responses on piece = pieces.id
      where sources.session_id in ${jsonList(sql, sessions)} and not is_outranked and not is_borrowed`,
  )
  const costs = new Map(responses.map((each) => [`${each.piece} ${each.seq}`, chargeOf(each, prices).usd]))
  return (piece: number, seq: number): number => costs.get(`${piece} ${seq}`) ?? 0
})
