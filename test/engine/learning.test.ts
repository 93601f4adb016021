// Includes the gates and exact rollback of invariant 13. Every tick is a new process, so all of it holds across restarts.

import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { gate } from "../../src/engine/rules/gate.ts"
import { resolveConflicts } from "../../src/engine/rules/routine.ts"
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../src/platform/time.ts"
import { LEVEL } from "./lab.ts"
import { failureOf, onRig, START, statesOf } from "./rig.ts"

const WEEK_MS = 7 * DAY_MS

describe("the gate", () => {
  const examples = (values, { days = 3, contexts = "", explicit = "" } = {}) =>
    Array.from(values, (value, at) => ({
      value,
      at: isoTime(START + (at % days) * DAY_MS),
      context: { place: contexts[at] ?? "" },
      explicit: explicit.includes(value),
    }))

  it.each([
    ["five examples over three days", examples("aaaaa"), true],
    ["four examples", examples("aaaa"), false],
    ["two days", examples("aaaaa", { days: 2 }), false],
    ["80% on the value", examples("aaaab"), true],
    ["78% on the value", examples("aaaaaaabb"), false],
    ["80% on the context", examples("aaaaa", { contexts: "x" }), true],
    ["60% on the context", examples("aaaaa", { contexts: "xx" }), false],
    ["an explicit conflict", examples("aaaaaaaaab", { explicit: "b" }), false],
  ])("%s", (_, given, passes) => expect(Either.getOrUndefined(gate(given))).toBe(passes ? "a" : undefined))
})

/** Adds signals from the last three days. */
const signal = (rig, count, fields) => {
  for (let at = 0; at < count; at++) {
    const time = isoTime(rig.time.now - (at % 3) * DAY_MS)
    rig.lab.signals.push({ id: `s${rig.lab.signals.length}`, entity_id: "tank:a", at: time, ...fields })
  }
}

describe("preferences", () => {
  const candidates = (rig) => Effect.map(rig.call("engine learning status"), (answer) => answer.candidates)
  const prefer = (rig, count, new_value) => signal(rig, count, { preference: LEVEL, old_value: 5, new_value })
  const shadowing = function* (rig) {
    yield* rig.setup({ learning: LEVEL })
    prefer(rig, 5, 7)
    yield* rig.tick(0)
  }

  it.effect(
    "are promoted after seven days of shadow, and rolled back exactly",
    onRig(function* (rig) {
      yield* shadowing(rig)
      const before = yield* rig.goal()
      yield* rig.tick(WEEK_MS - 1)
      expect(statesOf(yield* candidates(rig))).toEqual(["shadow"])
      yield* rig.tick(1)
      expect(yield* rig.goal()).toMatchObject({ version: 2, preferences: { [LEVEL]: 7 }, mandate: before.mandate })

      const { goal } = yield* rig.call("engine learning rollback", { candidate: "candidate-1" })
      expect(goal).toMatchObject({ version: 3, desired_effects: before.desired_effects })
      expect(goal.preferences).toEqual(before.preferences)
      prefer(rig, 1, 7)
      yield* rig.tick()
      expect(statesOf(yield* candidates(rig))).toEqual(["rolled_back"])
    }),
  )

  it.effect(
    "are not rolled back over a later change",
    onRig(function* (rig) {
      yield* shadowing(rig)
      yield* rig.tick(WEEK_MS)
      yield* rig.call("engine learning correct", { goal: "goal-1", preference: LEVEL, value: "9" })
      expect(yield* failureOf(rig.call("engine learning rollback", { candidate: "candidate-1" }))).toMatchObject({
        _tag: "wrong_state",
      })
      expect((yield* rig.goal()).preferences).toEqual({ [LEVEL]: 9 })
    }),
  )

  it.effect(
    "are rejected when newer examples disagree",
    onRig(function* (rig) {
      yield* shadowing(rig)
      prefer(rig, 2, 3)
      yield* rig.tick(WEEK_MS)
      expect(yield* candidates(rig)).toMatchObject([
        { state: "rejected", reason: "the examples disagree on the value" },
      ])
      expect(yield* rig.goal()).toMatchObject({ version: 1 })
    }),
  )

  it.effect(
    "give way to a correction, which must fit the schema",
    onRig(function* (rig) {
      yield* shadowing(rig)
      const correct = (value) => rig.call("engine learning correct", { goal: "goal-1", preference: LEVEL, value })
      expect(yield* failureOf(correct("51"))).toMatchObject({ errorClass: "invalid_data" })
      expect(yield* correct("2")).toMatchObject({ version: 2 })
      rig.time.now += 3 * DAY_MS
      prefer(rig, 9, 7)
      yield* rig.tick()
      expect(statesOf(yield* candidates(rig))).toEqual(["rejected"])
    }),
  )

  it.effect.each([
    ["without the mandate's permission", {}, 7],
    ["from a value outside the schema", { learning: LEVEL }, 51],
  ])(
    "are not learned %s",
    onRig(function* (rig, [, flags, value]) {
      yield* rig.setup(flags)
      prefer(rig, 5, value)
      yield* rig.tick()
      expect(yield* rig.sizes).toMatchObject({ examples: 5, candidates: 0 })
    }),
  )

  it.effect(
    "count a signal once, though its provider repeats it",
    onRig(function* (rig) {
      yield* rig.setup({ learning: LEVEL })
      prefer(rig, 4, 7)
      rig.lab.hooks.read = () => ({ signals: rig.lab.signals, cursor: null })
      yield* Effect.zipRight(rig.tick(), rig.tick())
      expect(yield* rig.sizes).toMatchObject({ examples: 4, candidates: 0 })
    }),
  )
})

describe("routines", () => {
  const routine = (rig) => rig.call("engine routines inspect", { id: "routine-1" })
  const at = (rig, ms, level) =>
    Effect.suspend(() => {
      rig.lab.levels["tank:a"] = level
      return rig.tick(ms)
    })

  /** Each opportunity opens on an empty tank, which someone fills in time or a moment too late. */
  const shadowed = function* (rig, inTime) {
    signal(rig, 5, { routine: { template: "morning", pattern: { level: 5 } } })
    yield* at(rig, 0, 5)
    for (const agrees of inTime) {
      yield* at(rig, HOUR_MS, 0)
      yield* at(rig, 30 * MINUTE_MS + (agrees ? 0 : 1), 5)
      if (!agrees) yield* rig.tick()
    }
    yield* rig.tick(START + WEEK_MS - 1 - rig.time.now)
    expect(yield* routine(rig)).toMatchObject({ state: "shadow" })
    expect(yield* failureOf(rig.call("engine routines approve", { id: "routine-1" }))).toMatchObject({
      _tag: "wrong_state",
    })
    yield* rig.tick(1)
    expect(rig.lab.calls.dispatch).toEqual([])
  }

  const approved = function* (rig) {
    yield* rig.mode("delegated")
    yield* shadowed(rig, [true, true, true])
    yield* rig.call("engine routines approve", { id: "routine-1" })
  }

  it.effect.each([
    ["shadow", [true, true]],
    ["ready_for_approval", [true, true, true, true, false]],
    ["rejected", [true, true, true, false]],
  ])(
    "end the week as %s",
    onRig(function* (rig, [state, inTime]) {
      yield* rig.mode("delegated")
      yield* shadowed(rig, inTime)
      yield* rig.tick()
      expect(yield* routine(rig)).toMatchObject({ state })
    }),
  )

  it.effect(
    "act only under a true guard, cool down, and stop when rolled back",
    onRig(function* (rig) {
      yield* approved(rig)
      const stateWith = (open, ms, level) =>
        Effect.suspend(() => {
          rig.lab.open = open
          return Effect.map(Effect.zipRight(at(rig, ms, level), routine(rig)), ({ state }) => [
            state,
            rig.lab.calls.dispatch.length,
          ])
        })
      expect(yield* stateWith(null, 0, 0)).toEqual(["guard_uncertain", 0])
      expect(yield* stateWith(false, 0, 0)).toEqual(["dormant", 0])
      expect(yield* stateWith(true, 0, 0)).toEqual(["active", 1])
      expect(yield* stateWith(true, 599_999, 0)).toEqual(["dormant", 1])
      expect(yield* stateWith(true, 1, 0)).toEqual(["active", 2])
      expect((yield* rig.goal()).mandate.expires_at).toBe(isoTime(START + WEEK_MS + 365 * DAY_MS))
      yield* rig.call("engine routines rollback", { id: "routine-1" })
      expect(yield* stateWith(true, DAY_MS, 0)).toEqual(["rolled_back", 2])
      expect(yield* rig.goal()).toMatchObject({ state: "abandoned", mandate: { revoked: true } })
    }),
  )

  it.effect(
    "rest for two hours when undone, and are rolled back the third time",
    onRig(function* (rig) {
      yield* approved(rig)
      for (const times of [1, 2]) {
        yield* at(rig, HOUR_MS, 5)
        yield* at(rig, 0, 0)
        yield* rig.tick(2 * HOUR_MS - 1)
        expect(rig.lab.calls.dispatch).toHaveLength(times - 1)
        yield* rig.tick(1)
        expect(rig.lab.calls.dispatch).toHaveLength(times)
      }
      yield* at(rig, HOUR_MS, 5)
      yield* at(rig, 0, 0)
      expect(yield* routine(rig)).toMatchObject({ state: "rolled_back" })
      expect((yield* rig.goal()).mandate.revoked).toBe(true)
    }),
  )

  it.effect(
    "are suspended by a changed plugin, and rolled back by the owner's word",
    onRig(function* (rig) {
      yield* approved(rig)
      rig.lab.configuration = { "lab.fill": "another pump" }
      yield* rig.tick()
      expect(yield* routine(rig)).toMatchObject({ state: "suspended" })
      signal(rig, 1, { routine: { template: "morning", pattern: { level: 1 } }, explicit: true })
      yield* rig.tick()
      expect(yield* routine(rig)).toMatchObject({ state: "rolled_back" })
    }),
  )

  it.effect(
    "promote themselves only in delegated mode, and no longer than their enrollment",
    onRig(function* (rig) {
      rig.lab.hooks.evaluate = () => ({ kind: "NOOP" })
      const { expires_at } = yield* rig.enroll({ promote_proven_routines: true, expires_hours: 8 * 24 })
      yield* rig.mode("supervised")
      yield* shadowed(rig, [true, true, true])
      expect(yield* routine(rig)).toMatchObject({ state: "ready_for_approval" })
      yield* rig.mode("delegated")
      yield* at(rig, 0, 0)
      yield* rig.tick()
      expect(rig.lab.calls.dispatch).toHaveLength(1)
      expect((yield* rig.goal()).mandate).toMatchObject({ expires_at })
      yield* rig.tick(DAY_MS)
      expect(yield* routine(rig)).toMatchObject({ state: "suspended" })
    }),
  )

  it("of one conflict key yield to the higher priority, and a tie blocks both", () => {
    const resolved = (...priorities) =>
      statesOf(resolveConflicts(priorities.map((priority) => ({ state: "active", conflict_key: "key", priority }))))
    expect([resolved(1, 2), resolved(2, 2)]).toEqual([
      ["conflicted", "active"],
      ["conflicted", "conflicted"],
    ])
  })
})

it.effect(
  "the shadow report scores one shadow for the same entity and parameters in half an hour",
  onRig(function* (rig) {
    rig.lab.levels["tank:a"] = 2
    yield* rig.setup()
    const steps = [
      [0, 2],
      [1, 3],
      [44, 5],
      [60, 2],
      [1, 1],
      [1, 5],
      [60, 2],
      [46, 2],
    ]
    for (const [minutes, level] of steps) {
      rig.lab.levels["tank:a"] = level
      yield* rig.tick(minutes * MINUTE_MS)
    }
    expect((yield* rig.call("engine autonomy shadow-report")).families).toEqual([
      {
        family: "lab.fill",
        shadows: { agreed: 1, contradicted: 1, unanswered: 1, aided: 0, open: 0 },
        agreement: 1 / 3,
      },
    ])
  }),
)
