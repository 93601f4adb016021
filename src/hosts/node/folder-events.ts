// File events for trees of folders. Node's own recursive watch takes a handle for every file on Linux.
import { type FSWatcher, readdirSync, statSync, watch } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { isUnder, slashed } from "../../platform/mod.ts"
import type { WatchedFolder } from "../../trace/mod.ts"

/** The user's editors and build tools draw on the same allowance of watches, which is 8,192 on some systems. */
const MOST_WATCHED = 3000

const isFolder = (path: string): boolean => {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

const nearestFolder = (path: string): string =>
  isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path))

/** Whether a path is on the way to one of the roots, or may be or hold a transcript under one. */
const bearsOn = (roots: ReadonlyArray<WatchedFolder>, changed: string): boolean => {
  // A database is written through its log.
  const path = slashed(changed).replace(/-wal$/, "")
  return roots.some(({ path: named, leadsToFiles }) => {
    const root = slashed(named)
    return isUnder(root, path) || (isUnder(path, root) && (leadsToFiles?.(path.slice(root.length + 1)) ?? true))
  })
}

export const watchFolders = (
  roots: ReadonlyArray<WatchedFolder>,
  onChange: () => void,
): Effect.Effect<void, never, Scope> => {
  const watchers = new Map<string, FSWatcher>()

  const drop = (folder: string): void => {
    if (!watchers.has(folder)) return
    for (const [path, watcher] of watchers) {
      if (!isUnder(slashed(path), slashed(folder))) continue
      watcher.close()
      watchers.delete(path)
    }
  }

  const heard = (folder: string) => (event: string, name: string | null) => {
    const path = join(folder, name ?? "")
    if (event === "rename" && !isFolder(folder)) {
      drop(folder)
      add([nearestFolder(folder)])
    } else if (!bearsOn(roots, path) || path.endsWith("-shm")) return
    else if (event === "rename" && name) {
      drop(path)
      if (isFolder(path)) add([path])
    }
    onChange()
  }

  /** Level by level, so that it is the deepest folders that go without when there are too many. */
  const add = (folders: Array<string>): void => {
    for (const folder of folders) {
      if (watchers.has(folder) || watchers.size >= MOST_WATCHED) continue
      try {
        const watcher = watch(folder, { persistent: false }, heard(folder)).on("error", () => drop(folder))
        watchers.set(folder, watcher)
        for (const entry of readdirSync(folder, { withFileTypes: true })) {
          const path = join(folder, entry.name)
          if (!entry.isFile() && bearsOn(roots, path) && isFolder(path)) folders.push(path)
        }
      } catch {
        // It has gone, or the system has no watch to spare. The transcript watcher still looks there now and then.
      }
    }
  }

  return Effect.acquireRelease(
    Effect.sync(() => {
      add(roots.map(({ path }) => nearestFolder(path)))
      // Something may have changed before its folder was watched.
      onChange()
    }),
    () =>
      Effect.sync(() => {
        for (const watcher of watchers.values()) watcher.close()
      }),
  )
}
