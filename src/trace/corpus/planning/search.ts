// One search for transcripts: it lists folders, and gathers each transcript once, in the best of its forms.
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { type Machine, resolvePath, slashed } from "../../../platform/mod.ts"
import type { Agent, Folder } from "../../convert/agent.ts"
import type { PlanNotes } from "../../storage/plan-notes.ts"
import { type FoundFile, isCompressed, type ThreadListing, type Unreadable } from "../job.ts"
import { Transcripts } from "../transcripts.ts"
import { type Candidate, candidateOf, inUnknownFormat, threadCandidates } from "./candidates.ts"

/** What a search was given, and what it has found so far. `Discovery` describes the findings. */
export interface Search {
  readonly ofSession: string | undefined
  readonly lastNotes: PlanNotes
  readonly folders: Array<{ readonly agent: string; readonly path: string; readonly files: number }>
  readonly searched: Array<string>
  readonly candidates: Map<string, Candidate>
  readonly strays: Array<FoundFile>
  /** By path. */
  readonly unreadable: Map<string, Unreadable>
  readonly notes: Map<string, string>
}

/** Of a transcript's several forms, a database's or the plain one is still written to, and the longer holds more. */
const isBetterForm = (one: FoundFile, other: FoundFile): boolean => {
  if (!one.thread !== !other.thread) return !other.thread
  return isCompressed(one) === isCompressed(other) ? one.size > other.size : isCompressed(other)
}

/** A thread keeps what only the place of its file says: its folder, and whose subagent it is. */
const betterOf = (one: Candidate, other: Candidate): Candidate => {
  const [better, worse] = isBetterForm(one, other) ? [one, other] : [other, one]
  if (!better.thread || worse.thread) return better
  return { ...better, alsoAt: worse.path, recognised: (worse.recognised.subagent ? worse : better).recognised }
}

const add = ({ candidates }: Search, candidate: Candidate): void => {
  const rival = candidates.get(candidate.key)
  candidates.set(candidate.key, rival ? betterOf(candidate, rival) : candidate)
}

/** A transcript counts as written when the last of its side files was. */
const withSideFiles = (agent: Agent, file: FoundFile, times: () => ReadonlyMap<string, number>): FoundFile => {
  const sides = agent.sideFiles?.(slashed(file.path)) ?? []
  return sides.length === 0
    ? file
    : { ...file, mtime: Math.max(file.mtime, ...sides.map((path) => times().get(path) ?? 0)) }
}

/** The first level of an agent's folder is its projects. */
const towards = (session: string) => (pathInFolder: string) =>
  !pathInFolder.includes("/") || pathInFolder.includes(session)

export interface ListedFolder {
  readonly path: string
  readonly files: ReadonlyArray<FoundFile>
  /** A file's path from the folder. */
  readonly inFolder: (file: FoundFile) => string
  /** Adds a file to the search if the agent recognises it, and says whether it did. */
  readonly addFile: (agent: Agent, file: FoundFile) => boolean
}

export const listFolder = Effect.fnUntraced(function* (
  search: Search,
  folder: Folder,
): Effect.fn.Return<ListedFolder, never, Transcripts | Machine | Path> {
  const path = yield* resolvePath(folder.path)
  const leadsToFiles = search.ofSession === undefined ? folder.leadsToFiles : towards(search.ofSession)
  const { files, unreadable } = yield* (yield* Transcripts).list(path, leadsToFiles)
  for (const each of unreadable) search.unreadable.set(each.path, each)
  search.searched.push(path)
  let known: ReadonlyMap<string, number> | undefined
  const times = () => (known ??= new Map(files.map((file) => [slashed(file.path), file.mtime])))
  const inFolder = (file: FoundFile) => slashed(file.path.slice(path.length + 1))
  const addFile = (agent: Agent, file: FoundFile) => {
    const candidate = candidateOf(agent, withSideFiles(agent, file, times), inFolder(file))
    if (candidate) add(search, candidate)
    return candidate !== undefined
  }
  return { path, files, inFolder, addFile }
})

/** Adds the threads of a database. Their list is noted, so that the next search need not open it again. */
export const addDatabase = Effect.fnUntraced(function* (
  search: Search,
  agent: Agent,
  path: string,
): Effect.fn.Return<void, Unreadable, Transcripts> {
  if (!agent.database) return yield* Effect.fail(inUnknownFormat(path))
  const name = `threads ${agent.name} ${path}`
  const lastNote = search.lastNotes.get(name)
  const before: ThreadListing | undefined = JSON.parse(lastNote ?? "null") ?? undefined
  const listing = yield* (yield* Transcripts).threads(path, agent.database, before)
  const note = listing === before ? undefined : JSON.stringify(listing)
  if (note && note !== lastNote) search.notes.set(name, note)
  for (const candidate of threadCandidates(agent, path, listing.threads)) add(search, candidate)
})
