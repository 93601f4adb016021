import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { judge } from "../rules/condition.ts"
import { PrivacyClass } from "../rules/fields.ts"
import { isRunning } from "../rules/lifecycle.ts"
import { isApprovedInAdvance } from "../rules/policy.ts"
import { Attempt, type Goal, type Routine } from "../rules/records.ts"
import { scoreShadow } from "../rules/shadow.ts"
import type { World } from "../rules/world.ts"
import { overlaps } from "../storage/authority.ts"
import type { OpenWork } from "../storage/open-work.ts"
import { Attempts, Shadows } from "../storage/tables.ts"
import { tendAttempts } from "./attempts.ts"
import { askExecutive, planOf } from "./brains.ts"
import { runEnrollment } from "./enrollments.ts"
import { importExperience } from "./experience.ts"
import { type Driver, type Idle, pursue, type Round, situationOf } from "./goals.ts"
import { advanceLearning } from "./learning.ts"
import { notifyObservers } from "./observers.ts"
import { runRoutines } from "./routines.ts"
import { Session } from "./session.ts"
import { briefingFor } from "./turn.ts"

const driverOf = (goal: Goal, openWork: OpenWork, routines: ReadonlyArray<Routine>): Driver | Idle => {
  const mandate = openWork.mandates.get(goal.mandate_id)
  // What a person approved is carried out as it stands, so no brain is asked.
  if (isApprovedInAdvance(mandate))
    return {
      enrollment: undefined,
      usesBrain: false,
      plan: (turn) => Effect.succeed(planOf(briefingFor(turn), "the approval")),
    }
  const under = mandate?.enrollment_id ?? null
  const owner = openWork.enrollments.find(overlaps(goal.resources))
  if (goal.routine_id !== null) {
    const routine = routines.find(({ id }) => id === goal.routine_id)
    if (routine?.state !== "active") return { reason: `${goal.routine_id} is ${routine?.state ?? "not live"}` }
  }
  const isFree = (owner?.id ?? null) === under && goal.enrollment_id === null
  return isFree
    ? { enrollment: owner, usesBrain: true, plan: askExecutive }
    : { reason: `the strategy of ${owner?.id ?? under} proposes nothing` }
}

const scoreShadows = Effect.fnUntraced(function* (round: Round) {
  const { read, write, openWork } = yield* Session
  for (const shadow of (yield* openWork).shadows) {
    const situation = yield* situationOf(round, { preferences: shadow.preferences, privacy: PrivacyClass.literals })
    const verdict = judge(shadow.condition, { entity_ids: [shadow.entity_id] }, situation)
    const since = yield* read(
      Attempts.list({ states: Attempt.fields.state.literals, since: Date.parse(shadow.created_at) }),
    )
    const aided = since.some(({ resource }) => resource === shadow.resource)
    const state = scoreShadow(shadow, verdict, aided, situation.now)
    if (state !== "open") yield* write(Shadows.save({ ...shadow, state }))
  }
})

/** Observe, recover, import experience, advance learning, run enrollments, routines and goals, notify observers. */
export const cycle = Effect.fnUntraced(function* (previous: World | undefined, only?: string) {
  const { watch, forgetOpenWork, openWork: current } = yield* Session
  yield* forgetOpenWork
  const round: Round = { previous: previous ?? watch.world(), touched: new Set(), pursued: new Set(), only }
  const world = yield* watch.observe()
  yield* tendAttempts
  yield* importExperience
  yield* advanceLearning

  for (const enrollment of (yield* current).enrollments) yield* runEnrollment(enrollment, round)
  const routines = yield* runRoutines(round)
  const openWork = yield* current
  for (const goal of openWork.goals.toSorted((a, b) => b.priority - a.priority)) {
    yield* pursue(goal, driverOf(goal, openWork, routines), openWork, round)
  }
  yield* scoreShadows(round)
  yield* notifyObservers

  const { attempts, goals, enrollments } = yield* current
  const now = yield* Clock.currentTimeMillis
  const wakeOf = ({ wake_at }: { readonly wake_at: string | null }) => (wake_at === null ? [] : [Date.parse(wake_at)])
  // A goal's or strategy's wake that is past was just served, or is held up by the mode.
  const wakes = [...attempts.flatMap(wakeOf), ...[...goals, ...enrollments].flatMap(wakeOf).filter((at) => at > now)]
  const acted = round.touched.size > 0
  const running = attempts.filter(({ receipt }) => isRunning(receipt))
  const deadlines = running.map(({ request }) => Date.parse(request.deadline_at))
  // `world` is the one that the cycle began with.
  return { world, acted, deadlines, nextAt: Math.min(watch.nextPollAt(), ...wakes, ...(acted ? [now] : [])) }
})
