import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { isUnder, Machine, slashed } from "../../../platform/mod.ts"
import { formats } from "../../agents/mod.ts"
import type { Agent, Folder } from "../../convert/agent.ts"
import type { PlanNotes } from "../../storage/plan-notes.ts"
import type { FoundFile, Unreadable } from "../job.ts"
import { Transcripts } from "../transcripts.ts"
import { type Candidate, isInUnknownFormat } from "./candidates.ts"
import { databaseFoldersOf, fileFoldersOf, installedAmong } from "./installed.ts"
import { searchNamedFolder } from "./named-folder.ts"
import { addDatabase, listFolder, type Search } from "./search.ts"

export interface Discovery {
  readonly folders: ReadonlyArray<{ readonly agent: string; readonly path: string; readonly files: number }>
  /** The paths of those folders, and of the rare ones that held nothing. */
  readonly searched: ReadonlyArray<string>
  /** By key. */
  readonly candidates: ReadonlyMap<string, Candidate>
  /** In a folder that the user named: documents and databases that nothing shows to be an agent's. */
  readonly strays: ReadonlyArray<FoundFile>
  readonly unreadable: ReadonlyArray<Unreadable>
  /** The notes for the next pass that differ from the last one's. */
  readonly notes: PlanNotes
}

export interface Where {
  readonly agent?: string
  /** A folder or a database, in place of the agents' own. */
  readonly sourceRoot?: string
  /** A quick look, at only the files whose paths name this session. */
  readonly ofSession?: string
}

export const isWithin = (path: string, folder: string): boolean => isUnder(slashed(path), slashed(folder))

const searchOwnFolders = Effect.fnUntraced(function* (search: Search, agent: Agent) {
  const machine = yield* Machine
  const report = ({ isRare }: Folder, path: string, files: number) => {
    if (files > 0 || !isRare) search.folders.push({ agent: agent.name, path, files })
  }
  for (const folder of fileFoldersOf(agent, machine)) {
    const { path, files, addFile } = yield* listFolder(search, folder)
    report(folder, path, files.filter((file) => addFile(agent, file)).length)
  }
  for (const folder of databaseFoldersOf(agent, machine)) {
    const { path, files } = yield* listFolder(search, folder)
    for (const file of files) {
      const problem = yield* Effect.either(addDatabase(search, agent, file.path))
      if (Either.isRight(problem)) continue
      const reason = isInUnknownFormat(problem.left)
        ? `its tables are of a version of ${agent.name} that Orlop does not read`
        : problem.left.reason
      search.unreadable.set(file.path, { path: file.path, reason })
    }
    report(folder, path, files.length)
  }
})

const searchInstalled = Effect.fnUntraced(function* (search: Search, only: string | undefined) {
  const { hasAny } = yield* Transcripts
  const wanted = formats.filter(({ name }) => name === (only ?? name))
  const { agents, searched } = yield* installedAmong(wanted, (paths) => Effect.succeed(hasAny(paths)))
  search.searched.push(...searched)
  for (const agent of agents) yield* searchOwnFolders(search, agent)
})

/** Finds every transcript file and every thread of a database, once each. */
export const discover = Effect.fnUntraced(function* (
  { agent, sourceRoot, ofSession }: Where,
  lastNotes: PlanNotes = new Map(),
): Effect.fn.Return<Discovery, never, Transcripts | Machine | Path> {
  const search: Search = {
    ofSession,
    lastNotes,
    folders: [],
    searched: [],
    candidates: new Map(),
    strays: [],
    unreadable: new Map(),
    notes: new Map(),
  }
  yield* sourceRoot === undefined ? searchInstalled(search, agent) : searchNamedFolder(search, sourceRoot, agent)
  const { folders, searched, candidates, strays, unreadable, notes } = search
  return { folders, searched, candidates, strays, unreadable: [...unreadable.values()], notes }
})
