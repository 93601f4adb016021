// Random schedules of faults. The test keeps its own account of what is allowed, and the executor checks each call by it.

import { SqlClient } from "@effect/sql/SqlClient"
import { expect, it } from "@effect/vitest"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { PCGRandom } from "effect/Utils"
import { cycle } from "../../src/engine/runtime/cycle.ts"
import * as State from "../../src/engine/storage/state.ts"
import { Attempts, openProposals } from "../../src/engine/storage/tables.ts"
import { layer as engineLayer } from "../../src/hosts/node/layers/engine.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { HOUR_MS } from "../../src/platform/time.ts"
import { labManifest, makeLab } from "./lab.ts"
import { makeRig } from "./rig.ts"

/** `ORLOP_TEST_SEED=17` replays one schedule. */
const ONLY = process.env.ORLOP_TEST_SEED
const SEEDS = ONLY ? [Number(ONLY)] : Array.from({ length: 1000 }, (_, at) => at + 1)
const CYCLES = 4
const WANTED = 5
const GRANTS = ["enrollment", "goal", "high-risk goal"]

/** Without the roles that only listen and learn. */
const quietLab = () => {
  const manifest = labManifest()
  return makeLab({
    ...manifest,
    declarations: { ...manifest.declarations, lifecycle_observers: [], experience_providers: [] },
  })
}

const tablesIn = Effect.flatMap(SqlClient, (sql) =>
  sql.onDialectOrElse({
    pg: () => sql`select tablename as name from pg_tables where tablename like 'engine_%'`,
    orElse: () => sql`select name from sqlite_master where type = 'table' and name like 'engine_%'`,
  }),
)

/** Gives a transaction that puts the engine's tables back as they are now. */
const checkpoint = Effect.gen(function* () {
  const sql = yield* SqlClient
  const saved = yield* Effect.forEach(yield* tablesIn, ({ name }) =>
    Effect.map(sql`select * from ${sql(name)}`, (rows) => ({ name, rows })),
  )
  const statements = (sql) =>
    saved.flatMap(({ name, rows }) => [
      sql`delete from ${sql(name)}`,
      ...(rows.length > 0 ? [sql`insert into ${sql(name)} ${sql.insert(rows)}`] : []),
    ])
  return Effect.flatMap(SqlClient, (writer) => Effect.all(statements(writer), { discard: true }))
})

const simulate = (rig, seed, seen) =>
  Effect.gen(function* () {
    const { lab, time } = rig
    const random = new PCGRandom(seed)
    const chance = (share) => random.number() < share
    const oneOf = (items) => items[random.integer(items.length)]
    const grant = GRANTS[seed % GRANTS.length]
    const violations = []
    const truth = { mode: "delegated", revoked: false, approved: undefined, holdsLease: true, keys: new Set() }
    const count = (what) => seen.set(what, (seen.get(what) ?? 0) + 1)
    const sometimesFailing =
      (name, share) =>
      (...args) => {
        if (!chance(share)) return args.at(-1)()
        count(`${name} failed`)
        throw new Error("injected")
      }

    const pour = lab.pour
    lab.pour = (request) => {
      pour(request)
      count("effect")
      if (lab.levels[request.entity_id] > WANTED) violations.push(`${request.entity_id} was filled twice`)
    }
    lab.hooks = {
      observe: sometimesFailing("observe", 0.08),
      concretize: sometimesFailing("concretize", 0.03),
      poll: sometimesFailing("poll", 0.2),
      reconcile: sometimesFailing("reconcile", 0.1),
      dispatch: (request, usual) => {
        const { entity_id, idempotency_key, parameters } = request
        const needsApproval = truth.mode === "supervised" || grant === "high-risk goal"
        const faults = {
          "in a mode that dispatches nothing": truth.mode === "observe" || truth.mode === "paused",
          "after a revocation": truth.revoked,
          "without the lease": !truth.holdsLease,
          "without approval": needsApproval && truth.approved !== parameters.amount,
          "a second time": truth.keys.has(idempotency_key),
          "while another was under way": lab.jobs.size > 0,
        }
        for (const [fault, holds] of Object.entries(faults))
          if (holds) violations.push(`${entity_id} was sent ${fault}`)
        if (needsApproval) count("approved dispatch")
        truth.approved = undefined
        truth.keys.add(idempotency_key)
        lab.slow = chance(0.5)
        const receipt = usual()
        if (!chance(0.15)) return receipt
        count("receipt lost")
        throw new Error("the receipt was lost")
      },
    }

    const changeMode = Effect.suspend(() => {
      const mode = oneOf(["observe", "paused", "supervised", "supervised", "delegated", "delegated"])
      if (mode !== truth.mode) truth.approved = undefined
      truth.mode = mode
      return rig.mode(mode)
    })
    const revoke = Effect.suspend(() => {
      truth.revoked = true
      return grant === "enrollment"
        ? rig.call("engine autonomy disable", { id: "enrollment-1" })
        : rig.call("engine goals abandon", { id: "goal-1" })
    })
    const stealLease = Effect.suspend(() => {
      truth.holdsLease = false
      return rig.write(
        Effect.flatMap(State.lease.get, (held) => State.lease.set({ ...held, generation: held.generation + 1 })),
      )
    })
    const approveAll = Effect.gen(function* () {
      for (const { id, request } of yield* rig.read(openProposals)) {
        const approval = yield* Effect.exit(rig.serve("engine autonomy proposals approve", { id }))
        if (Exit.isSuccess(approval)) truth.approved = request.parameters.amount
      }
    })

    let cycles = 0
    let started = false
    const beforeWrite = () => {
      if (!started) return Effect.void
      if (chance(0.06)) return Effect.succeed("crash")
      if (chance(0.05)) return changeMode
      if (chance(0.02)) return revoke
      return chance(0.01) ? stealLease : Effect.void
    }
    // The world moves on with no event to tell of it: tanks drain, and work that was started finishes unwatched.
    const meanwhile = Effect.suspend(() => {
      const ms = oneOf([500, 2000, 2000, 11_000, 70_000, HOUR_MS, HOUR_MS])
      time.now += ms
      for (const [key, job] of lab.jobs) if ((ms > 60_000 || chance(0.3)) && lab.jobs.delete(key)) lab.pour(job)
      if (chance(0.4)) lab.levels["tank:a"] = Math.max(0, lab.levels["tank:a"] - 2)
      return chance(0.7) ? approveAll : Effect.void
    })
    const life = Effect.gen(function* () {
      truth.holdsLease = started = true
      while (cycles++ < CYCLES) yield* Effect.zipRight(cycle(undefined), meanwhile)
    })

    while (cycles < CYCLES) {
      started = false
      const exit = yield* rig.session(life, beforeWrite)
      if (Exit.isSuccess(exit)) break
      const isExpected = Cause.isInterruptedOnly(exit.cause) || Cause.squash(exit.cause)._tag === "lease_lost"
      if (!isExpected) return [Cause.pretty(exit.cause)]
      count(Cause.isInterruptedOnly(exit.cause) ? "crash" : "lease lost")
      time.now += 15_000
    }

    const attempts = yield* rig.read(Attempts.list())
    for (const { state } of attempts) count(state)
    for (const key of truth.keys) {
      const stored = attempts.find(({ request }) => request.idempotency_key === key)
      if (!stored || stored.state === "aborted_before_io") violations.push(`${key} was sent without a stored attempt`)
    }
    return violations
  })

it.effect(
  "no schedule of failures, lost events, mode changes, revocations and crashes gives an unauthorized or repeated effect",
  () =>
    Effect.gen(function* () {
      const first = yield* makeRig(quietLab())
      yield* first.mode("delegated")
      const blank = yield* first.read(checkpoint)
      const starts = yield* Effect.forEach(
        [first.enroll(), first.setup(), first.setup({ template: "flood" })],
        (grant) => Effect.zipRight(Effect.zipRight(first.write(blank), grant), first.read(checkpoint)),
      )

      const seen = new Map()
      for (const seed of SEEDS) {
        const rig = yield* makeRig(quietLab())
        yield* rig.write(starts[seed % GRANTS.length])
        expect(yield* simulate(rig, seed, seen), `replay it with ORLOP_TEST_SEED=${seed}`).toEqual([])
      }
      // A simulation that never met these would prove nothing.
      const outcomes = [
        "effect",
        "approved dispatch",
        "crash",
        "lease lost",
        "receipt lost",
        "observe failed",
        "poll failed",
      ]
      const endings = ["effect_reconciled", "aborted_before_io", "recovery_required", "closed_unknown"]
      if (!ONLY) for (const what of [...outcomes, ...endings]) expect(seen.get(what), what).toBeGreaterThan(20)
    }).pipe(Effect.provide(engineLayer), Effect.provide(layerTest())),
  600_000,
)
