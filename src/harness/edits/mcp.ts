// `orlop mcp` in an agent's list of servers. An entry that a person has changed is theirs, and is left alone.

import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Struct from "effect/Struct"
import { listOf, objectOf } from "../../platform/mod.ts"
import { withoutShell } from "../platform.ts"
import { tomlIn, tomlList } from "../toml.ts"
import type { Edit, FileState } from "./edit.ts"
import { insert, remove, requireJson, valueAt } from "./json.ts"
import { withoutPassage, withPassage } from "./passage.ts"

const NAME = "orlop"

/** They choose the store, the project and the actor, so a server must have them as its agent's shell does. */
export const STORE_VARIABLES: ReadonlyArray<string> = [
  "ORLOP_HOME",
  "ORLOP_BACKEND",
  "ORLOP_DATABASE_URL",
  "ORLOP_URL",
  "ORLOP_API_KEY",
  "ORLOP_PROJECT",
  "ORLOP_ACTOR",
]

type Server = Readonly<Record<string, unknown>>

/** The words of a server, a line each, as setup writes them from this copy of Orlop or another. */
const AS_WRITTEN = /^(?:cmd\n\/c\n)?(orlop(?:\.\w+)?|.+\n.*orlop\.cjs)\nmcp(?:\n--folder\n\$\{\w+\})?$/

const wordsOf = ({ command, args }: Server): string => [command, ...listOf(args)].flat().join("\n")

const isWithin = (part: unknown, whole: unknown): boolean => {
  if (Array.isArray(part)) return part.every((each) => listOf(whole).includes(each))
  if (!Predicate.isRecord(part)) return part === whole
  return Predicate.isRecord(whole) && Object.entries(part).every(([key, value]) => isWithin(value, whole[key]))
}

/** An earlier Orlop wrote less than this one, but nothing else. */
const isAsWritten = (found: Server, wanted: Server): boolean =>
  AS_WRITTEN.test(wordsOf(found)) && isWithin(Struct.omit(found, "command", "args"), wanted)

const needsWriting = (found: Server | undefined, wanted: Server): boolean =>
  found === undefined ||
  (isAsWritten(found, wanted) && (wordsOf(found) !== wordsOf(wanted) || !isWithin(wanted, found)))

const programsOf = (server: Server = {}): ReadonlyArray<string> =>
  AS_WRITTEN.exec(wordsOf(server))?.[1]?.split("\n") ?? []

const inJson = (key: string, wanted: Server): Edit => {
  const serverIn = (file: FileState) => {
    const found = valueAt(file, [key, NAME])
    return found === undefined ? undefined : objectOf(found)
  }
  return {
    add: (file) =>
      Either.map(requireJson(file, [key], "object"), () =>
        needsWriting(serverIn(file), wanted) ? insert(remove(file, [key, NAME]), [key], wanted, NAME) : file,
      ),
    remove: (file) =>
      Either.map(requireJson(file, [key], "object"), () =>
        isAsWritten(serverIn(file) ?? {}, wanted) ? remove(file, [key, NAME]) : file,
      ),
    starts: (file) => programsOf(serverIn(file)),
  }
}

/** Under `mcpServers`, with `flags` for the command and the `env` that it is given. */
export const mcpServersEdit = (
  launcher: ReadonlyArray<string>,
  { flags = [], env }: { readonly flags?: ReadonlyArray<string>; readonly env?: Readonly<Record<string, string>> } = {},
): Edit => {
  const [command, ...args] = withoutShell([...launcher, "mcp", ...flags])
  return inJson("mcpServers", { command, args, ...(env && { env }) })
}

/** As a local server under `mcp`. */
export const mcpLocalEdit = (launcher: ReadonlyArray<string>): Edit =>
  inJson("mcp", { type: "local", command: withoutShell([...launcher, "mcp"]) })

/** No markers: Codex adds its own tables above a closing comment, which would put them between the two. */
const TABLE =
  /^\[mcp_servers\.orlop\]\s+command *= *".*"(?:\s+(?:args|env_vars) *= *\[(?:\s*"(?:[^"\\\n]|\\.)*",?)+\s*\]){1,2}[ \t]*$/m

/** What the agent itself adds when a person allows a tool for good. It is invalid without its server. */
const APPROVAL = /^\[mcp_servers\.orlop\.tools\.\w+\]\s+approval_mode *= *"\w+"[ \t]*$/m

const withoutApprovals = (file: FileState): FileState =>
  APPROVAL.test(file.text ?? "") ? withoutApprovals(withoutPassage(file, APPROVAL)) : file

const serverInToml = ({ text = "" }: FileState): Either.Either<Server | undefined, string> =>
  Either.map(tomlIn(text), ({ mcp_servers: servers }) =>
    Predicate.hasProperty(servers, NAME) ? objectOf(servers[NAME]) : undefined,
  )

/** As a table of a TOML file, with the names of the variables that the server is to inherit. */
export const mcpTableEdit = (launcher: ReadonlyArray<string>, variables: ReadonlyArray<string>): Edit => {
  const [command, ...args] = withoutShell([...launcher, "mcp"])
  const wanted = { command, args, env_vars: variables }
  const table = `[mcp_servers.${NAME}]\ncommand = ${JSON.stringify(command)}\nargs = ${tomlList(args)}\nenv_vars = ${tomlList(variables)}`
  const serverIn = (file: FileState) =>
    Either.flatMap(serverInToml(file), (found) =>
      Either.orElse(serverInToml(withoutApprovals(file)), () => Either.right(found)),
    )
  // A table that is spelt in another way, or has comments, is its owner's.
  const isOurs = (file: FileState, found: Server) => {
    const passage = TABLE.exec(file.text ?? "")?.[0] ?? ""
    return Object.keys(found).every((key) => passage.includes(key)) && isAsWritten(found, wanted)
  }
  return {
    add: (file) =>
      Either.flatMap(serverIn(file), (found) => {
        const isDue = found === undefined || (isOurs(file, found) && needsWriting(found, wanted))
        const edited = isDue ? withPassage(file, TABLE, table) : file
        return Either.mapBoth(serverInToml(edited), {
          onLeft: () => "defines mcp_servers in a form that a table cannot be added to",
          onRight: () => edited,
        })
      }),
    remove: (file) =>
      Either.map(serverIn(file), (found) =>
        found && isOurs(file, found) ? withoutPassage(withoutApprovals(file), TABLE) : file,
      ),
    starts: (file) => programsOf(Either.getOrUndefined(serverInToml(file))),
  }
}
