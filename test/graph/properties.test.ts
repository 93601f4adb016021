import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FastCheck from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { expect, it } from "vitest"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { attempt, ok, text } from "./support.ts"

const { constant, constantFrom, option, record } = FastCheck
const some = (arbitrary) => option(arbitrary, { nil: undefined, freq: 2 })
const service = constantFrom("service:a", "service:b", "service:c")
const words = FastCheck.array(constantFrom("upload", "timeout", "cacheMiss", "café", "连接", '"\\\u0000', "\n"), {
  minLength: 1,
  maxLength: 4,
}).map((list) => `note ${list.join(" ")}`)
const day = some(constantFrom("2025-03-01", "2025-08-01", "2026-02-01"))
const common = {
  description: some(words),
  environment: some(constant("prod")),
  valid_from: day,
  reason: constant("because"),
}
const relation = FastCheck.oneof(
  record({ subject: service, predicate: constant("DEPENDS_ON"), object: service }),
  record({
    subject: service,
    predicate: constant("OWNED_BY"),
    object: constantFrom("team:x", "team:y"),
    truth: constant("source_observation"),
    evidence: constant(["owners"]),
  }),
  record({
    subject: constantFrom("bug_pattern:p", "bug_pattern:q"),
    predicate: constant("REPRODUCES"),
    object: service,
  }),
  record({
    subject: constant("fix:f"),
    predicate: constant("RESOLVED"),
    object: constantFrom("bug_pattern:p", "bug_pattern:q"),
  }),
)
const about = (op) => FastCheck.tuple(relation, record(common)).map((parts) => Object.assign({ op }, ...parts))
const operation = FastCheck.oneof(
  { weight: 6, arbitrary: about("assert_claim") },
  about("retract_claim"),
  about("end_relation_validity").map((each) => ({ ...each, valid_until: each.valid_from })),
  about("supersede_claim").map((each) => ({ ...each, superseded_by: `${each.object}2` })),
  record({ op: constant("retract_claim"), subject: service }),
  record({
    op: constant("upsert_entity"),
    subject: record({ key: service, summary: some(words), properties: some(record({ tier: FastCheck.nat(3) })) }),
  }),
  record({ op: constant("patch_entity"), subject: service, patch: record({ name: words }) }),
  record({
    op: constant("merge_duplicate_entities"),
    subject: service,
    object: service,
    external_ids: constant({ k8s: "x" }),
    reason: constant("same"),
  }),
  record({
    op: constant("append_event"),
    verb: constant("deployed"),
    occurred_at: day,
    targets: FastCheck.array(service, { maxLength: 2 }),
    description: words,
  }),
)
const story = FastCheck.array(FastCheck.array(operation, { minLength: 1, maxLength: 4 }), {
  minLength: 3,
  maxLength: 7,
})

/** Applies each batch a day after the last. Those that the rules refuse are part of the story too. */
const tell = (batches, project) =>
  Effect.forEach(batches, (operations) =>
    Effect.gen(function* () {
      yield* TestClock.adjust("1 day")
      const { exitCode } = yield* attempt(`graph mutate --approved-by ada --project ${project}`, { operations })
      expect([0, 65]).toContain(exitCode)
      return new Date(yield* Clock.currentTimeMillis).toISOString()
    }),
  )

const READS = [
  "search 'upload timeout note'",
  "resolve 'cache miss note' --mode deep --scope service:a",
  "graph read --view inspection_slice --detail full --relations full --limit 100",
  "graph search-entities note --supporting-claims 3",
  "graph neighborhood --entity service:a --detail full",
  "graph quality summary",
]
const repeatable = (value) => JSON.parse(JSON.stringify(value).replace(/req:\w+/g, "req"))
const readAll = (flags) =>
  Effect.map(
    Effect.forEach(READS, (read) => attempt(`${read} ${flags}`)),
    repeatable,
  )
const anonymous = (value) => JSON.parse(JSON.stringify(value).replace(/proj_\w+|--project \w+/g, "proj"))

const holds = (name, stories, body) =>
  it(name, () =>
    FastCheck.assert(
      FastCheck.asyncProperty(FastCheck.tuple(...stories), (told) =>
        Effect.gen(function* () {
          yield* Effect.all([ok("project create one"), ok("project create two")])
          yield* body(...told)
        })
          .pipe(Effect.provide(layerTest()), Effect.runPromiseExit)
          .then(Exit.getOrElse((cause) => Promise.reject(Cause.squash(cause)))),
      ),
      { seed: 7, endOnFailure: true, errorWithCause: true, numRuns: Number(process.env.ORLOP_TEST_RUNS ?? 8) },
    ),
  )

holds("export then import is lossless, history included", [story], function* (batches) {
  const [, then] = yield* tell(batches, "one")
  const snapshot = yield* text("graph export - --project one")
  yield* ok("graph import - --yes --project two", snapshot)
  expect(anonymous(yield* ok("graph export - --project two"))).toEqual(anonymous(JSON.parse(snapshot)))
  expect(anonymous(yield* readAll(`--project two --known-at ${then}`))).toEqual(
    anonymous(yield* readAll(`--project one --known-at ${then}`)),
  )
  expect(yield* ok("graph import - --yes --project one", snapshot)).toMatchObject({
    entities: 0,
    claims: 0,
    conflicts: [],
  })
})

holds("a read of what was known never changes after later writes", [story, story], function* (earlier, later) {
  const then = (yield* tell(earlier, "one")).at(-1)
  const before = yield* readAll(`--project one --known-at ${then}`)
  expect(before[0]).toEqual(yield* attempt(`${READS[0]} --project one`))
  yield* tell(later, "one")
  yield* ok("graph repair --all --yes --project one")
  expect(yield* readAll(`--project one --known-at ${then}`)).toEqual(before)
})

holds("nothing in one project is visible from another, not even in a score", [story, story], function* (ours, theirs) {
  const then = (yield* tell(ours, "one")).at(-1)
  const everything = Effect.all([
    readAll(`--project one --as-of ${then}`),
    ok("graph history --project one"),
    ok("graph export - --project one"),
    ok("graph inbox list --project one"),
  ]).pipe(Effect.map(repeatable))
  const before = yield* everything
  yield* tell(theirs, "two")
  const { item } = yield* ok("graph inbox add --summary note --project two")
  const { plan_id } = yield* ok("graph propose --project two", { op: "upsert_entity", subject: "team:z" })
  expect(yield* everything).toEqual(before)
  for (const line of [`commit ${plan_id}`, `inbox show ${item.id}`])
    expect((yield* attempt(`graph ${line} --project one`)).exitCode).toBe(3)
  yield* attempt("graph forget service:a --force -m gone --project two")
  yield* ok("project reset two --confirm")
  expect(yield* everything).toEqual(before)
})
