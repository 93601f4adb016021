// The daemon itself: the server, the explorer and the trace watcher.

import { copyFileSync, rmSync, statSync, truncateSync } from "node:fs"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import { command, Feedback, problemIn } from "../../../contract/mod.ts"
import { inRealTime, isoTime, version, writeAtomically } from "../../../platform/mod.ts"
import { awaitLock, onOwnStore } from "../../../store/mod.ts"
import { Trace } from "../../../trace/mod.ts"
import { makeExplorer } from "../../http/explorer/mod.ts"
import { DEFAULT_ADDRESS, startServer } from "../server.ts"
import { keepSearchIndexed, warmUpExplorer } from "./ahead.ts"
import type { Wanted } from "./control.ts"
import { DaemonRunning, daemonFiles, readState, type State } from "./home.ts"

const LONGEST_LOG_BYTES = 5_000_000

/** The log is the daemon's stderr, opened for appending, so it is cut in place. */
const rotate = (log: string) =>
  Effect.ignore(
    Effect.try(() => {
      if (statSync(log).size < LONGEST_LOG_BYTES) return
      copyFileSync(log, `${log}.1`)
      truncateSync(log)
    }),
  )

/** `stop` waits for the lock, so it must outlast all else that the process writes, its code cache included. */
const untilExit = <A, E, R>(acquire: Effect.Effect<A, E, R>) =>
  Effect.flatMap(Scope.make(), (scope) => {
    process.once("exit", () => Effect.runFork(Scope.close(scope, Exit.void)))
    return Scope.extend(acquire, scope)
  })

/** Several homes may each have a daemon, so without a port of its own it takes any free one if it must. */
const serveOn = ({ host = DEFAULT_ADDRESS.host, port }: Wanted) =>
  Effect.flatMap(makeExplorer, (explorer) =>
    Effect.catchIf(
      startServer({ host, port: port ?? DEFAULT_ADDRESS.port }, explorer),
      ({ _tag }) => _tag === "cannot_listen" && port === undefined,
      () => startServer({ host, port: 0 }, explorer),
    ),
  )

const watchTranscripts = (log: (line: string) => Effect.Effect<void>) =>
  Trace.materialize({ watch: true }).pipe(
    Effect.catchAllCause((cause) => log(`cannot read transcripts, and will try again: ${problemIn(cause).message}`)),
    Effect.repeat(Schedule.spaced("1 minute")),
    onOwnStore,
  )

/** Runs until its state file is removed or names another process, which also ends it if its home is deleted. */
export const runDaemon = (wanted: Wanted) =>
  Effect.gen(function* () {
    const files = yield* daemonFiles
    const { note } = yield* Feedback
    const log = (line: string) => Effect.flatMap(Clock.currentTimeMillis, (now) => note(`${isoTime(now)} ${line}`))
    const logged = Effect.provideService(Feedback, { ...Feedback.silent, warn: log, note: log })

    yield* Effect.catchTag(
      untilExit(awaitLock(files.running, 1000)),
      "store_busy",
      () => new DaemonRunning({ message: "this home already has a daemon", hint: command`daemon status` }),
    )
    const address = yield* logged(serveOn(wanted))
    const state: State = { pid: process.pid, ...address, version, started_at: isoTime(yield* Clock.currentTimeMillis) }
    yield* Effect.addFinalizer(() =>
      Effect.zipRight(
        Effect.sync(() => rmSync(files.state, { force: true })),
        log("stopping"),
      ),
    )
    yield* log(`listening on ${state.url}`)
    yield* writeAtomically(files.state, `${JSON.stringify(state)}\n`)
    yield* Effect.forkScoped(logged(watchTranscripts(log)))
    yield* Effect.forkScoped(logged(keepSearchIndexed))
    yield* Effect.forkScoped(onOwnStore(warmUpExplorer))
    yield* Effect.repeat(Effect.zipRight(rotate(files.log), readState), {
      while: (found) => found?.pid === state.pid,
      schedule: Schedule.spaced("250 millis"),
    })
    return state
  }).pipe(Effect.scoped, inRealTime)
