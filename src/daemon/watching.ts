import * as Effect from "effect/Effect"
import { daemonFiles } from "./home.ts"
import { DaemonHost } from "./host.ts"

/** File events can be missed, as they are on a network drive. */
const LONGEST_WAIT = "3 seconds"

/** Runs a check of the daemon's folder each time that it changes, until the check passes. */
export const untilFolderShows = Effect.fnUntraced(function* <R>(check: Effect.Effect<boolean, never, R>) {
  const [{ folder }, { watchFolders }] = [yield* daemonFiles, yield* DaemonHost]
  const changed = Effect.unsafeMakeLatch()
  yield* watchFolders([{ path: folder }], () => changed.unsafeOpen())
  while (!(yield* Effect.zipRight(changed.close, check))) yield* Effect.timeoutOption(changed.await, LONGEST_WAIT)
}, Effect.scoped)
