import { expect, it } from "@effect/vitest"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { answer } from "../support/cli.ts"
import { claude, onMachine, sync } from "./fixtures.ts"

const OPUS = "claude-opus-4-20250514"

it.effect(
  "a session is read a page at a time, and a page can be found by any name of a step",
  onMachine(function* ({ session }) {
    session("long", [claude.user("go"), ...[1, 2, 3, 4].flatMap((n) => claude.run(`r${n}`, "make", "out", n === 3))])
    yield* sync()
    const show = (...flags) => answer(["trace", "show", "long", "--limit", "2", ...flags])
    const numbers = ({ steps }) => steps.map(({ step_id }) => step_id)

    const first = yield* show()
    expect(numbers(first)).toEqual([1, 2])
    expect(first.paging).toMatchObject({ page: 1, pages: 3, found: null, failed_steps: [4] })
    expect(first.paging.running_cost_usd).toHaveLength(5)
    expect(first.paging.running_cost_usd.at(-1)).toBeCloseTo(first.session.cost_usd, 6)
    expect(numbers(yield* show("--page", "9"))).toEqual([5])
    expect(numbers(yield* show("--errors"))).toEqual([4])
    const { uuid } = (yield* show("--page", "2")).steps[1]
    for (const name of ["4", "toolu_r3", uuid])
      expect((yield* show("--at", name)).paging).toMatchObject({ page: 2, found: 4 })
    expect((yield* show("--at", "nothing")).paging).toMatchObject({ page: 1, found: null })
  }),
)

it.effect(
  "usage splits into parts that add up, and sessions sort by cost",
  onMachine(function* ({ session }) {
    session("dear", [
      claude.user("a"),
      claude.assistant("m1", "x", { output_tokens: 1000 }, { model: OPUS, timestamp: "2026-01-14T09:00:00Z" }),
    ])
    session("cheap", [claude.user("b"), claude.assistant("m2", "x"), claude.assistant("m3", "x", {}, { model: OPUS })])
    yield* sync()
    const { rows } = yield* answer(["trace", "usage", "--split", "model", "--timezone", "UTC"])
    expect(rows.map(({ key, parts }) => [key, parts.map(({ output }) => output)])).toEqual([
      ["2026-01-14", [1000]],
      ["2026-01-15", [5, 5]],
    ])
    expect(rows[1].parts[0].key).toBe(OPUS)
    expect(rows[1].parts[0].cost_usd + rows[1].parts[1].cost_usd).toBeCloseTo(rows[1].cost_usd, 8)
    const first = function* (...flags) {
      return (yield* answer(["trace", "list", "--limit", "1", ...flags])).sessions[0].session_id
    }
    expect([yield* first(), yield* first("--sort", "cost")]).toEqual(["cheap", "dear"])
  }),
)

it.effect(
  "text shows both ends of a long session and names the rest, and JSON holds all of it",
  onMachine(function* ({ session }) {
    const runs = Array.from({ length: 404 }, (_, n) => claude.run(`r${n}`, `make part${n}`, "out", n === 201))
    const inOrder = (record, at) => ({ ...record, timestamp: new Date(Date.UTC(2026, 0, 15, 10, 0, at)).toISOString() })
    session("long", [claude.user("go"), ...runs.flat()].map(inOrder))
    const text = function* (...flags) {
      return (yield* runCli(["trace", "show", "long", ...flags])).stdout
    }
    const numbers = (shown) => [...shown.matchAll(/^\w+ #(\d+)/gm)].map(([, n]) => Number(n))

    const brief = yield* text()
    expect(numbers(brief).slice(198, 202)).toEqual([199, 200, 206, 207])
    expect(numbers(brief)).toHaveLength(400)
    expect(brief).toContain("… 5 steps left out: orlop trace show long --at 201\n")
    expect(brief).toContain("make part403")
    expect(numbers(yield* text("--at", "201"))[0]).toBe(201)
    expect(numbers(yield* text("--errors"))).toEqual([203])
    expect(numbers(yield* text("--step", "203"))).toEqual([201, 202, 203, 204, 205])
    expect(numbers(yield* text("--full"))).toHaveLength(405)

    const { steps } = yield* answer(["trace", "show", "long"])
    expect(steps).toHaveLength(405)
    expect(steps[404].cost_usd).toBeGreaterThan(0)
    const ends = yield* answer(["trace", "show", "long", "--ends", "2"])
    expect(ends.steps).toEqual([...steps.slice(0, 2), ...steps.slice(-2)])
  }),
)
