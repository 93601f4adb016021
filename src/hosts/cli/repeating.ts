import * as Effect from "effect/Effect"
import { escapeControls, inRealTime, type Style } from "../../platform/mod.ts"
import type { Command } from "./commands.ts"
import { answerText } from "./output.ts"
import type { Stream } from "./terminal.ts"

const CLEAR_SCREEN = "\x1b[H\x1b[J"

type Answer = Parameters<typeof answerText>[1]

interface Showing {
  readonly pause: number
  readonly json: boolean
  readonly stdout: Stream
  readonly style: Style
}

/** Prints answer after answer, until nobody reads them: over the last on a terminal, and as JSON one to a line. */
export const keepAnswering = Effect.fnUntraced(function* <E, R>(
  called: Command,
  first: Answer,
  again: Effect.Effect<Answer, E, R>,
  { pause, json, stdout, style }: Showing,
): Effect.fn.Return<number, E, R> {
  for (let answer = first; ; answer = yield* again) {
    if (json) yield* stdout.write(`${escapeControls(JSON.stringify(answer.output))}\n`)
    else {
      const text = answerText(called, answer, style, stdout.isTerminal)
      yield* stdout.write(stdout.isTerminal ? CLEAR_SCREEN + text : `${text}\n`)
    }
    if (stdout.isClosed?.()) return 0
    yield* inRealTime(Effect.sleep(pause))
  }
})
