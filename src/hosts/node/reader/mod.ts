// A busy server hands its reads to a second thread, which leaves its own for requests and writes.

import { availableParallelism } from "node:os"
import { join } from "node:path"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import type * as Scope from "effect/Scope"
import { Feedback, messageOf } from "../../../contract/mod.ts"
import { Machine } from "../../../platform/mod.ts"
import { Store } from "../../../store/mod.ts"
import type { Answer } from "../../../team/mod.ts"
import type { Reader } from "../../http/calls.ts"
import { IN_MEMORY } from "../sqlite.ts"
import type { Asked, Said, Start } from "./messages.ts"

const ENTRY = "dist/lib/hosts/node/reader/thread.js"

/** The thread costs memory, so it starts only after a second with this many reads. */
const BUSY_READS = 200

export interface ReaderThread {
  /** Gives nothing before the thread is ready, or once it has ended. */
  readonly read: Reader
  readonly stop: Effect.Effect<unknown>
}

export const startReaderThread: Effect.Effect<ReaderThread, never, Machine | Store | Feedback> = Effect.gen(
  function* () {
    const { env, cwd, packageRoot } = yield* Machine
    const { warn } = yield* Feedback
    const workerData: Start = { env, cwd, location: (yield* Store).location }
    const thread = new Worker(join(yield* packageRoot, ENTRY), { workerData })
    const waiting = new Map<number, (answer: Effect.Effect<Answer | undefined>) => void>()
    const unsent: Array<Asked[number]> = []
    let isReady = false
    let calls = 0

    const settle = (id: number, answer: Answer | undefined) => {
      waiting.get(id)?.(Effect.succeed(answer))
      waiting.delete(id)
    }
    thread.on("message", (said: Said) => {
      if (said === "ready") isReady = true
      else settle(...said)
    })
    thread.on("error", (error) => Effect.runFork(warn(`reads now share the server's thread: ${messageOf(error)}`)))
    thread.once("exit", () => {
      isReady = false
      for (const id of waiting.keys()) settle(id, undefined)
    })

    return {
      read: (call) =>
        Effect.async((resume) => {
          if (!isReady) return resume(Effect.succeed(undefined))
          waiting.set(++calls, resume)
          // Calls that came together share their registry, which one message copies once. It leaves before their
          // batch's writes begin, so that both threads work at the same time.
          if (unsent.push([calls, call]) === 1) queueMicrotask(() => thread.postMessage(unsent.splice(0)))
        }),
      stop: Effect.promise(() => thread.terminate()),
    }
  },
)

/** There is none with one core, with a store that no other thread can open, or while this thread's spans are exported. */
export const readerWhenBusy: Effect.Effect<Reader | undefined, never, Machine | Store | Feedback | Scope.Scope> =
  Effect.gen(function* () {
    const isTraced = yield* FiberRef.get(FiberRef.currentTracerEnabled)
    if (availableParallelism() < 2 || (yield* Store).location === IN_MEMORY || isTraced) return undefined
    const services = yield* Effect.context<Machine | Store | Feedback | Scope.Scope>()
    const started = yield* Effect.cached(
      Effect.provide(
        Effect.acquireRelease(startReaderThread, ({ stop }) => stop),
        services,
      ),
    )
    let second = 0
    let reads = 0
    return (call) =>
      Effect.suspend(() => {
        if (reads >= BUSY_READS) return Effect.flatMap(started, ({ read }) => read(call))
        const now = Math.floor(process.uptime())
        reads = now === second ? reads + 1 : 1
        second = now
        return Effect.succeed(undefined)
      })
  })
