import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../contract/mod.ts"
import { awaitLock, Ids, LocalDatabases } from "../store/mod.ts"

const STAGING = /^orlop-staging-[\da-f]{8}\.tmp$/

/** How the name begins of what a restore sets aside. */
export const SET_ASIDE = "before-restore-"

/** A killed run leaves an unpacked copy of everything. Its lock went with it. */
export const sweepStaging = Effect.fnUntraced(function* (parent: string) {
  const [fs, { join }, { lock }] = [yield* FileSystem, yield* Path, yield* LocalDatabases]
  for (const name of (yield* fs.readDirectory(parent)).filter((each) => STAGING.test(each))) {
    const folder = join(parent, name)
    // `contents` is made once the lock is held, so a run that is only beginning is left alone.
    const isAbandoned = Effect.zipRight(fs.access(join(folder, "contents")), Effect.scoped(lock(join(folder, "lock"))))
    if (yield* Effect.isSuccess(isAbandoned)) yield* Effect.ignore(fs.remove(folder, { recursive: true }))
  }
}, Effect.ignore)

/** A private folder beside a path, so that what is made in it can be renamed there. It goes with the scope. */
export const stagingBeside = Effect.fnUntraced(function* (path: string) {
  const [fs, { join, dirname }] = [yield* FileSystem, yield* Path]
  const folder = join(dirname(path), `orlop-staging-${yield* (yield* Ids).hex(8)}.tmp`)
  const written = Effect.mapError(ioFailed(`write beside ${path}`))
  yield* Effect.acquireRelease(written(fs.makeDirectory(folder, { recursive: true, mode: 0o700 })), () =>
    Effect.ignore(fs.remove(folder, { recursive: true })),
  )
  yield* awaitLock(join(folder, "lock"), 0)
  yield* sweepStaging(dirname(path))
  const contents = join(folder, "contents")
  yield* written(fs.makeDirectory(contents))
  return { contents, draft: join(folder, "draft") }
})
