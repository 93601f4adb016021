import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { PriceGaps, promptTokensIn, Totals } from "../../model/mod.ts"
import {
  DAY_MS,
  dateIn,
  isoTime,
  NumberOrNull,
  parseRange,
  type Span,
  Strings,
  sumOf,
  unique,
} from "../../platform/mod.ts"
import {
  agentsWithoutOutcomes,
  FailureGroup,
  FrictionSummary,
  failureGroups,
  frictionSummary,
  keptFindings,
  leadingTopics,
  listSessions,
  profileOf,
  type Selection,
  type SessionRecord,
  SessionSummary,
  SpendFinding,
  summarise,
  TopicSummary,
  UsageRow,
  usageReport,
} from "../../trace/mod.ts"

const Advice = Schema.Struct({
  /** The largest of `trace profile`. They overlap. */
  findings: Schema.Array(SpendFinding),
  failures: Schema.Array(FailureGroup),
})

export const Activity = Schema.Struct({
  since: Schema.String,
  until: Schema.String,
  /** False when nothing happened lately, so that the period is the latest that has data. */
  is_recent: Schema.Boolean,
  sessions: Schema.Number,
  total: Totals,
  /** The share of input tokens that were read from the cache, in the sessions that record it. */
  cache_hit_rate: NumberOrNull,
  ...PriceGaps.fields,
  by_day: Schema.Array(UsageRow),
  by_model: Schema.Array(UsageRow),
  /** Their tokens and cost are those of the period. */
  costliest_sessions: Schema.Array(SessionSummary),
  ...Advice.fields,
  /** The agents that do not record some of their tokens. Absent if there are none. */
  tokens_unknown_for: Schema.optional(Strings),
  /** The agents that do not record whether some of their calls failed. Absent if there are none. */
  failures_unknown_for: Schema.optional(Strings),
  /** These two are empty until `trace analyze` has run. */
  topics: Schema.Array(TopicSummary),
  friction: Schema.Array(FrictionSummary),
})
export type Activity = typeof Activity.Type

const COSTLIEST_SESSIONS = 3
const LARGEST_FINDINGS = 3
const RECURRING_FAILURES = 4
const LEADING_TOPICS = 3

/** The `days` calendar days that end with the one that holds `instant`. */
const daysUpTo = (instant: number, days: number) => {
  const until = dateIn(instant, undefined)
  const since = isoTime(Date.parse(until) - (days - 1) * DAY_MS).slice(0, 10)
  return Effect.map(Effect.orDie(parseRange({ since, until }, { now: instant })), (span) => ({ since, until, span }))
}

/** It takes most of a digest's time, so it is kept until the sessions, or their cost, change. */
const adviceFor = (selection: Selection, span: Span, sessions: ReadonlyArray<SessionRecord>, total: Totals) =>
  keptFindings({
    schema: Advice,
    subjects: [{ name: `digest ${JSON.stringify(selection)}`, sessions, given: JSON.stringify([span, total]) }],
    find: Effect.fnUntraced(function* () {
      const [{ findings }, failures] = [yield* profileOf({ selection, span }), yield* failureGroups(selection, span)]
      const recurring = failures.filter(({ count }) => count > 1)
      return [{ findings: findings.slice(0, LARGEST_FINDINGS), failures: recurring.slice(0, RECURRING_FAILURES) }]
    }),
  }).pipe(Effect.head, Effect.catchTag("NoSuchElementException", Effect.die))

const hitRateOf = (sessions: ReadonlyArray<Totals>): number | null => {
  const known = sessions.filter(({ cache_read }) => cache_read !== null)
  const prompt = sumOf(known, promptTokensIn)
  return prompt > 0 ? Math.round((sumOf(known, ({ cache_read }) => cache_read ?? 0) / prompt) * 1e4) / 1e4 : null
}

/** What the selected sessions did and cost, in the last `days` or else in the latest such period that has any. */
export const activityOf = Effect.fnUntraced(function* (selection: Selection, days: number) {
  const now = yield* Clock.currentTimeMillis
  const lately = yield* daysUpTo(now, days)
  const is_recent = (yield* listSessions(selection, { span: lately.span, limit: 1 })).length > 0
  const [latest] = is_recent ? [] : yield* listSessions(selection, { limit: 1 })
  const { since, until, span } = latest ? yield* daysUpTo(latest.ended_at ?? 0, days) : lately

  const sessions = yield* listSessions(selection, { span })
  const { rows: by_day, total, ...gaps } = yield* usageReport({ by: "day", selection, span })
  const bySession = (yield* usageReport({ by: "session", selection, span })).rows
  const costliest = bySession.slice(0, COSTLIEST_SESSIONS)
  const summaries = yield* summarise(sessions.filter(({ id }) => costliest.some(({ key }) => key === id)))
  const silent = yield* agentsWithoutOutcomes(selection, span)
  const untold = new Set(bySession.flatMap(({ key, unknown_tokens }) => (unknown_tokens ? key : [])))
  const agents = unique(sessions.flatMap(({ id, agent }) => (untold.has(id) ? agent : []))).toSorted()
  return {
    since,
    until,
    is_recent,
    sessions: sessions.length,
    total,
    cache_hit_rate: hitRateOf(bySession),
    ...gaps,
    by_day,
    by_model: (yield* usageReport({ by: "model", selection, span })).rows,
    costliest_sessions: costliest.flatMap(({ key, ...totals }) =>
      summaries
        .filter(({ session_id }) => session_id === key)
        .map(({ cache_unsplit, unknown_tokens, ...summary }) => ({ ...summary, ...totals })),
    ),
    ...(yield* adviceFor(selection, span, sessions, total)),
    ...(agents.length > 0 && { tokens_unknown_for: agents }),
    ...(silent.length > 0 && { failures_unknown_for: silent }),
    topics: yield* leadingTopics(selection, span, LEADING_TOPICS),
    friction: yield* frictionSummary(selection, span),
  } satisfies Activity
})
