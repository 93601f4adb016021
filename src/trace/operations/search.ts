import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  Feedback,
  isStale,
  NonBlank,
  notReadField,
  operation,
  optional,
  required,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { grouped, localTime, wrap } from "../../platform/mod.ts"
import { EmbeddingMismatch, NoEmbeddings, sessionErrors } from "../errors.ts"
import { Hit } from "../search/hits.ts"
import { MATCH_MODES, searchCorpus } from "../search/search.ts"
import { findSession, selectedIds, shortId } from "../storage/sessions.ts"
import { nothingFound, tableOf } from "../text/reports.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf, onCorpus, rawField, rawIf } from "./shared.ts"

const MOST_CHARACTERS = 4000

/** Words rank a file's mentions above its edits, which are long. */
const LOOKS_LIKE_FILE = /^(?!.*:\/\/)(?:\S*\/[^\s/]+\.\w+|[\w.-]+\.[a-z]{1,4})(?::\d+)?$/

const SearchText = NonBlank.pipe(
  Schema.filter(
    (text) => text.length <= MOST_CHARACTERS || `is over the limit of ${grouped(MOST_CHARACTERS)} characters`,
  ),
)

export const traceSearch = operation({
  path: "trace search",
  description: "find messages, tool calls and tool output by their words, and by meaning if an embedder is set",
  effect: "reads",
  access: { reach: "transcripts", sandbox: "refreshes" },
  input: Schema.Struct({
    text: required(SearchText, "the words to find; double quotes keep a phrase together"),
    k: withDefault(wholeNumber(1, 1000), 10, "how many hits"),
    session_id: optional(NonBlank, "only this session, by its id or the start of it"),
    mode: optional(
      Schema.Literal(...MATCH_MODES),
      "match by keywords, vectors or both (default: both if an embedder is set)",
    ),
    ...rawField,
    ...filterFields,
  }),
  cli: { positionals: ["text"], short: { k: "k" }, aliases: { k: ["limit"] }, negatable: ["refresh"] },
  output: Schema.Struct({
    hits: Schema.Array(Hit),
    match_mode: Schema.Literal(...MATCH_MODES),
    warning: Schema.optional(Schema.String),
    ...notReadField,
  }),
  errors: [...filterErrors, ...modelErrors, NoEmbeddings, EmbeddingMismatch, ...sessionErrors],
  run: (input) =>
    Effect.gen(function* () {
      const { span, ...filters } = yield* filtersOf(input)
      const only = input.session_id === undefined ? undefined : [(yield* findSession(input.session_id)).id]
      const selection = { ...filters.selection, sessions: only }
      const sessions = yield* selectedIds(selection)
      const { failure, ...results } = yield* searchCorpus(
        { text: input.text, limit: input.k, sessions, span },
        input.mode,
      ).pipe(rawIf(input.raw))
      if (!failure) return results
      const advice = failure.hint ? ` (${onCorpus(input.corpus_root, failure.hint)})` : ""
      const warning = `matched by keywords only: ${failure.message}${advice}`
      yield* (yield* Feedback).warn(warning)
      return { ...results, warning }
    }).pipe(answering({ ...input, session: input.session_id })),
  isPartial: isStale,
  json: ({ hits, ...how }) => hits.map((hit) => ({ ...hit, ...how })),
  table: ({ hits }) =>
    tableOf(hits, ["uuid", "session_id", "snippet", "sim", "score", "step_id", "ts", "agent", "kind", "origin"]),
  render: ({ hits }, style, { corpus_root, text }) =>
    hits[0]
      ? [
          ...hits.flatMap(({ session_id, step_id, ts, kind, origin, snippet }) => [
            `${style.bold(shortId(session_id))} ${style.dim([step_id && `step ${step_id}`, ts && localTime(ts), `${origin ?? "tool"}${{ message: "", tool_call: " call", tool_result: " result" }[kind]}`].filter(Boolean).join("  "))}`,
            ...wrap(snippet, style.width - 2).map((line) => `  ${line}`),
          ]),
          LOOKS_LIKE_FILE.test(text) && `For the sessions that edited this file: ${command`why ${text}`}`,
          style.next(
            command`trace show ${shortId(hits[0].session_id)} --step ${hits[0].step_id ?? 1} ${corpusFlag(corpus_root)}`,
          ),
        ]
      : nothingFound("messages or tool calls", style, corpus_root),
})
