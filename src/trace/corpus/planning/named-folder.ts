// Searches a folder or a database that the user named, in which any agent's files may be.
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { type Machine, slashed } from "../../../platform/mod.ts"
import { formats, loadAgents, usualAgent } from "../../agents/mod.ts"
import { type Agent, isDatabaseName, named } from "../../convert/agent.ts"
import type { FoundFile } from "../job.ts"
import type { Transcripts } from "../transcripts.ts"
import { hintedByPath, inUnknownFormat, isInUnknownFormat } from "./candidates.ts"
import { addDatabase, listFolder, type Search } from "./search.ts"

/** What agents keep beside their transcripts: lists of prompts and sessions, Claude Desktop's copy, and keys. */
const SIDE_FILE = /(?:^|\/)(?:(?:history|session_index|audit)\.jsonl|(?:settings|config|auth|secrets|models)\.json)$/

const SESSIONS_DATABASE = /^(?:session|chat|conversation)s?\./i

const fileNameOf = (path: string): string => slashed(path).replace(/^.*\//, "")

const hintedAgent = (agents: ReadonlyArray<Agent>, path: string, pathInFolder: string): Agent | undefined =>
  hintedByPath(agents, path) ??
  agents.find(({ hints }) => hints?.name?.test(fileNameOf(pathInFolder))) ??
  agents.find(({ hints }) => hints?.folder?.test(pathInFolder))

/** Gives the agent whose database it is. One that the user named, or whose name says that it holds sessions, must be readable. */
const addUnknownDatabase = Effect.fnUntraced(function* (
  search: Search,
  agents: ReadonlyArray<Agent>,
  file: FoundFile,
  asked: { readonly isFileNamed: boolean; readonly isAgentNamed: boolean },
) {
  const fileName = fileNameOf(file.path)
  const owners = agents.filter(({ database }) => database)
  let problem = inUnknownFormat(file.path)
  for (const agent of owners) {
    if (!asked.isAgentNamed && agent.database?.lookalikes?.test(fileName)) continue
    const outcome = yield* Effect.either(addDatabase(search, agent, file.path))
    if (Either.isRight(outcome)) return agent
    if (!isInUnknownFormat(outcome.left)) problem = outcome.left
  }
  const isTelling = SESSIONS_DATABASE.test(fileName) || owners.some(({ name }) => fileName.startsWith(name))
  if (asked.isFileNamed || isTelling) search.unreadable.set(file.path, problem)
  else search.strays.push(file)
  return undefined
})

/** With `only`, no other agent's files are taken. */
export const searchNamedFolder = Effect.fnUntraced(function* (
  search: Search,
  root: string,
  only: string | undefined,
): Effect.fn.Return<void, never, Transcripts | Machine | Path> {
  const isWanted = ({ name }: Pick<Agent, "name">) => name === (only ?? name)
  const all = yield* Effect.promise(() => loadAgents())
  const agents = all.filter(isWanted)
  const { path, files, inFolder, addFile } = yield* listFolder(search, {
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
      const asked = { isFileNamed: inner === "", isAgentNamed: only !== undefined }
      const owner = yield* addUnknownDatabase(search, agents, file, asked)
      if (owner) owners.push(owner)
    } else if (agent && /\.json$/i.test(inner)) search.strays.push(file)
  }
  for (const { name, places } of formats.filter(isWanted)) {
    const count = owners.filter((owner) => owner.name === name).length
    if (count > 0 || !places || only) search.folders.push({ agent: name, path, files: count })
  }
})
