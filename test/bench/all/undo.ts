import { closeSync, cpSync, fsyncSync, lstatSync, mkdirSync, openSync, readdirSync, rmSync, type Stats } from "node:fs"
import { join } from "node:path"

/** Saves a folder, and gives a function that puts back what has changed since. It never looks into `untouched`. */
export const undoable = (folder: string, untouched: string) => {
  const saved = `${folder}-saved`
  const entriesOf = (within = ""): Array<[string, Stats]> =>
    readdirSync(join(folder, within)).flatMap((own) => {
      const name = join(within, own)
      const stats = lstatSync(join(folder, name))
      return [[name, stats], ...(stats.isDirectory() && join(folder, name) !== untouched ? entriesOf(name) : [])]
    })
  const copy = (name: string, stats: Stats, from: string, to: string) => {
    if (stats.isDirectory()) return mkdirSync(join(to, name), { recursive: true, mode: stats.mode })
    cpSync(join(from, name), join(to, name), { preserveTimestamps: true, verbatimSymlinks: true })
    if (!stats.isFile()) return
    // Or else the next command would wait for this copy to reach the disk.
    const file = openSync(join(to, name), "r")
    fsyncSync(file)
    closeSync(file)
  }
  const known = new Map(entriesOf())
  for (const [name, stats] of known) copy(name, stats, folder, saved)

  return () => {
    const found = new Map(entriesOf())
    for (const name of found.keys()) if (!known.has(name)) rmSync(join(folder, name), { recursive: true, force: true })
    for (const [name, stats] of known) {
      if (found.has(name) && (stats.isDirectory() || found.get(name).ctimeMs === stats.ctimeMs)) continue
      copy(name, stats, saved, folder)
      known.set(name, lstatSync(join(folder, name)))
    }
  }
}
