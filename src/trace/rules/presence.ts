// Whether a session is still open. It has ended only if its process would have been seen, and was not.
import { folderKey, MINUTE_MS } from "../../platform/mod.ts"
import type { Entry, OwnWord, Running } from "../convert/running.ts"
import type { AgentProcess, ProcessTable } from "../live/processes.ts"

export type Presence =
  { readonly is: "open"; readonly pid: number; readonly word?: OwnWord } | { readonly is: "ended" | "unknown" }

export const ENDED: Presence = { is: "ended" }
export const UNKNOWN: Presence = { is: "unknown" }

/** By the process that an agent's register names. Its id may have gone to another since. */
export const byEntry = (entry: Entry, { all, domain }: Pick<ProcessTable, "all" | "domain">): Presence => {
  const isElsewhere =
    domain.length > 0
      ? !domain.every((part) => entry.domain?.includes(part) ?? true)
      : entry.domain?.startsWith("linux")
  if (isElsewhere || entry.pid === undefined) return UNKNOWN
  const found = all.find(({ pid }) => pid === entry.pid)
  if (!found) return ENDED
  const isSame =
    found.startTicks && entry.startTicks
      ? found.startTicks === entry.startTicks
      : found.startedAt <= (entry.at ?? found.startedAt) + MINUTE_MS
  return isSame ? { is: "open", pid: found.pid, word: entry.word } : ENDED
}

export interface Placed {
  readonly id: string
  /** Without symbolic links, as a process's is. */
  readonly folder: string | null
  /** When it last wrote. */
  readonly at: number
}

const isAt = ({ folder }: AgentProcess, session: Placed): boolean =>
  folder !== null && session.folder !== null && folderKey(folder) === folderKey(session.folder)

/** Whether a process may be the one that has a session open, by where and since when it runs. */
export const mayHold = (process: AgentProcess, session: Placed, { isOneAtATime }: Running): boolean =>
  isAt(process, session) &&
  process.startedAt <= session.at &&
  !(isOneAtATime && process.noted !== undefined && process.noted !== session.id)

/** It reopens a session without giving its id. That one writes nothing until its next prompt. */
const REOPENS = /(?:^| )(?:(?:--)?resume|--continue|-[rc])(?:$|[ =](?![\w-]{30}))/

/** For an agent that does not say which process is whose. `others` are its sessions that compete for the same ones. */
export const byProcesses = (
  session: Placed,
  others: ReadonlyArray<Placed>,
  processes: ReadonlyArray<AgentProcess>,
  running: Running,
): Presence => {
  const named = processes.find(({ noted, args }) =>
    noted === undefined ? args.includes(session.id) && !/\bfork\b/.test(args) : noted === session.id,
  )
  if (named) return { is: "open", pid: named.pid }
  const [holder, ...more] = processes.filter((each) => mayHold(each, session, running))
  if (holder) {
    const isContested =
      more.length > 0 || others.some((each) => each.id !== session.id && mayHold(holder, each, running))
    return isContested ? UNKNOWN : { is: "open", pid: holder.pid }
  }
  const leavesDoubt = (each: AgentProcess) =>
    each.folder === null ||
    session.folder === null ||
    running.serves?.test(each.args) ||
    (each.noted === undefined && isAt(each, session) && REOPENS.test(each.args))
  return running.mayRunUnseen || processes.some(leavesDoubt) ? UNKNOWN : ENDED
}
