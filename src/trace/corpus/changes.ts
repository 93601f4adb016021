// What a watcher needs: the folders to watch, and a way to tell that the corpus has changed.

import * as Effect from "effect/Effect"
import { exists, Machine, resolvePath } from "../../platform/mod.ts"
import { findValue, Text } from "../../store/mod.ts"
import { formats } from "../agents/mod.ts"
import type { Folder } from "../convert/agent.ts"
import { Corpus, inCorpus, readCatalog } from "./corpus.ts"
import { SEGMENTS_FOLDER } from "./job.ts"
import { databaseFoldersOf, fileFoldersOf, installedAmong } from "./planning/installed.ts"

export type WatchedFolder = Pick<Folder, "path" | "leadsToFiles">

/** Where a change calls for a pass: the agents' folders, and the corpus's own, which another process may fill or erase. */
export const transcriptFolders = Effect.gen(function* () {
  const machine = yield* Machine
  const { agents } = yield* installedAmong(formats, Effect.exists(exists))
  const folders: ReadonlyArray<WatchedFolder> = [
    { path: (yield* Corpus).pathOf(SEGMENTS_FOLDER) },
    ...agents.flatMap((agent) => [...fileFoldersOf(agent, machine), ...databaseFoldersOf(agent, machine)]),
  ]
  return yield* Effect.forEach(folders, (folder) =>
    Effect.map(resolvePath(folder.path), (path): WatchedFolder => ({ ...folder, path })),
  )
}).pipe(inCorpus(undefined))

/** It changes when the corpus gains or loses anything, and not for a pass that found nothing. */
export const corpusStamp = readCatalog(
  findValue(Text)`
    select concat_ws(' ', last_job, (select count(*) from pieces),
      (select count(*) || ' ' || count(git_dir) from sessions)) from state`,
).pipe(inCorpus(undefined))
