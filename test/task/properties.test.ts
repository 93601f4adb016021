import { expect, it } from "@effect/vitest"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { Task } from "../../src/mod.ts"
import { replay } from "../../src/task/rules/event.ts"
import { answer } from "../support/cli.ts"
import { inProject, task } from "./support.ts"

const id = fc.integer({ min: 1, max: 7 }).map((number) => `t-${number}`)
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const as = maybe(fc.constantFrom("ada", "bo"))
const why = { as, message: fc.constant("because"), force: fc.integer({ min: 0, max: 2 }).map((roll) => roll === 0) }
const call = (weight, name, fields) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(name), fc.record(fields, { noNullPrototype: true })),
})

const command = fc.oneof(
  call(2, "add", {
    title: fc.string().map((text) => `a${text}`),
    parent: maybe(id),
    after: fc.array(id, { maxLength: 2 }),
    criterion: fc.subarray(["one"]),
  }),
  call(3, "edit", {
    id,
    parent: fc.oneof(id, fc.constant("none")),
    priority: fc.integer({ min: 1, max: 2 }),
    defer: maybe(fc.constantFrom("1h", "none")),
  }),
  call(4, "dep", { id, other: id }),
  call(1, "undep", { id, other: id }),
  call(2, "claim", { id, ...why }),
  call(1, "claim", { next: fc.constant(true), as }),
  call(1, "release", { id, as }),
  call(1, "note", { id, as, text: fc.constant("@ada look") }),
  call(1, "check", { id, as, index: fc.constant([0]) }),
  call(1, "review", { id, reject: fc.boolean(), ...why }),
  call(3, "done", { id, ...why }),
  call(3, "cancel", { id, cascade: fc.boolean(), superseded_by: maybe(id), ...why }),
  call(3, "reopen", { id, message: why.message }),
  call(1, "wait", { minutes: fc.constantFrom(1, 40) }),
)

const exported = Effect.map(Task.export({}), (output) =>
  output.export
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line)),
)

/** The definition of waiting, read straight off the tasks with no index. */
const waitsOf = (all) => {
  const byId = new Map(all.map((each) => [each.id, each]))
  const isOpen = (each) => !["done", "cancelled"].includes(each.status)
  const successor = (each, hops = 0) =>
    each.superseded_by && hops < all.length ? successor(byId.get(each.superseded_by), hops + 1) : each
  const inherited = (each) => (each && isOpen(each) ? [...each.after, ...inherited(byId.get(each.parent))] : [])
  return (each) =>
    isOpen(each)
      ? [
          ...new Set([
            ...inherited(each).map((other) => successor(byId.get(other))),
            ...all.filter(({ parent }) => parent === each.id),
          ]),
        ].filter(isOpen)
      : []
}

const expectConsistent = Effect.gen(function* () {
  const all = yield* exported
  const now = yield* Clock.currentTimeMillis
  const waits = waitsOf(all)
  const dependents = ({ id }) => all.filter((each) => each.closed_at === null && each.after.includes(id)).length
  const ready = all
    .filter((each) => each.status === "open" && waits(each).length === 0 && !(Date.parse(each.defer_until) > now))
    .sort((a, b) => a.priority - b.priority || dependents(b) - dependents(a))
  expect((yield* Task.ready({})).tasks.map(({ id }) => id)).toEqual(ready.map(({ id }) => id))

  const listed = new Map((yield* Task.list({})).tasks.map((row) => [row.id, (row.blocked_by ?? []).toSorted()]))
  const depthOf = (each, depth) =>
    depth > all.length ? depth : Math.max(depth, ...waits(each).map((other) => depthOf(other, depth + 1)))
  for (const each of all) {
    expect(listed.get(each.id)).toEqual(
      waits(each)
        .map(({ id }) => id)
        .sort(),
    )
    expect(depthOf(each, 0)).toBeLessThan(all.length)
    expect(each.claim !== null).toBe(each.status === "in_progress")
  }
})

it.effect.prop(
  "after any commands, the log rebuilds every task, readiness follows its definition, and an export restores all",
  [fc.array(command, { minLength: 30, maxLength: 50 })],
  ([commands]) =>
    inProject(function* () {
      for (const title of "abcde") yield* Task.add({ title })
      for (const [name, args] of commands) {
        const outcome = yield* Effect.either(
          name === "wait" ? TestClock.adjust(args.minutes * 60_000) : Task[name](args),
        )
        if (outcome._tag === "Left")
          expect(["refused", "not_found", "usage"], outcome.left.message).toContain(outcome.left.errorClass)
        else yield* expectConsistent
      }
      const { events } = yield* task("log")
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1))
      expect([...replay(events).values()]).toEqual(
        (yield* exported).map(({ _type, uid, references, events, ...stored }) => stored),
      )

      const original = yield* task("export")
      yield* answer(["project", "create", "copy", "--use"])
      expect((yield* task("import -", { stdin: original.export })).warnings).toEqual([])
      expect(yield* task("export")).toEqual(original)
      yield* expectConsistent
    }),
  { fastCheck: { numRuns: Number(process.env.ORLOP_TEST_RUNS ?? 12), seed: 3 } },
)
