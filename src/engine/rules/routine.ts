import * as Either from "effect/Either"
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, minuteIn, parseZone } from "../../platform/mod.ts"
import type { Recurrence, Routine } from "./records.ts"
import { hasPassed } from "./timing.ts"

const OPPORTUNITY_MS = 30 * MINUTE_MS
const REST_MS = 2 * HOUR_MS
const OPPOSITION = { times: 3, withinMs: 7 * DAY_MS }

/** What the world says of a routine; null is unknown. */
export interface Sight {
  readonly guard: boolean | null
  readonly effect: boolean | null
}

export const isInWindow = (recurrence: Recurrence | null, now: number): boolean => {
  if (recurrence === null) return true
  const { from, until, time_zone } = recurrence
  const clock = minuteIn(now, Either.getOrUndefined(parseZone(time_zone))).slice(-5)
  return from <= until ? from <= clock && clock < until : from <= clock || clock < until
}

const trialAfter = (trial: Routine["trial"], { guard, effect }: Sight, now: number): Routine["trial"] => {
  const isWanted = guard === true && effect === false
  if (trial.opened_at === null) {
    if (guard === null || effect === null) return trial
    return isWanted && !trial.spent ? { ...trial, opened_at: isoTime(now) } : { ...trial, spent: isWanted }
  }
  if (now - Date.parse(trial.opened_at) > OPPORTUNITY_MS) {
    return { ...trial, opened_at: null, spent: true, missed: trial.missed + 1 }
  }
  return effect === true ? { ...trial, opened_at: null, agreed: trial.agreed + 1 } : trial
}

/** A shadowing routine counts how often its effect came about without it. */
export const shadowStep = (routine: Routine, sight: Sight, now: number): Routine => {
  const trial = trialAfter(routine.trial, sight, now)
  const { shadow_days, opportunities, agreement } = routine.gates
  const closed = trial.agreed + trial.missed
  const reason = `${trial.agreed} of ${closed} opportunities agreed`
  if (!hasPassed(routine.created_at, now - shadow_days * DAY_MS) || closed < opportunities) {
    return { ...routine, trial, reason }
  }
  return trial.agreed / closed >= agreement
    ? { ...routine, trial, reason, state: "ready_for_approval" }
    : { ...routine, trial, reason, state: "rejected", decided_at: isoTime(now) }
}

interface LiveSight extends Sight {
  /** Why its authority is gone, if it is. */
  readonly lapse: string | undefined
  readonly lastActionAt: number | undefined
}

/** A live routine's state, before conflicts with others. It is opposed when its effect is undone under a true guard. */
export const liveStep = (routine: Routine, { guard, effect, lapse, lastActionAt }: LiveSight, now: number): Routine => {
  const isOpposed = routine.held && guard === true && effect === false
  const recent = routine.opposed_at.filter((at) => !hasPassed(at, now - OPPOSITION.withinMs))
  const next = {
    ...routine,
    held: guard === true && (effect ?? routine.held),
    opposed_at: isOpposed ? [...recent, isoTime(now)] : recent,
    rest_until: isOpposed ? isoTime(now + REST_MS) : routine.rest_until,
  }
  const into = (state: Routine["state"], reason: string): Routine => ({ ...next, state, reason })
  if (next.opposed_at.length >= OPPOSITION.times) return into("rolled_back", "it was undone three times in 7 days")
  if (lapse !== undefined) return into("suspended", lapse)
  if (guard === null) return into("guard_uncertain", "its guard is unknown")
  if (!guard) return into("dormant", "its guard is false, or it is not the time of day")
  if (next.rest_until !== null && !hasPassed(next.rest_until, now)) return into("dormant", "it was undone, and rests")
  const isCooling = lastActionAt !== undefined && now < lastActionAt + routine.cooldown_seconds * 1000
  return isCooling ? into("dormant", "it is cooling down") : into("active", "its guard is true")
}

/** Of active routines with one conflict key the higher priority wins, and a tie blocks both. */
export const resolveConflicts = (routines: ReadonlyArray<Routine>): ReadonlyArray<Routine> => {
  const active = routines.filter(({ state }) => state === "active")
  return routines.map((routine) => {
    const rival =
      active.includes(routine) &&
      active.find(
        (other) =>
          other !== routine && other.conflict_key === routine.conflict_key && other.priority >= routine.priority,
      )
    return rival ? { ...routine, state: "conflicted", reason: `it conflicts with ${rival.id}` } : routine
  })
}
