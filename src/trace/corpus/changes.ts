// For a watcher that wants to hear of changes, and to say when the corpus has had one.
import * as Effect from "effect/Effect"
import { exists, Machine, resolvePath } from "../../platform/mod.ts"
import { findValue, Text } from "../../store/mod.ts"
import { pathsOf } from "../agents/format.ts"
import { formats, loadAgents } from "../agents/mod.ts"
import type { Folder } from "../convert/agent.ts"
import { Corpus, inCorpus, readCatalog } from "./corpus.ts"
import { SEGMENTS_FOLDER } from "./job.ts"

export type WatchedFolder = Pick<Folder, "path" | "leadsToFiles">

/** Where a change calls for a pass: the agents' folders, and the corpus's own, which another process may fill or erase. */
export const transcriptFolders = Effect.gen(function* () {
  const machine = yield* Machine
  const installed = yield* Effect.filter(formats, ({ places }) =>
    places ? Effect.exists(pathsOf(places, machine), exists) : Effect.succeed(true),
  )
  const agents = yield* Effect.promise(() => loadAgents(installed.map(({ name }) => name)))
  const named = agents.flatMap((agent) => [...agent.folders(machine), ...(agent.database?.folders(machine) ?? [])])
  const own = (yield* Corpus).pathOf(SEGMENTS_FOLDER)
  return yield* Effect.forEach([own, ...named], (each) => {
    const folder: WatchedFolder = typeof each === "string" ? { path: each } : each
    return Effect.map(resolvePath(folder.path), (path): WatchedFolder => ({ ...folder, path }))
  })
}).pipe(inCorpus(undefined))

/** It changes when the corpus gains or loses anything, and not for a pass that found nothing. */
export const corpusStamp = readCatalog(
  findValue(Text)`
    select concat_ws(' ', last_job, (select count(*) from pieces),
      (select count(*) || ' ' || count(git_dir) from sessions)) from state`,
).pipe(inCorpus(undefined))
