import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { command, type IoFailed, ioFailed, messageOf } from "../../contract/mod.ts"
import { FileNotFound, InvalidFile, type Machine, readUserText, resolvePath } from "../../project/mod.ts"
import { agentNamed, agents } from "../agents/mod.ts"
import { type Agent, isUuid } from "../convert/agent.ts"
import { UnknownFormat } from "../errors.ts"
import { type Candidate, candidateOf, sessionOf, sourceFile } from "./discovery.ts"
import type { FoundFile, SourceFile, Unreadable } from "./job.ts"
import { Transcripts } from "./transcripts.ts"

export const unreadableFile = ({ path, reason }: Unreadable): InvalidFile =>
  new InvalidFile({ message: `cannot read ${path}: ${reason}` })

const foundFile = (typed: string) =>
  Effect.gen(function* () {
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
const companionsOf = (agent: Agent, main: SourceFile, stem: string) =>
  Effect.gen(function* () {
    const { dirname, join, basename } = yield* Path
    const transcripts = yield* Transcripts
    const folder = dirname(main.path)
    const beside = (yield* Effect.orElseSucceed((yield* FileSystem).readDirectory(folder), () => [])).filter(
      (name) => agent.recognise(name)?.subagent !== undefined && name !== basename(main.path),
    )
    const files = [
      ...(yield* transcripts.list(join(folder, stem))).files,
      ...(yield* Effect.forEach(beside, (name) => Effect.option(foundFile(join(folder, name))))).flatMap(
        Option.toArray,
      ),
    ]
    const companions: Array<SourceFile> = []
    const candidates = files.flatMap((file) => candidateOf(agent, file, file.path.slice(folder.length + 1)) ?? [])
    for (const candidate of candidates) {
      const session = Option.getOrUndefined(yield* Effect.option(sessionOf(candidate)))
      if (session !== stem && session !== main.session) continue
      companions.push({ ...sourceFile(candidate, session), session: main.session })
    }
    return companions.sort((a, b) => (a.name < b.name ? -1 : 1))
  })

/** A document's own syntax error says most. */
const whyNoRecords = (typed: string) =>
  /\.json$/i.test(typed)
    ? Effect.map(readUserText(typed), (text) =>
        Either.match(Either.try({ try: (): unknown => JSON.parse(text), catch: messageOf }), {
          onLeft: (reason) => `is not valid JSON: ${reason}`,
          onRight: () => "is not one JSON object",
        }),
      )
    : Effect.succeed(
        "is not a transcript: that is UTF-8 text with one JSON object on each line, and line feeds between",
      )

export type NamingError = FileNotFound | InvalidFile | UnknownFormat | IoFailed

/** A transcript that the user named, in the format that its content shows, then the other files of its session. */
export const namedFiles = (
  typed: string,
  { agent: given, subagents }: { readonly agent?: string | undefined; readonly subagents: boolean },
): Effect.Effect<readonly [SourceFile, ...Array<SourceFile>], NamingError, Transcripts | FileSystem | Path | Machine> =>
  Effect.gen(function* () {
    const file = yield* foundFile(typed)
    const { basename } = yield* Path
    const { records, isDocument } = yield* Effect.mapError(
      (yield* Transcripts).opening(file, (record) =>
        agents.some((each) => each.wrote(record) && each.sessionIn(record) !== null),
      ),
      unreadableFile,
    )
    const shown = agents.find(({ wrote }) => records.some(wrote))
    if (given !== undefined && shown && shown.name !== given) {
      return yield* new UnknownFormat({ message: `${typed} is in ${shown.name}'s format, not ${given}'s` })
    }
    const mayBeEmpty = /\.jsonl$/.test(file.path) && (records.length > 0 || file.size === 0)
    const agent = shown ?? agentNamed(given ?? (mayBeEmpty ? "claude-code" : ""))
    if (!agent) {
      const names = agents.map(({ name }) => name).join(", ")
      const why = records.length > 0 ? `is in no format that Orlop reads: ${names}` : yield* whyNoRecords(typed)
      return yield* new UnknownFormat({ message: `${typed} ${why}` })
    }

    const candidate: Candidate = candidateOf(agent, file, basename(file.path)) ?? {
      ...file,
      key: file.path,
      agent,
      recognised: { role: "transcript", session: null },
    }
    const byPath = yield* Effect.mapError(sessionOf(candidate), unreadableFile)
    // A copy may have any name, such as `transcript.jsonl`, and then only its records say which session it is.
    const byRecords = isDocument || !isUuid(byPath) ? records.flatMap((record) => agent.sessionIn(record) ?? []) : []
    const main = { ...sourceFile(candidate, byRecords[0] ?? byPath), isDocument }
    const hasCompanions = subagents && main.subagent === null && agent.name === "claude-code"
    return [main, ...(hasCompanions ? yield* companionsOf(agent, main, byPath) : [])]
  })
