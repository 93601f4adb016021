import * as Effect from "effect/Effect"
import { type Feedback, type Style, stripControls, truncate } from "../../contract/mod.ts"
import type { Terminal } from "./terminal.ts"

const CLEAR_LINE = "\r\x1b[2K"

/** Feedback on stderr. `clear` removes the progress line, and must run before the answer is printed. */
export const terminalFeedback = (
  { stderr, readLine }: Terminal["Type"],
  style: Style,
  { json, interactive }: { readonly json: boolean; readonly interactive: boolean },
): Feedback["Type"] & { readonly clear: Effect.Effect<void> } => {
  let showingProgress = false
  const replaceLine = (text: string, isProgress = false) =>
    Effect.suspend(() => {
      const erase = showingProgress ? CLEAR_LINE : ""
      showingProgress = isProgress
      return erase + text === "" ? Effect.void : stderr.write(erase + text)
    })
  return {
    clear: replaceLine(""),
    progress: (line) =>
      json || !stderr.isTerminal
        ? Effect.void
        : replaceLine(style.dim(truncate(stripControls(line), style.width - 1)), true),
    warn: (line) => (json ? Effect.void : replaceLine(`${style.yellow("warning:")} ${stripControls(line)}\n`)),
    note: (line) => (json ? Effect.void : replaceLine(`${stripControls(line)}\n`)),
    choose: (question, words) =>
      json || !interactive
        ? Effect.succeed(undefined)
        : replaceLine(
            `${stripControls(question)}: ${words.map((word) => word.replace(/./, "[$&]")).join(", ")}? `,
          ).pipe(
            Effect.zipRight(readLine),
            Effect.map((answer) => words.find((word) => word.startsWith(answer.trim().toLowerCase() || "\n"))),
          ),
    confirm: (question) =>
      json || !interactive
        ? Effect.succeed(false)
        : replaceLine(`${stripControls(question)} [y/N] `).pipe(
            Effect.zipRight(readLine),
            Effect.map((answer) => /^y(es)?$/i.test(answer.trim())),
          ),
  }
}
