import { diagnoseCommand } from "../diagnosis.ts"
import type { Failure } from "./lookups.ts"

const LINE_LENGTH = 300

const COMMAND_WORDS = 8

/** A query may be a command and its error on one line, with no telling where the command ends. */
const afterCommandIn = (query: string): ReadonlyArray<string> => {
  const words = query.slice(0, LINE_LENGTH).trim().split(" ")
  return words.slice(1, COMMAND_WORDS + 1).map((_, at) => words.slice(at + 1).join(" "))
}

/** A failure by what its command printed. A known error need not be the first of several, so each gets a signature. */
export const failureIn = (output: string, command: string | undefined): Failure => {
  const diagnosed = (text: string) => diagnoseCommand(command, text)
  const { signature, lines } = diagnosed(output)
  const isDescribed = command === undefined && !output.trim().includes("\n")
  const others = [...lines, ...(isDescribed ? afterCommandIn(output) : [])]
    .map(diagnosed)
    .flatMap((each) => (each.isGuess ? [] : each.signature))
  const telling = lines.map((line) => line.slice(0, LINE_LENGTH))
  return {
    signatures: [...new Set([signature, ...others, ...telling])].filter((each) => each.trim() !== ""),
    text: isDescribed ? output.slice(0, LINE_LENGTH).trim() : telling.join("\n"),
    isDescribed,
  }
}
