// What most agents' formats are written as. `agentFrom` adds all that they have in common.
import { isObject, type JsonObject, parseJson } from "../../platform/mod.ts"
import {
  type Agent,
  type Converter,
  type Coverage,
  type DatabaseFormat,
  type Folder,
  type Origin,
  type Places,
  type Recognised,
  scopeOf,
} from "./agent.ts"
import { Turns } from "./turns.ts"

export interface Reading extends Pick<Converter, "read" | "mayCutBefore"> {
  /** Gives what the next piece must remember, if anything. */
  finish?(): JsonObject | undefined
}

/** One agent's format. To support another agent, write one of these and list it in `agents/mod.ts`. */
export interface Reader
  extends Pick<
    Agent,
    | "wrote"
    | "isLike"
    | "parentIn"
    | "identityIn"
    | "folderIn"
    | "folderAround"
    | "mayHaveRunIn"
    | "sideFiles"
    | "subagentsFolder"
    | "replacesItself"
    | "replaysEdits"
    | "deletesUndone"
    | "running"
  > {
  readonly coverage: Coverage
  /** The ends of its transcripts' paths. The groups `session` and `subagent` say whose each is. */
  readonly files?: ReadonlyArray<RegExp>
  /** Where another agent's file might match `files`: what only its own paths match. */
  readonly layout?: RegExp
  /** Which of the files and folders in its places are worth a look. */
  readonly leadsToFiles?: Folder["leadsToFiles"]
  /** Where one transcript may be at several paths, or also in a database: what the key of each begins with. */
  readonly keyPrefix?: string
  /** `names` are those of its databases, in its places. */
  readonly database?: Omit<DatabaseFormat, "folders"> & { readonly names: RegExp }
  /** Finds a command's exit code in its output, as the first group that matches. */
  readonly exitCode?: RegExp
  sessionIn?(record: JsonObject): string | null
  reading(turns: Turns, origin: Origin, remembered: JsonObject): Reading
}

const recognised = ({ files = [], keyPrefix }: Reader, path: string): Recognised | undefined => {
  for (const pattern of files) {
    const match = pattern.exec(path)
    if (!match) continue
    const { session = null, subagent, meta } = match.groups ?? {}
    if (meta) return { role: "subagent-meta", session, subagent }
    const own = subagent === undefined ? session : (scopeOf(subagent, `${session}/${subagent}`) ?? subagent)
    return { role: "transcript", session, subagent, key: keyPrefix && own ? `${keyPrefix}:${own}` : undefined }
  }
  return undefined
}

const anyOf = (patterns: ReadonlyArray<RegExp>): RegExp =>
  new RegExp(patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, "(?:")).join("|"))

export const agentFrom = (name: string, pathsOf: (places: Places) => ReadonlyArray<string>, reader: Reader): Agent => {
  const { files, layout, database, sessionIn = () => null } = reader
  const folders = (leadsToFiles: Folder["leadsToFiles"]) => (places: Places) =>
    pathsOf(places).map((path): Folder => ({ path, leadsToFiles, isRare: true }))
  return {
    ...reader,
    name,
    sessionIn,
    hints: files && { path: layout ?? anyOf(files) },
    folders: files ? folders(reader.leadsToFiles) : () => [],
    recognise: (path, wholePath = path) => recognised(reader, wholePath),
    database: database && { ...database, folders: folders((inner) => database.names.test(inner)) },
    converter: (piece, origin, remembered) => {
      const turns = new Turns(name, piece, origin, remembered, reader.exitCode)
      const { read, mayCutBefore, finish } = reader.reading(turns, origin, remembered)
      return { read, mayCutBefore, finish: () => ({ ...finish?.(), ...turns.finish() }) }
    },
  }
}

/** The JSON in a file beside the transcript, if there is one. One that is half written fails the whole read. */
export const jsonBeside = ({ path = "", around }: Origin, relative: string): unknown => {
  const text = around?.textAt(`${path.replace(/[^/]*$/, "")}${relative}`) ?? null
  if (text === null || text.trim() === "") return undefined
  const value = parseJson(text)
  if (!isObject(value) && !Array.isArray(value)) throw new Error(`${relative} beside it is not whole JSON`)
  return value
}

/** The folder in a `file:` URL, or in an editor's URL for a folder on another machine. */
export const folderOfUrl = (url: unknown): string | null => {
  const [, host, path] = /^(?:file:\/\/([^/]*)|vscode-remote:\/\/[^/]*)(\/.*)$/.exec(String(url)) ?? []
  if (path === undefined) return null
  try {
    return `${host ? `//${host}` : ""}${decodeURIComponent(path)}`.replace(/^\/(?=[a-z]:)/i, "")
  } catch {
    return null
  }
}
