// The two things in Codex's config.toml that let its sandbox reach Orlop: a folder that it may write, and the relay.
// TOML has many spellings of one setting. So each edit is a list of guesses, and the parser says which one is right.
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import { objectOf, same } from "../../platform/mod.ts"
import { type Edit, type Edited, type FileState, lineEndOf, splice } from "../edits/edit.ts"
import { withoutPassage, withPassage } from "../edits/passage.ts"
import { tomlIn, tomlList } from "../toml.ts"

type Table = Readonly<Record<string, unknown>>

const tableAt = (document: Table, key: string): Table => objectOf(document[key])
const documentOf = ({ text = "" }: FileState): Either.Either<Table, string> => tomlIn(text)

/** A document with one value in one table, or without it. An empty table or list counts as none. */
const withValue = (document: Table, table: string, key: string, value: unknown): Table => {
  const rest = Record.remove(tableAt(document, table), key)
  const fields = value === undefined || same(value, []) ? rest : { ...rest, [key]: value }
  return { ...Record.remove(document, table), ...(Record.isEmptyRecord(fields) ? {} : { [table]: fields }) }
}

/** The first guess that gives one key this value, and changes nothing else. */
const rightGuess = (
  before: Table,
  [table, key, value]: readonly [string, string, unknown],
  guesses: ReadonlyArray<FileState>,
): FileState | undefined =>
  guesses.find((guess) =>
    Either.match(documentOf(guess), {
      onLeft: () => false,
      onRight: (after) =>
        same(withValue(after, table, key, tableAt(after, table)[key]), withValue(before, table, key, value)),
    }),
  )

/** The file with each match replaced in turn. */
const eachReplaced = (file: FileState, pattern: RegExp, by: (match: string) => string): ReadonlyArray<FileState> => {
  const { text = "", memo } = file
  return [...text.matchAll(pattern)].map(({ 0: match, index }) => ({
    text: splice(text, index, index + match.length, by(match)),
    memo,
  }))
}

const SANDBOX = "sandbox_workspace_write"
const ROOTS = "writable_roots"
const SANDBOX_NAME = `["']?${SANDBOX}["']?`
const OUR_FOLDER = /[\\/]relay[\\/]requests$/
const OUR_STRING = String.raw`(?:"[^"\r\n]*[\\/]relay[\\/]+requests"|'[^'\r\n]*[\\/]relay[\\/]requests')`
const OUR_KEY = String.raw`${ROOTS} = \[${OUR_STRING}\]`
const OUR_TABLE = new RegExp(String.raw`^\[${SANDBOX}\]\r?\n${OUR_KEY}$`, "m")
/** The memo's key that says the table was there before. */
const HAD_TABLE = "had_sandbox_table"

const everywhere = (source: string): RegExp => new RegExp(source, "gm")

const rootsIn = (document: Table): ReadonlyArray<unknown> => [tableAt(document, SANDBOX)[ROOTS] ?? []].flat()
const isOurs = (root: unknown): boolean => typeof root === "string" && OUR_FOLDER.test(root)

const withoutRoot = (file: FileState): Edited =>
  Either.map(documentOf(file), (document) => {
    const roots = rootsIn(document)
    if (!roots.some(isOurs)) return file
    const bare = { ...file, memo: Record.remove(file.memo, HAD_TABLE) }
    const cut = (source: string) => eachReplaced(bare, everywhere(source), () => "")
    const guesses = [
      ...(file.memo[HAD_TABLE] ? [] : [withoutPassage(bare, OUR_TABLE)]),
      ...cut(String.raw`\r?\n${OUR_KEY}$`),
      ...cut(String.raw`${SANDBOX}\.${OUR_KEY}\r?\n`),
      ...cut(` ${OUR_KEY},?`),
      ...cut(`${OUR_STRING},? ?`),
    ]
    return rightGuess(document, [SANDBOX, ROOTS, roots.filter((root) => !isOurs(root))], guesses) ?? file
  })

const withRoot = (file: FileState, folder: string): Edited =>
  Either.flatMap(documentOf(file), (document) => {
    const [string, eol] = [JSON.stringify(folder), lineEndOf(file.text ?? "")]
    const key = `${ROOTS} = [${string}]`
    const inTable = { ...file, memo: { ...file.memo, [HAD_TABLE]: "yes" } }
    const at = (source: string, by: (match: string) => string) => eachReplaced(inTable, everywhere(source), by)
    const guesses = [
      ...at(String.raw`${ROOTS}["']?\s*=\s*\[`, (opening) => `${opening}${string}, `),
      ...at(String.raw`\[\s*${SANDBOX_NAME}\s*\].*`, (header) => `${header}${eol}${key}`),
      ...at(String.raw`${SANDBOX_NAME}\s*\.`, (dotted) => `${SANDBOX}.${key}${eol}${dotted}`),
      ...[",", ""].flatMap((comma) =>
        at(String.raw`${SANDBOX_NAME}\s*=\s*\{`, (opening) => `${opening} ${key}${comma}`),
      ),
      withPassage(file, OUR_TABLE, `[${SANDBOX}]\n${key}`),
    ]
    return Either.fromNullable(
      rightGuess(document, [SANDBOX, ROOTS, [folder, ...rootsIn(document)]], guesses),
      () => `defines ${SANDBOX}.${ROOTS} in a form that a folder cannot be added to`,
    )
  })

/** Lets the sandbox write the relay's folder of requests, and no other home's. */
export const writableRootEdit = (folder: string): Edit => ({
  add: (file) =>
    Either.flatMap(documentOf(file), (document) =>
      rootsIn(document).includes(folder)
        ? Either.right(file)
        : Either.flatMap(withoutRoot(file), (bare) => withRoot(bare, folder)),
    ),
  remove: withoutRoot,
})

const SERVERS = "mcp_servers"
export const RELAY_SERVER = "orlop_sandbox"
const RELAY_TABLE = new RegExp(
  String.raw`^\[${SERVERS}\.${RELAY_SERVER}\](?:\r?\n(?:command|args|env|env_vars) = .*)+$`,
  "m",
)

interface RelayServer {
  /** The words that start the relay. */
  readonly words: ReadonlyArray<string>
  readonly home: string
  /** The variables that Codex is to pass on. */
  readonly variables: ReadonlyArray<string>
}

/**
 * The relay, as an MCP server that has no tools. Codex starts those outside its sandbox for as long as a session lasts,
 * and unlike hooks they need no trust first. One that its owner has added to is left alone.
 */
export const relayServerEdit = ({ words: [command, ...args], home, variables }: RelayServer): Edit => {
  const table = [
    `[${SERVERS}.${RELAY_SERVER}]`,
    `command = ${JSON.stringify(command)}`,
    `args = ${tomlList(args)}`,
    `env = { ORLOP_HOME = ${JSON.stringify(home)} }`,
    `env_vars = ${tomlList(variables)}`,
  ].join("\n")
  const server = { command, args, env: { ORLOP_HOME: home }, env_vars: variables }
  return {
    add: (file) =>
      Either.flatMap(documentOf(file), (document) => {
        const found = tableAt(document, SERVERS)[RELAY_SERVER]
        if (same(found, server)) return Either.right(file)
        const edited = rightGuess(document, [SERVERS, RELAY_SERVER, server], [withPassage(file, RELAY_TABLE, table)])
        return Either.fromNullable(
          edited ?? (found === undefined ? undefined : file),
          () => `defines ${SERVERS} in a form that a table cannot be added to`,
        )
      }),
    remove: (file) =>
      Either.map(
        documentOf(file),
        (document) =>
          rightGuess(document, [SERVERS, RELAY_SERVER, undefined], [withoutPassage(file, RELAY_TABLE)]) ?? file,
      ),
  }
}
