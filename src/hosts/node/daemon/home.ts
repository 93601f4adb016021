// The daemon's files under ORLOP_HOME, and what they say about it.

import { mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed, Refused } from "../../../contract/mod.ts"
import { Machine } from "../../../platform/mod.ts"
import { awaitLock, LocalDatabases } from "../../../store/mod.ts"

export class DaemonRunning extends Refused("daemon_running") {}

export const daemonFiles = Effect.map(Machine, ({ home }) => {
  const folder = join(home, "daemon")
  return {
    folder,
    /** The daemon runs for as long as this file names it. */
    state: join(folder, "state.json"),
    log: join(folder, "daemon.log"),
    /** Held by the daemon. The system drops it when the process dies, so it cannot go stale as a pid can. */
    running: join(folder, "running.lock"),
    /** Held by whichever command is starting, stopping or looking at the daemon. */
    control: join(folder, "control.lock"),
  }
})

export const State = Schema.Struct({
  pid: Schema.Int,
  url: Schema.String,
  host: Schema.String,
  port: Schema.Int,
  version: Schema.String,
  started_at: Schema.String,
})
export type State = typeof State.Type

export const readState: Effect.Effect<State | undefined, never, Machine> = Effect.flatMap(daemonFiles, ({ state }) =>
  Effect.try(() => readFileSync(state, "utf8")).pipe(
    Effect.flatMap(Schema.decode(Schema.parseJson(State))),
    Effect.option,
    Effect.map(Option.getOrUndefined),
  ),
)

/** Runs while no other command looks at the daemon, whose own probing of the lock would pass for a daemon's. */
export const inControl = <A, E, R>(body: Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    const { folder, control } = yield* daemonFiles
    yield* Effect.try({
      try: () => mkdirSync(folder, { recursive: true, mode: 0o700 }),
      catch: ioFailed(`create ${folder}`),
    })
    yield* awaitLock(control, 90_000)
    return yield* body
  }).pipe(Effect.scoped)

export const isRunning = Effect.flatMap(Effect.all([LocalDatabases, daemonFiles]), ([{ lock }, { running }]) =>
  Effect.scoped(lock(running)).pipe(
    Effect.as(false),
    Effect.catchTag("store_busy", () => Effect.succeed(true)),
  ),
)
