// The errors that any operation may meet, and so none has to list.

import * as Cause from "effect/Cause"
import * as Option from "effect/Option"
import {
  BadUsage,
  Denied,
  type ErrorOf,
  Failed,
  InvalidData,
  IoFailed,
  messageOf,
  NeedsOperator,
  type Problem,
  Refused,
  Unavailable,
  Unexpected,
  type Unrecognized,
} from "./problem.ts"

export class DiskFull extends NeedsOperator("disk_full") {}
export class NotPermitted extends NeedsOperator("not_permitted") {}
export type DiskFault = DiskFull | NotPermitted

/** Another writer kept the store for too long. Nothing was changed, so try again. */
export class StoreBusy extends Unavailable("store_busy") {}
export class StoreDown extends Unavailable("store_down") {}
export class StoreFailed extends Failed("store_failed") {}
export class StoreUnusable extends NeedsOperator("store_unusable") {}
export class StoreDamaged extends NeedsOperator("store_damaged") {}
export class OverStoreLimit extends InvalidData("over_store_limit") {}
export class StoreNewer extends NeedsOperator("store_newer") {}

const storeErrors = [
  StoreBusy,
  StoreDown,
  StoreFailed,
  StoreUnusable,
  StoreDamaged,
  OverStoreLimit,
  StoreNewer,
  DiskFull,
  NotPermitted,
] as const
export type StoreError = ErrorOf<typeof storeErrors>

export class InvalidConfig extends NeedsOperator("invalid_config") {}

export class OwnerOnly extends Denied("owner_only") {}
export class NotFromSandbox extends Denied("not_from_sandbox") {}
export class NoRelay extends NeedsOperator("no_relay") {}
export class RelayLost extends Unavailable("relay_lost") {}

const agentErrors = [OwnerOnly, NotFromSandbox, NoRelay, RelayLost] as const

export class NotLoggedIn extends Denied("not_logged_in") {}
export class InvalidServer extends NeedsOperator("invalid_server") {}
/** The server did not answer, even after retries. */
export class ServerUnreachable extends Unavailable("server_unreachable") {}
export class ServerMismatch extends NeedsOperator("server_mismatch") {}
export class Unauthenticated extends Denied("unauthenticated") {}
export class Forbidden extends Denied("forbidden") {}
export class TooLarge extends InvalidData("too_large") {}
export class RateLimited extends Unavailable("rate_limited") {}
export class AlreadyApplied extends Refused("already_applied") {}

const serverErrors = [
  NotLoggedIn,
  InvalidServer,
  ServerUnreachable,
  ServerMismatch,
  Unauthenticated,
  Forbidden,
  TooLarge,
  RateLimited,
  AlreadyApplied,
] as const

export const faults = [
  BadUsage,
  Unexpected,
  IoFailed,
  InvalidConfig,
  ...storeErrors,
  ...agentErrors,
  ...serverErrors,
] as const

/** Bad input, this machine's faults and the store's, an agent's bounds, and a server's refusals and outages. */
export type Fault = ErrorOf<typeof faults> | Unrecognized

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

/** The disk's fault that a message tells of, if any, so that it reads and exits the same wherever it was met. */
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
