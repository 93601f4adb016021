import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NonBlank, operation, wholeNumber } from "../../contract/mod.ts"
import { sumOf } from "../../platform/mod.ts"
import {
  CarriedCall,
  callsBehind,
  filterErrors,
  filtersOf,
  findSession,
  inCorpus,
  KINDS,
  SessionSummary,
  sessionErrors,
  sessionsBehind,
} from "../../trace/mod.ts"
import { filters, pageRead, summariesOf } from "./shared.ts"

const Share = Schema.Struct({ session: SessionSummary, usd: Schema.Number, count: Schema.Int, tokens: Schema.Int })

export const part = operation({
  ...pageRead,
  path: "explorer part",
  description: "give the sessions that paid for a part of the profile, and in one of them the calls",
  input: Schema.Struct({
    ...filters,
    kind: Schema.Literal(...KINDS),
    key: Schema.String,
    session: Schema.optional(NonBlank),
    limit: wholeNumber(1),
  }),
  output: Schema.Struct({
    usd: Schema.Number,
    sessions: Schema.Array(Share),
    total: Schema.Int,
    calls: Schema.Array(CarriedCall),
  }),
  errors: [...filterErrors, ...sessionErrors],
  run: Effect.fnUntraced(function* ({ kind, key, session, limit, ...input }) {
    const { selection, span } = yield* filtersOf(input)
    const only = session === undefined ? undefined : yield* findSession(session)
    const all = yield* sessionsBehind({ kind, key }, { ...selection, sessions: only && [only.id] }, span)
    const shown = all.slice(0, limit)
    const summaries = yield* summariesOf(shown.map(({ session }) => session))
    const byId = new Map(summaries.map((each) => [each.session_id, each]))
    return {
      usd: sumOf(all, ({ usd }) => usd),
      sessions: shown.flatMap((share) => {
        const session = byId.get(share.session)
        return session ? { ...share, session } : []
      }),
      total: all.length,
      calls: only && kind === "tool_output" ? yield* callsBehind(key, only, span) : [],
    }
  }, inCorpus(undefined)),
})
