// The daemon's files under ORLOP_HOME, and what they say about it.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { ioFailed } from "../contract/mod.ts"
import { jsonOfFile, Machine } from "../platform/mod.ts"
import { awaitLock, LocalDatabases } from "../store/mod.ts"

export const daemonFiles = Effect.zipWith(Machine, Path, ({ home }, { join }) => {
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

export const readState = Effect.flatMap(daemonFiles, ({ state }) => jsonOfFile(state, State))

/** Runs while no other command looks at the daemon. `isRunning` takes the daemon's lock to test it, so two at once would each see a daemon. */
export const inControl = Effect.fnUntraced(function* <A, E, R>(body: Effect.Effect<A, E, R>) {
  const { folder, control } = yield* daemonFiles
  const make = (yield* FileSystem).makeDirectory(folder, { recursive: true, mode: 0o700 })
  yield* Effect.mapError(make, ioFailed(`create ${folder}`))
  yield* awaitLock(control, 90_000)
  return yield* body
}, Effect.scoped)

export const isRunning = Effect.flatMap(Effect.all([LocalDatabases, daemonFiles]), ([{ lock }, { running }]) =>
  Effect.scoped(lock(running)).pipe(
    Effect.as(false),
    Effect.catchTag("store_busy", () => Effect.succeed(true)),
  ),
)
