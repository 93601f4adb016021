import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"
import * as TestClock from "effect/TestClock"
import * as Engine from "../../src/engine/mod.ts"
import { run } from "../../src/engine/operations/run.ts"
import { cycle } from "../../src/engine/runtime/cycle.ts"
import { Session } from "../../src/engine/runtime/session.ts"
import * as State from "../../src/engine/storage/state.ts"
import { BrainCalls, Events } from "../../src/engine/storage/tables.ts"
import { DAY_MS, HOUR_MS } from "../../src/platform/time.ts"
import { layerOnServer } from "../../src/project/mod.ts"
import { LEVEL, labManifest, makeLab } from "./lab.ts"
import { failureOf, onRig, statesOf } from "./rig.ts"

const fail = () => {
  throw new Error("broken")
}

describe("handles", () => {
  const started = function* (rig) {
    rig.lab.slow = true
    yield* rig.mode("delegated")
    yield* rig.setup()
    yield* rig.tick(0)
  }

  it.effect(
    "are polled when due, again after a failure, and finished even when paused",
    onRig(function* (rig) {
      yield* started(rig)
      yield* rig.mode("paused")
      rig.lab.hooks.poll = fail
      yield* Effect.forEach([999, 1, 4999], rig.tick)
      expect(rig.lab.calls.poll).toHaveLength(1)
      rig.lab.hooks = {}
      yield* rig.tick(1)
      expect(yield* rig.attempts).toMatchObject([{ state: "effect_reconciled", effect: { achieved: true } }])
    }),
  )

  it.effect.each([
    ["at the deadline", (rig) => rig.tick(60_000)],
    [
      "when their goal is abandoned",
      (rig) => Effect.zipRight(rig.call("engine goals abandon", { id: "goal-1" }), rig.tick()),
    ],
  ])(
    "are cancelled %s",
    onRig(function* (rig, [, end]) {
      yield* started(rig)
      yield* end(rig)
      expect(yield* rig.attempts).toMatchObject([{ receipt: { status: "cancelled" }, effect: { achieved: false } }])
      expect(rig.lab.calls.poll).toEqual([])
    }),
  )

  it.effect(
    "are given up an hour past the deadline if they cannot be cancelled",
    onRig(function* (rig) {
      yield* started(rig)
      rig.lab.hooks.cancel = fail
      yield* Effect.forEach([60_000, HOUR_MS], rig.tick)
      expect(yield* rig.attempts).toMatchObject([{ state: "recovery_required", reason: "it could not be cancelled" }])
    }),
  )

  it.effect.each([
    ["another key", () => ({ idempotency_key: "other", status: "succeeded" })],
    ["no handle while running", ({ idempotency_key }) => ({ idempotency_key, status: "running" })],
  ])(
    "a receipt with %s is unknown",
    onRig(function* (rig, [, dispatch]) {
      rig.lab.hooks.dispatch = dispatch
      yield* started(rig)
      expect(yield* rig.attempts).toMatchObject([{ state: "recovery_required", receipt: { status: "unknown" } }])
    }),
  )
})

it.effect(
  "an approval that comes in the middle of a turn is not lost to what that turn asked for",
  onRig(function* (rig) {
    yield* rig.mode("supervised")
    yield* rig.setup()
    yield* rig.tick(0)
    const { levels, hooks } = rig.lab
    const before = levels["tank:a"]
    levels["tank:a"] = before + 1
    const asked = []
    hooks.concretize = (input, usual) => {
      asked.push(input)
      return usual()
    }
    const approveOnceAsked = () =>
      asked.pop() ? rig.serve("engine autonomy proposals approve", { id: "proposal-1" }) : Effect.void
    yield* yield* rig.session(cycle(undefined), approveOnceAsked)
    expect(statesOf(yield* rig.proposals)).toEqual(["approved"])
    levels["tank:a"] = before
    yield* rig.tick()
    expect(statesOf(yield* rig.proposals)).toEqual(["dispatched"])
  }),
)

describe("after a while with the clock a year ahead", () => {
  const YEAR_MS = 365 * DAY_MS
  const ahead = function* (rig, flags = {}) {
    yield* rig.mode("delegated")
    yield* rig.setup(flags)
    yield* rig.tick(YEAR_MS - DAY_MS)
  }
  const back = (rig) => rig.tick(DAY_MS - YEAR_MS)

  it.effect(
    "a running action is polled",
    onRig(function* (rig) {
      rig.lab.slow = true
      yield* ahead(rig)
      yield* back(rig)
      expect(rig.lab.calls.poll).toHaveLength(1)
    }),
  )

  it.effect(
    "neither a failure nor a spent budget holds the goal back",
    onRig(function* (rig) {
      rig.lab.hooks.dispatch = ({ idempotency_key }) => ({ idempotency_key, status: "failed" })
      yield* ahead(rig, { budget: '{"actions_per_hour":1}' })
      rig.lab.hooks = {}
      yield* back(rig)
      expect((yield* rig.attempts).map(({ effect }) => effect.achieved)).toEqual([false, true])
    }),
  )

  it.effect(
    "an unknown outcome holds its entity for an hour",
    onRig(function* (rig) {
      rig.lab.hooks.dispatch = fail
      yield* ahead(rig)
      yield* back(rig)
      expect(statesOf(yield* rig.attempts)).toEqual(["recovery_required"])
      yield* rig.tick(HOUR_MS)
      expect((yield* rig.attempts)[0].state).toBe("closed_unknown")
    }),
  )
})

describe("enrollments", () => {
  const refusal = (rig, flags) => Effect.map(failureOf(rig.enroll(flags)), ({ _tag }) => _tag)

  it.effect(
    "are refused unless exact, declared, low risk and free of overlap",
    onRig(function* (rig) {
      expect(yield* refusal(rig, { entity: ["tank:*"] })).toBe("out_of_scope")
      expect(yield* refusal(rig, { entity: ["tank:z"] })).toBe("unknown_id")
      expect(yield* refusal(rig, { capability: ["lab.flood"] })).toBe("out_of_scope")
      expect(yield* refusal(rig, { capability: ["lab.mystery"] })).toBe("out_of_scope")
      expect(yield* refusal(rig, { template: ["flood"] })).toBe("out_of_scope")
      expect(yield* refusal(rig, { cognition_route: "hybrid" })).toBe("out_of_scope")
      expect(yield* refusal(rig, { privacy: ["camera"] })).toBe("out_of_scope")
      expect(yield* refusal(rig, { instantiate_goal_templates: false })).toBe("out_of_scope")
      expect(yield* refusal(rig, { limits: '{"amount":3}' })).toBe("invalid_parameters")
      expect(yield* refusal(rig, { limits: '{"amuont":{"max":3}}' })).toBe("invalid_parameters")
      yield* rig.setup({ entity: "tank:b" })
      yield* rig.enroll()
      expect([yield* refusal(rig, {}), yield* refusal(rig, { entity: ["tank:b"] })]).toEqual(["overlap", "overlap"])
      expect(yield* failureOf(rig.setup())).toMatchObject({ _tag: "overlap" })
      rig.lab.hooks.observe = fail
      expect(yield* refusal(rig, {})).toBe("not_fresh")
    }),
  )

  it.effect(
    "follow their strategy's new parameters, except where the owner has corrected the goal",
    onRig(function* (rig) {
      const wanting = (level) =>
        Effect.gen(function* () {
          rig.lab.levels["tank:a"]++
          rig.lab.hooks.evaluate = () => ({
            kind: "PROPOSE_GOAL_CANDIDATE",
            candidate: { template: "keep", entity_id: "tank:a", parameters: { level } },
          })
          yield* rig.tick()
          return (yield* rig.goal()).preferences[LEVEL]
        })
      yield* rig.enroll()
      expect([yield* wanting(5), yield* wanting(6)]).toEqual([5, 6])
      yield* rig.call("engine learning correct", { goal: "goal-1", preference: LEVEL, value: "9" })
      expect(yield* wanting(7)).toBe(9)
      expect((yield* rig.goal()).template.parameters).toEqual({ level: 7 })
    }),
  )

  it.effect.each([
    ["expired", (rig) => (rig.time.now += DAY_MS)],
    ["drifted", (rig) => (rig.lab.configuration = { "lab.fill": "another pump" })],
  ])(
    "end as %s, with their goals",
    onRig(function* (rig, [state, change]) {
      yield* rig.enroll()
      yield* rig.tick(0)
      yield* rig.mode("delegated")
      change(rig)
      yield* rig.tick(0)
      expect(yield* rig.call("engine autonomy inspect", { id: "enrollment-1" })).toMatchObject({ state })
      expect(yield* rig.goal()).toMatchObject({ state: "abandoned", mandate: { revoked: true } })
      expect(rig.lab.calls.dispatch).toEqual([])
    }),
  )

  it.effect(
    "take over an existing goal only with that privilege, and then alone drive it",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      yield* rig.enroll({ control_existing_goals: true })
      rig.lab.hooks.evaluate = () => ({ kind: "DEFER", seconds: 60 })
      yield* Effect.forEach([0, 59_999], rig.tick)
      expect(rig.lab.calls).toMatchObject({ dispatch: [], evaluate: [{ goals: [{ id: "goal-1" }] }] })
      rig.lab.hooks.evaluate = () => ({ kind: "PROPOSE_EFFECT", goal_id: "goal-1", parameters: { level: 6 } })
      yield* rig.tick(1)
      expect(yield* rig.attempts).toMatchObject([{ payer: "enrollment-1", request: { parameters: { amount: 6 } } }])
    }),
  )

  it.effect.each([
    ["deterministic", 0],
    ["executive", 0],
    ["specialist", 1],
    ["hybrid", 1],
  ])("on the %s route a request for the specialist makes %i calls", ([route, calls]) =>
    onRig(
      function* (rig) {
        yield* rig.mode("delegated")
        yield* rig.enroll({ context_plugin: ["engine.reference-world"] })
        rig.lab.hooks.evaluate = (_, usual) => ({ ...usual(), kind: "REQUEST_SPECIALIST" })
        yield* rig.tick()
        expect(yield* rig.read(BrainCalls.list())).toHaveLength(calls)
        expect(rig.lab.calls.dispatch).toHaveLength(calls)
        expect(rig.lab.calls.evaluate[0].context["engine.reference-world"].observations).toHaveLength(2)
      },
      { lab: () => makeLab(labManifest(route)), others: [Engine.referenceWarehouse] },
    )(),
  )
})

it.effect(
  "an observer gets every committed event once it stops failing",
  onRig(function* (rig) {
    yield* rig.setup()
    rig.lab.hooks.notify = fail
    yield* rig.tick()
    expect((yield* rig.call("engine status")).plugin_failures).toMatchObject([{ plugin: "lab listener" }])
    rig.lab.hooks = {}
    yield* rig.mode("delegated")
    yield* Effect.forEach([0, 0], rig.tick)
    expect(rig.lab.calls.notify.slice(1).flat()).toEqual(yield* rig.read(Events.list()))
  }),
)

it.effect(
  "pruning keeps the newest snapshot, those that are needed, and the audit trail",
  onRig(function* (rig) {
    yield* rig.mode("supervised")
    yield* rig.setup()
    for (const level of [0, 1, 2, 3]) {
      rig.lab.levels["tank:b"] = level
      yield* rig.tick(0)
    }
    const before = yield* rig.sizes
    rig.time.now += DAY_MS
    expect(yield* rig.call("engine store prune")).toEqual({ snapshots: 0, target_revisions: 0 })
    rig.time.now += 1
    yield* rig.call("engine store prune")
    expect(yield* rig.sizes).toEqual({ ...before, snapshots: 2, target_revisions: 2 })
    expect(yield* rig.approve("proposal-1")).toMatchObject({ attempt: { effect: { achieved: true } } })
  }),
)

it.effect(
  "the engine does not run on this machine's store while commands go to a server",
  onRig(function* (rig) {
    const elsewhere = Effect.provide(rig.tick(), layerOnServer({ url: "http://127.0.0.1", send: Effect.die }))
    expect(yield* failureOf(elsewhere)).toMatchObject({ _tag: "store_elsewhere", errorClass: "needs_operator" })
  }),
)

// The test clock does not wait for an answer that comes over a socket.
describe.skipIf(process.env.ORLOP_TEST_MODE === "postgres")("the loop, on the test clock", () => {
  const running = (rig) => Effect.fork(Effect.provideService(run.call({}), Engine.BuiltInPlugins, [rig.lab.installed]))
  /** Loading a module or calling a plugin takes real time, which the test clock does not wait for. */
  const eventually = (look, wanted) => Effect.promise(() => expect.poll(look, { timeout: 30_000 }).toEqual(wanted))

  it.effect(
    "goes on polling when the clock is set back",
    onRig(function* (rig) {
      const polls = Effect.gen(function* () {
        const { watch } = yield* Session
        yield* watch.observe()
        rig.time.now -= 3_600_000
        yield* watch.observe()
        return watch.nextPollAt() - rig.time.now
      })
      expect(yield* yield* rig.session(polls)).toBeLessThan(60_000)
    }),
  )

  it.effect(
    "acts on an event at once, on a lost one at the next poll, and stops when its lease is taken",
    onRig(function* (rig) {
      let changed: (() => void) | undefined
      rig.lab.hooks.subscribe = (callback, usual) => {
        changed = callback
        return usual()
      }
      rig.lab.levels["tank:a"] = 5
      yield* rig.mode("delegated")
      yield* rig.setup()
      changed = undefined
      const engine = yield* running(rig)
      yield* eventually(() => changed !== undefined, true)
      yield* TestClock.adjust(200)
      rig.lab.levels["tank:a"] = 0
      changed()
      yield* TestClock.adjust(200)
      expect(rig.lab.calls.dispatch).toHaveLength(1)
      rig.lab.levels["tank:a"] = 0
      yield* TestClock.adjust(1000)
      expect(rig.lab.calls.dispatch).toHaveLength(1)
      yield* TestClock.adjust(1000)
      expect(rig.lab.calls.dispatch).toHaveLength(2)

      yield* rig.write(Effect.flatMap(State.lease.get, (held) => State.lease.set({ ...held, generation: 99 })))
      yield* TestClock.adjust(5000)
      expect(yield* failureOf(Fiber.join(engine))).toMatchObject({ _tag: "lease_lost" })
    }),
  )

  it.effect(
    "keeps its lease through a dispatch that hangs, which then counts as unknown",
    onRig(function* (rig) {
      yield* rig.mode("delegated")
      yield* rig.setup()
      let isDispatched = false
      rig.lab.hooks.dispatch = () => {
        isDispatched = true
        return new Promise(() => {})
      }
      const engine = yield* running(rig)
      yield* eventually(() => isDispatched, true)
      yield* TestClock.adjust(59_000)
      rig.time.now += 59_000
      expect(yield* failureOf(rig.tick(0))).toMatchObject({ _tag: "lease_held" })
      yield* TestClock.adjust(1000)
      const runtime = yield* Effect.runtime()
      yield* eventually(async () => statesOf(await Runtime.runPromise(runtime, rig.attempts)), ["recovery_required"])
      yield* Fiber.interrupt(engine)
    }),
  )
})

it.effect(
  "a report that nests too deeply fails its target, and no more",
  onRig(function* (rig) {
    const value = JSON.parse(`${"[".repeat(2500)}${"]".repeat(2500)}`)
    rig.lab.hooks.observe = (usual) => ({
      ...usual(),
      observations: [{ entity_id: "tank:a", property: "level", value }],
    })
    const { world } = yield* rig.tick()
    expect(world.targets.get("lab.room").target.reason).toContain("nests more than 64 levels deep")
  }),
)
