import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { expect } from "vitest"
import { recordTypes } from "../../src/graph/rules/mutation/records.ts"
import { claim, found, ok, scenario, text, write } from "./support.ts"

const payloads = (query: string, flags = "") =>
  Effect.map(ok(`search '${query}' ${flags}`), ({ items }) => items.map(({ payload }) => payload))

const NEEDS = { decision: "--rationale because" }
const differences = [
  ...Object.keys(recordTypes)
    .filter((type) => type !== "verification")
    .map((type) => `--type ${type} ${NEEDS[type] ?? ""} --details`),
  "--type decision --rationale",
  "--type decision --rationale because --rejected",
  "--type fix --root-cause",
  "--type fix --fix-step",
  "--type bug_pattern --reproduction-step",
  "--type workflow --title",
]

scenario("a second record with one summary keeps the first, and a repeat of either adds nothing", function* () {
  for (const [at, flags] of differences.entries()) {
    const words = [`alpha${at}x`, `beta${at}x`]
    const record = (word: string) => ok(`record --summary 'Deploy steps ${at}' ${flags} ${word}`)
    const records = [yield* record(words[0]), yield* record(words[1])]
    expect(records[0].entity_key, flags).not.toBe(records[1].entity_key)
    for (const [which, word] of words.entries()) {
      const [answer, ...more] = yield* payloads(word)
      expect([JSON.stringify(answer), more], flags).toEqual([expect.stringContaining(word), []])
      // A bug is shown with all of its fixes.
      if (!flags.includes("fix")) expect(JSON.stringify(answer), flags).not.toContain(words[1 - which])
      expect(yield* record(word), flags).toMatchObject({ changed: false, entity_key: records[which].entity_key })
    }
  }
})

scenario(
  "a repeat on a later day, by someone else or with CRLF says that it is one, and renews the record",
  function* () {
    const record = (end: string) => `record --type runbook_note --summary Deploy --details 'Build${end}Ship'`
    yield* ok(record("\n"))
    yield* TestClock.adjust("40 days")
    expect(yield* payloads("Deploy")).toMatchObject([{ status: "stale" }])
    expect(yield* text(record("\r\n"))).toContain("Already recorded")
    expect(yield* payloads("Deploy")).toMatchObject([{ status: "active", relation_count: 1 }])
  },
)

scenario("a repeat keeps a rule's strength unless it gives another", function* () {
  const record = (flags = "") => ok(`record --type policy --summary 'Sign every release' ${flags}`)
  yield* record("--strength hard")
  expect(yield* record()).toMatchObject({ changed: false })
  expect((yield* ok("graph rules --hard")).items).toHaveLength(1)
  expect(yield* record("--strength soft")).toMatchObject({ changed: true })
  expect((yield* ok("graph rules")).items).toMatchObject([{ properties: { strength: "soft" } }])
})

scenario("two bug patterns with one symptom keep their own titles, even when two copies are merged", function* () {
  const record = (summary: string, details: string, project: string) =>
    ok(
      `record --type bug_pattern --symptom 'exit 137' --summary '${summary}' --details ${details} --project ${project}`,
    )
  for (const project of ["one", "two", "three"]) yield* ok(`project create ${project}`)
  for (const project of ["one", "two"]) yield* record("Thumbnails use too much memory", "tiles", project)
  for (const project of ["one", "three"]) yield* record("The runner is preempted", "spot", project)
  yield* ok("graph import - --yes --project two", yield* ok("graph export - --project three"))
  for (const project of ["one", "two"]) {
    const answers = yield* payloads("exit 137", `--project ${project}`)
    expect(answers.map(({ summary, description }) => [summary, description]).sort()).toEqual([
      ["The runner is preempted", "exit 137\nspot"],
      ["Thumbnails use too much memory", "exit 137\ntiles"],
    ])
  }
})

scenario("a decision that is taken again after it was deprecated is found", function* () {
  const decide = (why: string) => ok(`record --type decision --summary 'Queue jobs in Redis' --rationale ${why}`)
  const { entity_key: subject } = yield* decide("speed")
  yield* write({ op: "transition_state", subject, from_state: "accepted", to_state: "deprecated", reason: "slow" })
  const again = yield* decide("cost")
  expect(yield* found("Redis")).toEqual([again.entity_key])
})

scenario("a record does not write over what a batch said under its key", function* () {
  const pattern = { key: "bug_pattern:exit-137", summary: "Out of memory" }
  yield* write(claim(pattern, "REPRODUCES", "service:api", { description: "The kernel kills the worker" }))
  yield* ok("record --type bug_pattern --symptom 'exit 137' --summary Preempted")
  expect(yield* payloads("kernel")).toMatchObject([{ summary: "Out of memory" }])
})
