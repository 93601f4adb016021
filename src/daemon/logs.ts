import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { inRealTime, stripControls } from "../platform/mod.ts"
import { daemonFiles } from "./home.ts"

const LONGEST_LOG_BYTES = 5_000_000
const NEWLINE = 10

/** The log is the daemon's stderr, opened for appending, so it is cut in place. */
export const rotateLog = Effect.gen(function* () {
  const [fs, { log }] = yield* Effect.all([FileSystem, daemonFiles])
  if ((yield* fs.stat(log)).size < LONGEST_LOG_BYTES) return
  yield* fs.copyFile(log, `${log}.1`)
  yield* fs.truncate(log)
}).pipe(Effect.ignore)

/** The whole lines from a byte on, and where the next begins. A log that was cut short is read from its start. */
export const linesFrom = (from: number) =>
  Effect.gen(function* () {
    const file = yield* (yield* FileSystem).open((yield* daemonFiles).log)
    const size = Number((yield* file.stat).size)
    const start = size < from ? 0 : from
    yield* file.seek(start, "start")
    const bytes = Option.getOrElse(yield* file.readAlloc(size - start), () => new Uint8Array())
    const whole = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1)
    return {
      lines: stripControls(new TextDecoder().decode(whole)).split("\n").slice(0, -1),
      next: start + whole.length,
    }
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => ({ lines: [], next: 0 })),
  )

export const followFrom = Effect.fnUntraced(function* (
  from: number,
  print: (lines: ReadonlyArray<string>) => Effect.Effect<void>,
) {
  for (let at = from; ; ) {
    yield* inRealTime(Effect.sleep("250 millis"))
    const { lines, next } = yield* linesFrom(at)
    yield* print(lines)
    at = next
  }
})
