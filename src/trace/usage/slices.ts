import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { MINUTE_MS, type Span } from "../../contract/mod.ts"
import type { Usage } from "../convert/rows.ts"
import { isEverything, type Selection, selected } from "../corpus/selection.ts"

/** Responses that share a price, a day in every time zone and, if asked for, a session. */
export interface Slice extends Usage {
  /** Empty unless slices were asked for by session. */
  readonly session: string
  /** The time of the first of them, if their transcript has times. */
  readonly at: number | null
  readonly model: string | null
  readonly tier: string | null
  /** The longest of their prompts. */
  readonly prompt: number
  readonly responses: number
}

/** Every time zone's offset is a whole number of these. */
const SLOT_MS = 15 * MINUTE_MS
/** Prices step up for long prompts only at multiples of the band, and never below the shortest. */
const BAND_TOKENS = 8000
const SHORTEST_STEP = 32_000

/** The responses that count, summed as far as they can be before they are priced. */
export const usageSlices = ({
  selection,
  span,
  perSession,
}: {
  readonly selection: Selection
  readonly span?: Span | undefined
  readonly perSession: boolean
}): Effect.Effect<ReadonlyArray<Slice>, SqlError, SqlClient> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const prompt = sql.literal("input + cache_read + cache_creation")
    const conditions = [
      "not is_outranked and not is_borrowed",
      ...(span ? [sql`coalesce(ts, 0) >= ${span.start} and coalesce(ts, 0) < ${span.end}`] : []),
      ...(isEverything(selection)
        ? []
        : [
            sql`piece in (
              select pieces.id from sessions
              join sources on sources.session_id = sessions.id join pieces on source_id = sources.id
              where ${selected(sql, selection)})`,
          ]),
    ]
    return yield* sql<Slice>`
      select ${sql.literal(perSession ? "session_id" : "''")} as session, min(ts) as at, model, tier,
        max(${prompt}) as prompt, count(*) as responses, sum(input) as input, sum(output) as output,
        sum(cache_read) as cache_read, sum(cache_creation) as cache_creation, sum(cache_creation_1h) as cache_creation_1h
      from responses where ${sql.and(conditions)}
      group by ts / ${sql.literal(String(SLOT_MS))}, session, model, tier,
        (max(${prompt}, ${sql.literal(String(SHORTEST_STEP))}) - 1) / ${sql.literal(String(BAND_TOKENS))}`
  })
