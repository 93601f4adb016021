import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { command, ioFailed } from "../../../contract/mod.ts"
import {
  FileNotFound,
  InvalidFile,
  jsonIn,
  namesInFolder,
  readUserText,
  resolvePath,
  slashed,
} from "../../../platform/mod.ts"
import { FORMAT_NAMES, loadAgents, NOT_READ, usualAgent } from "../../agents/mod.ts"
import { type Agent, isUuid, named, writerOf } from "../../convert/agent.ts"
import { UnknownFormat } from "../../errors.ts"
import type { FoundFile, SourceFile, Unreadable } from "../job.ts"
import { Transcripts } from "../transcripts.ts"
import { candidateOf, hintedByPath, identified, renamedCandidate, sourceFile } from "./candidates.ts"

export const unreadableFile = ({ path, reason }: Unreadable): InvalidFile =>
  new InvalidFile({ message: `cannot read ${path}: ${reason}` })

const foundFile = Effect.fnUntraced(function* (typed: string) {
  const path = yield* resolvePath(typed)
  const { size, mtime, type } = yield* Effect.mapError((yield* FileSystem).stat(path), (error) =>
    error._tag === "SystemError" && error.reason === "NotFound"
      ? new FileNotFound({ message: `${typed} does not exist` })
      : ioFailed(`read ${typed}`)(error),
  )
  if (type !== "File") {
    return yield* new InvalidFile({
      message: `${typed} is not a file`,
      hint: command`trace materialize --source-root ${typed}`,
    })
  }
  return { path, size: Number(size), mtime: Option.getOrUndefined(mtime)?.getTime() ?? 0 } satisfies FoundFile
})

/** The files of a session's subagents, which are in a folder named after it, or beside it. */
const companionsOf = Effect.fnUntraced(function* (agent: Agent, main: SourceFile, stem: string) {
  const { dirname, join, basename } = yield* Path
  const transcripts = yield* Transcripts
  const folder = dirname(main.path)
  const beside = (yield* namesInFolder(folder)).filter(
    (name) => agent.recognise(name)?.subagent !== undefined && name !== basename(main.path),
  )
  const files = [
    ...(yield* transcripts.list(join(folder, stem))).files,
    ...(yield* Effect.forEach(beside, (name) => Effect.option(foundFile(join(folder, name))))).flatMap(Option.toArray),
  ]
  const inProject = ({ path }: FoundFile) => join(basename(folder), path.slice(folder.length + 1))
  const companions: Array<SourceFile> = []
  const candidates = files.flatMap((file) => candidateOf(agent, file, inProject(file)) ?? [])
  for (const candidate of candidates) {
    const file = Option.getOrUndefined(yield* Effect.option(identified(candidate)))
    if (file?.session === stem || file?.session === main.session) companions.push({ ...file, session: main.session })
  }
  return companions.sort((a, b) => (a.name < b.name ? -1 : 1))
})

/** A document's own syntax error says most. */
const whyNoRecords = (typed: string) =>
  /\.json$/i.test(typed)
    ? Effect.map(readUserText(typed), (text) =>
        Either.merge(Either.map(jsonIn(text), () => `is not one JSON object, and so ${NOT_READ}`)),
      )
    : Effect.succeed(`${NOT_READ}. A transcript is UTF-8 text with one JSON object on each line`)

export const isDatabaseFile = Effect.fnUntraced(function* (typed: string) {
  const file = yield* foundFile(typed)
  if (/\.jsonl?$/i.test(file.path)) return false
  const { isDatabase } = yield* Effect.mapError(
    (yield* Transcripts).opening(file, () => true),
    unreadableFile,
  )
  return isDatabase === true
})

/** A transcript that the user named, in the format that its content shows, then the other files of its session. */
export const namedFiles = Effect.fnUntraced(function* (
  typed: string,
  { agent: given, subagents }: { readonly agent?: string; readonly subagents: boolean },
) {
  const file = yield* foundFile(typed)
  const agents = yield* Effect.promise(() => loadAgents())
  const { records, isDocument, isDatabase } = yield* Effect.mapError(
    (yield* Transcripts).opening(file, (record) =>
      agents.some((each) => each.wrote(record) && each.sessionIn(record) !== null),
    ),
    unreadableFile,
  )
  if (isDatabase) {
    return yield* new UnknownFormat({
      message: `${typed} is a database, and this reads one session's transcript, in a format of: ${FORMAT_NAMES.join(", ")}`,
      hint: command`trace import ${typed}`,
    })
  }
  const shown = writerOf(records, agents, given === undefined ? hintedByPath(agents, file.path) : named(agents, given))
  if (given !== undefined && shown && shown.name !== given) {
    return yield* new UnknownFormat({ message: `${typed} is in ${shown.name}'s format, not ${given}'s` })
  }
  const isEmpty = file.size === 0 && (given !== undefined || /\.jsonl$/.test(file.path))
  const agent = shown ?? (isEmpty ? named(agents, given ?? usualAgent.name) : undefined)
  if (!agent) {
    return yield* new UnknownFormat({
      message: `${typed} ${records.length > 0 ? NOT_READ : yield* whyNoRecords(typed)}`,
    })
  }

  const found = yield* Effect.mapError(identified(renamedCandidate(agent, file)), unreadableFile)
  // A copy may have any name, such as `transcript.jsonl`, and then only its records say which session it is.
  const isNamedWell =
    hintedByPath([agent], file.path) !== undefined ||
    (isUuid(found.session) && (!isDocument || found.subagent !== null))
  const [byRecords] = isNamedWell ? [] : records.flatMap((record) => agent.sessionIn(record) ?? [])
  const key = agent.identityIn?.(records.at(-1) ?? {}).key ?? found.key
  const main = { ...found, key, session: byRecords ?? found.session, isDocument }
  if (subagents && main.subagent === null && agent.subagentsFolder) {
    const { files } = yield* (yield* Transcripts).list(agent.subagentsFolder(slashed(file.path)))
    const others = files.flatMap((each) => (each.path === file.path ? [] : (candidateOf(agent, each, "") ?? [])))
    const own = others.filter(({ recognised }) => recognised.session === found.session && recognised.subagent)
    return Arr.prepend<SourceFile, SourceFile>(
      own.map((each) => sourceFile(each, main.session)),
      main,
    )
  }
  const hasCompanions = subagents && main.subagent === null && agent.keepsSubagentsBeside
  return Arr.prepend<SourceFile, SourceFile>(hasCompanions ? yield* companionsOf(agent, main, found.session) : [], main)
})
