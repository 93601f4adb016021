// Every transcript on this machine that may be of a session begun since some time.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Machine, realFolder, resolvePath } from "../../../platform/mod.ts"
import { coreAgents } from "../../agents/mod.ts"
import type { Agent, Folder, Places } from "../../convert/agent.ts"
import { type Candidate, candidateOf } from "../../corpus/planning/candidates.ts"
import { databaseFoldersOf, fileFoldersOf } from "../../corpus/planning/installed.ts"
import { Transcripts } from "../../corpus/transcripts.ts"
import { changeIn, identify, type Unidentified } from "./files.ts"
import { watchFolder } from "./folder-watch.ts"
import type { Source } from "./source.ts"
import { type DatabaseWatch, watchDatabase } from "./threads.ts"

/** Some file systems keep times to two seconds. */
const COARSEST_TIME_MS = 2000

export interface Sources {
  readonly expect: (workingFolders: ReadonlyArray<string>, now: number) => void
  /** Those that no earlier look gave. */
  readonly look: (since: number) => Effect.Effect<ReadonlyArray<Source>, never, Transcripts | FileSystem | Path>
}

export const watchSources: Effect.Effect<Sources, never, Transcripts | Machine | Path> = Effect.gen(function* () {
  const machine = yield* Machine
  const live = yield* (yield* Transcripts).live
  const watchesOf = (foldersOf: (agent: Agent, places: Places) => ReadonlyArray<Folder>) =>
    Effect.forEach(
      coreAgents.flatMap((agent) => foldersOf(agent, machine).map((folder) => ({ agent, folder }))),
      ({ agent, folder }) =>
        Effect.map(resolvePath(folder.path), (path) => ({ agent, ...watchFolder(live, { ...folder, path }) })),
    )
  const ofFiles = yield* watchesOf(fileFoldersOf)
  const ofDatabases = yield* watchesOf(databaseFoldersOf)
  const databases = new Map<string, DatabaseWatch>()
  const waiting = new Set<Unidentified>()
  /** Last written before any time that was asked about, and so never opened. */
  let old: Array<Candidate> = []
  let earliest = Number.POSITIVE_INFINITY

  const takeIn = (candidate: Candidate | undefined): void => {
    if (candidate?.recognised.role !== "transcript") return
    if (candidate.mtime < earliest - COARSEST_TIME_MS) old.push(candidate)
    else waiting.add({ candidate })
  }

  const findFiles = (since: number): void => {
    if (since < earliest) {
      const again = old
      ;[earliest, old] = [since, []]
      again.forEach(takeIn)
    }
    for (const { agent, look } of ofFiles)
      for (const file of look()) takeIn(candidateOf(agent, file, file.pathInFolder))
    for (const { agent, look } of ofDatabases) {
      for (const { path } of look()) {
        if (agent.database && !databases.has(path))
          databases.set(path, watchDatabase(live, agent, agent.database, path))
      }
    }
  }

  return {
    expect: (workingFolders, now) => {
      for (const { expect } of [...ofFiles, ...ofDatabases]) expect(workingFolders, now)
    },
    look: Effect.fnUntraced(function* (since) {
      findFiles(since)
      const found: Array<Source> = []
      for (const each of waiting) {
        const entry = changeIn(live, each)
        const source = entry && (yield* identify(live, each, entry))
        if (source && waiting.delete(each)) found.push(source)
      }
      for (const database of databases.values()) {
        for (const { source, folder } of database.look(earliest)) found.push(source(yield* realFolder(folder)))
      }
      return found
    }),
  }
})
