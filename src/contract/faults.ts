// A full disk and a missing permission read the same, and exit the same, whichever part of Orlop met them.
import * as Cause from "effect/Cause"
import * as Option from "effect/Option"
import { messageOf, NeedsOperator, type Problem, Unexpected } from "./problem.ts"

export class DiskFull extends NeedsOperator("disk_full") {}
export class NotPermitted extends NeedsOperator("not_permitted") {}

export type DiskFault = DiskFull | NotPermitted

/** `attempt` says what failed: "cannot write PATH". */
export const diskFull = (attempt: string): DiskFull =>
  new DiskFull({ message: `${attempt}: the disk is full; free some space` })

export const notPermitted = (attempt: string): NotPermitted =>
  new NotPermitted({
    message: `${attempt}: it is read-only, or not yours to use; check its permissions and those of its folder`,
  })

// DuckDB, git, threads and plugins hand over only text, which holds the system's code, or its words or ours for it.
const NO_SPACE =
  /(?:^|:? \(?)(ENOSPC|EDQUOT|EFBIG): |: (No space left on device|Disk quota exceeded|File too large|the disk is full; )/
// Node reports a folder that cannot be made on a read-only disk as ENOENT.
const NO_PERMISSION =
  /(?:^|:? \(?)(EACCES|EPERM|EROFS|ENOENT(?=: [\w ]+, mkdir)): |: (Permission denied|Read-only file system|it is read-only, or not yours.*)$/m

/** The fault that an error's message tells of, if it is the disk's. */
export const diskFaultIn = (message: string): DiskFault | undefined => {
  const [full, denied] = [NO_SPACE.exec(message), NO_PERMISSION.exec(message)]
  const attempt = message.slice(0, (full ?? denied)?.index) || `cannot use ${/'(.*)'/.exec(message)?.[1] ?? "a file"}`
  return full ? diskFull(attempt) : denied ? notPermitted(attempt) : undefined
}

/** The problem that ended an effect. A defect becomes one that names it. */
export const problemIn = (cause: Cause.Cause<Problem>): Problem =>
  Option.match(Cause.failureOption(cause), {
    onSome: (problem) => (problem.errorClass === "failed" && diskFaultIn(problem.message)) || problem,
    onNone: () => {
      const message = messageOf(Cause.squash(cause))
      return diskFaultIn(message) ?? new Unexpected({ message: `unexpected fault: ${message}` })
    },
  })

/** Whether a problem says only that nothing can be written, which a reader may do without. */
export const isUnwritable = (problem: Problem): boolean => {
  const { _tag } = problemIn(Cause.fail(problem))
  return _tag === DiskFull.code || _tag === NotPermitted.code
}
