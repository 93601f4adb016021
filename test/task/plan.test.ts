import { describe, expect } from "@effect/vitest"
import * as TestClock from "effect/TestClock"
import { answer } from "../support/cli.ts"
import { asSavedOnWindows, failure, ids, scenario, task, tasks, writeFile } from "./support.ts"

const PLAN = `plan: checkout
tasks:
  - key: api
    title: Add the payment endpoint
    body: |
      Two
      lines
    criteria:
      - Declined cards return 402
      - { text: Tests pass, verify: npm test }
  - { key: form, title: Build the form, priority: 1, after: [api], label: ui, defer: 2d }
  - { key: 1.10, title: no, parent: form, from: api, assignee: }
`
const applying = (text: string, flags = "") => task(`apply - ${flags}`, { stdin: text })

scenario("a plan creates its tasks once", function* () {
  expect(yield* applying(PLAN)).toMatchObject({
    created: ["api", "form", "1.10"],
    ids: { api: "t-1", form: "t-2", "1.10": "t-3" },
  })
  expect(yield* task("show t-3")).toMatchObject({
    title: "no",
    parent: "t-2",
    blocked_by: ["t-1"],
    links: [{ target: "t-1" }],
  })
  const before = yield* task("export")
  yield* TestClock.adjust("1 hour")
  yield* writeFile("plan.yaml", asSavedOnWindows(PLAN))
  expect(yield* task("apply plan.yaml")).toMatchObject({ created: [], updated: [], unchanged: ["api", "form", "1.10"] })
  expect(yield* task("export")).toEqual(before)
})

scenario("only what the plan changed is written; ticks, status and other edits stand", function* () {
  yield* answer(["config", "set", "task.definition_of_done", "documented"])
  yield* applying(PLAN)
  yield* tasks("claim t-1", "check t-1 0", "edit t-1 --priority 0")
  const next = PLAN.replace("Add the payment", "Ship the payment")
    .replace("402\n", "402\n      - Logs nothing\n")
    .replace(/.*1\.10.*\n/, "")
  expect(yield* applying(next)).toMatchObject({ updated: ["api"], unchanged: ["form"], orphaned: ["1.10"] })
  const api = yield* task("show t-1")
  expect(api).toMatchObject({ title: "Ship the payment endpoint", priority: 0, status: "in_progress" })
  expect(api.criteria.map(({ text, checked }) => [text, checked])).toEqual([
    ["Declined cards return 402", true],
    ["Tests pass", false],
    ["documented", false],
    ["Logs nothing", false],
  ])
})

scenario("a plan is no way around the reason for dropping a criterion", function* () {
  yield* applying(PLAN)
  yield* task("claim t-1")
  const easier = PLAN.replace(/.*Tests pass.*\n/, "")
  yield* failure("apply -", "reason_required", 2, { stdin: easier })
  expect((yield* applying(easier, "-m 'moved to CI'")).updated).toEqual(["api"])
})

scenario("a dry run lists would-be refusals, exits 0 and changes nothing", function* () {
  const looped = "plan: p\ntasks:\n- { key: a, title: A, after: b }\n- { key: b, title: B, after: a }"
  expect(yield* applying(looped, "--dry-run")).toMatchObject({
    refusals: [{ error: "cycle", missing: ["cycle: a -> b -> a"] }],
  })
  yield* failure("apply -", "cycle", 2, { stdin: looped })
  expect((yield* applying(PLAN, "--dry-run")).created).toHaveLength(3)
  expect((yield* task("add A")).id).toBe("t-1")
})

scenario("an exported plan changes nothing here, and builds the same tasks elsewhere", function* () {
  yield* applying(PLAN)
  yield* task("add Loose --after t-1")
  const { export: plan } = yield* task("export --format plan")
  expect(yield* applying(plan)).toMatchObject({ created: [], updated: [] })
  yield* answer(["project", "create", "u", "--use"])
  yield* applying(plan)
  expect((yield* task("export --format plan")).export).toBe(plan)
})

describe.each([
  [
    "an unknown field",
    "  - key: x\n    title: X\n    prority: 1",
    "line 15: unknown field prority; did you mean priority?",
  ],
  ["a status", "  - { key: x, title: X, status: done }", "line 13: unknown field status"],
  ["no title", "  - key: x", "line 13: title is missing"],
  ["a bad priority", "  - { key: x, title: X, priority: 9 }", "line 13: priority must be a whole number from 0 to 4"],
  [
    "an unquoted colon",
    "  - key: x\n    title: X\n    criteria:\n      - Note: this",
    "line 16: a criterion has no field Note; quote",
  ],
  ["a repeated key", "  - { key: api, title: X }", "line 13: the key api is used twice"],
  [
    "an unknown reference",
    "  - key: x\n    title: X\n    after: [apo]",
    "line 15: apo is neither a key of this plan nor a task's id; did you mean api?",
  ],
  ["an ambiguous date", "  - { key: x, title: X, defer: 03/04/2027 }", "line 13: "],
  ["broken YAML", "  - key: x\n\ttitle: X", "line 14: "],
])("a plan with %s", (_, tail, message) => {
  scenario("names its line and writes nothing", function* () {
    yield* writeFile("plan.yaml", `${PLAN}${tail}\n`)
    expect((yield* failure("apply plan.yaml", "invalid_plan", 65)).message).toContain(`plan.yaml, ${message}`)
    expect(yield* ids("list")).toEqual([])
  })
})
