// Changes to JSON with comments that leave every other byte alone. jsonc-parser's own `modify` reformats the
// neighbouring lines, and its removal takes comments with it, so only its syntax tree is used.
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import {
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser"
import { parseJson } from "../../platform/mod.ts"
import { type Edited, type FileState, lineEndOf, type Memo, splice } from "./edit.ts"

export type JsonPath = ReadonlyArray<string | number>

/** The memo's key for a file that held no JSON value. Its other keys are the paths of containers that were empty. */
const BLANK = "blank"
const NEW_DOCUMENT = "{}"
const DEEPEST_JSON = 200

const withoutMark = (text: string): string => text.replace(/^\uFEFF/, " ")

const parse = (text: string) => {
  const errors: Array<ParseError> = []
  const tree = parseTree(withoutMark(text), errors, { allowTrailingComma: true, allowEmptyContent: true })
  return { text, errors, tree }
}

// One edit looks at the same text many times, and `.claude.json` grows to megabytes.
let latest: ReturnType<typeof parse> | undefined
const parsed = (text: string) => {
  if (latest?.text !== text) latest = parse(text)
  return latest
}

/** The parser recurses, so this is asked of the tokens first. */
const nestsTooDeeply = (text: string): boolean => {
  const scanner = createScanner(text, true)
  let depth = 0
  while (depth <= DEEPEST_JSON && scanner.getPosition() < text.length) {
    scanner.scan()
    const first = text[scanner.getTokenOffset()]
    if (first === "[" || first === "{") depth++
    if (first === "]" || first === "}") depth = Math.max(0, depth - 1)
  }
  return depth > DEEPEST_JSON
}

const endOf = ({ offset, length }: Node): number => offset + length

/** Where a key is repeated the last one counts, as it does for the agent. */
const nodeAt = (text: string, path: JsonPath): Node | undefined =>
  path.reduce<Node | undefined>((node, step) => {
    if (typeof step === "number") return node?.type === "array" ? node.children?.[step] : undefined
    const properties = node?.type === "object" ? node.children : undefined
    return properties?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1]
  }, parsed(text).tree)

export const valueAt = ({ text = "" }: FileState, path: JsonPath): unknown => {
  const node = nodeAt(text, path)
  return node && getNodeValue(node)
}

/** Whether an agent that takes no comment or trailing comma can read it. */
export const isStrictJson = (text: string): boolean => parseJson(text) !== undefined

/** The same text with spaces for its comments, so that any comma between two values is a real one. */
const withoutComments = (text: string): string => {
  let bare = ""
  visit(withoutMark(text), {
    onComment: (offset, length) => {
      bare += text.slice(bare.length, offset) + " ".repeat(length)
    },
  })
  return bare + text.slice(bare.length)
}

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1))?.[0] ?? ""

/** Refuses a file that does not parse, or in which something on the way to `path` is of the wrong kind. */
export const requireJson = (file: FileState, path: ReadonlyArray<string>, kind: "object" | "array"): Edited => {
  const { text = "" } = file
  if (nestsTooDeeply(text)) return Either.left(`nests more than ${DEEPEST_JSON} levels deep`)
  const [first] = parsed(text).errors
  if (first) {
    const why = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase()
    return Either.left(`is not valid JSON (line ${text.slice(0, first.offset).split(/\r\n?|\n/).length}: ${why})`)
  }
  for (let depth = 0; depth <= path.length; depth++) {
    const wanted = depth === path.length ? kind : "object"
    const found = nodeAt(text, path.slice(0, depth))?.type ?? wanted
    const where = depth === 0 ? "its top" : path.slice(0, depth).join(".")
    if (found !== wanted) return Either.left(`needs a JSON ${wanted} at ${where}, and has a JSON ${found}`)
  }
  return Either.right(file)
}

/** Adds a last member to a container, laid out like the ones before it. */
const withMember = (text: string, container: Node, key: string | undefined, value: unknown): string => {
  const eol = lineEndOf(text)
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  "
  const last = container.children?.at(-1)
  const close = endOf(container) - 1
  const at = text.slice(0, close).trimEnd().length
  const outer = indentAt(text, container.offset)
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `
  const onItsOwnLine = (indent: string) =>
    `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", eol + indent)
  if (!last) return splice(text, at, close, onItsOwnLine(outer + unit) + eol + outer)

  const isBroken = (from: number, to: number) => /[\r\n]/.test(text.slice(from, to))
  const member =
    isBroken(container.offset, last.offset) || isBroken(endOf(last), close)
      ? onItsOwnLine(isBroken(container.offset, last.offset) ? indentAt(text, last.offset) : outer + unit)
      : ` ${label}${JSON.stringify(value)}`
  return withoutComments(text.slice(endOf(last), close)).includes(",")
    ? splice(text, at, at, `${member},`)
    : splice(splice(text, at, at, member), endOf(last), endOf(last), ",")
}

/** Adds a value to the list at `path`, or under `key` to the object there. What is missing on the way is made. */
export const insert = (file: FileState, path: ReadonlyArray<string>, value: unknown, key?: string): FileState => {
  const { text = "", memo } = file
  const container = nodeAt(text, path)
  if (container) {
    const isOurs = path.length === 0 && BLANK in memo
    const wasEmpty = container.children?.length === 0 && !isOurs
    return {
      text: withMember(text, container, key, value),
      memo: wasEmpty ? { ...memo, [JSON.stringify(path)]: text.slice(container.offset, endOf(container)) } : memo,
    }
  }
  if (path.length > 0)
    return insert(file, path.slice(0, -1), key === undefined ? [value] : { [key]: value }, path.at(-1))

  const eol = lineEndOf(text)
  const started = `${text}${/(^\uFEFF?|[\r\n])$/.test(text) ? "" : eol}${NEW_DOCUMENT}${eol}`
  const filled = insert({ text: started, memo: { ...memo, [BLANK]: text } }, path, value, key)
  return file.text === undefined ? { text: filled.text, memo } : filled
}

const withoutMember = (text: string, member: Node, container: Node): string => {
  const bare = withoutComments(text)
  const end = endOf(member)
  const nextComma = /^\s*,/.exec(bare.slice(end))?.[0].length
  const rest = nextComma === undefined ? text : splice(text, end + nextComma - 1, end + nextComma)
  const lineStart = text.slice(0, member.offset).trimEnd().length
  // Joining the lines must not pull code in behind a line comment.
  const followsComment = !withoutComments(`${text.slice(0, lineStart)}]`).endsWith("]")
  const from = followsComment && !/^[ \t]*[\r\n]/.test(rest.slice(end)) ? member.offset : lineStart
  const cut = splice(rest, from, end)
  if (nextComma !== undefined || container.children?.length === 1) return cut
  const previousComma = bare.lastIndexOf(",", member.offset)
  return splice(cut, previousComma, previousComma + 1)
}

const squeezed = (text: string): string => text.replace(/\s+/g, "")

/** Removes the value at `path`. A container that this empties goes too, unless it was there, empty, before. */
export const remove = (file: FileState, path: JsonPath): FileState => {
  const node = nodeAt(file.text ?? "", path)
  const member = node?.parent?.type === "property" ? node.parent : node
  if (file.text === undefined || !member?.parent) return file

  const text = withoutMember(file.text, member, member.parent)
  const above = path.slice(0, -1)
  const container = nodeAt(text, above)
  if (container?.children?.length !== 0) return { ...file, text }

  const now = squeezed(text.slice(container.offset, endOf(container)))
  const original = file.memo[JSON.stringify(above)]
  const memo: Memo = Record.remove(file.memo, JSON.stringify(above))
  if (original !== undefined && squeezed(original) === now)
    return { text: splice(text, container.offset, endOf(container), original), memo }
  const holdsComments = now.length > 2
  if (holdsComments) return { text, memo }
  if (above.length > 0) return remove({ text, memo }, above)
  const isUntouched = squeezed(text) === squeezed((memo[BLANK] ?? "") + NEW_DOCUMENT)
  return { text: isUntouched ? memo[BLANK] : text, memo: Record.remove(memo, BLANK) }
}
