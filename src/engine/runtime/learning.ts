import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import { canonical, DAY_MS, isoNow, isoTime, same } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { InvalidParameters, WrongState } from "../errors.ts"
import { preferenceMisfits } from "../plugin/compile.ts"
import type { Manifest, Preference } from "../plugin/manifest.ts"
import { isAboveLow, reasons } from "../rules/fields.ts"
import { EVIDENCE_MS, gate, SHADOW_DAYS, topicOf } from "../rules/gate.ts"
import { lapses } from "../rules/policy.ts"
import { type Candidate, type Example, type Goal, isIn, LIVE_GOAL_STATES } from "../rules/records.ts"
import { hasPassed } from "../rules/timing.ts"
import { editGoal, LEARNING_PERMISSION } from "../storage/authority.ts"
import * as State from "../storage/state.ts"
import { Candidates, Examples, Goals, liveGoals, log, Mandates } from "../storage/tables.ts"
import { Session, type Step } from "./session.ts"

export const examplesSince = (topic: string, since: number): Query<ReadonlyArray<Example>> =>
  Effect.map(Examples.list({ subjects: [topic], since }), (all) => all.filter(({ at }) => Date.parse(at) >= since))

/** Why a goal may not take on this value by itself. */
const barriers = (goal: Goal, manifest: Manifest | undefined, id: string, value: unknown, now: number) =>
  Effect.map(Mandates.load(goal.mandate_id), (mandate) => {
    const preference = manifest?.preferences.find((each) => each.id === id)
    const capability = manifest?.capabilities.find(({ family }) => family === preference?.family)
    return [
      ...lapses(mandate, now),
      ...preferenceMisfits(manifest, id, value),
      ...reasons(
        preference?.promotion_mode !== "shadow_low_risk" && "the preference changes only when the owner says so",
        capability && isAboveLow(capability.risk_class) && `its risk is ${capability.risk_class}`,
        !mandate.permissions.includes(LEARNING_PERMISSION) && `${mandate.id} does not permit learning`,
        same(goal.preferences[id], value) && "the goal already has that value",
      ),
    ]
  })

const candidatesFor = (goal: Goal, preference: string) =>
  Effect.map(Candidates.list({ subjects: [goal.id] }), (all) => all.filter((each) => each.preference === preference))

/** Starts a shadow for each goal whose examples now pass the gate. Examples that were already ruled on do not count. */
export const considerPreference = Effect.fnUntraced(function* (
  manifest: Manifest,
  { id }: Preference,
  entityId: string,
  now: number,
): Effect.fn.Return<void, SqlError, SqlClient> {
  for (const goal of yield* liveGoals) {
    if (!Object.hasOwn(goal.preferences, id) || !goal.scope.entity_ids.includes(entityId)) continue
    const earlier = yield* candidatesFor(goal, id)
    if (earlier.some(({ state }) => state === "shadow")) continue
    const since = Math.max(now - EVIDENCE_MS, ...earlier.map(({ decided_at }) => Date.parse(decided_at ?? "")))
    const topic = topicOf(entityId, id)
    const examples = yield* examplesSince(topic, since)
    const agreed = gate(examples)
    if (Either.isLeft(agreed) || (yield* barriers(goal, manifest, id, agreed.right, now)).length > 0) continue
    const candidate = yield* Candidates.add({
      state: "shadow",
      reason: `${examples.length} examples agree`,
      goal_id: goal.id,
      preference: id,
      topic,
      value: agreed.right,
      examples: examples.length,
      evidence_since: isoTime(since),
      shadow_until: isoTime(now + SHADOW_DAYS * DAY_MS),
      decided_at: null,
      undo: null,
    })
    yield* log("candidate_shadow", candidate.id, `trying ${id} = ${canonical(candidate.value)} in shadow`)
  }
})

const close = Effect.fnUntraced(function* (candidate: Candidate, state: Candidate["state"], reason: string) {
  yield* log(`candidate_${state}`, candidate.id, `${state.replace("_", " ")}: ${reason}`)
  return yield* Candidates.save({ ...candidate, state, reason, decided_at: yield* isoNow })
})

const withPreference = (goal: Goal, id: string, value: unknown, why: string) =>
  editGoal(goal, { preferences: { ...goal.preferences, [id]: value } }, `${id} = ${canonical(value)}, ${why}`)

const manifestOf = ({ scope }: Goal) =>
  Effect.map(State.manifests.get, (all) => all.find(({ id }) => id === scope.plugin_id))

const judgeCandidate = Effect.fnUntraced(function* (id: string, now: number) {
  const candidate = yield* Candidates.load(id)
  if (candidate.state !== "shadow") return
  const { preference, value } = candidate
  const goal = yield* Goals.load(candidate.goal_id)
  const examples = yield* examplesSince(candidate.topic, Date.parse(candidate.evidence_since))
  const faults = [
    ...Either.match(gate(examples), {
      onLeft: (why) => why,
      onRight: (agreed) => reasons(!same(agreed, value) && "newer examples point to another value"),
    }),
    ...(yield* barriers(goal, yield* manifestOf(goal), preference, value, now)),
  ]
  if (faults.length > 0) return yield* close(candidate, "rejected", faults.join("; "))
  const undo = { value: goal.preferences[preference], goal_version: goal.version }
  yield* withPreference(goal, preference, value, `learned as ${id}`)
  yield* close({ ...candidate, undo, examples: examples.length }, "promoted", "it held through its shadow")
})

/** Promotes or rejects the candidates whose shadow is over. */
export const advanceLearning: Step<void> = Effect.gen(function* () {
  const { openWork, write } = yield* Session
  const now = yield* Clock.currentTimeMillis
  for (const { id, shadow_until } of (yield* openWork).candidates) {
    if (hasPassed(shadow_until, now)) yield* write(judgeCandidate(id, now))
  }
})

const requireLive = (goal: Goal) =>
  isIn(LIVE_GOAL_STATES, goal)
    ? Effect.void
    : new WrongState({ message: `${goal.id} is ${goal.state}`, hint: command`engine goals list` })

/** Sets a preference for the owner. It applies at once, and is evidence against learning any other value. */
export const correct = Effect.fnUntraced(function* (goalId: string, preference: string, value: unknown, by: string) {
  const goal = yield* Goals.get(goalId)
  yield* requireLive(goal)
  const missing = Object.hasOwn(goal.preferences, preference)
    ? preferenceMisfits(yield* manifestOf(goal), preference, value)
    : [`one of its preferences: ${Object.keys(goal.preferences).join(", ") || "it has none"}`]
  if (missing.length > 0) {
    const hint = command`engine goals inspect ${goal.id}`
    return yield* new InvalidParameters({ message: `${goal.id} cannot take that ${preference}`, missing, hint })
  }
  for (const rival of yield* candidatesFor(goal, preference)) {
    if (rival.state === "shadow") yield* close(rival, "rejected", `${by} set the value`)
  }
  const at = yield* isoNow
  for (const entityId of goal.scope.entity_ids) {
    yield* Examples.add({ topic: topicOf(entityId, preference), value, context: {}, explicit: true, at })
  }
  return same(goal.preferences[preference], value)
    ? goal
    : yield* withPreference(goal, preference, value, `set by ${by}`)
})

/** The preferences that stand as the owner last gave them for this goal, which no strategy may change back. */
export const correctedPreferences = Effect.fnUntraced(function* ({
  preferences,
  scope,
  created_at,
}: Goal): Effect.fn.Return<Goal["preferences"], SqlError, SqlClient> {
  const corrected: Record<string, unknown> = {}
  for (const [id, value] of Object.entries(preferences)) {
    const subjects = scope.entity_ids.map((entityId) => topicOf(entityId, id))
    const [latest] = yield* Examples.list({ states: ["explicit"], subjects, since: Date.parse(created_at), last: 1 })
    if (latest && same(latest.value, value)) corrected[id] = value
  }
  return corrected
})

export const rollBack = Effect.fnUntraced(function* (candidateId: string, by: string) {
  const candidate = yield* Candidates.get(candidateId)
  const { id, state, preference, undo } = candidate
  const goal = yield* Goals.load(candidate.goal_id)
  if (state !== "promoted" || !undo) {
    return yield* new WrongState({
      message: `${id} is ${state}, not promoted`,
      hint: command`engine learning status`,
    })
  }
  yield* requireLive(goal)
  if (!same(goal.preferences[preference], candidate.value)) {
    return yield* new WrongState({
      message: `${preference} has changed since ${id} was promoted`,
      hint: command`engine learning correct --goal ${goal.id} --preference ${preference} --value ${canonical(undo.value)}`,
    })
  }
  return {
    goal: yield* withPreference(goal, preference, undo.value, `${id} rolled back`),
    candidate: yield* close(candidate, "rolled_back", `by ${by}`),
  }
})
