import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { messageOf } from "../../contract/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { RoleFailed } from "../errors.ts"
import { capabilityOf, findPlugin } from "../plugin/registry.ts"
import { unmetPrecondition } from "../rules/admission.ts"
import type { Situation } from "../rules/condition.ts"
import { fingerprint } from "../rules/fields.ts"
import { assess, resourceOf } from "../rules/goal.ts"
import { LONGEST_WAIT_MS, retryDelay } from "../rules/lifecycle.ts"
import { lapses } from "../rules/policy.ts"
import { meaningOf } from "../rules/projection.ts"
import { type Enrollment, type Goal, isIn, LIVE_GOAL_STATES } from "../rules/records.ts"
import { isDue } from "../rules/timing.ts"
import { entityOf, type World } from "../rules/world.ts"
import { endGoal, supersede } from "../storage/authority.ts"
import type { OpenWork } from "../storage/open-work.ts"
import { Goals, openProposals } from "../storage/tables.ts"
import { NoPlan, type Planning, planOf } from "./brains.ts"
import { submit } from "./mutation.ts"
import { Session, type Step } from "./session.ts"
import { briefingFor, type Outcome, type Turn, waiting } from "./turn.ts"

/** What the steps of one cycle share. */
export interface Round {
  /** The world that the cycle before began with, for `changed`. */
  readonly previous: World | undefined
  /** Resources that have had their one mutation. */
  readonly touched: Set<string>
  /** Goals that have had their turn. */
  readonly pursued: Set<string>
  /** Limits the cycle to one goal. */
  readonly only: string | undefined
}

/** Who plans for a goal. */
export interface Driver {
  readonly enrollment: Enrollment | undefined
  readonly plan: (turn: Turn) => Planning
  /** Its plans come from a brain, so one that worked, or was approved, is used again without asking. */
  readonly usesBrain: boolean
}

/** A goal that nobody drives at present is only looked at. */
export interface Idle {
  readonly reason: string
}

export const situationOf = (round: Round, grant: Pick<Situation, "preferences" | "privacy">) =>
  Effect.map(
    Effect.all([Session, Clock.currentTimeMillis]),
    ([{ watch }, now]): Situation => ({ ...grant, world: watch.world(), previous: round.previous, now }),
  )

interface Verdict extends Outcome {
  readonly considered?: string
  readonly faulted?: boolean
  /** Its pending proposal still stands. */
  readonly keepsProposal?: boolean
}

/** The goal's turn, or what keeps it from having one. */
const turnFor = Effect.fnUntraced(function* (
  goal: Goal,
  driver: Driver | Idle,
  openWork: OpenWork,
  round: Round,
  entityId?: string,
) {
  const { registry } = yield* Session

  const mandate = openWork.mandates.get(goal.mandate_id)
  const granted = "plan" in driver ? driver.enrollment?.privacy : undefined
  const privacy = (mandate?.privacy ?? []).filter((each) => granted?.includes(each) ?? true)
  const situation = yield* situationOf(round, { preferences: goal.preferences, privacy })
  const [lapse] = lapses(mandate, situation.now)
  if (lapse) return waiting(lapse)
  const plugin = findPlugin(registry, goal.scope.plugin_id)
  if (!plugin)
    return { state: "degraded", reason: `${goal.scope.plugin_id} is not loaded`, keepsProposal: true } as const

  const found = assess(goal, situation)
  if (found.state === "abandoned") return found
  const attempt = openWork.attempts.find(({ goal_id }) => goal_id === goal.id)
  if (attempt?.state === "recovery_required") return waiting(`the outcome of ${attempt.id} is unknown`)
  if (attempt) return { state: "active", reason: `${attempt.id} is under way` } as const
  if (found.state !== "active") return { ...found, keepsProposal: found.state === "uncertain" }
  if (!("plan" in driver)) return waiting(`${driver.reason}: ${found.reason}`)
  if (openWork.autonomy.mode === "paused") return { ...waiting("the mode is paused"), keepsProposal: true }

  const chosen =
    entityId !== undefined && goal.scope.entity_ids.includes(entityId) && entityOf(situation.world, entityId)
  const assessment = chosen ? { ...found, entity: chosen } : found
  const { entity, unmet } = assessment
  const { family } = unmet.effect
  const capability = capabilityOf(plugin, family)
  const isOffered = situation.world.targets.get(entity.target_id)?.target.families.includes(family)
  if (!capability || !isOffered) return waiting(`${entity.target_id} does not offer ${family}`)
  const blocked = unmetPrecondition(capability, entity.id, situation)
  if (blocked) return waiting(blocked)
  if (goal.retry_at !== null && !isDue(goal.retry_at, situation.now, LONGEST_WAIT_MS)) {
    return waiting("its last attempt had no effect, so it waits to try again", Date.parse(goal.retry_at))
  }
  const resource = resourceOf(entity.target_id, entity.id, capability.conflict_domain)
  const rival = [...openWork.attempts, ...openWork.proposals].find(
    (each) => each.resource === resource && each.goal_id !== goal.id,
  )
  if (rival) return waiting(`${rival.id} holds ${entity.id}`)
  if (round.touched.has(resource)) return waiting(`${entity.id} was just changed`)

  const manifest = plugin.fingerprints[family] ?? ""
  const planKey = fingerprint([goal.version, unmet.effect.id, entity.id, manifest, goal.mandate_id])
  const { enrollment } = driver
  const offered = { plugin, capability, fingerprint: manifest }
  const turn: Turn = { goal, assessment, situation, ...offered, resource, enrollment, planKey }
  return turn
})

/** All that a plan is made from. While it stays the same, there is nothing new to ask a brain. */
const questionOf = (turn: Turn, { autonomy }: OpenWork): string =>
  fingerprint([
    meaningOf(briefingFor(turn).world),
    turn.assessment.results.map(({ truth, reason }) => [truth, reason]),
    [turn.planKey, turn.goal.turns, autonomy.epoch, turn.enrollment?.directive],
  ])

const act = (turn: Turn, driver: Driver, openWork: OpenWork, round: Round): Step<Verdict, RoleFailed | NoPlan> =>
  Effect.gen(function* () {
    const { watch } = yield* Session
    const { goal } = turn
    const approved = openWork.proposals.find(({ goal_id, state }) => goal_id === goal.id && state === "approved")
    const known = approved ?? (goal.plan?.key === turn.planKey ? goal.plan : undefined)
    const plan =
      known && driver.usesBrain
        ? {
            ...planOf(briefingFor(turn), approved?.proposed_by ?? "a plan that worked", known.parameters),
            ...(approved && { entity_id: approved.entity_id }),
          }
        : yield* driver.plan(turn)

    // A brain may take minutes. Its plan stands only if what it was asked is still what would be asked now.
    yield* watch.observe(approved?.target_id)
    const again = yield* turnFor(goal, driver, openWork, round)
    if (!("planKey" in again)) return again
    if (!approved && questionOf(again, openWork) !== questionOf(turn, openWork)) {
      return { state: "active", reason: "the world changed while it was planning", wakeAt: again.situation.now }
    }
    const current =
      plan.entity_id === again.assessment.entity.id
        ? again
        : yield* turnFor(goal, driver, openWork, round, plan.entity_id)
    if (!("planKey" in current)) return current
    const { acted, ...outcome } = yield* submit(current, plan, approved?.id)
    if (acted) round.touched.add(current.resource)
    return { ...outcome, keepsProposal: true }
  })

const faulted = (goal: Goal, reason: string): Effect.Effect<Verdict> =>
  Effect.map(Clock.currentTimeMillis, (now) => ({
    state: "degraded",
    reason,
    wakeAt: now + retryDelay(goal.failures + 1),
    faulted: true,
  }))

const settle = Effect.fnUntraced(function* (id: string, verdict: Verdict, next: Partial<Goal>) {
  const { state, reason } = verdict
  if (state === "completed" || state === "abandoned") return yield* endGoal(id, state, reason)
  const goal = yield* Goals.load(id)
  if (!isIn(LIVE_GOAL_STATES, goal)) return
  yield* Goals.save({ ...goal, ...next, failures: goal.failures + (verdict.faulted ? 1 : 0) })
})

/** One goal's turn. Whatever its plugin or brain does, only this goal is the worse for it. */
export const pursue = Effect.fnUntraced(function* (
  goal: Goal,
  driver: Driver | Idle,
  openWork: OpenWork,
  round: Round,
) {
  if (round.pursued.has(goal.id) || (round.only ?? goal.id) !== goal.id) return
  round.pursued.add(goal.id)
  const { write } = yield* Session
  const asked = openWork.proposals.find(({ goal_id }) => goal_id === goal.id)

  const verdict: Verdict | undefined = yield* Effect.gen(function* () {
    const turn = yield* turnFor(goal, driver, openWork, round)
    if (!("planKey" in turn)) return turn
    if (!("plan" in driver)) return undefined
    const considered = questionOf(turn, openWork)
    const isWoken = isDue(goal.wake_at, turn.situation.now, LONGEST_WAIT_MS) || asked?.state === "approved"
    if (considered === goal.considered && !isWoken) return undefined
    const result = yield* Effect.catchAll(act(turn, driver, openWork, round), (error) => {
      if (error instanceof NoPlan) return Effect.succeed(error.outcome)
      return error instanceof RoleFailed ? faulted(goal, error.message) : Effect.fail(error)
    })
    return { ...result, considered }
  }).pipe(Effect.catchAllDefect((defect) => faulted(goal, messageOf(defect))))
  if (!verdict) return

  const { state, reason, wakeAt, considered = null } = verdict
  const wake_at = wakeAt === undefined ? null : isoTime(wakeAt)
  const isSame = state === goal.state && reason === goal.reason && considered === goal.considered
  if (isSame && wake_at === goal.wake_at && !(asked && (!verdict.keepsProposal || asked.state === "approved"))) return
  yield* Effect.gen(function* () {
    // An approval is for now: one that this turn did not use is not kept for later.
    const left = asked && (yield* openProposals).find(({ id }) => id === asked.id)
    if (left && (!verdict.keepsProposal || asked.state === "approved")) yield* supersede(left, reason)
    yield* settle(goal.id, verdict, { state, reason, considered, wake_at })
  }).pipe(write)
})
