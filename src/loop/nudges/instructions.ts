// The two requests to write memory. Each is made at most once a session, and only once there is something to write.
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { stagesOf, workOf } from "../lessons/remedies/stages.ts"
import { countMarks, type Marking, mark, unmarked } from "./marks.ts"

/** Editing this many files is real work. */
const FILES_OF_REAL_WORK = 5

/** `npm test` is one check, whichever files and options it is given. */
export const checkKey = (line = ""): string =>
  workOf(stagesOf(line))
    .at(-1)
    ?.filter((word) => /^[a-z][\w:-]*$/.test(word))
    .slice(0, 3)
    .join(" ") ?? ""

const instructions = {
  test_passed: `Orlop: a check that failed earlier now passes. If the cause was not obvious from the error, record it for the next agent: \`${command`record --type fix --symptom ERROR_LINE --summary WHAT_FIXED_IT`}\``,
  stop: `Orlop: if this work settles a lasting rule, decision or fix that the code does not show, record it (\`${command`record --help`}\`) before you finish. If not, carry on without a word; this is asked once.`,
}
export type Prompting = keyof typeof instructions

export const isDue = Effect.fnUntraced(function* (marking: Marking, event: Prompting, line: string | undefined) {
  if ((yield* unmarked(marking, "prompted", [event])).length === 0) return false
  return event === "stop"
    ? (yield* countMarks(marking, "edited")) >= FILES_OF_REAL_WORK
    : (yield* unmarked(marking, "failed", [checkKey(line)])).length === 0
})

export const takeInstruction = (marking: Marking, event: Prompting, at: string) =>
  Effect.map(mark(marking, "prompted", [event], at), (fresh) => (fresh.length > 0 ? instructions[event] : null))
