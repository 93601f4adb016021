// What the user asks a pass to read is checked first, since a pass over nothing would look like success.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command, type StoreError } from "../../../contract/mod.ts"
import { FileNotFound, InvalidFile, type Machine, resolvePath, statOf, unique } from "../../../platform/mod.ts"
import { findColumn, Text } from "../../../store/mod.ts"
import { NOT_READ } from "../../agents/mod.ts"
import { isDatabaseName } from "../../convert/agent.ts"
import { type AmbiguousSession, type SessionNotFound, UnknownFormat } from "../../errors.ts"
import { matchId, storedIds } from "../../storage/sessions.ts"
import { type Corpus, readCatalog } from "../corpus.ts"
import type { Unreadable } from "../job.ts"
import type { Transcripts } from "../transcripts.ts"
import { identified, isInUnknownFormat } from "./candidates.ts"
import { discover, isWithin, type Where } from "./discovery.ts"

const hasSourcesIn = (root: string) =>
  Effect.map(readCatalog(findColumn(Text)`select distinct path from sources`), (paths) =>
    paths.some((path) => isWithin(path, root)),
  )

/** A folder that was read before may since have been deleted. Any other must exist. */
export const checkSourceRoot = Effect.fnUntraced(function* (
  typed: string,
): Effect.fn.Return<void, FileNotFound | InvalidFile | StoreError, Corpus | FileSystem | Path | Machine> {
  const root = yield* resolvePath(typed)
  const found = yield* statOf(root)
  if (found?.type === "File" && !isDatabaseName(root)) {
    return yield* new InvalidFile({
      message: `${typed} is neither a folder nor a database`,
      hint: command`trace import ${typed}`,
    })
  }
  if (found) return
  if (yield* hasSourcesIn(root)) return
  return yield* new FileNotFound({ message: `there is no folder ${typed}`, hint: command`trace status` })
})

/** Fails if a pass over a named folder could read nothing, and found files in unknown formats. */
export const refuseUnknownFormats = Effect.fnUntraced(function* (
  typed: string,
  unreadable: ReadonlyArray<Unreadable>,
): Effect.fn.Return<void, UnknownFormat | StoreError, Corpus | Path | Machine> {
  const [first] = unreadable
  const areUnknown = unreadable.every(isInUnknownFormat)
  if (!first || !areUnknown || (yield* hasSourcesIn(yield* resolvePath(typed)))) return
  const others = unreadable.length > 1 ? `. The same goes for the rest of ${typed}` : ""
  return yield* new UnknownFormat({ message: `${first.path} ${NOT_READ}${others}` })
})

/** The whole ids of sessions that are stored or have a transcript, from a list with commas between. */
export const askedSessions = Effect.fnUntraced(function* (
  typed: string,
  where: Where,
): Effect.fn.Return<
  ReadonlyArray<string>,
  SessionNotFound | AmbiguousSession | StoreError,
  Corpus | Transcripts | Machine | Path
> {
  const onDisk = yield* Effect.allSuccesses([...(yield* discover(where)).candidates.values()].map(identified))
  const ids = unique([...onDisk.map(({ session }) => session), ...(yield* storedIds)])
  const parts = typed.split(",").flatMap((part) => part.trim() || [])
  return yield* Effect.forEach(parts, (part) => matchId(part, ids))
})
