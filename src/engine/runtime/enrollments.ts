import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { isoTime, MINUTE_MS, same } from "../../platform/mod.ts"
import { RoleFailed } from "../errors.ts"
import { ask } from "../plugin/call.ts"
import { compileTemplate } from "../plugin/compile.ts"
import { StrategyDecision } from "../plugin/protocol.ts"
import { findPlugin, fingerprintsFor, type Loaded, resourcesIn } from "../plugin/registry.ts"
import { describeProblem } from "../plugin/sources.ts"
import type { Situation } from "../rules/condition.ts"
import { fingerprint, type Values } from "../rules/fields.ts"
import { CONTEXT_CAPS, meaningOf, project } from "../rules/projection.ts"
import type { Enrollment, Goal } from "../rules/records.ts"
import { hasPassed } from "../rules/timing.ts"
import { entityOf, isEvidence, select } from "../rules/world.ts"
import { editGoal, endEnrollment, grantGoal, termsUnder } from "../storage/authority.ts"
import type { OpenWork } from "../storage/open-work.ts"
import { Enrollments, Goals, log } from "../storage/tables.ts"
import { askExecutive, askSpecialist, planOf } from "./brains.ts"
import { type Driver, pursue, type Round, situationOf } from "./goals.ts"
import { correctedPreferences } from "./learning.ts"
import { Session, type Step } from "./session.ts"
import { briefingFor } from "./turn.ts"

/** What an enrollment was granted for. If any of it changes, the enrollment ends. */
export const enrollmentFingerprints = (
  plugin: Loaded,
  enrolled: Pick<Enrollment, "families" | "strategy_id" | "template_ids">,
): Enrollment["fingerprints"] => ({
  manifest: fingerprint(fingerprintsFor(plugin, enrolled)),
  strategy: fingerprint(plugin.manifest.strategies.filter(({ id }) => id === enrolled.strategy_id)),
  templates: fingerprint(plugin.manifest.goal_templates.filter(({ id }) => enrolled.template_ids.includes(id))),
})

const refused = (message: string) => new RoleFailed({ message: `its strategy was refused: ${message}` })

const mayDrive = (enrollment: Enrollment, goal: Goal): boolean =>
  goal.enrollment_id === enrollment.id ||
  (enrollment.control_existing_goals &&
    goal.enrollment_id === null &&
    goal.routine_id === null &&
    goal.resources.every((resource) => enrollment.resources.includes(resource)))

const inputFor = (enrollment: Enrollment, situation: Situation, { goals }: OpenWork) => {
  const { world } = situation
  const contextOf = (pluginId: string) => {
    const targets = [...world.targets.values()].filter(({ target }) => target.plugin_id === pluginId)
    return project(select(world, { target_ids: targets.map(({ target }) => target.id) }), situation, CONTEXT_CAPS)
  }
  return {
    entity_ids: enrollment.entity_ids,
    limits: enrollment.limits,
    world: project(select(world, { entity_ids: enrollment.entity_ids, target_ids: enrollment.target_ids }), situation),
    context: Object.fromEntries(enrollment.context_plugin_ids.map((id) => [id, contextOf(id)])),
    goals: goals
      .filter((goal) => mayDrive(enrollment, goal))
      .map(Struct.pick("id", "intent", "desired_effects", "preferences", "enrollment_id")),
  }
}

type Input = ReturnType<typeof inputFor>

/** The goal for a strategy's candidate: the one that it made before, else a new one. */
const goalFor = Effect.fnUntraced(function* (
  enrollment: Enrollment,
  plugin: Loaded,
  candidate: { readonly template: string; readonly entity_id: string; readonly parameters: Values },
  { goals }: OpenWork,
) {
  const { write, watch } = yield* Session
  const { entity_id, parameters } = candidate
  const declared = plugin.manifest.goal_templates.find(({ id }) => id === candidate.template)
  const target = entityOf(watch.world(), entity_id)?.target_id ?? ""
  if (!enrollment.instantiate_goal_templates) return yield* refused("it may not instantiate goal templates")
  if (!declared || !enrollment.template_ids.includes(declared.id))
    return yield* refused(`${candidate.template} is not enrolled`)
  if (!enrollment.entity_ids.includes(entity_id) || !enrollment.target_ids.includes(target)) {
    return yield* refused(`${entity_id} is not enrolled`)
  }
  const earlier = goals.find(
    (goal) =>
      goal.enrollment_id === enrollment.id &&
      goal.template?.id === declared.id &&
      goal.scope.entity_ids.includes(entity_id),
  )
  if (earlier && same(earlier.template?.parameters, parameters)) return earlier.id

  const families = enrollment.families.filter((family) => declared.families.includes(family))
  const scope = { plugin_id: enrollment.plugin_id, target_ids: [target], entity_ids: [entity_id], families }
  const spec = yield* Effect.catchTag(
    compileTemplate(plugin, declared, entity_id, parameters, scope),
    "out_of_scope",
    "invalid_parameters",
    (problem) => refused(describeProblem(problem)),
  )
  if (spec.desired_effects.length !== 1) return yield* refused("a candidate must compile to one effect")
  const template = { id: declared.id, parameters }
  const { id: enrollment_id, budget } = enrollment
  const origin = { resources: resourcesIn(plugin, scope), budget, template, enrollment_id, routine_id: null }
  const goal = yield* Effect.gen(function* () {
    if ((yield* Enrollments.load(enrollment_id)).state !== "enabled") return yield* refused("it has ended")
    if (!earlier) return yield* grantGoal(spec, scope, origin, termsUnder(enrollment, fingerprintsFor(plugin, scope)))
    const stored = yield* Goals.load(earlier.id)
    const preferences = { ...spec.preferences, ...(yield* correctedPreferences(stored)) }
    return yield* editGoal(stored, { ...spec, preferences, template }, "its strategy changed the parameters")
  }).pipe(write)
  return goal.id
})

type StrategyAnswer = Pick<Enrollment, "directive" | "reason" | "wake_at">

const consultStrategy = (
  enrollment: Enrollment,
  plugin: Loaded,
  input: Input,
  openWork: OpenWork,
): Step<StrategyAnswer, RoleFailed> =>
  Effect.gen(function* () {
    const strategy = plugin.roles.strategies?.find(({ id }) => id === enrollment.strategy_id)
    if (!strategy) return yield* refused("it is not loaded")
    const decision = yield* ask(strategy, input, (copy) => strategy.evaluate(copy), StrategyDecision)
    if (decision.kind === "NOOP") return { directive: null, wake_at: null, reason: decision.reason ?? "nothing to do" }
    if (decision.kind === "DEFER") {
      const wake_at = isoTime((yield* Clock.currentTimeMillis) + decision.seconds * 1000)
      return { directive: null, wake_at, reason: decision.reason ?? "deferred" }
    }

    const shown = [input.world, ...Object.values(input.context)].flatMap(({ observations }) => observations)
    const cited = "evidence" in decision ? (decision.evidence ?? []) : []
    const invented = cited.find((id) => !shown.some((each) => each.id === id && isEvidence(each)))
    if (invented) return yield* refused(`${invented} is not evidence that it was shown`)
    const brain =
      decision.kind === "REQUEST_EXECUTIVE" ? "executive" : decision.kind === "REQUEST_SPECIALIST" ? "specialist" : null
    if (brain && ![brain, "hybrid"].includes(enrollment.cognition_route)) {
      return yield* refused(`its route is ${enrollment.cognition_route}, not ${brain}`)
    }
    if (decision.kind === "PROPOSE_EFFECT" && !enrollment.control_existing_goals) {
      return yield* refused("it may not control existing goals")
    }
    const goal_id =
      "candidate" in decision && decision.candidate
        ? yield* goalFor(enrollment, plugin, decision.candidate, openWork)
        : input.goals.find(({ id }) => "goal_id" in decision && id === decision.goal_id)?.id
    if (goal_id === undefined) return yield* refused("it named no goal that it may drive")
    const parameters = decision.kind === "PROPOSE_EFFECT" ? (decision.parameters ?? null) : null
    return { directive: { goal_id, brain, parameters }, wake_at: null, reason: `it drives ${goal_id}` }
  })

const driverFor = (enrollment: Enrollment, plugin: Loaded): Driver => {
  const { directive, strategy_id } = enrollment
  const specialist = plugin.manifest.strategies.find(({ id }) => id === strategy_id)?.specialist
  return {
    enrollment,
    usesBrain: Boolean(directive?.brain),
    plan: (turn) => {
      if (directive?.brain === "executive") return askExecutive(turn, 1)
      if (directive?.brain === "specialist") return askSpecialist(turn, specialist)
      return Effect.succeed(planOf(briefingFor(turn), strategy_id, directive?.parameters ?? undefined))
    },
  }
}

// A loaded plugin does not change, so each enrollment is compared with it once.
const undrifted = new WeakMap<Loaded, Set<string>>()

const hasDrifted = (enrollment: Enrollment, plugin: Loaded): boolean => {
  const checked = undrifted.get(plugin) ?? new Set()
  if (checked.has(enrollment.id)) return false
  if (!same(enrollmentFingerprints(plugin, enrollment), enrollment.fingerprints)) return true
  undrifted.set(plugin, checked.add(enrollment.id))
  return false
}

const RETRY_MS = MINUTE_MS

/** Asks the strategy, unless it would be shown what it was shown last time. */
const refreshed = Effect.fnUntraced(function* (
  enrollment: Enrollment,
  plugin: Loaded,
  openWork: OpenWork,
  round: Round,
) {
  const { write } = yield* Session
  const situation = yield* situationOf(round, { preferences: {}, privacy: enrollment.privacy })
  const input = inputFor(enrollment, situation, openWork)
  const meanings = [input.world, ...Object.values(input.context)].map(meaningOf)
  const considered = fingerprint([meanings, input.goals, openWork.autonomy.epoch])
  if (considered === enrollment.considered && !hasPassed(enrollment.wake_at, situation.now)) return enrollment

  const answer = yield* Effect.catchTag(
    consultStrategy(enrollment, plugin, input, openWork),
    "RoleFailed",
    ({ message }) => Effect.succeed({ directive: null, reason: message, wake_at: isoTime(situation.now + RETRY_MS) }),
  )
  return yield* Effect.gen(function* () {
    const stored = yield* Enrollments.load(enrollment.id)
    if (stored.state !== "enabled") return stored
    if (answer.reason !== stored.reason) yield* log("strategy_evaluated", stored.id, answer.reason, { ...answer })
    return yield* Enrollments.save({ ...stored, ...answer, considered })
  }).pipe(write)
})

export const runEnrollment = Effect.fnUntraced(function* (enrollment: Enrollment, round: Round) {
  const { registry, write, openWork: stored } = yield* Session
  const openWork = yield* stored
  if (hasPassed(enrollment.expires_at, yield* Clock.currentTimeMillis)) {
    return yield* write(endEnrollment(enrollment.id, "expired", "its time ran out"))
  }
  const plugin = findPlugin(registry, enrollment.plugin_id)
  if (!plugin) return
  if (hasDrifted(enrollment, plugin)) {
    return yield* write(endEnrollment(enrollment.id, "drifted", `${enrollment.plugin_id} has changed; enroll it again`))
  }
  const current =
    openWork.autonomy.mode === "paused" ? enrollment : yield* refreshed(enrollment, plugin, openWork, round)
  const latest = yield* stored
  const goal = latest.goals.find(({ id }) => id === current.directive?.goal_id)
  if (goal) yield* pursue(goal, driverFor(current, plugin), latest, round)
}, Effect.asVoid)
