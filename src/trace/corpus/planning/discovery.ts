import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { isUnder, Machine, resolvePath, slashed } from "../../../platform/mod.ts"
import { pathsOf } from "../../agents/format.ts"
import { formats, loadAgents, NOT_READ, usualAgent } from "../../agents/mod.ts"
import { type Agent, type Folder, isDatabaseName, named } from "../../convert/agent.ts"
import type { PlanNotes } from "../../storage/plan-notes.ts"
import { type FoundFile, isCompressed, type ThreadListing, type Unreadable } from "../job.ts"
import { Transcripts } from "../transcripts.ts"
import { type Candidate, candidateOf, hintedByPath, threadCandidates } from "./candidates.ts"

export interface Discovery {
  readonly folders: ReadonlyArray<{ readonly agent: string; readonly path: string; readonly files: number }>
  /** Those, and the rare ones that held nothing. */
  readonly searched: ReadonlyArray<string>
  /** By key. */
  readonly candidates: ReadonlyMap<string, Candidate>
  /** In a folder that the user named: documents and databases that nothing shows to be an agent's. */
  readonly strays: ReadonlyArray<FoundFile>
  readonly unreadable: ReadonlyArray<Unreadable>
  /** Those that changed. */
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

/** What agents keep beside their transcripts: lists of prompts and sessions, Claude Desktop's copy, and keys. */
const SIDE_FILE = /(?:^|\/)(?:(?:history|session_index|audit)\.jsonl|(?:settings|config|auth|secrets|models)\.json)$/

const SESSIONS_DATABASE = /^(?:session|chat|conversation)s?\./i

const fileNameOf = (path: string): string => slashed(path).replace(/^.*\//, "")

/** A transcript counts as written when the last of its side files was. */
const withSideFiles = (agent: Agent, file: FoundFile, times: () => ReadonlyMap<string, number>): FoundFile => {
  const sides = agent.sideFiles?.(slashed(file.path)) ?? []
  return sides.length === 0
    ? file
    : { ...file, mtime: Math.max(file.mtime, ...sides.map((path) => times().get(path) ?? 0)) }
}

const hintedAgent = (agents: ReadonlyArray<Agent>, path: string, pathInFolder: string): Agent | undefined =>
  hintedByPath(agents, path) ??
  agents.find(({ hints }) => hints?.name?.test(fileNameOf(pathInFolder))) ??
  agents.find(({ hints }) => hints?.folder?.test(pathInFolder))

/** The first level of an agent's folder is its projects. */
const towards = (session: string) => (pathInFolder: string) =>
  !pathInFolder.includes("/") || pathInFolder.includes(session)

/** Finds every transcript file and every thread of a database, once each. */
export const discover = Effect.fnUntraced(function* (
  { agent: only, sourceRoot, ofSession }: Where,
  lastNotes: PlanNotes = new Map(),
): Effect.fn.Return<Discovery, never, Transcripts | Machine | Path> {
  const machine = yield* Machine
  const transcripts = yield* Transcripts
  const wanted = formats.filter(({ name }) => name === (only ?? name))
  const candidates = new Map<string, Candidate>()
  const folders: Array<Discovery["folders"][number]> = []
  const searched: Array<string> = []
  const strays: Array<FoundFile> = []
  const unreadable = new Map<string, Unreadable>()
  const notes = new Map<string, string>()

  const add = (candidate: Candidate | undefined): boolean => {
    const rival = candidate && candidates.get(candidate.key)
    if (candidate) candidates.set(candidate.key, rival ? betterOf(candidate, rival) : candidate)
    return candidate !== undefined
  }

  const list = ({ path: named, leadsToFiles }: Folder) =>
    Effect.gen(function* () {
      const path = yield* resolvePath(named)
      const listing = yield* transcripts.list(path, ofSession === undefined ? leadsToFiles : towards(ofSession))
      for (const each of listing.unreadable) unreadable.set(each.path, each)
      searched.push(path)
      const { files } = listing
      let known: ReadonlyMap<string, number> | undefined
      const times = () => (known ??= new Map(files.map((file) => [slashed(file.path), file.mtime])))
      const inFolder = (file: FoundFile) => slashed(file.path.slice(path.length + 1))
      const addFile = (agent: Agent, file: FoundFile) =>
        add(candidateOf(agent, withSideFiles(agent, file, times), inFolder(file)))
      return { path, files, inFolder, addFile }
    })

  const addDatabase = (agent: Agent, path: string): Effect.Effect<void, Unreadable> =>
    Effect.gen(function* () {
      const isAnothers =
        only === undefined && sourceRoot !== undefined && agent.database?.lookalikes?.test(fileNameOf(path))
      if (!agent.database || isAnothers) return yield* Effect.fail({ path, reason: `it ${NOT_READ}` })
      const name = `threads ${agent.name} ${path}`
      const before: ThreadListing | undefined = JSON.parse(lastNotes.get(name) ?? "null") ?? undefined
      const listing = yield* transcripts.threads(path, agent.database, before)
      const note = listing === before ? undefined : JSON.stringify(listing)
      if (note && note !== lastNotes.get(name)) notes.set(name, note)
      threadCandidates(agent, path, listing.threads).forEach(add)
    })

  const searchOwnFolders = Effect.fnUntraced(function* (agent: Agent) {
    for (const each of agent.folders(machine)) {
      const folder = typeof each === "string" ? { path: each } : each
      const { path, files, addFile } = yield* list(folder)
      const count = files.filter((file) => addFile(agent, file)).length
      if (count > 0 || !folder.isRare) folders.push({ agent: agent.name, path, files: count })
    }
    for (const folder of agent.database?.folders(machine) ?? []) {
      const { path, files } = yield* list(folder)
      for (const file of files) {
        const problem = yield* Effect.either(addDatabase(agent, file.path))
        if (Either.isRight(problem)) continue
        const isUnknown = problem.left.reason.endsWith(NOT_READ)
        const reason = isUnknown
          ? `its tables are of a version of ${agent.name} that Orlop does not read`
          : problem.left.reason
        unreadable.set(file.path, { path: file.path, reason })
      }
      if (files.length > 0 || !folder.isRare) folders.push({ agent: agent.name, path, files: files.length })
    }
  })

  /** An agent that is not installed costs a look at each of its places, and its reader is not loaded. */
  const searchInstalled = Effect.suspend(() => {
    const installed = wanted.filter(({ places }) => {
      if (!places) return true
      const paths = pathsOf(places, machine)
      searched.push(...paths)
      return transcripts.hasAny(paths)
    })
    const loading = Effect.promise(() => loadAgents(installed.map(({ name }) => name)))
    return Effect.flatMap(loading, Effect.forEach(searchOwnFolders))
  })

  /** Gives the agent whose database it is. If its name says that it holds sessions, it must be readable. */
  const tryDatabase = Effect.fnUntraced(function* (agents: ReadonlyArray<Agent>, file: FoundFile, isNamed: boolean) {
    let problem: Unreadable = { path: file.path, reason: `it ${NOT_READ}` }
    const owners = agents.filter(({ database }) => database)
    for (const agent of owners) {
      const outcome = yield* Effect.either(addDatabase(agent, file.path))
      if (Either.isRight(outcome)) return agent
      if (!outcome.left.reason.endsWith(NOT_READ)) problem = outcome.left
    }
    const fileName = fileNameOf(file.path)
    const isTelling = owners.some(({ name }) => fileName.startsWith(name))
    if (isNamed || isTelling || SESSIONS_DATABASE.test(fileName)) unreadable.set(file.path, problem)
    else strays.push(file)
    return undefined
  })

  const searchNamed = Effect.fnUntraced(function* (root: string) {
    const all = yield* Effect.promise(() => loadAgents())
    const agents = all.filter(({ name }) => named(wanted, name))
    const { path, files, inFolder, addFile } = yield* list({
      path: root,
      leadsToFiles: (inner) => !SIDE_FILE.test(inner),
    })
    const owners: Array<Agent> = []
    for (const file of files) {
      const inner = inFolder(file)
      const hinted = hintedByPath(agents, file.path) ?? hintedAgent(all, file.path, inner)
      const agent = named(agents, hinted?.name ?? only ?? usualAgent.name)
      if (agent && addFile(agent, file)) owners.push(agent)
      else if (inner === "" || isDatabaseName(inner)) {
        const owner = yield* tryDatabase(agents, file, inner === "")
        if (owner) owners.push(owner)
      } else if (agent && /\.json$/i.test(inner)) strays.push(file)
    }
    for (const { name, places } of wanted) {
      const count = owners.filter((owner) => owner.name === name).length
      if (count > 0 || !places || only) folders.push({ agent: name, path, files: count })
    }
  })

  yield* sourceRoot === undefined ? searchInstalled : searchNamed(sourceRoot)
  return { folders, searched, candidates, strays, unreadable: [...unreadable.values()], notes }
})
