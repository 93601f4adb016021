import { readdirSync, readFileSync, readlinkSync } from "node:fs"

/** The processes that work in a folder of a scratch machine: `{pid, group, command}`. */
export const processesIn = (folder: string) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        if (!`${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`)) return []
        const [, , group] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim()
        return [{ pid: Number(pid), group: Number(group), command }]
      } catch {
        // It has just ended, or is another user's.
        return []
      }
    })
