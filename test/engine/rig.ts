// The engine on the test layers, with the lab as its plugin, a clock moved by hand, and a hook before each write.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Engine from "../../src/engine/mod.ts"
import { cycle } from "../../src/engine/runtime/cycle.ts"
import { withSession } from "../../src/engine/runtime/session.ts"
import { layer as engineLayer } from "../../src/hosts/node/layers/engine.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Store } from "../../src/store/mod.ts"
import { bareOperation } from "../support/commands.ts"
import { makeLab } from "./lab.ts"

export const START = Date.parse("2026-01-15T12:00:00Z")

/** Unlike the test clock it moves at no cost, and no timer on it ever fires. */
const handClock = (time) => ({
  [Clock.ClockTypeId]: Clock.ClockTypeId,
  unsafeCurrentTimeMillis: () => time.now,
  unsafeCurrentTimeNanos: () => BigInt(time.now) * 1_000_000n,
  currentTimeMillis: Effect.sync(() => time.now),
  currentTimeNanos: Effect.sync(() => BigInt(time.now) * 1_000_000n),
  sleep: () => Effect.never,
})

export const makeRig = (lab = makeLab(), others = []) =>
  Effect.map(Store, (store) => {
    const time = { now: START }
    const within = (effect) =>
      effect.pipe(
        Effect.provideService(Engine.BuiltInPlugins, [lab.installed, ...others]),
        Effect.withClock(handClock(time)),
      )
    const call = (path, args = {}) => within(Effect.flatMap(bareOperation(path), ({ call }) => call(args)))
    const read = (query) => within(store.read(query))

    /** Runs `body` as one engine process. `beforeWrite` may return "crash", after which that process stores nothing. */
    const session = (body, beforeWrite = () => Effect.void) => {
      let dead = false
      const unlessDead = (effect) => Effect.suspend(() => (dead ? Effect.interrupt : effect))
      const write = (transaction) =>
        unlessDead(
          Effect.flatMap(Effect.provideService(Effect.suspend(beforeWrite), Store, store), (verdict) => {
            dead = verdict === "crash"
            return unlessDead(store.write(transaction))
          }),
        )
      const mortal = { ...store, write, read: (transaction) => unlessDead(store.read(transaction)) }
      return Effect.exit(within(Effect.provideService(withSession(body), Store, mortal)))
    }

    const rig = {
      lab,
      time,
      within,
      call,
      serve: (path, input) => within(Effect.flatMap(bareOperation(path), ({ serve }) => serve(input))),
      read,
      session,
      write: (transaction) => within(store.write(transaction)),
      /** One cycle, in a process of its own, after `ms` have passed. */
      tick: (ms = 2000) =>
        Effect.suspend(() => {
          time.now += ms
          return within(withSession(cycle(undefined)))
        }),
      mode: (mode) => call("engine autonomy mode", { mode }),
      setup: ({ entity = "tank:a", template = "keep", params = { level: 5 }, ...rest } = {}) =>
        call("engine setup", {
          plugin: "lab",
          target: "lab.room",
          entity,
          capability: template === "flood" ? "lab.flood" : "lab.fill",
          template,
          params: JSON.stringify(params),
          activate: true,
          ...rest,
        }).pipe(Effect.map(({ goals }) => goals[0])),
      enroll: (rest = {}) =>
        call("engine autonomy enroll", {
          plugin: "lab",
          strategy: "keeper",
          target: ["lab.room"],
          entity: ["tank:a"],
          capability: ["lab.fill"],
          template: ["keep"],
          instantiate_goal_templates: true,
          ...rest,
        }),
      approve: (id) => call("engine autonomy proposals approve", { id }),
      goal: (id = "goal-1") => call("engine goals inspect", { id }),
      proposals: Effect.map(call("engine autonomy proposals list"), ({ proposals }) => proposals),
      attempts: Effect.map(call("engine autonomy attempts list"), ({ attempts }) => attempts),
      sizes: Effect.map(call("engine store status"), ({ tables }) =>
        Object.fromEntries(tables.map(({ name, rows }) => [name, rows])),
      ),
    }
    return rig
  })

/** A test's body, given a rig. */
export const onRig =
  (body, { lab, others, env } = {}) =>
  (...args) =>
    Effect.flatMap(makeRig(lab?.(), others), (rig) => Effect.gen(() => body(rig, ...args))).pipe(
      Effect.provide(engineLayer),
      Effect.provide(layerTest({ env })),
    )

export const statesOf = (records) => records.map(({ state }) => state)

/** The error of an effect that must fail. Its value is dropped, since vitest takes minutes to report a large one. */
export const failureOf = (effect) => Effect.flip(Effect.asVoid(effect))
