import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  isStale,
  NonBlank,
  notReadField,
  operation,
  optional,
  timeField,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { parseTime } from "../../platform/mod.ts"
import { AmbiguousSession, SessionNotFound } from "../errors.ts"
import { Profile, profileOf } from "../profile/profile.ts"
import { profileLines } from "../profile/text.ts"
import { findSession, shortId } from "../storage/sessions.ts"
import { nothingFound, tableOf } from "../text/reports.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

export const traceProfile = operation({
  path: "trace profile",
  description: "charge each response's cost to what was in its context, and say what would have cost less",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct({
    session: optional(NonBlank, "only this session: its id, or enough of its start or end"),
    compare: timeField("also compare the cost of a response before this date or time, and from then on"),
    top: withDefault(wholeNumber(1), 5, "how many savings, and parts of each kind, the text names; JSON has them all"),
    ...filterFields,
  }),
  cli: { positionals: ["session"], negatable: ["refresh"] },
  output: Schema.Struct({ ...Profile.fields, ...notReadField }),
  errors: [...filterErrors, SessionNotFound, AmbiguousSession],
  run: (input) =>
    Effect.gen(function* () {
      const { selection, span } = yield* filtersOf(input)
      const now = yield* Clock.currentTimeMillis
      const compareAt = input.compare === undefined ? undefined : (yield* parseTime(input.compare, { now })).start
      const sessions = input.session === undefined ? undefined : [(yield* findSession(input.session)).id]
      return yield* profileOf({ selection: { ...selection, sessions }, span, compareAt })
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ parts }) => tableOf(parts, ["kind", "key", "usd"]),
  render: (profile, style, { session, top, corpus_root }) => {
    if (profile.responses === 0) return nothingFound("model responses", style, corpus_root)
    const example = profile.findings.find(({ session_id }) => session_id !== null)?.session_id
    const corpus = corpusFlag(corpus_root)
    const further = example ? command`trace profile ${shortId(example)} ${corpus}` : command`trace list ${corpus}`
    return [
      ...profileLines(profile, style, top),
      style.next(session === undefined ? further : command`trace show ${session} ${corpus}`),
    ]
  },
})
