import { type JsonObject, objectOf, textOf } from "../../../platform/mod.ts"

const linesOf = (text: unknown): ReadonlyArray<string> => textOf(text)?.replace(/\n$/, "").split("\n") ?? []

const partFor = (path: string, { type, content, unified_diff, move_path }: JsonObject): ReadonlyArray<string> => {
  if (type === "delete") return [`*** Delete File: ${path}`]
  if (type === "add") return [`*** Add File: ${path}`, ...linesOf(content).map((line) => `+${line}`)]
  const lines = linesOf(unified_diff)
  // A diff may name its files before its first hunk.
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"))
  const moved = textOf(move_path) ? [`*** Move to: ${move_path}`] : []
  return [`*** Update File: ${path}`, ...moved, ...lines.slice(Math.max(0, firstHunk))]
}

/** The changes that Codex reports, as the patch that `apply_patch` takes, so that all its edits have one form. */
export const patchFor = (changes: JsonObject): string =>
  [
    "*** Begin Patch",
    ...Object.entries(changes).flatMap(([path, change]) => partFor(path, objectOf(change))),
    "*** End Patch",
  ].join("\n")
