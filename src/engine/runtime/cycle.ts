import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Problem } from "../../contract/mod.ts"
import { backoff, HOUR_MS, MINUTE_MS } from "../../platform/mod.ts"
import type { LifecycleObserver } from "../plugin/api.ts"
import { invoke } from "../plugin/call.ts"
import { judge } from "../rules/condition.ts"
import { PrivacyClass } from "../rules/fields.ts"
import { isRunning } from "../rules/lifecycle.ts"
import { isApprovedInAdvance } from "../rules/policy.ts"
import { Attempt, type Goal, type Routine } from "../rules/records.ts"
import { scoreShadow } from "../rules/shadow.ts"
import type { World } from "../rules/world.ts"
import { overlaps } from "../storage/authority.ts"
import type { OpenWork } from "../storage/open-work.ts"
import { pruneSnapshots } from "../storage/snapshots.ts"
import * as State from "../storage/state.ts"
import { Attempts, Events, Shadows } from "../storage/tables.ts"
import { tendAttempts } from "./attempts.ts"
import { askExecutive, planOf } from "./brains.ts"
import { runEnrollment } from "./enrollments.ts"
import { importExperience } from "./experience.ts"
import { type Driver, type Idle, pursue, type Round, situationOf } from "./goals.ts"
import { advanceLearning } from "./learning.ts"
import { runRoutines } from "./routines.ts"
import { Session, type Step } from "./session.ts"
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

const EVENTS_AT_ONCE = 500

/** The cursor moves only once the observer has taken the events, so a failed call is made again. */
const notify = (pluginId: string, observer: LifecycleObserver): Step<void> =>
  Effect.gen(function* () {
    const { read, write, health, openWork } = yield* Session
    const name = `${pluginId} ${observer.id}`
    const role = `observer ${name}`
    const { cursor, lastEventId } = yield* openWork
    if (cursor(role) === lastEventId) return
    const events = yield* read(Events.after(cursor(role), EVENTS_AT_ONCE))
    const last = events.at(-1)?.id ?? lastEventId
    const told = yield* Effect.either(invoke(observer, () => observer.notify(events)))
    if (Either.isLeft(told)) return yield* health(name, told.left.message)
    yield* write(State.cursor(role).set(last))
    yield* health(name, undefined)
  })

/** Observe, recover, import experience, advance learning, run enrollments, routines and goals, notify observers. */
export const cycle = Effect.fnUntraced(function* (previous: World | undefined, only?: string) {
  const { registry, watch, forget, openWork: current } = yield* Session
  yield* forget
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
  for (const { manifest, roles } of registry.plugins) {
    for (const observer of roles.lifecycle_observers ?? []) yield* notify(manifest.id, observer)
  }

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

const sleepUntil = (at: number) =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => (at > now ? Effect.sleep(at - now) : Effect.void))

/** Cycles until one does nothing and leaves no handle open that is due to end within `patienceMs`. */
export const settleDown = Effect.fnUntraced(function* (
  afterEach: Step<void>,
  { only, patienceMs = Number.POSITIVE_INFINITY }: { readonly only?: string; readonly patienceMs?: number } = {},
) {
  const { watch } = yield* Session
  yield* watch.subscribe(yield* Effect.makeLatch())
  let previous: World | undefined
  let wasIdle = false
  for (let cycles = 1; ; cycles++) {
    const { world, acted, deadlines, nextAt } = yield* cycle(previous, only)
    previous = world
    yield* afterEach
    const now = yield* Clock.currentTimeMillis
    const isIdle = !acted && !deadlines.some((deadline) => deadline - now <= patienceMs)
    // An event earns one more cycle and no more, or a talkative provider would never let it end.
    if (isIdle && (wasIdle || nextAt > now)) return cycles
    wasIdle = isIdle
    yield* sleepUntil(nextAt)
  }
}, Effect.scoped)

/** However often events come, cycles are this far apart. */
const SHORTEST_REST_MS = 100

/** The living loop. It ends only with the lease, or with a store that needs its owner. */
export const loop = Effect.fnUntraced(function* (
  afterEach: Step<void>,
  onFailure: (message: string) => Effect.Effect<void>,
) {
  const { watch, write } = yield* Session
  const prompted = yield* Effect.makeLatch()
  yield* watch.subscribe(prompted)
  let previous: World | undefined
  let prunedAt = Number.NEGATIVE_INFINITY

  const turn = Effect.gen(function* () {
    yield* prompted.close
    const { world, nextAt } = yield* cycle(previous)
    previous = world
    yield* afterEach
    const now = yield* Clock.currentTimeMillis
    if (now - prunedAt >= HOUR_MS) {
      yield* write(pruneSnapshots(now))
      prunedAt = now
    }
    const rest = Effect.ignore(Effect.timeout(prompted.await, Math.max(0, nextAt - now - SHORTEST_REST_MS)))
    yield* Effect.zipRight(Effect.sleep(SHORTEST_REST_MS), rest)
  })
  const isTransient = ({ _tag, errorClass }: Problem) => _tag !== "lease_lost" && errorClass !== "needs_operator"
  return yield* turn.pipe(
    Effect.tapError((error) => (isTransient(error) ? onFailure(error.message) : Effect.void)),
    Effect.retry(backoff({ attempts: Number.POSITIVE_INFINITY, firstMs: 1000, longestMs: MINUTE_MS, isTransient })),
    Effect.forever,
  )
}, Effect.scoped)
