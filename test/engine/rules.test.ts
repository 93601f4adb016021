import { describe, expect, it } from "@effect/vitest"
import * as Either from "effect/Either"
import * as FastCheck from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { parseManifest } from "../../src/engine/plugin/validate.ts"
import { admit, authorize } from "../../src/engine/rules/admission.ts"
import { brainBudgetsSpent } from "../../src/engine/rules/budget.ts"
import { judge } from "../../src/engine/rules/condition.ts"
import { fingerprint } from "../../src/engine/rules/fields.ts"
import { assess } from "../../src/engine/rules/goal.ts"
import { retryDelay } from "../../src/engine/rules/lifecycle.ts"
import { decide } from "../../src/engine/rules/policy.ts"
import { project, withNeighbours } from "../../src/engine/rules/projection.ts"
import { accept, fail, unseen } from "../../src/engine/rules/report.ts"
import { isInWindow } from "../../src/engine/rules/routine.ts"
import { droppedEntities, select } from "../../src/engine/rules/world.ts"
import { Report } from "../../src/engine/rules/world-records.ts"
import { warehouseManifest } from "../../src/engine/warehouse/manifest.ts"
import { DAY_MS, isoTime } from "../../src/platform/time.ts"
import { labManifest } from "./lab.ts"
import { START } from "./rig.ts"

const declared = { entity_types: ["tank", "pipe"], relation_types: ["feeds"], observation_types: ["level"] }
const blank = (target_id = "room") => ({
  target: unseen("lab", { target_id, freshness_seconds: 10 }),
  content: undefined,
})

const reportOf = (levels, rest = {}) =>
  Schema.decodeSync(Report)({
    target_id: "room",
    coverage: "complete",
    entities: Object.keys(levels).map((id) => ({
      id,
      type: "tank",
      attributes: { wing: id === "c" ? "east" : "west" },
    })),
    observations: Object.entries(levels).map(([entity_id, value]) => ({
      entity_id,
      property: "level",
      value,
      unit: "l",
    })),
    ...rest,
  })
const seeing = (levels, { last = blank(), at = START, ...rest } = {}) =>
  Either.getOrThrow(accept(last, reportOf(levels, rest), declared, at))
const worldOf = (...seen) => ({
  revision: 1,
  targets: new Map(seen.map((each) => [each.target.id, { ...each, privacyOf: () => "local" }])),
})
const situationIn = (seen, rest = {}) => ({
  world: worldOf(seen),
  previous: undefined,
  now: START,
  preferences: { wanted: 3 },
  privacy: ["local"],
  ...rest,
})
const level = (op, value, rest) => ({ op, path: "observation:level", value, ...rest })
const only = (...entity_ids) => ({ entity_ids })

describe("reports", () => {
  const first = seeing({ a: 1, b: 2 }, { revision: 5 })

  it("keeps the stored revision when only order, time and revision differ", () => {
    const again = seeing({ b: 2, a: 1 }, { revision: 9, last: first, at: START + 1000 })
    expect(again.target).toMatchObject({ revision: 5, reported_revision: 9, confirmed_at: isoTime(START + 1000) })
    expect(again.content).toBe(first.content)
  })

  it.each([
    [{ a: 1, b: 2 }, { revision: 4 }, "its revision fell from 5 to 4"],
    [{ a: 7, b: 2 }, { revision: 5 }, "revision 5 came again with other content"],
    [{ a: 1 }, { target_id: "hall" }, "it reported on hall"],
    [{ a: 1 }, { available: false }, "it reports itself unavailable"],
    [{ a: 1 }, { entities: [] }, "it observed a, which is not among its entities"],
    [{}, { entities: [{ id: "a", type: "vat" }] }, "its manifest does not declare vat"],
  ])("refuses %j with %j", (levels, rest, why) => {
    expect(accept(first, reportOf(levels, rest), declared, START)).toEqual(Either.left(why))
  })

  it("tells a target that was never seen from one that failed", () => {
    expect([fail(blank(), "down"), fail(first, "down")].map(({ target }) => target.available)).toEqual([null, false])
  })

  it("drops the later of two targets' claims on an id", () => {
    const world = worldOf(first, seeing({ b: 9, c: 9 }, { last: blank("hall"), target_id: "hall" }))
    expect(select(world, { entity_type: "tank" }).map(({ id, target_id }) => id + target_id)).toEqual([
      "aroom",
      "broom",
      "chall",
    ])
    expect(droppedEntities(world)).toMatchObject([{ id: "b", target_id: "hall" }])
  })
})

describe("conditions", () => {
  const seen = seeing({ a: 1, b: 5, c: null })
  it.each([
    [level("gte", 5), only("b"), true],
    [level("gt", 5), only("b"), false],
    [level("lte", 1), only("a"), true],
    [level("lt", 1), only("a"), false],
    [level("ne", 1), only("b"), true],
    [level("eq", 5), { attributes: { wing: "west" } }, false],
    [level("gte", 1), { attributes: { wing: "west" }, entity_type: "tank" }, true],
    [level("gte", { preference: "wanted" }), only("b"), true],
    [level("gte", { preference: "absent" }), only("b"), null],
    [level("gte", 1), {}, null],
    [level("gte", 2), {}, false],
    [level("gte", 1), only("a", "missing"), null],
    [level("gte", 1), { entity_type: "pipe" }, null],
    [level("gte", 1, { unit: "ml" }), only("b"), null],
    [level("eq", "5"), only("b"), null],
    [level("gte", 1, { selector: only("b") }), only("c"), true],
    [level("exists"), only("c"), false],
    [level("exists"), {}, true],
    [level("count", 2), {}, true],
    [level("changed"), only("a"), null],
    [{ op: "eq", path: "entity:wing", value: "east" }, only("c"), true],
    [{ op: "eq", path: "world:entity_count", value: 3 }, {}, true],
    [{ op: "eq", path: "target_revision:room", value: 0 }, {}, true],
  ])("%j of %j is %s", (condition, selector, truth) => {
    expect(judge(condition, selector, situationIn(seen)).truth).toBe(truth)
  })

  it("cannot count, or find absent, what is only partly covered", () => {
    const partial = situationIn(seeing({ a: 1 }, { coverage: "partial" }))
    expect([level("exists"), level("count", 1)].map((each) => judge(each, {}, partial).truth)).toEqual([null, null])
  })

  it("is unknown from the moment that its target is overdue", () => {
    const truthAfter = (ms) => judge(level("eq", 1), only("a"), situationIn(seen, { now: START + ms })).truth
    expect([10_000, 10_001].map(truthAfter)).toEqual([true, null])
  })

  it("compares `changed` with the earlier world, however old", () => {
    const at = START + DAY_MS
    const later = situationIn(seeing({ a: 2, b: 5 }, { last: seen, at }), { previous: worldOf(seen), now: at })
    expect(["a", "b"].map((id) => judge(level("changed"), only(id), later).truth)).toEqual([true, false])
  })

  it("takes `within` from the observation's own time", () => {
    const observations = [{ entity_id: "a", property: "level", value: 1, observed_at: isoTime(START - 60_000) }]
    const situation = situationIn(seeing({ a: 1 }, { observations }))
    const truthWithin = (window_seconds) => judge(level("within", undefined, { window_seconds }), {}, situation).truth
    expect([60, 59].map(truthWithin)).toEqual([true, false])
  })

  it("counts `duration` only while the value was the same and was watched", () => {
    const heldAfter = (...steps) => {
      const last = steps.reduce((last, [ms, a, b]) => seeing({ a, b }, { last, at: START + ms }), seen)
      const situation = situationIn(last, { now: START + steps.at(-1)[0] })
      return judge(level("duration", 1, { duration_seconds: 15 }), only("a"), situation).truth
    }
    expect(heldAfter([8000, 1, 6], [15_000, 1, 7])).toBe(true)
    expect(heldAfter([8000, 1, 6], [14_999, 1, 7])).toBe(false)
    expect(heldAfter([8000, 2, 5], [15_000, 1, 5])).toBe(false)
    expect(heldAfter([15_000, 1, 5])).toBe(false)
  })

  it("combines by Kleene's tables", () => {
    const leaves = new Map([
      [1, level("eq", 1)],
      [0, level("eq", 2)],
      [0.5, level("eq", "text")],
    ])
    const { tree } = FastCheck.letrec((tie) => ({
      tree: FastCheck.oneof(
        { maxDepth: 4 },
        FastCheck.constantFrom(0, 0.5, 1),
        FastCheck.tuple(
          FastCheck.constantFrom("all", "any", "not"),
          FastCheck.array(tie("tree"), { minLength: 1, maxLength: 3 }),
        ),
      ),
    }))
    const conditionOf = (node) => leaves.get(node) ?? { op: node[0], children: node[1].map(conditionOf) }
    const degreeOf = (node) => {
      if (typeof node === "number") return node
      const degrees = node[1].map(degreeOf)
      return { all: Math.min(...degrees), any: Math.max(...degrees), not: 1 - Math.min(...degrees) }[node[0]]
    }
    const agrees = (node) =>
      Number(judge(conditionOf(node), only("a"), situationIn(seen)).truth ?? 0.5) === degreeOf(node)
    FastCheck.assert(FastCheck.property(tree, agrees), { seed: 1, numRuns: 300 })
  })
})

describe("goals", () => {
  const effect = (id, value) => ({
    id,
    family: "fill",
    selector: only(id),
    condition: level("gte", value),
    parameters: {},
  })
  const stateOf = (changes) =>
    assess(
      {
        mode: "achieve",
        constraints: [],
        stop_conditions: [],
        scope: only("a", "b"),
        desired_effects: [effect("a", 2)],
        ...changes,
      },
      situationIn(seeing({ a: 1, b: 5, c: null })),
    ).state

  it.each([
    ["active", {}],
    ["abandoned", { stop_conditions: [level("gte", 1)] }],
    ["completed", { desired_effects: [effect("b", 2)] }],
    ["monitoring", { desired_effects: [effect("b", 2)], mode: "maintain" }],
    ["uncertain", { desired_effects: [effect("a", 2), effect("c", 2)] }],
    ["waiting", { constraints: [level("gte", 2)] }],
    ["waiting", { constraints: [level("gte", 2, { selector: only("c") })] }],
  ])("are %s with %j", (state, changes) => expect(stateOf(changes)).toBe(state))
})

it("a projection holds the scope and its neighbours, at most 64, and flags a cut", () => {
  const levels = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`t${at}`, at]))
  const projected = (neighbours) => {
    const relations = Array.from({ length: neighbours }, (_, at) => ({ type: "feeds", from: `t${at + 1}`, to: "t0" }))
    const situation = situationIn(seeing(levels, { relations }))
    const { entities, truncated } = project(withNeighbours(["t0"], situation), situation)
    return [entities[0].id, entities.length, truncated]
  }
  expect([63, 64].map(projected)).toEqual([
    ["t0", 64, false],
    ["t0", 64, true],
  ])
})

describe("policy", () => {
  const scope = { plugin_id: "lab", target_ids: ["room"], entity_ids: ["a"], families: ["fill"], privacy: [] }
  const [past, future] = [isoTime(START), isoTime(START + 1)]
  const mandate = {
    ...scope,
    id: "m",
    limits: {},
    valid_from: past,
    expires_at: future,
    fingerprints: { fill: "f" },
    revoked: false,
  }
  const capability = { risk_class: "low", privacy_class: "local", limits: {} }
  const request = {
    plugin_id: "lab",
    target_id: "room",
    entity_id: "a",
    family: "fill",
    parameters: { amount: 5 },
    deadline_at: isoTime(START + 5000),
  }
  const asked = {
    request,
    proposed: {},
    capability,
    fingerprint: "f",
    mandate,
    enrollments: [],
    mode: "delegated",
    spent: [],
    approved: false,
    now: START,
  }

  it.each([
    ["ALLOW", {}],
    ["DENY", { mandate: undefined }],
    ["DENY", { mandate: { ...mandate, expires_at: past } }],
    ["DENY", { mandate: { ...mandate, plugin_id: "other" } }],
    ["DENY", { mandate: { ...mandate, target_ids: [] } }],
    ["DENY", { mandate: { ...mandate, families: [] } }],
    ["DENY", { capability: undefined }],
    ["DENY", { capability: { ...capability, risk_class: "read_only" } }],
    [
      "DENY",
      { capability: { ...capability, privacy_class: "camera" }, mandate: { ...mandate, privacy: ["sensitive"] } },
    ],
    ["ALLOW", { capability: { ...capability, privacy_class: "camera" }, mandate: { ...mandate, privacy: ["camera"] } }],
    ["DEFER", { mandate: { ...mandate, valid_from: future }, mode: "supervised" }],
    ["DEFER", { spent: [{ reason: "spent", until: START }], approved: true }],
    ["REQUIRE_APPROVAL", { mode: "supervised" }],
    ["REQUIRE_APPROVAL", { capability: { ...capability, risk_class: "medium" } }],
    ["ALLOW", { capability: { ...capability, risk_class: "high" }, approved: true }],
    ["DENY", { mandate: { ...mandate, revoked: true }, approved: true }],
  ])("gives %s (case %#)", (outcome, changes) => expect(decide({ ...asked, ...changes }).outcome).toBe(outcome))

  it("gives every reason for a denial", () => {
    const { reasons } = decide({
      ...asked,
      fingerprint: "other",
      mandate: { ...mandate, revoked: true, entity_ids: [] },
    })
    expect(reasons).toEqual(["m is revoked", "lab has changed since m was granted", "m does not cover a"])
  })

  it("allows an amount only inside all three ranges", () => {
    const small = FastCheck.integer({ min: 0, max: 9 })
    const range = FastCheck.record({ min: small, max: small }, { requiredKeys: [] })
    const holds = (amount, ranges) => {
      const [own, granted, enrolled] = ranges.map((each) => ({ amount: each }))
      const { outcome } = decide({
        ...asked,
        request: { ...request, parameters: { amount } },
        capability: { ...capability, limits: own },
        mandate: { ...mandate, limits: granted },
        enrollments: [{ ...scope, id: "e", state: "enabled", expires_at: future, limits: enrolled }],
      })
      return (outcome === "ALLOW") === ranges.every(({ min = 0, max = 9 }) => min <= amount && amount <= max)
    }
    FastCheck.assert(FastCheck.property(small, FastCheck.tuple(range, range, range), holds), { seed: 1, numRuns: 500 })
  })

  it("binds an authorization to one request, until the earlier of deadline and mandate", () => {
    const goal = { id: "g", version: 1, state: "active" }
    const standing = {
      ...asked,
      autonomy: { mode: "delegated", epoch: 1 },
      goal,
      snapshotRevision: 1,
      targetIsFresh: true,
    }
    const granted = authorize(standing, { snapshot_revision: 1, goal_version: 1 })
    expect(granted.expires_at).toBe(future)
    expect(admit(granted, standing)).toEqual(Either.right(request))
    const other = { ...standing, request: { ...request, parameters: { amount: 6 } } }
    expect(admit(granted, other)).toEqual(Either.left(["the authorization is for another request"]))
  })
})

it("a token budget is spent until enough has left the day", () => {
  const calls = [
    { at: 0, tokens: 60 },
    { at: 10, tokens: 39 },
    { at: 20, tokens: 1 },
  ]
  const until = (tokens_per_day, now) => brainBudgetsSpent({ tokens_per_day }, calls, now)[0]?.until
  expect([until(101, 20), until(100, 20), until(40, 20), until(100, DAY_MS)]).toEqual([
    undefined,
    DAY_MS,
    DAY_MS + 10,
    undefined,
  ])
})

it("retries double from 10 s to 5 min", () => {
  expect([1, 2, 5, 6, 2000].map(retryDelay)).toEqual([10_000, 20_000, 160_000, 300_000, 300_000])
})

it("a daily window follows its zone and may cross midnight", () => {
  const night = { from: "22:00", until: "02:00", time_zone: "Asia/Tokyo" }
  const at = (time) => isInWindow(night, Date.parse(`2026-01-15T${time}Z`))
  expect(["12:59", "13:00", "16:59", "17:00"].map(at)).toEqual([false, true, true, false])
})

it("a fingerprint is the SHA-256 of JSON with sorted keys", () => {
  expect(fingerprint({})).toBe("44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a")
  expect(fingerprint({ a: [{ c: 1, b: 2 }], d: 3 })).toBe(fingerprint({ d: 3, a: [{ b: 2, c: 1 }] }))
})

describe("manifests", () => {
  it("the warehouse's is valid", () =>
    expect(Either.isRight(parseManifest("warehouse", JSON.stringify(warehouseManifest)))).toBe(true))

  it.each([
    ["id must be lower-case", (manifest) => Object.assign(manifest, { id: "Lab" })],
    ["does not take in", (manifest) => Object.assign(manifest, { engine_api: ">=2" })],
    ["inside the plugin's folder", (manifest) => Object.assign(manifest, { entry: "../x.js" })],
    ["capabilites is not a known field", (manifest) => Object.assign(manifest, { capabilites: [] })],
    ["needs declarations.oracles", ({ declarations }) => declarations.oracles.pop()],
    ["needs a conflict_domain", ({ capabilities }) => delete capabilities[0].conflict_domain],
    ["must begin with lab.preference.", ({ preferences }) => Object.assign(preferences[0], { id: "level" })],
    ["understates the risk", ({ goal_templates }) => Object.assign(goal_templates[2], { risk_class: "low" })],
    ["routines[0].shadow_days", ({ routines }) => Object.assign(routines[0], { shadow_days: 6 })],
    ["names other, which is not declared", ({ strategies }) => strategies[0].families.push("other")],
  ])("are refused with: %s", (why, spoil) => {
    const manifest = labManifest()
    spoil(manifest)
    expect(Either.getOrThrow(Either.flip(parseManifest("lab", JSON.stringify(manifest)))).missing.join("\n")).toContain(
      why,
    )
  })
})
