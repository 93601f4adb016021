import * as Effect from "effect/Effect"
import { type Feedback, type Style, stripControls, truncate } from "../../contract/mod.ts"
import type { Terminal } from "./terminal.ts"

const CLEAR_LINE = "\r\x1b[2K"
const MOST_TRIES = 3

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
  const ask = (prompt: string) =>
    Effect.map(Effect.zipRight(replaceLine(prompt), readLine), (answer) => answer.trim().toLowerCase())
  return {
    clear: replaceLine(""),
    progress: (line) =>
      json || !stderr.isTerminal
        ? Effect.void
        : replaceLine(style.dim(truncate(stripControls(line), style.width - 1)), true),
    warn: (line) => (json ? Effect.void : replaceLine(`${style.yellow("warning:")} ${stripControls(line)}\n`)),
    note: (line) => (json ? Effect.void : replaceLine(`${stripControls(line)}\n`)),
    choose: (question, words) =>
      Effect.gen(function* () {
        if (json || !interactive) return undefined
        const prompt = `${stripControls(question)}: ${words.map((word) => word.replace(/./, "[$&]")).join(", ")}? `
        for (let asked = 0; asked < MOST_TRIES; asked++) {
          const answer = yield* ask(prompt)
          if (answer === "") break
          const chosen = words.find((word) => word.startsWith(answer))
          if (chosen) return chosen
        }
        return undefined
      }),
    confirm: (question) =>
      json || !interactive
        ? Effect.succeed(false)
        : Effect.map(ask(`${stripControls(question)} [y/N] `), (answer) => /^y(es)?$/.test(answer)),
  }
}
