// The processes that run users' SQL. The bound on them holds for this whole process, however many servers it has.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { messageOf } from "../../../../contract/mod.ts"
import { inRealTime } from "../../../../platform/mod.ts"
import { QueriesBusy } from "../../../../trace/errors.ts"
import { EngineFailed } from "../../../../trace/mod.ts"
import type { Driver } from "../duckdb-driver.ts"
import { type Child, startChild } from "./child.ts"

const MOST_AT_ONCE = 4
/** A query that takes longer gives way to other work, and its process is not used again. */
const SHORT_QUERY_MS = 2000
const KEEP_SPARE_MS = 60_000
const CLOSE_MS = 500

const turns = Effect.unsafeMakeSemaphore(MOST_AT_ONCE)

/** Starting a process takes several times as long as a small query, so one is kept for the next. */
let spare: { readonly child: Child; readonly expiry: NodeJS.Timeout } | undefined

const takeSpare = (): Child | undefined => {
  const taken = spare
  spare = undefined
  clearTimeout(taken?.expiry)
  taken?.child.setInUse(true)
  return taken?.child.isAlive() ? taken.child : undefined
}

const keepAsSpare = (child: Child): void => {
  child.setInUse(false)
  spare = { child, expiry: setTimeout(() => takeSpare()?.kill(), KEEP_SPARE_MS).unref() }
}

let borrowed = 0

/** Only while no query runs, so that there are never more processes than turns. */
export const startSpare = (): void => {
  if (!spare && borrowed === 0) keepAsSpare(startChild())
}

const takeTurn = (patienceMs: number): Effect.Effect<unknown, QueriesBusy, Scope.Scope> =>
  Effect.gen(function* () {
    const taken = yield* Effect.makeLatch()
    yield* Effect.forkScoped(turns.withPermits(1)(Effect.zipRight(taken.open, Effect.never)).pipe(Effect.interruptible))
    const onTimeout = () =>
      new QueriesBusy({ message: `${MOST_AT_ONCE} other queries are running, which is the most at once; try again` })
    yield* inRealTime(Effect.timeoutFail(taken.await, { duration: patienceMs, onTimeout }))
  })

const borrow = () => {
  const child = takeSpare() ?? startChild()
  borrowed++
  let isShort = true
  const ageing = setTimeout(() => {
    isShort = false
    child.lowerPriority()
  }, SHORT_QUERY_MS)
  const giveBack = async (wasInterrupted: boolean): Promise<void> => {
    clearTimeout(ageing)
    const stuck = setTimeout(child.kill, CLOSE_MS)
    const isFit = isShort && !wasInterrupted && (await child.ask<boolean>({ call: "close" }).catch(() => false))
    clearTimeout(stuck)
    if (isFit && !spare) keepAsSpare(child)
    else await child.kill()
    borrowed--
  }
  return { child, giveBack }
}

export const driverApart = (
  memoryMb: number,
  patienceMs: number,
): Effect.Effect<Driver & { readonly nextRedacted: Driver["next"] }, QueriesBusy | EngineFailed, Scope.Scope> =>
  Effect.gen(function* () {
    yield* takeTurn(patienceMs)
    const { child } = yield* Effect.acquireRelease(Effect.sync(borrow), ({ giveBack }, exit) =>
      Effect.promise(() => giveBack(Exit.isInterrupted(exit))),
    )
    yield* Effect.tryPromise({
      try: () => child.ask({ call: "open", memoryMb }),
      catch: (cause) => new EngineFailed({ message: messageOf(cause) }),
    })
    return {
      run: (sql, parameters) => child.ask({ call: "run", sql, parameters }),
      start: (sql, parameters) => child.ask({ call: "start", sql, parameters }),
      next: () => child.ask({ call: "next" }),
      nextRedacted: () => child.ask({ call: "nextRedacted" }),
      interrupt: () => void child.kill(),
    }
  })
