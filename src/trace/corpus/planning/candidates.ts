// A file that was found becomes a source to read once its agent and its session are known.

import * as Effect from "effect/Effect"
import { type JsonObject, slashed } from "../../../platform/mod.ts"
import { loadAgent, loadAgents, NOT_READ } from "../../agents/mod.ts"
import { type Agent, type Recognised, writerOf } from "../../convert/agent.ts"
import type { FoundFile, ListedThread, SourceFile, Unreadable } from "../job.ts"
import { Transcripts } from "../transcripts.ts"

export interface Candidate extends FoundFile {
  readonly key: string
  readonly agent: Agent
  readonly recognised: Recognised
}

export const inUnknownFormat = (path: string): Unreadable => ({ path, reason: `it ${NOT_READ}` })

/** Worker threads report a file by a sentence, so the sentence is what tells. */
export const isInUnknownFormat = ({ reason }: Unreadable): boolean => reason.endsWith(NOT_READ)

const BY_ITS_RECORDS: Recognised = { role: "transcript", session: null }

export const candidateOf = (agent: Agent, file: FoundFile, pathInFolder: string): Candidate | undefined => {
  const recognised = agent.recognise(slashed(pathInFolder), agent.hints?.path && slashed(file.path))
  const { path, size, mtime } = file
  return recognised && { path, size, mtime, key: recognised.key ?? path, agent, recognised }
}

/** The agent whose own layout of folders a file is in. */
export const hintedByPath = (agents: ReadonlyArray<Agent>, path: string): Agent | undefined =>
  agents.find(({ hints }) => hints?.path?.test(slashed(path)))

/** A file that is known to be the agent's transcript, whatever it is called. The two folders above it may still tell. */
export const renamedCandidate = (agent: Agent, file: FoundFile): Candidate => {
  const byPath = candidateOf(agent, file, slashed(file.path).split("/").slice(-3).join("/"))
  return byPath?.recognised.role === "transcript"
    ? byPath
    : { ...file, key: file.path, agent, recognised: BY_ITS_RECORDS }
}

/** A subagent's thread, however deep, belongs to the session at the top. */
export const threadCandidates = (
  agent: Agent,
  path: string,
  threads: ReadonlyArray<ListedThread>,
): ReadonlyArray<Candidate> => {
  const parents = new Map(threads.map(({ id, parent }) => [id, parent]))
  const topOf = (id: string): string => {
    const line = [id]
    for (let up = parents.get(id); up && !line.includes(up); up = parents.get(up)) line.push(up)
    return line.at(-1) ?? id
  }
  const labelOf = (id: string): string => agent.database?.sessionOf?.(id) ?? id
  return threads.map(({ id, schema, size, mtime }) => {
    const top = topOf(id)
    const recognised: Recognised = {
      role: "transcript",
      session: labelOf(top),
      subagent: top === id ? undefined : labelOf(id),
    }
    return { path, size, mtime, thread: { id, schema }, key: `${agent.name}:${id}`, agent, recognised }
  })
}

const holdsConversation = ({ messages, requests, conversation }: JsonObject): boolean =>
  Array.isArray(messages ?? requests ?? conversation)

/** The agent that a file's first records show, if it has any. */
const agentShownIn = Effect.fnUntraced(function* (file: FoundFile, isStray: boolean, expected?: Agent) {
  const agents = yield* Effect.promise(() => loadAgents())
  const opening = (yield* Transcripts).opening(file, (record) => writerOf([record], agents) !== undefined)
  const records = isStray
    ? yield* Effect.match(opening, {
        onFailure: () => [],
        onSuccess: (found) => (found.isDocument ? found.records : []),
      })
    : (yield* opening).records
  const agent = writerOf(records, agents, expected)
  // Trajectories are validated as they are imported, which a pass does not do.
  if (agent?.name === "atif") {
    return yield* Effect.fail({ path: file.path, reason: "it is an ATIF trajectory, which `trace import` reads" })
  }
  if (agent || !records.some((record) => !isStray || holdsConversation(record))) return agent
  return yield* Effect.fail(inUnknownFormat(file.path))
})

/** A candidate whose agent was guessed from its path, with the agent that wrote it. */
export const confirmed = (guess: Candidate): Effect.Effect<Candidate, Unreadable, Transcripts> =>
  guess.thread || guess.recognised.role !== "transcript"
    ? Effect.succeed(guess)
    : Effect.map(agentShownIn(guess, false, guess.agent), (agent) =>
        !agent || agent.name === guess.agent.name ? guess : { ...renamedCandidate(agent, guess), key: guess.key },
      )

/** A document with no telling name, if it is a transcript after all. */
export const strayCandidate = (file: FoundFile): Effect.Effect<Candidate | undefined, Unreadable, Transcripts> =>
  Effect.map(agentShownIn(file, true), (agent) => agent && { ...renamedCandidate(agent, file), key: file.path })

/** Why a file in an agent's folder was refused as not that agent's: whose it is, if it is another's. */
export const whoseFormat = (file: SourceFile): Effect.Effect<string, never, Transcripts> =>
  Effect.match(agentShownIn(file, false), {
    onSuccess: (shown) => (shown ? `it is in ${shown.name}'s format, not ${file.agent}'s` : `it ${NOT_READ}`),
    onFailure: ({ reason }) => reason,
  })

/** The folder that a transcript's agent worked in. */
export const workingFolderOf = (file: SourceFile): Effect.Effect<string | null, Unreadable, Transcripts> =>
  Effect.gen(function* () {
    const agent = yield* Effect.promise(() => loadAgent(file.agent))
    return agent ? yield* (yield* Transcripts).workingFolder(file, agent) : null
  })

export const sourceFile = (candidate: Candidate, session: string): SourceFile => {
  const { path, size, mtime, thread, alsoAt, key, agent, recognised } = candidate
  const inSessionFolder = slashed(path).lastIndexOf(`/${session}/`)
  const isMainFile = recognised.role === "transcript" && recognised.subagent === undefined
  const nameStart = (isMainFile || inSessionFolder < 0 ? slashed(path).lastIndexOf("/") : inSessionFolder) + 1
  return {
    path,
    size,
    mtime,
    thread,
    alsoAt,
    key,
    agent: agent.name,
    role: recognised.role,
    session,
    subagent: recognised.subagent ?? null,
    name: thread?.id ?? slashed(path).slice(nameStart),
    isDocument: path.endsWith(".json"),
    isImported: false,
  }
}

/** The session that a file names: by its path, else by its records, else one of its own. */
const withOwnSession = Effect.fnUntraced(function* (
  candidate: Candidate,
): Effect.fn.Return<SourceFile, Unreadable, Transcripts> {
  const { agent, recognised, path } = candidate
  if (recognised.session !== null) return sourceFile(candidate, recognised.session)
  const { records } = yield* (yield* Transcripts).opening(candidate, (record) => agent.sessionIn(record) !== null)
  const record = records.at(-1) ?? {}
  const file = sourceFile(candidate, agent.sessionIn(record) ?? slashed(path).replace(/^.*\/|\.jsonl?(?:\.zst)?$/g, ""))
  return { ...file, subagent: agent.identityIn?.(record).subagent ?? file.subagent }
})

/** Finds the session that a file belongs to, which for a subagent's is its parent's. */
export const identified = Effect.fnUntraced(function* (
  candidate: Candidate,
): Effect.fn.Return<SourceFile, Unreadable, Transcripts> {
  const file = yield* withOwnSession(candidate)
  const { parentIn } = candidate.agent
  if (!parentIn) return file
  const { records } = yield* (yield* Transcripts).opening(candidate, () => true)
  const parent = parentIn(records[0] ?? {})
  return parent === null || parent === file.session ? file : { ...file, session: parent, subagent: file.session }
})

const MOST_NESTING = 16

/** Follows a subagent that names only its parent, which may be a subagent too, to the session at the top. */
export const underTopSession = Effect.fnUntraced(function* (
  file: SourceFile,
  candidates: ReadonlyMap<string, Candidate>,
): Effect.fn.Return<SourceFile, never, Transcripts> {
  let { session, subagent } = file
  for (let depth = 0; subagent !== null && depth < MOST_NESTING; depth++) {
    const parent = candidates.get(`${file.agent}:${session}`)
    if (!parent?.agent.parentIn) break
    ;({ session, subagent } = yield* Effect.orElseSucceed(identified(parent), () => ({ session, subagent: null })))
  }
  return session === file.session ? file : { ...file, session }
})
