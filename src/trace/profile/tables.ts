// The tables under the profile's SQL views. Their rows come from the same code as `trace profile`.
import * as Effect from "effect/Effect"
import { groupBy, jsonText } from "../../platform/mod.ts"
import { roundedCost } from "../rules/charge.ts"
import type { Loaded } from "../sql/foundations.ts"
import { columnsIn } from "../sql/relation.ts"
import { loadConversations } from "./loading.ts"
import { tallyOf } from "./profile.ts"
import type { Tally } from "./tally.ts"

const fromTallies = (
  name: string,
  columns: string,
  rowsOf: (tally: Tally) => ReadonlyArray<ReadonlyArray<unknown>>,
): Loaded => ({
  name,
  columns: columnsIn(`session_id, ${columns}`),
  needsPrices: true,
  rows: Effect.fnUntraced(function* ({ sessions, prices }) {
    const bySession = groupBy(yield* loadConversations({ sessions }, undefined), ({ session }) => session)
    const rows = yield* Effect.forEach(bySession, ([session, own]) =>
      Effect.map(tallyOf(own, prices), (tally) => rowsOf(tally).map((row) => [session, ...row])),
    )
    return jsonText(rows.flat())
  }),
})

export const profileTables: ReadonlyArray<Loaded> = [
  fromTallies("_profile_parts", "kind, key, usd DOUBLE", (tally) =>
    tally.parts().map(({ kind, key, usd }) => [kind, key, usd]),
  ),
  fromTallies("_cache_rewrites", "at_ms BIGINT, cause, tokens BIGINT, usd DOUBLE, idle_ms BIGINT", ({ rewrites }) =>
    rewrites.map(({ at, cause, tokens, usd, idleMs }) => [at, cause, tokens, roundedCost(usd), idleMs]),
  ),
]
