// Some agents tell their hooks the session, and not their commands. Both descend from the agent's process, so a hook
// notes the session under that process, and a command looks among its own ancestors. The launcher bundles this.

const MOST_ANCESTORS = 32

interface Process {
  readonly parent: number
  /** With the process id, this names a process for good: an id alone is used again. */
  readonly started: string
  readonly command: string
}

export type Processes = (id: number) => Process | undefined

/** Reads what `ps -A -o pid=,ppid=,lstart=,command=` prints. */
export const fromListing =
  (listing: string): Processes =>
  (id) => {
    const [, parent, started = "", command = ""] =
      new RegExp(`^ *${id} +(\\d+) +(.{24}) +(.*)`, "m").exec(listing) ?? []
    return parent === undefined ? undefined : { parent: Number(parent), started: started.replace(/\W/g, ""), command }
  }

/** Nearest first, without the shells and shims that only start a hook. */
export const ancestorKeys = (parent: number, find: Processes, left = MOST_ANCESTORS): ReadonlyArray<string> => {
  const found = left > 0 ? find(parent) : undefined
  if (!found) return []
  const own = /orlop\S* hook \w+["'\s]*$/.test(found.command) ? [] : [`${parent}-${found.started}`]
  return [...own, ...ancestorKeys(found.parent, find, left - 1)]
}
