import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Machine, resolvePath } from "../../project/mod.ts"
import { agents } from "../agents/mod.ts"
import type { Agent, Recognised } from "../convert/agent.ts"
import { type JsonObject, objectOf, textOf } from "../convert/json.ts"
import { type FoundFile, isCompressed, type SourceFile, type Unreadable } from "./job.ts"
import { Transcripts } from "./transcripts.ts"

export interface Candidate extends FoundFile {
  readonly key: string
  readonly agent: Agent
  readonly recognised: Recognised
}

export interface Discovery {
  readonly folders: ReadonlyArray<{ readonly agent: string; readonly path: string; readonly files: number }>
  readonly candidates: ReadonlyArray<Candidate>
  readonly unreadable: ReadonlyArray<Unreadable>
}

export interface Where {
  readonly agent?: string | undefined
  /** In place of the agents' own folders. */
  readonly sourceRoot?: string | undefined
}

const slashed = (path: string): string => path.replaceAll("\\", "/")

export const isWithin = (path: string, folder: string): boolean =>
  `${slashed(path)}/`.startsWith(`${slashed(folder).replace(/\/+$/, "")}/`)

export const candidateOf = (agent: Agent, file: FoundFile, pathInFolder: string): Candidate | undefined => {
  const recognised = agent.recognise(slashed(pathInFolder))
  const { path, size, mtime } = file
  return recognised && { path, size, mtime, key: recognised.key ?? path, agent, recognised }
}

/** Of a transcript's several forms, the plain one is the one still written to, and the longer holds more. */
const isBetterForm = (one: FoundFile, other: FoundFile): boolean =>
  isCompressed(one) === isCompressed(other) ? one.size > other.size : isCompressed(other)

/** In a folder that the user named, a file's path is all that says whose it is. */
const TELLING_PATHS: ReadonlyArray<readonly [agent: string, path: RegExp]> = [
  ["codex", /(?:^|\/)rollout-[^/]*$/],
  ["opencode", /(?:^|\/)ses_\w+\.json$/],
  ["gemini-cli", /(?:^|\/)(?:chats\/|session-\d{4}-\d\d-\d\dT[^/]*$)/],
  ["claude-code", /^(?:[^/]+\/)?projects\//],
]

const guessAgent = (pathInFolder: string, otherwise = "claude-code"): string =>
  TELLING_PATHS.find(([, telling]) => telling.test(slashed(pathInFolder)))?.[0] ?? otherwise

/** Finds every transcript file, once each. */
export const discover = ({
  agent: only,
  sourceRoot,
}: Where): Effect.Effect<Discovery, never, Transcripts | Machine | Path> =>
  Effect.gen(function* () {
    const machine = yield* Machine
    const transcripts = yield* Transcripts
    const found = new Map<string, Candidate>()
    const folders: Array<Discovery["folders"][number]> = []
    const unreadable = new Map<string, Unreadable>()
    for (const agent of agents.filter(({ name }) => name === (only ?? name))) {
      for (const named of sourceRoot === undefined ? agent.folders(machine) : [sourceRoot]) {
        const path = yield* resolvePath(named)
        const listing = yield* transcripts.list(path)
        for (const each of listing.unreadable) unreadable.set(each.path, each)
        let files = 0
        for (const file of listing.files) {
          const pathInFolder = file.path.slice(path.length + 1)
          if (sourceRoot !== undefined && guessAgent(pathInFolder, only) !== agent.name) continue
          const candidate = candidateOf(agent, file, pathInFolder)
          if (!candidate) continue
          files++
          const rival = found.get(candidate.key)
          if (!rival || isBetterForm(candidate, rival)) found.set(candidate.key, candidate)
        }
        folders.push({ agent: agent.name, path, files })
      }
    }
    return { folders, candidates: [...found.values()], unreadable: [...unreadable.values()] }
  })

const folderIn = (record: JsonObject): string | null =>
  textOf(record.cwd) ?? textOf(objectOf(record.payload).cwd) ?? textOf(objectOf(record.info).directory)

/** The folder that a transcript's agent worked in, from its first records. */
export const workingFolderOf = (file: FoundFile): Effect.Effect<string | null, Unreadable, Transcripts> =>
  Effect.map(
    Effect.flatMap(Transcripts, ({ opening }) => opening(file, (record) => folderIn(record) !== null)),
    ({ records }) => folderIn(records.at(-1) ?? {}),
  )

/** The session that a file belongs to: by its path, else by its records, else one of its own. */
export const sessionOf = (candidate: Candidate): Effect.Effect<string, Unreadable, Transcripts> =>
  Effect.gen(function* () {
    const { agent, recognised, path } = candidate
    if (recognised.session !== null) return recognised.session
    const { records } = yield* (yield* Transcripts).opening(candidate, (record) => agent.sessionIn(record) !== null)
    return agent.sessionIn(records.at(-1) ?? {}) ?? slashed(path).replace(/^.*\/|\.jsonl?(?:\.zst)?$/g, "")
  })

export const sourceFile = ({ path, size, mtime, key, agent, recognised }: Candidate, session: string): SourceFile => {
  const inSessionFolder = slashed(path).lastIndexOf(`/${session}/`)
  const isMainFile = recognised.role === "transcript" && recognised.subagent === undefined
  return {
    path,
    size,
    mtime,
    key,
    agent: agent.name,
    role: recognised.role,
    session,
    subagent: recognised.subagent ?? null,
    name: slashed(path).slice(
      (isMainFile || inSessionFolder < 0 ? slashed(path).lastIndexOf("/") : inSessionFolder) + 1,
    ),
    isDocument: path.endsWith(".json"),
    isImported: false,
  }
}
