import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { stintsOf } from "../../src/task/rules/stints.ts"
import { answer } from "../support/cli.ts"
import { repository, success } from "./support.ts"
import { passes, says } from "./transcript.ts"

const scenario = (name, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layerTest()))
const everyTenMinutes = { from: "2026-01-15T12:00:00Z", apart: 600 }
const work = (responses) => Array.from({ length: responses }, () => says("Working."))
const outputByTask = ({ rows }) => Object.fromEntries(rows.map(({ key, output }) => [key, output]))

scenario("claims in a transcript split its cost between tasks, and the rows add up", function* () {
  const [shop, blog] = [yield* repository(), yield* repository("blog")]
  for (const title of ["One", "Two", "Never claimed"]) yield* shop.run("task", "add", title)
  yield* blog.run("task", "add", "Elsewhere")
  const claimedNext = yield* shop.text("task", "claim", "--next")
  shop.transcript(
    "a",
    [
      ...work(1),
      passes("orlop task claim --next", claimedNext),
      ...work(2),
      passes("cd . && orlop task claim shop-2 | head -1", ""),
      ...work(1),
    ],
    everyTenMinutes,
  )
  blog.transcript("b", [passes("orlop task claim shop-1", "")], everyTenMinutes)
  yield* shop.run("trace", "materialize")
  const usage = yield* shop.run("trace", "usage", "--by", "task")
  expect(outputByTask(usage)).toEqual({ "shop-1": 3000, "shop-2": 2000, "(no task)": 2000 })
  const [first] = (yield* shop.run("trace", "usage", "--by", "task", "--split", "agent")).rows
  expect(first.parts).toMatchObject([{ key: "claude-code", output: 3000 }])
  expect(usage.total).toEqual((yield* shop.run("trace", "usage")).total)
  expect((yield* shop.run("task", "show", "shop-1")).cost).toMatchObject({
    sessions: ["a"],
    output: 3000,
    cost_usd: 0.045,
  })
  expect(yield* shop.text("task", "show", "shop-2")).toMatch(/cost +\$0\.03 for 2\.0K tokens in 1 session/)
  expect((yield* shop.run("task", "show", "shop-3")).cost).toBeUndefined()
  expect((yield* shop.run("task", "cost", "shop-1")).cost.cost_usd).toBe(0.045)
  expect(yield* shop.run("task", "cost", "shop-3")).toEqual({ cost: null })
})

scenario("a hook or the harness's variable links a session too, until the task is done", function* () {
  const shop = yield* repository()
  for (const title of ["One", "Two"]) yield* shop.run("task", "add", title)
  const claimed = yield* shop.text("task", "claim", "shop-1", "--json")
  expect(yield* shop.told(success("orlop task claim --next --json", claimed, "hooked"))).toBe("")
  yield* answer(["task", "claim", "shop-2"], { cwd: shop.cwd, env: { CLAUDE_CODE_SESSION_ID: "named" } })
  yield* TestClock.adjust("12 minutes")
  yield* shop.run("task", "done", "shop-1")
  for (const session of ["hooked", "named"]) shop.transcript(session, work(4), everyTenMinutes)
  yield* shop.run("trace", "materialize")
  expect(outputByTask(yield* shop.run("trace", "usage", "--by", "task"))).toEqual({
    "shop-1": 2000,
    "shop-2": 4000,
    "(no task)": 2000,
  })
  expect((yield* shop.run("task", "session", "list", "shop-1")).stints).toEqual([
    { task: "shop-1", session: "hooked", from: "2026-01-15T11:55:00.000Z", until: "2026-01-15T12:17:00.000Z" },
  ])
})

it("one session's stints never overlap", () => {
  const event = FastCheck.record({
    task: FastCheck.constantFrom("a", "b", "c"),
    session: FastCheck.constant("s"),
    at: FastCheck.nat(60).map((minute) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString()),
  })
  FastCheck.assert(
    FastCheck.property(FastCheck.array(event), FastCheck.array(event), (claims, endings) => {
      const edges = stintsOf(claims, endings).flatMap(({ from, until }) => [from, until ?? "9999"])
      expect(edges).toEqual(edges.toSorted())
    }),
    { seed: 1 },
  )
})

scenario("claim and prime carry the memory that bears on the task, and no other", function* () {
  const shop = yield* repository()
  const fix = (summary, symptom) => shop.run("record", "--type", "fix", "--summary", summary, "--symptom", symptom)
  yield* fix("Decode in tiles", "thumbnail worker killed on large TIFF files")
  yield* fix("Raise the lock timeout", "invoice worker deadlocks at midnight")
  yield* shop.run("record", "--type", "preference", "--summary", "Write dates in ISO form")
  for (const title of ["Speed up the thumbnail worker", "Rename the footer"]) yield* shop.run("task", "add", title)
  expect((yield* shop.run("task", "claim", "shop-2")).memory).toBeUndefined()
  const claimed = yield* shop.text("task", "claim", "shop-1")
  const { prime } = yield* shop.run("prime")
  for (const text of [claimed, prime]) {
    expect(text).toContain("Fix: Decode in tiles")
    expect(text).not.toContain("invoice")
  }
  expect(prime).toContain("Rule: Write dates in ISO form")
})
