import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import type { PriceList } from "../../model/mod.ts"
import { MINUTE_MS, type Span } from "../../platform/mod.ts"
import { jsonList } from "../../store/mod.ts"
import { IS_TOTAL, PROMPT_SQL as PROMPT } from "../convert/caveats.ts"
import type { Chargeable } from "../rules/charge.ts"
import { ALL_TIME, isEverything, type Selection, selected } from "../storage/selection.ts"

/** Responses that share a price, a day in every time zone and, if asked for, a session. */
export interface Slice extends Chargeable {
  /** Empty unless slices were asked for by session. */
  readonly session: string
  /** The time of the first of them, if their transcript has times. */
  readonly at: number | null
  readonly responses: number
}

/** Every time zone's offset is a whole number of these. */
export const SLOT_MS = 15 * MINUTE_MS

/** The prompt lengths past which some model's price steps up. A new bundled one needs a migration that refills `usage`. */
export const PRICE_STEPS: ReadonlyArray<number> = [100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000]

const SUMMED = ["input", "output", "cache_read", "cache_creation", "cache_creation_1h", "searches", "recorded_usd"]
const SUMS = SUMMED.map((name) => `sum(${name}) as ${name}`).join(", ")

/** Responses that differ in any of these are charged differently. */
const CHARGED_BY = "band, model, tier, region, caveats, recorded_usd is null"

/** The rows of the catalog's `usage` table, from those responses that count and meet a condition. */
const summed = (sql: SqlClient, condition: Fragment, steps = PRICE_STEPS): Fragment =>
  sql`${sql.literal(`
  select piece, coalesce(ts, 0) / ${SLOT_MS} as slot, ${steps.map((step) => `(${PROMPT} > ${step})`).join(" + ")} as band,
    model, tier, region, caveats, min(session_id) as session_id, min(ts) as at, max(${PROMPT}) as prompt,
    sum(not caveats & ${IS_TOTAL}) as responses, ${SUMS}
  from responses where not is_outranked and not is_borrowed`)} and ${condition}
  group by piece, slot, ${sql.literal(CHARGED_BY)}`

/** Sums these pieces' responses again, after they were added or changed hands. */
export const sumUsageOf = Effect.fnUntraced(function* (
  pieces: ReadonlyArray<number>,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const changed = sql`piece in ${jsonList(sql, [...new Set(pieces)])}`
  yield* sql`delete from usage where ${changed}`
  yield* sql`insert into usage (
      piece, slot, band, model, tier, region, caveats, session_id, at, prompt, responses, ${sql.literal(SUMMED.join(", "))})
      ${summed(sql, changed)}`
})

const isWholeSlots = ({ start, end }: Span): boolean =>
  [start, end].every((edge) => edge % SLOT_MS === 0 || Math.abs(edge) === Number.MAX_SAFE_INTEGER)

const textOrNull = (value: unknown): string | null => (value === null ? null : String(value))
const numberOrNull = (value: unknown): number | null => (value === null ? null : Number(value))

/** The driver takes twice as long to make thousands of objects as it does lists. */
const sliceOf = (row: ReadonlyArray<unknown>): Slice => ({
  session: String(row[0]),
  at: numberOrNull(row[1]),
  model: textOrNull(row[2]),
  tier: textOrNull(row[3]),
  region: textOrNull(row[4]),
  prompt: Number(row[5]),
  responses: Number(row[6]),
  input: Number(row[7]),
  output: Number(row[8]),
  cache_read: Number(row[9]),
  cache_creation: Number(row[10]),
  cache_creation_1h: Number(row[11]),
  searches: Number(row[12]),
  recorded_usd: numberOrNull(row[13]),
  caveats: Number(row[14]),
})

/** The responses that count, summed as far as they can be before they are priced. */
export const usageSlices = Effect.fnUntraced(function* ({
  selection,
  span = ALL_TIME,
  perSession,
  prices,
}: {
  readonly selection: Selection
  readonly span?: Span
  readonly perSession: boolean
  readonly prices: PriceList
}): Effect.fn.Return<ReadonlyArray<Slice>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  // An agent may have most of the sessions, so it is quicker to ask of each row than to list them.
  const ofSessions = isEverything(selection)
    ? sql`true`
    : !selection.sessions && !selection.places
      ? sql`exists (select 1 from sessions where sessions.id = session_id and ${selected(sql, selection)})`
      : sql`piece in (
          select pieces.id from sessions
          join sources on sources.session_id = sessions.id join pieces on source_id = sources.id
          where ${selected(sql, selection)})`
  const within = (time: string) =>
    sql`${ofSessions} and coalesce(${sql.literal(time)}, 0) >= ${span.start} and coalesce(${sql.literal(time)}, 0) < ${span.end}`
  // The roll-up cannot be cut within a slot, or at a step that only a fetched table has.
  const steps = [...new Set([...PRICE_STEPS, ...prices.fetchedSteps])]
  const isRolledUp = isWholeSlots(span) && steps.length === PRICE_STEPS.length
  const rows = yield* sql`
      select ${sql.literal(perSession ? "session_id" : "''")} as session, min(at) as at, model, tier, region,
        max(prompt) as prompt, sum(responses) as responses, ${sql.literal(SUMS)}, caveats
      from ${isRolledUp ? sql`usage where ${within("at")}` : sql`(${summed(sql, within("ts"), steps)})`}
      group by slot, session, ${sql.literal(CHARGED_BY)}`.values
  return rows.map(sliceOf)
})
