import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, optional, wholeNumber, withDefault } from "../../contract/mod.ts"
import { costLegend, costText } from "../../model/mod.ts"
import { columns, grouped, localTime } from "../../platform/mod.ts"
import { listSessions, shortId } from "../storage/sessions.ts"
import { nothingFound, recordedColumn, tableOf } from "../text/reports.ts"
import { costliestFirst } from "../usage/report.ts"
import { folderName, SessionSummary, summarise } from "../usage/session-summaries.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

export const traceList = operation({
  path: "trace list",
  description: "list sessions with their cost, newest or costliest first",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true },
  input: Schema.Struct({
    limit: optional(wholeNumber(1), "the most sessions to show (default: 20, or all as JSON)"),
    sort: withDefault(Schema.Literal("recent", "cost"), "recent", "what comes first"),
    ...filterFields,
  }),
  cli: { textDefaults: { limit: 20 }, negatable: ["refresh"] },
  output: Schema.Struct({ sessions: Schema.Array(SessionSummary), total: Schema.Number, ...notReadField }),
  errors: filterErrors,
  run: (input) =>
    Effect.gen(function* () {
      const { selection, span } = yield* filtersOf(input)
      const sessions = yield* listSessions(selection, { span })
      const shown =
        input.sort === "cost"
          ? costliestFirst(yield* summarise(sessions)).slice(0, input.limit)
          : yield* summarise(sessions.slice(0, input.limit))
      return { sessions: shown, total: sessions.length }
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ sessions }) =>
    tableOf(sessions, [
      "session_id",
      "agent",
      "started_at",
      "ended_at",
      "steps",
      "cost_usd",
      "model",
      "cwd",
      "title",
      ...recordedColumn(sessions),
    ]),
  render: ({ sessions, total }, style, { corpus_root }) =>
    sessions[0]
      ? [
          ...columns(
            style,
            sessions.map((each) => [
              ...[shortId(each.session_id), each.ended_at ? localTime(each.ended_at) : "", each.agent],
              ...[grouped(each.steps), costText(each), folderName(each.cwd), each.title ?? ""],
            ]),
            { header: ["session", "last step", "agent", "steps", "cost", "folder", "title"], right: [3, 4] },
          ),
          ...costLegend(sessions, style),
          total > sessions.length && style.dim(`${sessions.length} of ${grouped(total)} shown; --limit shows more.`),
          style.next(command`trace show ${shortId(sessions[0].session_id)} ${corpusFlag(corpus_root)}`),
        ]
      : nothingFound("sessions", style, corpus_root),
})
