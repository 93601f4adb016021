// Starting and stopping the daemon. No process is ever signalled by a pid read from a file.

import { spawn } from "node:child_process"
import { closeSync, fstatSync, openSync, readFileSync, rmSync, writeSync } from "node:fs"
import { join } from "node:path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { command, ioFailed, NeedsOperator, Unavailable } from "../../../contract/mod.ts"
import { inRealTime, isoTime, Machine } from "../../../platform/mod.ts"
import { daemonFiles, isRunning, readState } from "./home.ts"

export class DaemonFailed extends NeedsOperator("daemon_failed") {}
export class DaemonStuck extends Unavailable("daemon_stuck") {}

const START_SECONDS = 45
const STOP_SECONDS = 30

const pollFor = (seconds: number) => Schedule.upTo(Schedule.spaced("30 millis"), `${seconds} seconds`)

/** The daemon's state, if one is running. */
export const current = Effect.flatMap(isRunning, (running) => (running ? readState : Effect.succeed(undefined)))

export interface Wanted {
  readonly host?: string | undefined
  readonly port?: number | undefined
}

const launch = ({ host, port }: Wanted) =>
  Effect.gen(function* () {
    const { env, home, packageRoot } = yield* Machine
    const { log } = yield* daemonFiles
    const bin = join(yield* packageRoot, "dist", "orlop.cjs")
    const flags = [...(host === undefined ? [] : [`--host=${host}`]), ...(port === undefined ? [] : [`--port=${port}`])]
    const now = isoTime(yield* Clock.currentTimeMillis)
    return yield* Effect.try({
      try: () => {
        const output = openSync(log, "a", 0o600)
        // The daemon says in its log why it cannot start, so a log that cannot be written is found out here.
        writeSync(output, `${now} starting\n`)
        const logged = fstatSync(output).size
        // It outlives this command, and so must not keep its folder, its project or its actor.
        const child = spawn(process.execPath, [bin, "daemon", "run", ...flags], {
          cwd: home,
          env: { ...env, ORLOP_HOME: home, ORLOP_PROJECT: undefined, ORLOP_ACTOR: undefined },
          detached: true,
          stdio: ["ignore", output, output],
          windowsHide: true,
        })
        closeSync(output)
        child.on("error", () => {}).unref()
        return { child, lastWords: () => readFileSync(log).subarray(logged).toString().trim() }
      },
      catch: ioFailed("start the daemon"),
    })
  })

/** Starts a daemon, and waits until it answers. */
export const start = (wanted: Wanted) =>
  Effect.gen(function* () {
    const { child, lastWords } = yield* launch(wanted)
    const hasEnded = () => child.pid === undefined || child.exitCode !== null || child.signalCode !== null
    const own = Effect.map(readState, (state) => (state?.pid === child.pid ? state : undefined))
    yield* inRealTime(Effect.repeat(own, { until: (state) => !!state || hasEnded(), schedule: pollFor(START_SECONDS) }))
    const state = yield* own
    if (state) return state
    child.kill("SIGKILL")
    const why = /^error: (.*)/m.exec(lastWords())?.[1] ?? "it did not come up"
    return yield* new DaemonFailed({ message: `the daemon did not start: ${why}`, hint: command`daemon logs` })
  })

/** Asks the daemon to end by removing its state file, which it watches, and waits until it has. */
export const stop = Effect.gen(function* () {
  const { state, running } = yield* daemonFiles
  const [wasRunning, was] = yield* Effect.all([isRunning, current])
  yield* Effect.try({ try: () => rmSync(state, { force: true }), catch: ioFailed(`remove ${state}`) })
  yield* inRealTime(Effect.repeat(isRunning, { while: (still) => still, schedule: pollFor(STOP_SECONDS) }))
  if (!(yield* isRunning)) return { stopped: wasRunning, was }
  return yield* new DaemonStuck({
    message: `the daemon has not stopped in ${STOP_SECONDS} s; end the process that holds ${running}${was ? ` (pid ${was.pid})` : ""}`,
  })
})
