import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, optional, wholeNumber, withDefault } from "../../contract/mod.ts"
import { costLegend, costText } from "../../model/mod.ts"
import { columns, grouped, localTime, type Style, truncate } from "../../platform/mod.ts"
import { listSessions, shortId } from "../storage/sessions.ts"
import { nothingFound, recordedColumn, tableOf } from "../text/reports.ts"
import { costliestFirst } from "../usage/report.ts"
import { placeName, SessionSummary, summarise } from "../usage/session-summaries.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

/** In a narrower terminal, a session's title gets a line of its own. */
const WIDE = 100
const HEADER = ["session", "last step".padEnd("2026-03-30 14:05".length), "agent", "steps", "cost", "folder"]
/** Times are all of one length, so to align them right only keeps them from being cut. */
const right = [1, 3, 4]

const cellsOf = (each: SessionSummary): ReadonlyArray<string> => [
  ...[shortId(each.session_id), each.ended_at ? localTime(each.ended_at) : "", each.agent],
  ...[grouped(each.steps), costText(each), placeName(each)],
]

const sessionLines = (sessions: ReadonlyArray<SessionSummary>, style: Style): ReadonlyArray<string> => {
  if (style.width >= WIDE) {
    const rows = sessions.map((each) => [...cellsOf(each), each.title ?? ""])
    return columns(style, rows, { header: [...HEADER, "title"], right })
  }
  return columns(style, sessions.map(cellsOf), { header: HEADER, right }).flatMap((line, at) => {
    const title = sessions[at - 1]?.title
    return title ? [line, style.dim(truncate(`  ${title}`, style.width))] : [line]
  })
}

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
          ...sessionLines(sessions, style),
          ...costLegend(sessions, style),
          total > sessions.length && style.dim(`${sessions.length} of ${grouped(total)} shown; --limit shows more.`),
          style.next(command`trace show ${shortId(sessions[0].session_id)} ${corpusFlag(corpus_root)}`),
        ]
      : nothingFound("sessions", style, corpus_root),
})
