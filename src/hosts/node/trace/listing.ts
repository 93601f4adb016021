import { readdirSync, realpathSync, statSync } from "node:fs"
import { sep } from "node:path"
import type { FoundFile, Unreadable } from "../../../trace/corpus/job.ts"

/** Why a file could not be read, without the path that Node's message repeats. */
export const reasonOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).replace(/^E[A-Z]+: |, \w+(?: '.*)?$/gs, "")

const isMissing = (error: unknown): boolean => error instanceof Error && "code" in error && error.code === "ENOENT"

/** Synchronous, because thousands of awaited `stat` calls take several times as long. */
export const listFiles = (root: string): { files: Array<FoundFile>; unreadable: Array<Unreadable> } => {
  const files: Array<FoundFile> = []
  const unreadable: Array<Unreadable> = []
  const linkedFolders = new Set<string>()

  const visit = (path: string, kind: "folder" | "link" | "file") => {
    try {
      const stats = kind === "folder" ? undefined : statSync(path)
      if (stats?.isFile()) return void files.push({ path, size: stats.size, mtime: Math.floor(stats.mtimeMs) })
      if (stats && !stats.isDirectory()) return
      if (kind === "link") {
        const target = realpathSync(path)
        // A link back into the tree would list its files twice, or without end.
        if (linkedFolders.has(target) || `${target}${sep}`.startsWith(realpathSync(root) + sep)) return
        linkedFolders.add(target)
      }
      for (const entry of readdirSync(path, { withFileTypes: true })) {
        const entryKind = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "file"
        if (entryKind === "folder" && /\.jsonl(\.zst)?$/.test(entry.name)) {
          unreadable.push({ path: path + sep + entry.name, reason: "it is a folder, not a file" })
        } else visit(path + sep + entry.name, entryKind)
      }
    } catch (error) {
      if (!isMissing(error)) unreadable.push({ path, reason: reasonOf(error) })
      else if (kind === "link" && /\.jsonl?(\.zst)?$/.test(path))
        unreadable.push({ path, reason: "it is a broken link" })
    }
  }

  visit(root, "folder")
  return { files, unreadable }
}
