import { createReadStream, statSync } from "node:fs"
import { buffer } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { inRealTime, stripControls } from "../../../platform/mod.ts"
import { daemonFiles } from "./home.ts"

/** The whole lines from a byte on, and where the next begins. A log that was cut short is read from its start. */
export const linesFrom = (from: number) =>
  Effect.flatMap(daemonFiles, ({ log }) =>
    Effect.tryPromise(async () => {
      const start = statSync(log).size < from ? 0 : from
      const bytes = await buffer(createReadStream(log, { start }))
      const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1)
      return { lines: stripControls(whole.toString()).split("\n").slice(0, -1), next: start + whole.length }
    }).pipe(Effect.orElseSucceed(() => ({ lines: [], next: 0 }))),
  )

export const followFrom = (from: number, print: (lines: ReadonlyArray<string>) => Effect.Effect<void>) =>
  Effect.gen(function* () {
    for (let at = from; ; ) {
      yield* inRealTime(Effect.sleep("250 millis"))
      const { lines, next } = yield* linesFrom(at)
      yield* print(lines)
      at = next
    }
  })
