import * as Predicate from "effect/Predicate"
import { canonical, same } from "../../platform/mod.ts"
import type { PrivacyClass, Values } from "./fields.ts"
import type { Condition, Leaf, Selector } from "./records.ts"
import { entityOf, isEvidence, isFresh, neverOverdue, observationsOf, privacyOf, select, type World } from "./world.ts"
import type { Entity } from "./world-records.ts"

export interface Verdict {
  /** Null is unknown. */
  readonly truth: boolean | null
  readonly evidence: ReadonlyArray<string>
  readonly reason: string
  /** How far a number is from satisfying a false comparison. */
  readonly gap?: number
}

export interface Situation {
  readonly world: World
  readonly previous: World | undefined
  readonly now: number
  readonly preferences: Values
  /** Observations of any other class are not there to be read. */
  readonly privacy: ReadonlyArray<PrivacyClass>
}

interface Value {
  readonly label: string
  readonly value: unknown
  readonly unit: string | null
  readonly evidence: ReadonlyArray<string>
  readonly observedAt: number
  readonly heldSince: number | undefined
}

/** `absent` tells a value that is not there from one that is there and cannot be relied on. */
type Reading = Value | { readonly problem: string; readonly absent: boolean }

const unknown = (reason: string): Verdict => ({ truth: null, evidence: [], reason })
const unreliable = (problem: string): Reading => ({ problem, absent: false })
const isValue = (reading: Reading): reading is Value => "value" in reading

/** `{"preference": id}` stands for the goal's value of that preference. */
export const resolve = (value: unknown, preferences: Values): unknown =>
  Predicate.hasProperty(value, "preference") && typeof value.preference === "string"
    ? preferences[value.preference]
    : value

export const resolveAll = (values: Values, preferences: Values): Values =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, resolve(value, preferences)]))

/** Kleene's rule: one `decisive` verdict settles it, else one unknown leaves it unknown. */
const combine = (verdicts: ReadonlyArray<Verdict>, decisive: boolean): Verdict =>
  verdicts.find(({ truth }) => truth === decisive) ??
  verdicts.find(({ truth }) => truth === null) ?? {
    truth: !decisive,
    evidence: verdicts.flatMap(({ evidence }) => evidence),
    reason: verdicts
      .slice(0, 3)
      .map(({ reason }) => reason)
      .join("; "),
  }

export const allOf = (verdicts: ReadonlyArray<Verdict>): Verdict => combine(verdicts, false)

const plain = (label: string, value: unknown, observedAt: number): Value => ({
  label,
  value,
  unit: null,
  evidence: [],
  observedAt,
  heldSince: undefined,
})

const readEntity = (entity: Entity, kind: string, name: string, { world, now, privacy }: Situation): Reading => {
  const label = `${name} of ${entity.id}`
  const absent = { problem: `${label} has no value`, absent: true }
  const target = world.targets.get(entity.target_id)?.target
  if (kind === "entity") {
    if (!isFresh(world, entity.target_id, now)) return unreliable(`${label} is STALE`)
    const value = entity.attributes[name] ?? null
    return value === null ? absent : plain(label, value, Date.parse(target?.confirmed_at ?? ""))
  }
  const needed = privacyOf(world, entity, name)
  if (!privacy.includes(needed)) return unreliable(`${name} is ${needed}, which was not granted`)
  const found = observationsOf(world, entity, now).find(({ property }) => property === name)
  if (!found) return absent
  if (!isEvidence(found)) return unreliable(`${label} is ${found.grade}`)
  if (found.value === null) return absent
  return {
    ...plain(label, found.value, Date.parse(found.observed_at ?? "")),
    unit: found.unit,
    evidence: [found.id],
    heldSince: Math.max(Date.parse(found.since), Date.parse(target?.watched_since ?? found.since)),
  }
}

/** Whether an entity that is not listed can be taken not to exist. */
const isCovered = ({ world, now }: Situation, { target_ids, entity_ids }: Selector): boolean => {
  const owners = entity_ids?.map((id) => entityOf(world, id)?.target_id)
  const relevant = target_ids ?? (owners?.every(Predicate.isString) ? owners : [...world.targets.keys()])
  return relevant.every((id) => isFresh(world, id, now) && world.targets.get(id)?.content?.coverage === "complete")
}

const read = (path: string, selector: Selector, situation: Situation): ReadonlyArray<Reading> => {
  const { world, now } = situation
  const [kind = "", name = ""] = path.split(/:(.*)/s)
  if (kind === "world") {
    return isCovered(situation, {})
      ? [plain("the entity count", select(world, {}).length, now)]
      : [unreliable("coverage is not complete")]
  }
  if (kind === "target_revision") {
    return isFresh(world, name, now)
      ? [plain(`the revision of ${name}`, world.targets.get(name)?.target.reported_revision, now)]
      : [unreliable(`${name} is STALE`)]
  }
  const unseen = (selector.entity_ids ?? []).filter((id) => !entityOf(world, id))
  return [
    ...select(world, selector).map((entity) => readEntity(entity, kind, name, situation)),
    ...unseen.map((id) => ({ problem: `${id} is not observed`, absent: true })),
  ]
}

const ORDERS = {
  lt: { words: "below", holds: (difference: number) => difference < 0 },
  lte: { words: "at most", holds: (difference: number) => difference <= 0 },
  gt: { words: "above", holds: (difference: number) => difference > 0 },
  gte: { words: "at least", holds: (difference: number) => difference >= 0 },
}

const compare = (op: keyof typeof ORDERS | "eq" | "ne", reading: Value, wanted: unknown): Verdict => {
  const { label, value, evidence } = reading
  const difference = typeof value === "number" && typeof wanted === "number" ? value - wanted : undefined
  const verdict = (truth: boolean, words: string): Verdict => ({
    truth,
    evidence,
    reason: `${label} is ${canonical(value)} (wanted: ${words}${canonical(wanted)})`,
    gap: truth || difference === undefined ? undefined : Math.abs(difference),
  })
  const mismatch = unknown(`${label} cannot be compared with ${canonical(wanted) ?? "no value"}`)
  if (typeof value !== typeof wanted || wanted === null) return mismatch
  if (op === "eq") return verdict(same(value, wanted), "")
  if (op === "ne") return verdict(!same(value, wanted), "not ")
  return difference === undefined ? mismatch : verdict(ORDERS[op].holds(difference), `${ORDERS[op].words} `)
}

const judgeLeaf = (leaf: Leaf, selector: Selector, situation: Situation): Verdict => {
  const { op, path } = leaf
  const { now, previous } = situation
  const wanted = resolve(leaf.value, situation.preferences)
  const readings = read(path, selector, situation)

  if (op === "exists" || op === "count") {
    if (!isCovered(situation, selector)) return unknown("coverage is not complete")
    const doubtful = readings.find((reading) => !isValue(reading) && !reading.absent)
    if (doubtful && !isValue(doubtful)) return unknown(doubtful.problem)
    const values = readings.filter(isValue)
    const evidence = values.flatMap((each) => each.evidence)
    const count = { ...plain(`the count of ${path}`, values.length, now), evidence }
    return op === "count" ? compare("eq", count, wanted) : compare("gt", count, 0)
  }

  const judgeValue = (reading: Value): Verdict => {
    const { label, evidence, unit } = reading
    if (leaf.unit !== undefined && leaf.unit !== unit) return unknown(`${label} is not measured in ${leaf.unit}`)
    if (op === "within") {
      const age = (now - reading.observedAt) / 1000
      if (leaf.window_seconds === undefined || Number.isNaN(age)) return unknown(`${label} has no time or no window`)
      const truth = age <= leaf.window_seconds
      return { truth, evidence, reason: `${label} is ${truth ? "newer" : "older"} than ${leaf.window_seconds} s` }
    }
    if (op === "duration") {
      const current = wanted === undefined ? undefined : compare("eq", reading, wanted)
      if (current && current.truth !== true) return current
      if (leaf.duration_seconds === undefined || reading.heldSince === undefined)
        return unknown(`${label} has no history or no duration`)
      const truth = now - reading.heldSince >= leaf.duration_seconds * 1000
      return { truth, evidence, reason: `${label} has ${truth ? "" : "not "}held for ${leaf.duration_seconds} s` }
    }
    if (op !== "changed") return compare(op, reading, wanted)
    const old = before.get(label)
    if (!old) return unknown(`${label} has no earlier value`)
    const truth = !same(old.value, reading.value)
    return { truth, evidence, reason: `${label} has ${truth ? "" : "not "}changed` }
  }

  const earlier =
    op === "changed" && previous
      ? read(path, selector, { ...situation, world: neverOverdue(previous) }).filter(isValue)
      : []
  const before = new Map(earlier.map((each) => [each.label, each]))
  if (readings.length === 0) return unknown(`no entity is selected for ${path}`)
  return allOf(readings.map((reading) => (isValue(reading) ? judgeValue(reading) : unknown(reading.problem))))
}

export const judge = (condition: Condition, selector: Selector, situation: Situation): Verdict => {
  if (!("children" in condition)) return judgeLeaf(condition, condition.selector ?? selector, situation)
  const verdicts = condition.children.map((child) => judge(child, selector, situation))
  if (condition.op !== "not") return combine(verdicts, condition.op === "any")
  const { truth, evidence, reason } = allOf(verdicts)
  return { truth: truth === null ? null : !truth, evidence, reason }
}

export const leavesOf = (condition: Condition): ReadonlyArray<Leaf> =>
  "children" in condition ? condition.children.flatMap(leavesOf) : [condition]
