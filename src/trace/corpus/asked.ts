// What the user asks a pass to read is checked first, since a pass over nothing would look like success.

import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command } from "../../contract/mod.ts"
import { FileNotFound, InvalidFile, type Machine, resolvePath } from "../../project/mod.ts"
import type { StoreError } from "../../store/mod.ts"
import type { AmbiguousSession, SessionNotFound } from "../errors.ts"
import type { Corpus } from "./corpus.ts"
import { discover, isWithin, sessionOf, type Where } from "./discovery.ts"
import { readCatalog } from "./queries.ts"
import { matchId, storedIds } from "./sessions.ts"
import type { Transcripts } from "./transcripts.ts"

/** A folder that was read before may since have been deleted. Any other must exist. */
export const checkSourceRoot = (
  typed: string,
): Effect.Effect<void, FileNotFound | InvalidFile | StoreError, Corpus | FileSystem | Path | Machine> =>
  Effect.gen(function* () {
    const root = yield* resolvePath(typed)
    const found = Option.getOrUndefined(yield* Effect.option((yield* FileSystem).stat(root)))
    if (found?.type === "File") {
      return yield* new InvalidFile({ message: `${typed} is not a folder`, hint: command`trace import ${typed}` })
    }
    if (found) return
    const sources = yield* readCatalog((sql) => sql<{ path: string }>`select path from sources`)
    if (sources.some(({ path }) => isWithin(path, root))) return
    return yield* new FileNotFound({ message: `there is no folder ${typed}`, hint: command`trace status` })
  })

/** The whole ids of sessions that are stored or have a transcript, from a list with commas between. */
export const askedSessions = (
  typed: string,
  where: Where,
): Effect.Effect<
  ReadonlyArray<string>,
  SessionNotFound | AmbiguousSession | StoreError,
  Corpus | Transcripts | Machine | Path
> =>
  Effect.gen(function* () {
    const onDisk = yield* Effect.allSuccesses((yield* discover(where)).candidates.map(sessionOf))
    const ids = [...new Set([...onDisk, ...(yield* storedIds)])]
    const parts = typed.split(",").flatMap((part) => part.trim() || [])
    return yield* Effect.forEach(parts, (part) => matchId(part, ids))
  })
