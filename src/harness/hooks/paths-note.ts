import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { pathsInMemory } from "../../graph/mod.ts"
import { Machine, textOfFile, writeAtomically } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { NOTES_FOLDER, PATHS_NOTE, type PathsNote, STAMPED_FILES, stampOf } from "./notes.ts"

/** Brings the launcher's note up to date, if the store is the file in Orlop's home. Without it, reads only cost more. */
export const notePaths = Effect.gen(function* () {
  const [fs, { join }, { home }, store] = yield* Effect.all([FileSystem, Path, Machine, Store])
  if (store.server || store.location !== join(home, STAMPED_FILES[0])) return
  const stateOf = (name: string) =>
    fs.stat(join(home, name)).pipe(
      Effect.flatMap(({ size, mtime }) => Effect.map(mtime, (mtime) => ({ size: Number(size), mtime }))),
      Effect.orElseSucceed(() => undefined),
    )
  // Taken first, so that a write during the read leaves the note stale.
  const stamp = stampOf(yield* Effect.forEach(STAMPED_FILES, stateOf))
  const file = join(home, NOTES_FOLDER, PATHS_NOTE)
  if ((yield* textOfFile(file)).includes(JSON.stringify(stamp))) return
  const note: PathsNote = { stamp, paths: yield* store.read(pathsInMemory) }
  yield* writeAtomically(file, JSON.stringify(note))
}).pipe(Effect.ignore)
