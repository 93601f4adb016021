// Starting and stopping the daemon. No process is ever signalled by a pid read from a file.

import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { command, ioFailed } from "../contract/mod.ts"
import { binFile, inRealTime, isoNow, Machine, Shell } from "../platform/mod.ts"
import { DaemonFailed, DaemonStuck } from "./errors.ts"
import { daemonFiles, isRunning, readState } from "./home.ts"
import type { Address } from "./host.ts"
import { linesFrom } from "./logs.ts"

const START_SECONDS = 45
const STOP_SECONDS = 30

const pollFor = (seconds: number) => Schedule.upTo(Schedule.spaced("30 millis"), `${seconds} seconds`)

/** The daemon's state, if one is running. */
export const current = Effect.flatMap(isRunning, (running) => (running ? readState : Effect.succeed(undefined)))

const launch = ({ host, port }: Partial<Address>) =>
  Effect.gen(function* () {
    const [{ env, home, runtime }, fs, { log }] = yield* Effect.all([Machine, FileSystem, daemonFiles])
    const flags = [...(host === undefined ? [] : [`--host=${host}`]), ...(port === undefined ? [] : [`--port=${port}`])]
    const now = yield* isoNow
    // The daemon says in its log why it cannot start, so a log that cannot be written is found out here.
    yield* fs.writeFileString(log, `${now} starting\n`, { flag: "a", mode: 0o600 })
    const logged = Number((yield* fs.stat(log)).size)
    // It outlives this command, and so must not keep its folder, its project or its actor.
    const child = yield* (yield* Shell).detach({
      command: [runtime, yield* binFile, "daemon", "run", ...flags],
      cwd: home,
      env: { ...env, ORLOP_HOME: home, ORLOP_PROJECT: undefined, ORLOP_ACTOR: undefined },
      log,
    })
    return { child, logged }
  }).pipe(Effect.mapError(ioFailed("start the daemon")))

/** Starts a daemon, and waits until it answers. */
export const start = Effect.fnUntraced(function* (wanted: Partial<Address>) {
  const { isAlive, killGroup } = yield* Shell
  const { child, logged } = yield* launch(wanted)
  const own = Effect.map(readState, (state) => (state?.pid === child.pid ? state : undefined))
  const isStarting = Effect.zipWith(own, isAlive(child), (state, lives) => !state && lives)
  yield* inRealTime(Effect.repeat(isStarting, { while: (still) => still, schedule: pollFor(START_SECONDS) }))
  const state = yield* own
  if (state) return state
  yield* killGroup(child)
  const why = /^error: (.*)/m.exec((yield* linesFrom(logged)).lines.join("\n"))?.[1] ?? "it did not come up"
  return yield* new DaemonFailed({ message: `the daemon did not start: ${why}`, hint: command`daemon logs` })
})

/** Asks the daemon to end by removing its state file, which it watches, and waits until it has. */
export const stop = Effect.gen(function* () {
  const { state, running } = yield* daemonFiles
  const [wasRunning, was] = yield* Effect.all([isRunning, current])
  yield* Effect.mapError((yield* FileSystem).remove(state, { force: true }), ioFailed(`remove ${state}`))
  yield* inRealTime(Effect.repeat(isRunning, { while: (still) => still, schedule: pollFor(STOP_SECONDS) }))
  if (!(yield* isRunning)) return { stopped: wasRunning, was }
  return yield* new DaemonStuck({
    message: `the daemon has not stopped in ${STOP_SECONDS} s; end the process that holds ${running}${was ? ` (pid ${was.pid})` : ""}`,
  })
})
