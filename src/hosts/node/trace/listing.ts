import { readdirSync, realpathSync, type Stats, statSync } from "node:fs"
import { sep } from "node:path"
import { type FoundFile, reasonOf, type Unreadable } from "../../../trace/corpus/job.ts"

const isMissing = (error: unknown): boolean => error instanceof Error && "code" in error && error.code === "ENOENT"

/** Synchronous, because thousands of awaited `stat` calls take several times as long. */
export const listFiles = (
  root: string,
  leadsToFiles?: (pathInFolder: string) => boolean,
): { files: Array<FoundFile>; unreadable: Array<Unreadable> } => {
  const files: Array<FoundFile> = []
  const unreadable: Array<Unreadable> = []
  const linkedFolders = new Set<string>()

  const visit = (path: string, pathInFolder: string, kind: "root" | "folder" | "link" | "file") => {
    try {
      const stats = kind === "folder" ? undefined : statSync(path, { throwIfNoEntry: kind !== "root" })
      if (kind === "root" && !stats) return
      if (stats?.isFile()) return void files.push({ path, size: stats.size, mtime: Math.floor(stats.mtimeMs) })
      if (stats && !stats.isDirectory()) return
      if (kind === "link") {
        const target = realpathSync(path)
        // A link back into the tree would list its files twice, or without end.
        if (linkedFolders.has(target) || `${target}${sep}`.startsWith(realpathSync(root) + sep)) return
        linkedFolders.add(target)
      }
      for (const entry of readdirSync(path, { withFileTypes: true })) {
        const inner = pathInFolder === "" ? entry.name : `${pathInFolder}/${entry.name}`
        if (leadsToFiles && !leadsToFiles(inner)) continue
        const entryKind = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "file"
        if (entryKind === "folder" && /\.jsonl(\.zst)?$/.test(entry.name)) {
          unreadable.push({ path: path + sep + entry.name, reason: "it is a folder, not a file" })
        } else visit(path + sep + entry.name, inner, entryKind)
      }
    } catch (error) {
      if (!isMissing(error)) unreadable.push({ path, reason: reasonOf(error) })
      else if (kind === "link" && /\.jsonl?(\.zst)?$/.test(path))
        unreadable.push({ path, reason: "it is a broken link" })
    }
  }

  visit(root, "", "root")
  return { files, unreadable }
}

/** File times are coarse, and a commit is written a moment before readers see it. */
const SETTLING_MS = 2000

export const isSettled = ({ mtimeMs }: Stats): boolean => Math.abs(Date.now() - mtimeMs) > SETTLING_MS

/** Changes whenever a database does, and needs no more than its files' sizes and times. */
export const stampOf = (database: string): { readonly text: string; readonly isSettled: boolean } => {
  // SQLite keeps its log beside the file that a link leads to.
  const target = realpathSync(database)
  const files = [target, `${target}-wal`].map((path) => statSync(path, { throwIfNoEntry: false }))
  return {
    text: files.map((file) => (file ? `${file.ino}:${file.size}:${file.mtimeMs}` : "none")).join(" "),
    isSettled: files.every((file) => !file || isSettled(file)),
  }
}
