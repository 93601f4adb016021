// What the end of a transcript leaves for the next session.
import { parseJson, unique } from "../../platform/mod.ts"
import { authorOf, isRefusal, type Tail } from "../../trace/mod.ts"
import { isCheck, outcomeOf } from "../commands.ts"
import { diagnoseCommand } from "../diagnosis.ts"
import { filesEditedBy, isEditTool } from "../edits.ts"

export interface Leftover {
  readonly request: string | undefined
  /** As its tools named them, the last first. */
  readonly changed: ReadonlyArray<string>
  /** The last first. */
  readonly failing: ReadonlyArray<{ readonly command: string; readonly cause: string }>
}

const MOST_FAILURES = 3
/** A failure that is no check's, and that the session went this many commands past, was left behind on purpose. */
const LAST_COMMANDS = 3

/** `npm test 2>&1 | tail` that passes makes up for an `npm test` that failed. */
const gistOf = (command: string): string => command.replace(/\s*(?:2>&1|\|(?!\|)).*/s, "").trim()

const stillFailing = (results: Tail["results"], redact: (text: string) => string): Leftover["failing"] => {
  const settled = new Set<string>()
  const failing: Array<Leftover["failing"][number]> = []
  for (const { command, is_error, exit_code, interrupted, content, error_text } of results.toReversed()) {
    const output = error_text ?? content ?? ""
    if (command === null || interrupted || isRefusal(output) || settled.has(gistOf(command))) continue
    settled.add(gistOf(command))
    if (settled.size > LAST_COMMANDS && !isCheck(command)) continue
    if (outcomeOf(command, exit_code ?? (is_error ? 1 : 0), output) !== "failed") continue
    const { lines, isGuess } = diagnoseCommand(command, redact(output))
    // A search that finds nothing fails too.
    if (isGuess && !isCheck(command) && lines.length === 0) continue
    if (failing.push({ command: redact(command), cause: lines.join(" ") }) === MOST_FAILURES) break
  }
  return failing
}

/** Texts are redacted whole, since half of a secret is no longer known for one. */
export const leftoverIn = ({ steps, calls, results }: Tail, redact: (text: string) => string): Leftover => {
  const request = steps.findLast(
    ({ source, message, is_sidechain, is_compact_summary }) =>
      source === "user" && !is_sidechain && !is_compact_summary && authorOf(message) === "human",
  )
  const made = new Set(results.flatMap(({ is_error, tool_use_id }) => (is_error ? [] : [tool_use_id])))
  const edits = calls.filter(({ tool_name, tool_use_id }) => isEditTool(tool_name) && made.has(tool_use_id))
  return {
    request: request && redact(request.message),
    changed: unique(edits.toReversed().flatMap(({ input }) => filesEditedBy(parseJson(input)))),
    failing: stillFailing(results, redact),
  }
}
