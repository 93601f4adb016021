import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { LeaseHeld, LeaseLost } from "../errors.ts"
import type { Lease } from "./records.ts"
import { hasPassed, isDue } from "./timing.ts"

const LEASE_MS = 15_000
export const RENEW_MS = 5000

/** What a released lease expires at: past, however far the clock is set back. */
export const RELEASED = isoTime(0)

/** One that would outlast two whole terms was given before the clock was set back, and its holder would have renewed it. */
export const isLive = ({ expires_at }: Lease, now: number): boolean => !isDue(expires_at, now, 2 * LEASE_MS)

export const acquire = (held: Lease | null, owner: string, now: number): Either.Either<Lease, LeaseHeld> =>
  held && isLive(held, now)
    ? Either.left(
        new LeaseHeld({
          holder: held.owner,
          message: `another engine is running on this store (${held.owner}); if it was killed, its lease ends within 15 s`,
          hint: command`engine status`,
        }),
      )
    : Either.right({ owner, generation: (held?.generation ?? 0) + 1, expires_at: isoTime(now + LEASE_MS) })

/**
 * The fence: whoever passes it has the lease for 10 s more at least. A lease that lapsed while the machine slept is
 * still its holder's, as long as nobody took it.
 */
export const hold = (held: Lease | null, generation: number, now: number): Either.Either<Lease, LeaseLost> => {
  if (held?.generation !== generation) {
    return Either.left(new LeaseLost({ message: "another engine took over this store", hint: command`engine status` }))
  }
  const isEnding = !isLive(held, now) || hasPassed(held.expires_at, now + LEASE_MS - RENEW_MS)
  return Either.right(isEnding ? { ...held, expires_at: isoTime(now + LEASE_MS) } : held)
}
