import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, optional, wholeNumber } from "../../contract/mod.ts"
import { columns, counted, sumOf } from "../../platform/mod.ts"
import { FailureGroup, failureGroups } from "../analysis/failure-groups.ts"
import { shortId } from "../storage/sessions.ts"
import { nothingFound, tableOf } from "../text/reports.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

export const traceFailures = operation({
  path: "trace failures",
  description: "group failed tool calls by what went wrong, those in the most sessions first",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct({
    limit: optional(wholeNumber(1), "the most groups to show (default: 20, or all as JSON)"),
    ...filterFields,
  }),
  cli: { textDefaults: { limit: 20 }, negatable: ["refresh"] },
  output: Schema.Struct({
    failures: Schema.Array(FailureGroup),
    groups: Schema.Number,
    failed_calls: Schema.Number,
    ...notReadField,
  }),
  errors: filterErrors,
  run: (input) =>
    Effect.gen(function* () {
      const { selection, span } = yield* filtersOf(input)
      const groups = yield* failureGroups(selection, span)
      return {
        failures: groups.slice(0, input.limit),
        groups: groups.length,
        failed_calls: sumOf(groups, ({ count }) => count),
      }
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ failures }) => tableOf(failures, ["signature", "sessions", "count", "tools", "first_seen", "last_seen"]),
  render: ({ failures, groups, failed_calls }, style, { corpus_root }) =>
    failures[0]
      ? [
          ...columns(
            style,
            failures.map(({ sessions, count, last_seen, example, signature }) => [
              String(sessions),
              String(count),
              last_seen?.slice(0, 10) ?? "",
              shortId(example.session_id),
              signature,
            ]),
            { header: ["sessions", "times", "last", "in", "failure"], right: [0, 1] },
          ),
          style.dim(
            `${counted(failed_calls, "failed call")} of ${counted(groups, "kind")}${groups > failures.length ? `; ${failures.length} shown` : ""}.`,
          ),
          style.next(
            command`trace show ${shortId(failures[0].example.session_id)} --errors ${corpusFlag(corpus_root)}`,
          ),
        ]
      : nothingFound("failed tool calls", style, corpus_root),
})
