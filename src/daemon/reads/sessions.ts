import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NoArguments, NonBlank, operation, wholeNumber } from "../../contract/mod.ts"
import { modelErrors, Totals } from "../../model/mod.ts"
import { type Span, Strings, unique } from "../../platform/mod.ts"
import {
  costliestFirst,
  EmbeddingMismatch,
  filterErrors,
  filtersOf,
  Hit,
  inCorpus,
  listSessions,
  NoEmbeddings,
  patternsOf,
  type SessionRecord,
  SessionSummary,
  sessionErrors,
  summarise,
  Trace,
  termsIn,
  usageReport,
} from "../../trace/mod.ts"
import { filters, pageRead, summariesOf } from "./shared.ts"

export const agents = operation({
  ...pageRead,
  path: "explorer agents",
  description: "name the agents that have a session, whether or not their tokens are known",
  input: NoArguments,
  output: Schema.Struct({ agents: Strings }),
  errors: filterErrors,
  run: () =>
    inCorpus(undefined)(
      Effect.map(listSessions({}), (all) => ({ agents: unique(all.map(({ agent }) => agent)).toSorted() })),
    ),
})

const beginsOrEndsIn = ({ start, end }: Span, { started_at, ended_at }: SessionRecord): boolean =>
  (started_at ?? 0) >= start || (ended_at ?? 0) < end

export const sessions = operation({
  ...pageRead,
  path: "explorer sessions",
  description: "list the sessions of a period, with what each cost in it",
  input: Schema.Struct({ ...filters, sort: Schema.Literal("recent", "cost"), limit: wholeNumber(1) }),
  output: Schema.Struct({
    /** `in_period` is null for one that has no response in the period. */
    sessions: Schema.Array(Schema.Struct({ ...SessionSummary.fields, in_period: Schema.NullOr(Totals) })),
    total: Schema.Int,
    spent: Totals,
  }),
  errors: filterErrors,
  run: Effect.fnUntraced(function* ({ sort, limit, ...input }) {
    const { selection, span } = yield* filtersOf(input)
    const { rows, total: spent } = yield* usageReport({ by: "session", selection, span })
    const costs = new Map(costliestFirst(rows).map(({ key, ...totals }, rank) => [key, { totals, rank }]))
    const rankOf = ({ id }: SessionRecord) => costs.get(id)?.rank ?? costs.size
    // A session that only lay open during the period is not of it.
    const all = (yield* listSessions(selection, { span })).filter(
      (each) => !span || costs.has(each.id) || beginsOrEndsIn(span, each),
    )
    const shown = yield* summarise((sort === "cost" ? all.sort((a, b) => rankOf(a) - rankOf(b)) : all).slice(0, limit))
    return {
      sessions: shown.map((each) => ({ ...each, in_period: costs.get(each.session_id)?.totals ?? null })),
      total: all.length,
      spent,
    }
  }, inCorpus(undefined)),
})

const MOST_TITLED = 5

/** A title must match as it is shown, or a search could be used to guess a secret in one. */
const titledLike = Effect.fnUntraced(function* (text: string, input: Parameters<typeof filtersOf>[0]) {
  const { selection, span } = yield* filtersOf(input)
  const patterns = patternsOf(termsIn(text)).map((source) => new RegExp(source, "iu"))
  const matches = ({ title }: { readonly title: string | null }) =>
    patterns.length > 0 && patterns.every((pattern) => pattern.test(title ?? ""))
  const likely = (yield* listSessions(selection, { span })).filter(matches)
  return (yield* summarise(likely.slice(0, 20 * MOST_TITLED))).filter(matches).slice(0, MOST_TITLED)
})

export const search = operation({
  ...pageRead,
  path: "explorer search",
  description: "find sessions by their titles, and messages and tool calls by their words",
  input: Schema.Struct({ ...filters, text: NonBlank, k: wholeNumber(1, 1000) }),
  output: Schema.Struct({
    titled: Schema.Array(SessionSummary),
    hits: Schema.Array(Hit),
    /** Those that the hits are in. */
    sessions: Schema.Array(SessionSummary),
  }),
  errors: [...filterErrors, ...modelErrors, NoEmbeddings, EmbeddingMismatch, ...sessionErrors],
  run: Effect.fnUntraced(function* (input) {
    // By keywords, so that typing never calls a model.
    const { hits } = yield* Trace.search({ ...input, mode: "lexical", refresh: false })
    const sessions = yield* summariesOf(unique(hits.map(({ session_id }) => session_id)))
    return { titled: yield* titledLike(input.text, input), hits, sessions }
  }, inCorpus(undefined)),
})
