import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { FatalSignals, StopSignal } from "../../platform/mod.ts"

const SIGNAL_EXITS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }

/** How long a command has to tidy up. Past that it ends as if killed, which no command loses anything by. */
const GRACE_MS = 3000

/** `process.exit` waits for calls on Node's thread pool, such as a read of a pipe that nobody writes to. */
const isCallUnderWay = (): boolean => process.getActiveResourcesInfo().some((name) => /^FSReq|InfoReq/.test(name))
const CALLS_END_MS = 1000

/** By its end, any signal that had come has been handled. */
const wholeTurn = Effect.async<void>((resume) => void setImmediate(() => setImmediate(resume, Effect.void)))

/** Runs the process's program, and exits with the code that it gives. A signal interrupts it. */
export const runAndExit = (program: Effect.Effect<number>): void => {
  let stopped: { readonly signal: string; readonly code: number } | undefined

  let asking: Effect.Latch | undefined
  let askedWith: number | undefined

  const exit = (): never => process.exit(stopped?.code ?? 1)

  /** The other listeners for `exit` go first, and end this process's children. A shell shows the same code. */
  const die = (signal: string): never => {
    process.removeAllListeners(signal).once("exit", () => process.kill(process.pid, signal))
    return exit()
  }

  const exitOnceIdle = (): void => {
    if (stopped) setTimeout(die, CALLS_END_MS, stopped.signal)
    setInterval(() => isCallUnderWay() || exit(), 5)
  }

  const listeners = Object.entries(SIGNAL_EXITS).map(([signal, code]) => ({
    signal,
    listener: () => {
      if (stopped) return
      if (asking && askedWith === undefined) {
        askedWith = code
        return asking.unsafeOpen()
      }
      stopped = { signal, code }
      setTimeout(die, GRACE_MS, signal)
      fiber.unsafeInterruptAsFork(fiber.id())
    },
  }))
  const handleSignals = (method: "on" | "off") => {
    for (const { signal, listener } of listeners) process[method](signal, listener)
  }

  let stretches = 0
  const allow = Effect.zipRight(
    wholeTurn,
    Effect.acquireRelease(
      Effect.sync(() => stretches++ === 0 && handleSignals("off")),
      () => Effect.sync(() => --stretches === 0 && handleSignals("on")),
    ),
  )

  const stopSignal = Effect.acquireRelease(
    Effect.sync(() => {
      asking = Effect.unsafeMakeLatch()
      return asking.await
    }),
    () => Effect.sync(() => (asking = undefined)),
  )

  handleSignals("on")
  const fiber = Effect.runFork(
    program.pipe(Effect.provideService(FatalSignals, { allow }), Effect.provideService(StopSignal, stopSignal)),
  )
  fiber.addObserver((outcome) => (Exit.isSuccess(outcome) ? process.exit(askedWith ?? outcome.value) : exitOnceIdle()))
}
