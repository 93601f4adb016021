import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { isoNow, parseZone, same } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { RoleFailed } from "../errors.ts"
import { ask } from "../plugin/call.ts"
import { confine } from "../plugin/compile.ts"
import { RoutineDraft } from "../plugin/protocol.ts"
import { capabilityOf, findPlugin, fingerprintsFor, resourcesIn } from "../plugin/registry.ts"
import { allOf, judge, leavesOf } from "../rules/condition.ts"
import { misfits } from "../rules/decoding.ts"
import { DEFAULT_PRIVACY, isAboveLow, reasons, Values } from "../rules/fields.ts"
import { EVIDENCE_MS, gate, topicOf } from "../rules/gate.ts"
import { lapses } from "../rules/policy.ts"
import { type Enrollment, isIn, LIVE_ROUTINE_STATES, type Routine } from "../rules/records.ts"
import { isInWindow, liveStep, resolveConflicts, type Sight, shadowStep } from "../rules/routine.ts"
import { entityOf } from "../rules/world.ts"
import { endGoal, grantGoal, personalTerms, termsUnder } from "../storage/authority.ts"
import type { OpenWork } from "../storage/open-work.ts"
import * as State from "../storage/state.ts"
import { Attempts, log, Routines } from "../storage/tables.ts"
import { type Round, situationOf } from "./goals.ts"
import { examplesSince } from "./learning.ts"
import { Session } from "./session.ts"

export const closeRoutine = (routine: Routine, state: "rejected" | "rolled_back", reason: string): Query<Routine> =>
  Effect.gen(function* () {
    if (routine.goal_id !== null) yield* endGoal(routine.goal_id, "abandoned", `${routine.id} was rolled back`)
    yield* log(`routine_${state}`, routine.id, `${state.replace("_", " ")}: ${reason}`)
    return yield* Routines.save({ ...routine, state, reason, decided_at: yield* isoNow })
  })

/** Writes the routine, its goal and its mandate together: a person's for a year, an enrollment's until that ends. */
export const promoteRoutine = Effect.fnUntraced(function* (
  routine: Routine,
  by: string | Enrollment,
): Effect.fn.Return<Routine, SqlError, SqlClient> {
  const { fingerprints, resources } = routine
  const now = yield* Clock.currentTimeMillis
  const terms = typeof by === "string" ? personalTerms(by, fingerprints, now) : termsUnder(by, fingerprints)
  const budget = typeof by === "string" ? {} : by.budget
  const origin = { resources, budget, template: null, enrollment_id: null, routine_id: routine.id }
  const goal = yield* grantGoal(routine.goal, routine.scope, origin, terms)
  const reason = `approved by ${typeof by === "string" ? by : by.id}`
  yield* log("routine_approved", routine.id, reason)
  return yield* Routines.save({ ...routine, state: "dormant", reason, goal_id: goal.id })
})

const compileRoutine = Effect.fnUntraced(function* (
  { plugin_id, template_id, entity_id }: State.Pattern,
  pattern: Values,
) {
  const { registry, watch } = yield* Session
  const plugin = findPlugin(registry, plugin_id)
  const template = plugin?.manifest.routines.find(({ id }) => id === template_id)
  const compiler = plugin?.roles.routine_compilers?.find(({ templates }) => templates.includes(template_id))
  const target = watch.world().targets.get(entityOf(watch.world(), entity_id)?.target_id ?? "")?.target
  if (!plugin || !template || !compiler || target?.plugin_id !== plugin_id) {
    return yield* new RoleFailed({ message: `${template_id} cannot be applied to ${entity_id}` })
  }
  const refuseIf = (faults: ReadonlyArray<string>) =>
    faults.length > 0 ? new RoleFailed({ message: `${template_id}: ${faults.join("; ")}` }) : Effect.void
  const risk = capabilityOf(plugin, template.family)?.risk_class ?? "high"
  yield* refuseIf([...misfits(template.pattern_schema, pattern), ...reasons(isAboveLow(risk) && `its risk is ${risk}`)])
  const input = { template: template_id, entity_id, pattern }
  const draft = yield* ask(compiler, input, (copy) => compiler.compile(copy), RoutineDraft)
  yield* refuseIf(
    reasons(
      leavesOf(draft.guard).some(({ selector }) => !selector) && "every leaf of a guard needs a selector",
      Either.isLeft(parseZone(draft.recurrence?.time_zone)) && "its time zone is unknown",
    ),
  )
  const scope = { plugin_id, target_ids: [target.id], entity_ids: [entity_id], families: [template.family] }
  const resources = resourcesIn(plugin, scope)
  const { priority, shadow_days, opportunities, agreement } = template
  return {
    goal: yield* confine({ ...draft.goal, mode: "maintain" }, scope, plugin),
    scope,
    resources,
    fingerprints: fingerprintsFor(plugin, scope),
    guard: draft.guard,
    recurrence: draft.recurrence ?? null,
    cooldown_seconds: draft.cooldown_seconds,
    conflict_key: draft.conflict_key ?? resources.join(" "),
    priority,
    gates: { shadow_days, opportunities, agreement },
  }
})

/** New examples of a pattern may start a shadow, or, if the owner gave them, end a routine that goes against them. */
const considerPattern = Effect.fnUntraced(function* (noticed: State.Pattern) {
  const { read, write, health } = yield* Session
  const now = yield* Clock.currentTimeMillis
  const { template_id } = noticed
  const topic = topicOf(noticed.entity_id, template_id)
  const earlier = yield* read(Routines.list({ subjects: [topic] }))
  const undecided = earlier.find(({ decided_at }) => decided_at === null)
  const since = Math.max(now - EVIDENCE_MS, ...earlier.map((each) => Date.parse(each.decided_at ?? each.created_at)))
  const examples = yield* read(examplesSince(topic, since))
  const pattern = Either.getOrUndefined(gate(examples))
  const isNew = !undecided && Schema.is(Values)(pattern)
  const compiled = isNew ? yield* Effect.either(compileRoutine(noticed, pattern)) : undefined
  if (compiled) yield* health(template_id, Either.getOrUndefined(Either.flip(compiled))?.message)

  yield* Effect.gen(function* () {
    yield* State.patterns.set((yield* State.patterns.get).filter((each) => !same(each, noticed)))
    if (undecided && examples.some(({ explicit, value }) => explicit && !same(value, undecided.pattern))) {
      const routine = yield* Routines.load(undecided.id)
      const state = routine.goal_id === null ? "rejected" : "rolled_back"
      if (routine.decided_at === null) yield* closeRoutine(routine, state, "the owner asked for something else")
    }
    if (!isNew || !compiled || Either.isLeft(compiled)) return
    const routine = yield* Routines.add({
      ...compiled.right,
      state: "shadow",
      reason: `${examples.length} examples agree`,
      template_id,
      topic,
      pattern,
      decided_at: null,
      trial: { opened_at: null, spent: false, agreed: 0, missed: 0 },
      goal_id: null,
      held: false,
      rest_until: null,
      opposed_at: [],
    })
    yield* log("routine_shadow", routine.id, `trying in shadow: ${routine.goal.intent}`)
  }).pipe(write)
})

const stepped = Effect.fnUntraced(function* (routine: Routine, openWork: OpenWork, round: Round) {
  const { read, registry } = yield* Session
  const goal = openWork.goals.find(({ id }) => id === routine.goal_id)
  const mandate = openWork.mandates.get(goal?.mandate_id ?? "")
  const { preferences, desired_effects } = goal ?? routine.goal
  const situation = yield* situationOf(round, { preferences, privacy: mandate?.privacy ?? DEFAULT_PRIVACY })
  const { now } = situation
  const sight: Sight = {
    guard: isInWindow(routine.recurrence, now) && judge(routine.guard, {}, situation).truth,
    effect: allOf(desired_effects.map(({ condition, selector }) => judge(condition, selector, situation))).truth,
  }
  if (routine.state === "shadow") return shadowStep(routine, sight, now)
  if (routine.state === "ready_for_approval") return routine

  const plugin = findPlugin(registry, routine.scope.plugin_id)
  const under = mandate?.enrollment_id ?? null
  const [lapse] = [
    ...lapses(mandate, now),
    ...reasons(
      under !== null && !openWork.enrollments.some(({ id }) => id === under) && `${under} has ended`,
      !(plugin && same(fingerprintsFor(plugin, routine.scope), routine.fingerprints)) && "its plugin has changed",
    ),
  ]
  const since = now - routine.cooldown_seconds * 1000
  const attempts = yield* read(Attempts.list({ subjects: [under ?? routine.goal_id ?? ""], since }))
  const last = attempts.findLast(({ goal_id, state }) => goal_id === goal?.id && state !== "aborted_before_io")
  return liveStep(routine, { ...sight, lapse, lastActionAt: last && Date.parse(last.created_at) }, now)
})

const promoterOf = (routine: Routine, { autonomy, enrollments }: OpenWork): Enrollment | undefined =>
  enrollments.find(
    ({ promote_proven_routines, families, resources }) =>
      autonomy.mode === "delegated" &&
      promote_proven_routines &&
      routine.scope.families.every((family) => families.includes(family)) &&
      routine.resources.every((resource) => resources.includes(resource)),
  )

/** Moves every routine on, and gives those that are live. */
export const runRoutines = Effect.fnUntraced(function* (round: Round) {
  const { write, openWork: stored } = yield* Session
  for (const pattern of (yield* stored).patterns) yield* considerPattern(pattern)
  const openWork = yield* stored
  const { routines } = openWork

  const next = resolveConflicts(yield* Effect.forEach(routines, (routine) => stepped(routine, openWork, round)))
  for (const [at, routine] of next.entries()) {
    const promoter = routine.state === "ready_for_approval" ? promoterOf(routine, openWork) : undefined
    if (same(routine, routines[at]) && !promoter) continue
    yield* Effect.gen(function* () {
      const stored = yield* Routines.load(routine.id)
      // A person's decision in the meantime wins.
      if (stored.state !== routines[at]?.state) return
      if (promoter) return yield* promoteRoutine(routine, promoter)
      if (routine.state === "rejected" || routine.state === "rolled_back") {
        return yield* closeRoutine(routine, routine.state, routine.reason)
      }
      if (routine.state !== stored.state)
        yield* log(`routine_${routine.state}`, routine.id, `${routine.state}: ${routine.reason}`)
      yield* Routines.save(routine)
    }).pipe(write)
  }
  return next.filter((routine) => isIn(LIVE_ROUTINE_STATES, routine))
})
