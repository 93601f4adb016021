// `restore --force` sets the store aside as a backup in the home. What is erased later is erased there too.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../contract/mod.ts"
import { SearchIndex } from "../../graph/mod.ts"
import { Machine, namesInFolder } from "../../platform/mod.ts"
import { homePath, SET_ASIDE, stagingBeside, sweepStaging } from "../../project/mod.ts"
import { LocalDatabases, type Query, storeMigrations } from "../../store/mod.ts"
import { Archives, ENTRIES } from "../archive.ts"

const inCopy = Effect.fnUntraced(function* <A, R>(file: string, change: Query<ReadonlyArray<A>, never, R>) {
  const archives = yield* Archives
  const { contents, draft } = yield* stagingBeside(file)
  yield* archives.unpack(file, contents)
  const changed = yield* Effect.gen(function* () {
    const copy = yield* (yield* LocalDatabases).open((yield* Path).join(contents, ENTRIES.store), storeMigrations)
    // A copy is SQLite, whatever the backend.
    const results = yield* copy.write(Effect.provide(change, SearchIndex.layerFts5))
    if (results.length > 0) yield* copy.scrub
    return results
  }).pipe(Effect.scoped)
  if (changed.length === 0) return changed
  yield* archives.pack(contents, draft)
  yield* Effect.mapError((yield* FileSystem).rename(draft, file), ioFailed(`write ${file}`))
  return changed
}, Effect.scoped)

export const inCopies = Effect.fnUntraced(function* <A, R>(change: Query<ReadonlyArray<A>, never, R>) {
  const { home } = yield* Machine
  const names = yield* namesInFolder(home)
  yield* sweepStaging(home)
  const results: Array<A> = []
  for (const name of names.filter((each) => each.startsWith(SET_ASIDE) && each.endsWith(".tgz"))) {
    const file = yield* homePath(name)
    const warning = `${file} is damaged, so nothing was erased from it; delete it`
    const skip = () => Effect.flatMap(Feedback, ({ warn }) => Effect.as(warn(warning), []))
    results.push(...(yield* Effect.catchTags(inCopy(file, change), { invalid_backup: skip, store_damaged: skip })))
  }
  return results
})
