import { readdirSync, statSync } from "node:fs"
import type { LiveDisk } from "../../../trace/usage/live/disk.ts"
import { withDisk } from "./disk.ts"
import { isSettled, stampOf } from "./listing.ts"

const orNothing = <A>(read: () => A): A | undefined => {
  try {
    return read()
  } catch {
    return undefined
  }
}

export const liveDisk: LiveDisk = {
  stat: (path) => {
    const stats = orNothing(() => statSync(path, { throwIfNoEntry: false }))
    // Opening a pipe would wait for ever.
    if (!stats || !(stats.isFile() || stats.isDirectory())) return undefined
    return { isFolder: stats.isDirectory(), size: stats.size, mtime: stats.mtimeMs, isSettled: isSettled(stats) }
  },
  namesIn: (folder) => orNothing(() => readdirSync(folder)),
  stampOf,
  withDisk,
}
