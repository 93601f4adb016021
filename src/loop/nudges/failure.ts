import { unique } from "../../platform/mod.ts"
import { diagnoseCommand } from "../diagnosis.ts"

const LINE_LENGTH = 300

const COMMAND_WORDS = 8

/** A query may be a command and its error on one line, with no telling where the command ends. */
const afterCommandIn = (query: string): ReadonlyArray<string> => {
  const words = query.slice(0, LINE_LENGTH).trim().split(" ")
  return words.slice(1, COMMAND_WORDS + 1).map((_, at) => words.slice(at + 1).join(" "))
}

export interface Failure {
  /** Its signatures. A known error need not be the first of several, so each has one. */
  readonly causes: ReadonlyArray<string>
  /** The lines that tell the cause, or someone's words for it. */
  readonly text: string
  /** The text is not the error's own, so it may be only a part of what was recorded. */
  readonly isDescribed: boolean
  /** Its signature is that of a test's assertion. */
  readonly isOfOneTest?: boolean
}

/** A failure by what its command printed. A signature that names no cause is left out, and so matches nothing. */
export const failureIn = (output: string, command: string | undefined): Failure => {
  const diagnosed = (text: string) => diagnoseCommand(command, text)
  const main = diagnosed(output)
  const isDescribed = command === undefined && !output.trim().includes("\n")
  const parts = [...(main.isGuess ? [] : main.lines), ...(isDescribed ? afterCommandIn(output) : [])]
  const causes = [main, ...parts.map(diagnosed)].flatMap((each) => (each.isGuess ? [] : each.signature))
  const telling = isDescribed ? [output] : main.lines
  return {
    causes: unique(causes).filter((each) => each.trim() !== ""),
    text: telling.map((line) => line.slice(0, LINE_LENGTH).trim()).join("\n"),
    isDescribed,
    isOfOneTest: main.assertion !== undefined || main.signature.startsWith("(fail)"),
  }
}
