import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, optional, wholeNumber } from "../../contract/mod.ts"
import { columns, counted, Strings, sumOf } from "../../platform/mod.ts"
import { agentsWithoutOutcomes, FailureGroup, failureGroups } from "../analysis/failure-groups.ts"
import { shortId } from "../storage/sessions.ts"
import { nothingFound, tableOf, unknownOutcomeLines } from "../text/reports.ts"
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
    /** The agents that do not record whether some of their calls failed. Absent if there are none. */
    unknown_for: Schema.optional(Strings),
    ...notReadField,
  }),
  errors: filterErrors,
  run: (input) =>
    Effect.gen(function* () {
      const { selection, span } = yield* filtersOf(input)
      const groups = yield* failureGroups(selection, span)
      const unknown_for = yield* agentsWithoutOutcomes(selection, span)
      return {
        failures: groups.slice(0, input.limit),
        groups: groups.length,
        failed_calls: sumOf(groups, ({ count }) => count),
        ...(unknown_for.length > 0 && { unknown_for }),
      }
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ failures }) => tableOf(failures, ["signature", "sessions", "count", "tools", "first_seen", "last_seen"]),
  render: ({ failures, groups, failed_calls, unknown_for }, style, { corpus_root }) =>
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
          ...unknownOutcomeLines(unknown_for, style),
          style.next(
            command`trace show ${shortId(failures[0].example.session_id)} --errors ${corpusFlag(corpus_root)}`,
          ),
        ]
      : [...unknownOutcomeLines(unknown_for, style), ...nothingFound("failed tool calls", style, corpus_root)],
})
