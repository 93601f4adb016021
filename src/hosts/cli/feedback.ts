import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import type { Feedback } from "../../contract/mod.ts"
import { type Style, stripControls, truncate, withoutSecrets } from "../../platform/mod.ts"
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
  const say = (line: string, paint: (safe: string) => string, isProgress = false) =>
    Effect.flatMap(withoutSecrets(stripControls(line)), (safe) => replaceLine(paint(safe), isProgress))
  const ask = (prompt: string) =>
    Effect.map(Effect.zipRight(say(prompt, identity), readLine), (answer) => answer.trim().toLowerCase())
  return {
    clear: replaceLine(""),
    progress: (line) =>
      json || !stderr.isTerminal ? Effect.void : say(line, (safe) => style.dim(truncate(safe, style.width - 1)), true),
    warn: (line) => (json ? Effect.void : say(line, (safe) => `${style.yellow("warning:")} ${safe}\n`)),
    note: (line) => (json ? Effect.void : say(line, (safe) => `${safe}\n`)),
    choose: (question, words) =>
      Effect.gen(function* () {
        if (json || !interactive) return undefined
        const prompt = `${question}: ${words.map((word) => word.replace(/./, "[$&]")).join(", ")}? `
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
        : Effect.map(ask(`${question} [y/N] `), (answer) => /^y(es)?$/.test(answer)),
  }
}
