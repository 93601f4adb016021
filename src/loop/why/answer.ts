import * as Schema from "effect/Schema"
import { command, notReadField } from "../../contract/mod.ts"
import {
  clipped,
  counted,
  dollars,
  labelled,
  localTime,
  NumberOrNull,
  StringOrNull,
  type Style,
  wrap,
} from "../../platform/mod.ts"
import { shortId } from "../../trace/mod.ts"
import { EVIDENCE } from "./attribution.ts"
import { Code } from "./code.ts"

const Author = Schema.Struct({
  session_id: Schema.String,
  agent: Schema.String,
  title: StringOrNull,
  /** An `edit` of its wrote the text; it made the `commit`; or it made an `earlier_edit` of the file. */
  evidence: Schema.Literal(...EVIDENCE),
  /** How many of the lines it is the best answer for. */
  lines: Schema.Number,
  /** How many of those its edits have. It only committed the others. */
  lines_written: Schema.Number,
  /** Which, as `[first, last]`. Empty for a commit. */
  ranges: Schema.Array(Schema.Tuple(Schema.Number, Schema.Number)),
  /** Those of the lines' commits that it made. */
  commits: Schema.Array(Schema.String),
  /** The step that accounts for most of them, which the next fields are about. */
  step_id: NumberOrNull,
  ts: StringOrNull,
  subagent: StringOrNull,
  request: StringOrNull,
  /** Set where the request was only a few words. */
  earlier_request: StringOrNull,
  explanation: StringOrNull,
  /** The agent's last words before the next request. */
  conclusion: StringOrNull,
  task: StringOrNull,
  /** Of the whole session. */
  cost_usd: NumberOrNull,
  /** The command that shows the step. */
  open: Schema.String,
})
type Author = typeof Author.Type

export const Answer = Schema.Struct({
  target: Schema.String,
  kind: Code.fields.kind,
  /** How many lines were asked about, and how many of them no session accounts for. */
  lines: Schema.Number,
  unknown_lines: Schema.Number,
  /** The commit, if there is only one. */
  commit: Schema.NullOr(
    Schema.Struct({ hash: Schema.String, subject: Schema.String, author: Schema.String, ts: Schema.String }),
  ),
  /** Best first. */
  sessions: Schema.Array(Author),
  /** How many more there are beyond the limit. */
  more: Schema.Number,
  ...notReadField,
})
type Answer = typeof Answer.Type

export const rangesOf = (lines: ReadonlyArray<number>): Author["ranges"] => {
  const ranges: Array<[number, number]> = []
  for (const line of lines.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1)
    if (last?.[1] === line - 1) last[1] = line
    else ranges.push([line, line])
  }
  return ranges
}

const RANGES_SHOWN = 4
const WIDEST = 100

const shareOf = ({ evidence, lines, lines_written, ranges, commits }: Author, answer: Answer): string => {
  if (evidence === "earlier_edit") return "edited the file, but no present line is traced to it"
  const spans = ranges.slice(0, RANGES_SHOWN).map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`))
  const which = ranges.length > 0 ? ` (${spans.join(", ")}${ranges.length > RANGES_SHOWN ? ", …" : ""})` : ""
  const what = answer.lines === 1 || (lines === 0 && answer.commit) ? "it" : `${counted(lines, "line")}${which}`
  if (evidence === "commit")
    return lines > 0 ? `committed ${what}; no edit in the transcripts has the text` : "committed another session's edit"
  if (lines === 0) return "also wrote this text"
  if (lines_written < lines)
    return `wrote ${counted(lines_written, "line")} and committed ${lines - lines_written} more${which}`
  return `wrote ${commits.length > 0 ? "and committed " : ""}${what}`
}

const authorLines = (author: Author, answer: Answer, style: Style): ReadonlyArray<string> => {
  const { session_id, agent, subagent, ts, cost_usd } = author
  const facts = [subagent ? `${agent} subagent` : agent, ts && localTime(ts), cost_usd !== null && dollars(cost_usd)]
  const brief = (text: string | null) => text && clipped(text, answer.sessions.length > 2 ? 170 : 350)
  return [
    "",
    `${style.bold(shortId(session_id))} ${style.dim(facts.filter(Boolean).join("  "))}`,
    ...wrap(shareOf(author, answer), style.width - 2).map((line) => `  ${line}`),
    ...labelled(
      style,
      [
        ["asked", brief(author.earlier_request ?? author.request)],
        ["then", author.earlier_request && author.request],
        ["said", brief(author.explanation)],
        ["ended", answer.kind !== "file" && brief(author.conclusion)],
        ["task", author.task],
        ["open", author !== answer.sessions[0] && author.open],
      ],
      2,
    ),
  ]
}

export const answerText = (answer: Answer, terminal: Style): ReadonlyArray<string | false> => {
  const style = { ...terminal, width: Math.min(terminal.width, WIDEST) }
  const { target, lines, unknown_lines, commit, sessions, more } = answer
  const tally = `${counted(lines, answer.kind === "commit" ? "added line" : "line")}, ${lines - unknown_lines} traced`
  return [
    `${style.bold(target)}${lines === 1 ? "" : `  ${style.dim(tally)}`}`,
    ...(commit
      ? wrap(`${commit.hash.slice(0, 8)} ${commit.subject} (${commit.author}, ${localTime(commit.ts)})`, style.width)
      : []),
    ...sessions.flatMap((author) => authorLines(author, answer, style)),
    "",
    ...(sessions.length > 0
      ? []
      : wrap(
          "No session is known to have written this. A person may have, or its transcript is not here.",
          style.width,
        )),
    more > 0 &&
      `${counted(more, "more session")}: ${command`why ${target} --limit ${Math.min(sessions.length + more, 1000)}`}`,
    style.next(sessions[0]?.open ?? command`trace status`),
  ]
}
