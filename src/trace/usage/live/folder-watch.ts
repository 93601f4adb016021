// Finds new files among thousands of old ones. A folder's time changes when it gains a file, so only folders are
// looked at: the likely ones every time, and the others a few at a time.

import { DAY_MS } from "../../../platform/mod.ts"
import type { Folder } from "../../convert/agent.ts"
import type { FoundFile } from "../../corpus/job.ts"
import type { Entry, LiveDisk } from "./disk.ts"

/** How long a folder stays likely after it has changed. */
const ACTIVE_MS = 600_000
const UNLIKELY_PER_LOOK = 25
/** Ends a circle of links. */
const MOST_DEPTH = 12

interface Known {
  readonly path: string
  readonly pathInFolder: string
  readonly names: Set<string>
  /** Its time when it was last listed, if that could be relied on. */
  listedAt: number | undefined
  changedAt: number
}

export interface NewFile extends FoundFile {
  readonly pathInFolder: string
}

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "")

/** Agents name a transcript's folder after the working folder, or after the day in some time zone. */
const likelyFor = (workingFolders: ReadonlyArray<string>, now: number): ((folder: Known) => boolean) => {
  const names = workingFolders.map((folder) => lettersOf(folder.replace(/^.*\//, ""))).filter((name) => name !== "")
  const days = [-DAY_MS, 0, DAY_MS].map((shift) => new Date(now + shift).toISOString().replaceAll("-", "/"))
  return ({ pathInFolder, changedAt }) => {
    if (changedAt > now - ACTIVE_MS || days.some((day) => day.startsWith(pathInFolder))) return true
    const letters = lettersOf(pathInFolder.replace(/\/.*/, ""))
    return names.some((name) => letters.includes(name))
  }
}

export interface FolderWatch {
  /** Says where sessions are expected to begin. Call it again now and then, since days pass. */
  readonly expect: (workingFolders: ReadonlyArray<string>, now: number) => void
  /** The files that no earlier look gave. */
  readonly look: () => ReadonlyArray<NewFile>
}

export const watchFolder = (disk: LiveDisk, root: Folder): FolderWatch => {
  const all = new Map<string, Known>()
  let likely = new Set<Known>()
  let isLikely = (_: Known) => false
  let inTurn = all.values()

  const add = (path: string, pathInFolder: string): Known => {
    const folder = { path, pathInFolder, names: new Set<string>(), listedAt: undefined, changedAt: 0 }
    all.set(path, folder)
    return folder
  }

  const list = (folder: Known, { mtime, isSettled }: Entry, found: Array<NewFile>): void => {
    const names = disk.namesIn(folder.path)
    folder.listedAt = names && isSettled ? mtime : undefined
    folder.changedAt = mtime
    if (!isSettled || isLikely(folder)) likely.add(folder)
    for (const name of names ?? []) {
      if (folder.names.has(name)) continue
      const path = `${folder.path}/${name}`
      const pathInFolder = folder.pathInFolder === "" ? name : `${folder.pathInFolder}/${name}`
      const entry = root.leadsToFiles?.(pathInFolder) === false ? undefined : disk.stat(path)
      if (!entry) continue
      folder.names.add(name)
      if (!entry.isFolder) found.push({ path, pathInFolder, size: entry.size, mtime: entry.mtime })
      else if (pathInFolder.split("/").length < MOST_DEPTH) list(add(path, pathInFolder), entry, found)
    }
  }

  const check = (folder: Known, found: Array<NewFile>): void => {
    const entry = disk.stat(folder.path)
    if (!entry || entry.mtime === folder.listedAt) return
    if (entry.isFolder) list(folder, entry, found)
    // A database may be named in place of its folder.
    else if (folder.pathInFolder === "" && folder.listedAt === undefined) {
      folder.listedAt = entry.mtime
      found.push({ path: folder.path, pathInFolder: "", size: entry.size, mtime: entry.mtime })
    }
  }

  likely.add(add(root.path, ""))

  return {
    expect: (workingFolders, now) => {
      isLikely = likelyFor(workingFolders, now)
      likely = new Set([...all.values()].filter(isLikely))
    },
    look: () => {
      const found: Array<NewFile> = []
      for (const folder of [...likely]) check(folder, found)
      for (let count = 0; count < Math.min(UNLIKELY_PER_LOOK, all.size - likely.size); count++) {
        const next = inTurn.next()
        if (next.done) inTurn = all.values()
        else check(next.value, found)
      }
      return found
    },
  }
}
