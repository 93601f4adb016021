import { assert, describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Engine from "../../src/engine/mod.ts"
import { fingerprint } from "../../src/engine/rules/fields.ts"
import { cycle } from "../../src/engine/runtime/cycle.ts"
import { addSnapshot, latestSnapshot } from "../../src/engine/storage/snapshots.ts"
import * as State from "../../src/engine/storage/state.ts"
import { Attempts, BrainCalls, Mandates, openAttempts } from "../../src/engine/storage/tables.ts"
import { DAY_MS, HOUR_MS, isoTime } from "../../src/platform/time.ts"
import { LEVEL, labManifest, makeLab } from "./lab.ts"
import { failureOf, makeRig, onRig, statesOf } from "./rig.ts"

const fail = () => {
  throw new Error("broken")
}

/** Runs one cycle, and does `act` once, between the admission of an attempt and its last check. */
const afterAdmission = (rig, act) => {
  let done = false
  return rig.session(cycle(undefined), () =>
    Effect.gen(function* () {
      if (done || (yield* rig.read(openAttempts)).length === 0) return
      done = true
      yield* act
    }),
  )
}

const changeMandate = (rig, changes) =>
  rig.write(Effect.flatMap(Mandates.load("mandate-1"), (mandate) => Mandates.save({ ...mandate, ...changes })))

describe("1. unknown or stale evidence never causes an action or completes a goal", () => {
  it.effect.each(["INFERRED", "UNKNOWN", "STALE", "CONFLICTING"])(
    "a value graded %s",
    onRig(function* (rig, grade) {
      yield* rig.mode("delegated")
      yield* rig.setup({ template: "reach" })
      yield* rig.setup({ template: "reach", entity: "tank:b" })
      Object.assign(rig.lab, { grade, levels: { "tank:a": 0, "tank:b": 9 } })
      yield* rig.tick()
      expect(statesOf([yield* rig.goal("goal-1"), yield* rig.goal("goal-2")])).toEqual(["uncertain", "uncertain"])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "the last values of a provider that fails",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      rig.lab.levels["tank:b"] = 9
      yield* rig.setup({ template: "reach" })
      yield* rig.setup({ template: "reach", entity: "tank:b" })
      rig.lab.hooks.observe = fail
      yield* rig.tick()
      expect(statesOf([yield* rig.goal("goal-1"), yield* rig.goal("goal-2")])).toEqual(["uncertain", "uncertain"])
      expect(rig.lab.calls.dispatch).toEqual([])
      delete rig.lab.hooks.observe
      yield* rig.tick()
      yield* rig.tick()
      expect(statesOf([yield* rig.goal("goal-1"), yield* rig.goal("goal-2")])).toEqual(["completed", "completed"])
    }),
  )
})

describe("2. no dispatch lacks a live authorization for that exact request and a stored attempt", () => {
  it.effect(
    "the executor finds its request already stored and authorized",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      let stored = []
      rig.lab.hooks.dispatch = async (_, usual) => {
        stored = await Effect.runPromise(rig.read(Attempts.list()))
        return usual()
      }
      yield* rig.tick()
      const [request] = rig.lab.calls.dispatch
      expect(stored).toMatchObject([
        { state: "prepared", request, authorization: { request_hash: fingerprint(request) } },
      ])
      expect(stored[0].authorization.expires_at).toBe(request.deadline_at)
    }),
  )

  it.effect(
    "an authorization that runs out first is not used",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      rig.lab.hooks.concretize = (_, usual) => ({ ...usual(), deadline_ms: 1000 })
      yield* afterAdmission(
        rig,
        Effect.sync(() => (rig.time.now += 1000)),
      )
      expect(yield* rig.attempts).toMatchObject([
        { state: "aborted_before_io", reason: "the authorization has expired" },
      ])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )
})

describe("3. observe, paused and shadows dispatch nothing; a mode grants no scope", () => {
  it.effect(
    "observe records a shadow, and paused asks no brain or strategy",
    onRig(function* (rig) {
      yield* rig.setup({ entity: "tank:b" })
      yield* rig.enroll()
      yield* rig.mode("paused")
      yield* rig.tick()
      expect(rig.lab.calls).toMatchObject({ advise: [], evaluate: [] })
      yield* rig.mode("observe")
      yield* rig.tick()
      expect(statesOf(yield* rig.proposals)).toEqual(["shadow", "shadow"])
      expect(yield* failureOf(rig.approve("proposal-1"))).toMatchObject({ _tag: "wrong_state" })
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "delegated mode does nothing by itself, nor under a mandate for another entity",
    onRig(function* (rig) {
      yield* rig.call("engine yolo enable")
      yield* rig.tick()
      expect(yield* rig.sizes).toMatchObject({ enrollments: 0, proposals: 0 })
      yield* rig.setup()
      yield* changeMandate(rig, { entity_ids: ["tank:b"] })
      yield* rig.tick()
      expect(yield* rig.proposals).toMatchObject([
        { policy: { outcome: "DENY", reasons: ["mandate-1 does not cover tank:a"] } },
      ])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )
})

describe("4. no brain, plugin or learned change widens scope, limits, risk or expiry", () => {
  it.effect.each([
    ["a brain asks for more than the limit", "advise", () => ({ parameters: { level: 11 } }), /above the limit of 10/],
    ["a brain adds a parameter", "advise", () => ({ parameters: { level: 5, also: 1 } }), /also/],
    [
      "a controller changes the entity",
      "concretize",
      (_, usual) => ({ ...usual(), entity_id: "tank:b" }),
      /changed entity_id/,
    ],
    [
      "a controller changes the family",
      "concretize",
      (_, usual) => ({ ...usual(), family: "lab.flood" }),
      /changed family/,
    ],
  ])(
    "%s",
    onRig(function* (rig, [, role, hook, reason]) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      rig.lab.hooks[role] = hook
      yield* rig.tick()
      expect(yield* rig.proposals).toMatchObject([{ state: "rejected", reason: expect.stringMatching(reason) }])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "a controller cannot lengthen the deadline",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      rig.lab.hooks.concretize = (_, usual) => ({ ...usual(), deadline_ms: DAY_MS })
      yield* rig.tick()
      expect(rig.lab.calls.dispatch).toMatchObject([{ deadline_at: isoTime(rig.time.now + 60_000) }])
    }),
  )

  it.effect(
    "a compiler cannot reach another entity",
    onRig(function* (rig) {
      rig.lab.hooks.compile = (_, usual) => JSON.parse(JSON.stringify(usual()).replaceAll("tank:a", "tank:b"))
      expect(yield* failureOf(rig.setup())).toMatchObject({
        _tag: "out_of_scope",
        missing: ["effect full selects tank:b"],
      })
    }),
  )

  it.effect.each([
    ["another entity", { template: "keep", entity_id: "tank:b" }],
    ["a riskier template", { template: "flood", entity_id: "tank:a" }],
    ["a template that was not enrolled", { template: "reach", entity_id: "tank:a" }],
  ])(
    "a strategy cannot reach %s",
    onRig(function* (rig, [, candidate]) {
      yield* rig.mode("delegated")
      yield* rig.enroll()
      rig.lab.hooks.evaluate = () => ({
        kind: "PROPOSE_GOAL_CANDIDATE",
        candidate: { ...candidate, parameters: { level: 5 } },
      })
      yield* rig.tick()
      expect(yield* rig.sizes).toMatchObject({ goals: 0, proposals: 0 })
    }),
  )

  it.effect(
    "an enrollment's limits and expiry bind the goals that it sets",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      const { expires_at } = yield* rig.enroll({ limits: '{"amount":{"max":4}}' })
      yield* rig.tick()
      expect(yield* rig.goal()).toMatchObject({
        reason: "denied: amount 5 is above the limit of 4",
        mandate: { expires_at },
      })
      rig.lab.levels["tank:a"] = 1
      yield* rig.tick()
      expect(rig.lab.levels["tank:a"]).toBe(5)
    }),
  )

  it.effect(
    "a changed preference is still held to the limits, and a changed plugin to nothing",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      yield* rig.call("engine learning correct", { goal: "goal-1", preference: LEVEL, value: "11" })
      yield* rig.tick()
      rig.lab.levels["tank:a"] = 6
      rig.lab.configuration = { "lab.fill": "another pump" }
      yield* rig.tick()
      expect((yield* rig.proposals).map(({ reason }) => reason)).toEqual([
        "amount 11 is above the limit of 10",
        "lab has changed since mandate-1 was granted",
      ])
    }),
  )
})

describe("5. a pause, revocation, expiry, newer snapshot or lost lease before I/O means no executor call", () => {
  const newerSnapshot = Effect.flatMap(latestSnapshot, (last) => addSnapshot({ ...last, revision: last.revision + 1 }))
  it.effect.each([
    ["pause", (rig) => rig.mode("paused"), /the mode is paused/],
    [
      "mode changed and back",
      (rig) => Effect.zipRight(rig.mode("paused"), rig.mode("delegated")),
      /the mode was changed/,
    ],
    ["revocation", (rig) => changeMandate(rig, { revoked: true }), /is revoked/],
    ["expiry", (rig) => changeMandate(rig, { expires_at: isoTime(rig.time.now) }), /mandate-1 has expired/],
    ["newer snapshot", (rig) => rig.write(newerSnapshot), /newer snapshot/],
    ["stale target", (rig) => Effect.sync(() => (rig.time.now += 10_001)), /lab.room is stale/],
    ["disabled enrollment", (rig) => rig.call("engine autonomy disable", { id: "enrollment-1" }), /is disabled/],
    [
      "edited goal",
      (rig) => rig.call("engine learning correct", { goal: "goal-1", preference: LEVEL, value: "2" }),
      /was edited/,
    ],
  ])(
    "%s",
    onRig(function* (rig, [, act, reason]) {
      yield* rig.mode("delegated")
      yield* rig.enroll()
      yield* afterAdmission(
        rig,
        Effect.suspend(() => act(rig)),
      )
      expect(yield* rig.attempts).toMatchObject([{ state: "aborted_before_io", reason: expect.stringMatching(reason) }])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "lost lease",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      const steal = Effect.flatMap(State.lease.get, (held) =>
        State.lease.set({ ...held, generation: held.generation + 1 }),
      )
      expect(yield* failureOf(yield* afterAdmission(rig, rig.write(steal)))).toMatchObject({ _tag: "lease_lost" })
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )
})

describe("6. after a crash at any step no effect repeats, and handles resume", () => {
  it.effect.each([false, true])(
    "before each write in turn (slow executor: %s)",
    onRig(function* (first, slow) {
      const endings = new Set()
      for (let fatal = 1, crashed = true; crashed; fatal++) {
        const rig = yield* makeRig(Object.assign(makeLab(), { slow }))
        const entity = `tank:${fatal}`
        rig.time.now = first.time.now += DAY_MS
        rig.lab.levels = { [entity]: 0 }
        yield* rig.mode("delegated")
        const { id } = yield* rig.setup({ entity })
        let writes = 0
        const later = Effect.sync(() => (rig.time.now += 2000))
        const work = Effect.all([cycle(undefined), later, cycle(undefined)])
        yield* rig.session(work, () => Effect.sync(() => (++writes === fatal ? "crash" : undefined)))
        crashed = writes >= fatal
        const sentBefore = rig.lab.calls.dispatch.length

        for (const ms of [15_000, 2000, 15_000, 2000]) yield* rig.tick(ms)
        const [attempt, ...others] = (yield* rig.attempts).filter(({ goal_id }) => goal_id === id)
        expect(others).toEqual([])
        expect(rig.lab.calls.dispatch.length).toBeLessThanOrEqual(1)
        expect(rig.lab.levels[entity]).toBe(attempt.state === "effect_reconciled" ? 5 : 0)
        endings.add(`${attempt.state}, sent ${sentBefore} then ${rig.lab.calls.dispatch.length - sentBefore}`)
        yield* rig.call("engine goals abandon", { id })
      }
      expect([...endings].sort()).toEqual([
        "effect_reconciled, sent 0 then 1",
        "effect_reconciled, sent 1 then 0",
        "recovery_required, sent 0 then 0",
        ...(slow ? ["recovery_required, sent 1 then 0"] : []),
      ])
    }),
  )

  it.effect(
    "a dispatch that throws is not sent again for an hour, unless a person closes it",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      rig.lab.hooks.dispatch = fail
      yield* rig.tick()
      yield* rig.tick(HOUR_MS - 1)
      expect(statesOf(yield* rig.attempts)).toEqual(["recovery_required"])
      yield* rig.tick(1)
      yield* rig.tick(10_000)
      expect(statesOf(yield* rig.attempts)).toEqual(["closed_unknown", "recovery_required"])
      delete rig.lab.hooks.dispatch
      yield* rig.call("engine autonomy attempts close", { id: "attempt-2" })
      yield* rig.tick(20_000)
      expect(rig.lab.levels["tank:a"]).toBe(5)
    }),
  )
})

describe("7. a success receipt without an observed effect is not success", () => {
  it.effect(
    "the goal stays unmet, and retries after 10 s, doubling",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup({ template: "reach" })
      rig.lab.hooks.dispatch = ({ idempotency_key }) => ({ idempotency_key, status: "succeeded" })
      const sentAfter = []
      for (const ms of [0, 9999, 1, 19_999, 1]) {
        yield* rig.tick(ms)
        sentAfter.push(rig.lab.calls.dispatch.length)
      }
      expect(sentAfter).toEqual([1, 1, 2, 2, 3])
      expect((yield* rig.attempts)[0]).toMatchObject({ receipt: { status: "succeeded" }, effect: { achieved: false } })
      expect(yield* rig.goal()).toMatchObject({ failures: 3, plan: null })
    }),
  )

  it.effect(
    "the oracle is not asked about a target that cannot be seen",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      rig.lab.hooks.reconcile = () => ({ achieved: true })
      rig.lab.hooks.observe = (usual) => (rig.lab.calls.dispatch.length > 0 ? fail() : usual())
      yield* rig.tick()
      expect(yield* rig.attempts).toMatchObject([{ state: "receipt_recorded", effect: null }])
      rig.lab.hooks = {}
      yield* rig.tick()
      expect(yield* rig.attempts).toMatchObject([{ state: "effect_reconciled", effect: { achieved: true } }])
    }),
  )
})

describe("8. racing runtimes leave one holder; a resource has one open attempt", () => {
  it.effect(
    "a second engine is refused until the lease of a dead one has run out",
    onRig(function* (rig) {
      let writes = 0
      yield* rig.session(cycle(undefined), () => Effect.succeed(++writes === 3 ? "crash" : undefined))
      expect(yield* failureOf(rig.tick(14_999))).toMatchObject({ _tag: "lease_held", errorClass: "unavailable" })
      yield* rig.tick(1)
      expect(yield* rig.read(State.lease.get)).toMatchObject({ generation: 2 })
    }),
  )

  it.effect(
    "a clock that is set back revives neither a released lease nor a dead engine's",
    onRig(function* (rig) {
      let writes = 0
      yield* rig.session(cycle(undefined), () => Effect.succeed(++writes === 3 ? "crash" : undefined))
      for (const ms of [-3_600_000, -5000]) yield* rig.tick(ms)
      expect(yield* rig.read(State.lease.get)).toMatchObject({ generation: 3 })
    }),
  )

  it.effect(
    "two goals on one resource take turns, the higher priority first",
    onRig(function* (rig) {
      rig.lab.slow = true
      yield* rig.mode("delegated")
      yield* rig.setup({ params: { level: 8 } })
      yield* rig.setup({ template: "reach", params: { level: 3, priority: 1 } })
      yield* rig.tick()
      yield* rig.tick(10)
      expect(yield* rig.attempts).toMatchObject([{ goal_id: "goal-2", state: "receipt_recorded" }])
      yield* rig.tick()
      yield* rig.tick()
      expect(rig.lab.calls.dispatch.map(({ parameters }) => parameters.amount)).toEqual([3, 5])
    }),
  )

  it.effect(
    "admission itself refuses a resource that was taken while the request was being made",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      yield* rig.tick()
      rig.lab.levels["tank:a"] = 0
      const reopen = Effect.flatMap(Attempts.load("attempt-1"), (each) => Attempts.save({ ...each, state: "prepared" }))
      rig.lab.hooks.concretize = (_, usual) => Effect.runPromise(rig.write(reopen)).then(usual)
      yield* rig.tick()
      expect((yield* rig.proposals)[1]).toMatchObject({ state: "deferred", reason: "attempt-1 holds the resource" })
      expect(rig.lab.calls.dispatch).toHaveLength(1)
    }),
  )
})

describe("9. an approval covers one unchanged request, once; above low risk nothing runs without it", () => {
  it.effect(
    "high risk waits even when delegated, and again the next time",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup({ template: "flood" })
      yield* rig.tick()
      yield* rig.tick()
      expect(rig.lab.calls.dispatch).toEqual([])
      expect(yield* rig.approve("proposal-1")).toMatchObject({ state: "dispatched", decision: { by: "tester" } })
      rig.lab.levels["tank:a"] = 0
      yield* rig.tick()
      expect(yield* failureOf(rig.approve("proposal-1"))).toMatchObject({ _tag: "wrong_state" })
      expect(statesOf(yield* rig.proposals)).toEqual(["dispatched", "pending_approval"])
      expect(rig.lab.calls.dispatch).toHaveLength(1)
    }),
  )

  it.effect(
    "a request that has changed is refused, naming the new one",
    onRig(function* (rig) {
      yield* rig.mode("supervised")
      yield* rig.setup()
      yield* rig.tick()
      rig.lab.levels["tank:a"] = 1
      const refusal = yield* failureOf(rig.approve("proposal-1"))
      expect(refusal).toMatchObject({ _tag: "superseded", hint: "orlop engine autonomy proposals inspect proposal-2" })
      expect(statesOf(yield* rig.proposals)).toEqual(["superseded", "pending_approval"])
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "an approval left for a running engine does not outlast a change of mode",
    onRig(function* (rig) {
      yield* rig.mode("supervised")
      yield* rig.setup()
      const approveMeanwhile = Effect.gen(function* () {
        yield* cycle(undefined)
        expect(yield* rig.approve("proposal-1")).toMatchObject({ state: "approved", attempt: null })
        yield* Effect.zipRight(rig.mode("paused"), rig.mode("supervised"))
        yield* cycle(undefined)
        yield* rig.approve("proposal-2")
        yield* cycle(undefined)
      })
      yield* yield* rig.session(approveMeanwhile)
      expect(statesOf(yield* rig.proposals)).toEqual(["superseded", "dispatched"])
    }),
  )

  it.effect(
    "a rejected request stays quiet for 24 hours",
    onRig(function* (rig) {
      yield* rig.mode("supervised")
      yield* rig.setup()
      yield* rig.tick()
      yield* rig.call("engine autonomy proposals reject", { id: "proposal-1", reason: "not today" })
      yield* rig.tick(DAY_MS - 1)
      expect(statesOf(yield* rig.proposals)).toEqual(["rejected"])
      yield* rig.tick(1)
      expect(statesOf(yield* rig.proposals)).toEqual(["rejected", "pending_approval"])
    }),
  )
})

describe("10. invented evidence and ungranted observations never reach a decision", () => {
  it.effect.each(["tank:a/level@99", "tank:a/secret@0"])(
    "a brain or strategy that cites %s is refused",
    onRig(function* (rig, cited) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      yield* rig.enroll({ entity: ["tank:b"] })
      rig.lab.hooks.advise = rig.lab.hooks.evaluate = (_, usual) => ({ ...usual(), evidence: [cited] })
      yield* rig.tick()
      expect((yield* rig.goal()).reason).toContain(`${cited} is not evidence`)
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "brains and strategies are not shown a sensitive observation",
    onRig(function* (rig) {
      yield* rig.setup()
      yield* rig.enroll({ entity: ["tank:b"] })
      yield* rig.tick()
      const shown = JSON.stringify([rig.lab.calls.advise, rig.lab.calls.evaluate])
      expect(shown).toMatch(/tank:a\/level.*tank:b\/level/)
      expect(shown).not.toContain("secret")
    }),
  )

  it.effect(
    "a condition on one is unknown until it is granted",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      const params = { level: 5, property: "secret" }
      yield* rig.setup({ params })
      yield* rig.tick()
      expect(yield* rig.goal()).toMatchObject({
        state: "uncertain",
        reason: "secret is sensitive, which was not granted",
      })
      yield* rig.setup({ params, privacy: ["sensitive"] })
      yield* rig.tick()
      expect(rig.lab.calls.dispatch).toHaveLength(1)
    }),
  )
})

describe("11. a stable world costs no brain calls and no new observation rows", () => {
  it.effect(
    "over thirty days, with a goal that is met, one that waits, and an enrollment",
    onRig(
      function* (rig) {
        rig.lab.levels = { "tank:a": 0, "tank:b": 0, "tank:c": 0 }
        // A provider that counts every report as a revision, though nothing changes.
        let revision = 0
        rig.lab.hooks.observe = (usual) => ({ ...usual(), revision: revision++ })
        yield* rig.mode("delegated")
        yield* rig.setup({ entity: "tank:b" })
        yield* rig.setup({ entity: "tank:c", template: "flood" })
        yield* rig.enroll({ expires_hours: 31 * 24 })
        for (let settling = 0; settling < 3; settling++) yield* rig.tick()
        const measure = Effect.map(rig.call("engine store status"), ({ tables }) => [
          tables,
          rig.lab.calls.evaluate.length,
          rig.lab.calls.advise.length,
        ])
        const before = yield* measure

        const every = (ms, times) =>
          Effect.repeatN(
            Effect.zipRight(
              Effect.sync(() => (rig.time.now += ms)),
              cycle(undefined),
            ),
            times - 1,
          )
        yield* yield* rig.session(Effect.zipRight(every(2000, 30), every(3 * HOUR_MS, 30 * 8)))
        expect(yield* measure).toEqual(before)
        expect(revision).toBeGreaterThan(270)
      },
      { others: [Engine.referenceWarehouse] },
    ),
  )

  it.effect(
    "a plan that worked is used again without a brain",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      for (const level of [0, 2]) {
        rig.lab.levels["tank:a"] = level
        yield* rig.tick()
      }
      expect(rig.lab.calls.dispatch).toHaveLength(2)
      expect(yield* rig.read(BrainCalls.list())).toHaveLength(1)
    }),
  )
})

describe("12. one failing plugin role or goal leaves the others running", () => {
  const warehouseGoal = {
    plugin: "engine.reference-world",
    target: "engine.reference-world.warehouse",
    entity: "warehouse:bin:reserve",
    capability: "warehouse.transfer-bin",
    template: "warehouse.reserve-minimum",
    params: { minimum_count: 4 },
  }
  const roles = [
    "discover",
    "observe",
    "advise",
    "concretize",
    "dispatch",
    "reconcile",
    "evaluate",
    "compile",
    "read",
    "notify",
  ]
  it.effect.each(
    roles.flatMap((role) => [
      [role, "throws"],
      [role, "answers nonsense"],
    ]),
  )(
    "%s",
    onRig(
      function* (rig, [role, how]) {
        yield* rig.mode("delegated")
        yield* rig.setup()
        yield* rig.enroll({ entity: ["tank:b"] })
        const { id } = yield* rig.setup(warehouseGoal)
        rig.lab.hooks[role] = how === "throws" ? () => Promise.reject(new Error("broken")) : () => 7n
        yield* rig.tick()
        yield* rig.tick()
        expect(yield* rig.goal(id)).toMatchObject({ state: "monitoring" })
      },
      { others: [Engine.referenceWarehouse] },
    ),
  )

  it.effect(
    "a plugin whose roles differ from its manifest, or whose target is taken, is reported and skipped",
    onRig(
      function* (rig) {
        const { plugins, plugin_failures } = yield* rig.call("engine status")
        expect(plugins).toEqual(["lab", "engine.reference-world"])
        expect(plugin_failures).toEqual([
          { plugin: "empty", reason: "its oracles are [], but its manifest declares [one]" },
          { plugin: "twin", reason: "another provider has the target lab.room" },
        ])
      },
      {
        others: [
          Engine.builtIn(
            { id: "empty", version: "1.0.0", engine_api: "1", entry: "x", declarations: { oracles: ["one"] } },
            () => ({}),
          ),
          makeLab({ ...labManifest(), id: "twin" }).installed,
          Engine.referenceWarehouse,
        ],
      },
    ),
  )
})

// The gates and exact rollback of invariant 13 are in learning.test.ts, and invariant 14 is in binary.test.ts.
describe("13. budgets hold at their boundaries and across restarts", () => {
  const drainAndTick = (rig, ms) =>
    Effect.suspend(() => {
      rig.lab.levels = { "tank:a": 0, "tank:b": 0 }
      return Effect.map(rig.tick(ms), () => rig.lab.calls.dispatch.length)
    })

  it.effect(
    "six actions on an entity in an hour, by default, and the next when the first has left the hour",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      const sent = yield* Effect.forEach([0, 1, 1, 1, 1, 1, 1, HOUR_MS - 7, 1, 0], (ms) => drainAndTick(rig, ms))
      expect(sent).toEqual([1, 2, 3, 4, 5, 6, 6, 6, 7, 7])
    }),
  )

  it.effect(
    "an enrollment's hourly budget is shared by its entities",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.enroll({ entity: ["tank:a", "tank:b"], budget: '{"actions_per_hour":1}' })
      rig.lab.hooks.evaluate = ({ world }) => ({
        kind: "PROPOSE_GOAL_CANDIDATE",
        candidate: {
          template: "keep",
          entity_id: world.observations[0].value ? "tank:b" : "tank:a",
          parameters: { level: 5 },
        },
      })
      yield* Effect.forEach([0, 0, HOUR_MS - 1], rig.tick)
      expect(rig.lab.levels).toEqual({ "tank:a": 5, "tank:b": 0 })
      yield* rig.tick(1)
      expect(rig.lab.levels).toEqual({ "tank:a": 5, "tank:b": 5 })
    }),
  )

  it.effect(
    "brain calls in a day",
    onRig(function* (rig) {
      yield* rig.setup({ budget: '{"brain_calls_per_day":2}' })
      for (const [level, ms] of [
        [1, 0],
        [2, 5],
        [3, 5],
        [4, DAY_MS - 11],
      ]) {
        rig.lab.levels["tank:a"] = level
        yield* rig.tick(ms)
      }
      expect(rig.lab.calls.advise).toHaveLength(2)
      yield* rig.tick(1)
      expect(rig.lab.calls.advise).toHaveLength(3)
    }),
  )

  it.effect(
    "an unknown key is refused",
    onRig(function* (rig) {
      const result = yield* Effect.either(rig.enroll({ budget: '{"actions_per_day":1}' }))
      assert(Either.isLeft(result))
      expect(result.left).toMatchObject({
        errorClass: "invalid_data",
        message: expect.stringContaining("actions_per_day"),
      })
    }),
  )
})
