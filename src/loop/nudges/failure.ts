import { diagnoseCommand } from "../diagnosis.ts"
import type { Failure } from "./lookups.ts"

const LINE_LENGTH = 300

/** A failure by what its command printed. A known error need not be the first of several, so each gets a signature. */
export const failureIn = (output: string, command: string | undefined): Failure => {
  const diagnosed = (text: string) => diagnoseCommand(command, text)
  const { signature, lines } = diagnosed(output)
  const others = lines.map(diagnosed).flatMap((each) => (each.isGuess ? [] : each.signature))
  const telling = lines.map((line) => line.slice(0, LINE_LENGTH))
  const isDescribed = command === undefined && !output.trim().includes("\n")
  return {
    signatures: [...new Set([signature, ...others, ...telling])].filter((each) => each.trim() !== ""),
    text: isDescribed ? output.slice(0, LINE_LENGTH).trim() : telling.join("\n"),
    isDescribed,
  }
}
