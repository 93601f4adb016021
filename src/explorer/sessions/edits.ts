// The change to a file that a tool call asks for, in whichever way its agent spells it.
import { diffLines } from "diff"

export interface DiffLine {
  readonly kind: "same" | "added" | "removed" | "heading"
  readonly text: string
}

type Fields = Readonly<Record<string, unknown>>

const textIn = (fields: Fields, ...names: ReadonlyArray<string>) =>
  names.map((name) => fields[name]).find((value) => typeof value === "string")

const linesOf = (kind: DiffLine["kind"], text: string): ReadonlyArray<DiffLine> =>
  text === ""
    ? []
    : text
        .replace(/\r?\n$/, "")
        .split(/\r?\n/)
        .map((line) => ({ kind, text: line }))

/** Past this many changed lines, finding the shortest diff would hold the page up. */
const LONGEST_EDIT = 400

const replacement = (fields: Fields): ReadonlyArray<DiffLine> | undefined => {
  const [before, after] = [textIn(fields, "old_string", "oldString"), textIn(fields, "new_string", "newString")]
  if (before === undefined || after === undefined) return undefined
  const changes = diffLines(before, after, { ignoreNewlineAtEof: true, maxEditLength: LONGEST_EDIT })
  return changes
    ? changes.flatMap(({ added, removed, value }) => linesOf(added ? "added" : removed ? "removed" : "same", value))
    : [...linesOf("removed", before), ...linesOf("added", after)]
}

const PATCH = /\*\*\* Begin Patch\r?\n(.*?)\r?\n\*\*\* End Patch/s
const MARKS: Readonly<Record<string, DiffLine["kind"]>> = { "+": "added", "-": "removed", " ": "same", "": "same" }

const patchLine = (line: string): DiffLine => {
  const kind = MARKS[line.charAt(0)]
  return kind ? { kind, text: line.slice(1) } : { kind: "heading", text: line.replace(/^\*\*\* /, "") }
}

export const editIn = (input: Fields): ReadonlyArray<DiffLine> | undefined => {
  if (Array.isArray(input.edits))
    return input.edits.flatMap((edit, at) => [
      ...linesOf("heading", `Edit ${at + 1}`),
      ...(replacement(Object(edit)) ?? []),
    ])
  const written = textIn(input, "file_path", "filePath") && textIn(input, "content")
  const patch = Object.values(input)
    .flat()
    .flatMap((value) => (typeof value === "string" && PATCH.exec(value)?.[1]) || [])[0]
  return replacement(input) ?? (written ? linesOf("added", written) : patch?.split(/\r?\n/).map(patchLine))
}

/** The files that a patch names. */
export const patchedFiles = (edit: ReadonlyArray<DiffLine>): ReadonlyArray<string> =>
  edit.flatMap(({ kind, text }) => (kind === "heading" && /^\w+ File: (.*)/.exec(text)?.[1]) || [])

/** The files that a call changes. */
export const editedFiles = (input: Fields, edit: ReadonlyArray<DiffLine>): ReadonlyArray<string> => {
  const named = textIn(input, "file_path", "filePath")
  return named === undefined ? patchedFiles(edit) : [named]
}

/** A name that git has quoted, with its bytes in octal. */
const unquoted = (name: string): string => {
  if (!name.startsWith('"')) return name
  const bytes = Array.from(name.slice(1, -1).matchAll(/\\([0-7]{3})|\\?(.)/gs), ([, octal, letter = ""]) =>
    octal ? Number.parseInt(octal, 8) : letter.charCodeAt(0),
  )
  return new TextDecoder().decode(Uint8Array.from(bytes))
}

/** Each file of a patch that git made. One with no lines is binary, or was only renamed. */
export const filesInPatch = (patch: string): ReadonlyArray<{ path: string; lines: ReadonlyArray<DiffLine> }> =>
  patch
    .split(/^diff --git /m)
    .slice(1)
    .map((part) => {
      const [head = "", ...hunks] = part.replace(/\n$/, "").split(/\n(?=@@ )/)
      const [names = ""] = head.split("\n")
      // Unless it was renamed, both names are the same, and so of one length.
      const renamed = /^rename to (.*)/m.exec(head)?.[1]
      const path = renamed ? unquoted(renamed) : unquoted(names.slice((names.length + 1) / 2)).slice("b/".length)
      return { path, lines: hunks.flatMap((hunk) => hunk.split(/\r?\n/).map(patchLine)) }
    })
