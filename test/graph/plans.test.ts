import * as TestClock from "effect/TestClock"
import { expect } from "vitest"
import { templates } from "../../src/graph/rules/mutation/templates.ts"
import { attempt, claim, found, keysIn, observed, ok, scenario, text, triples, write } from "./support.ts"

const link = claim("service:a", "DEPENDS_ON", "service:b")
const owner = (team, more = {}) =>
  claim("service:a", "OWNED_BY", `team:${team}`, { ...observed("CODEOWNERS"), ...more })

scenario("a proposal changes nothing, and a second commit gives the first receipt", function* () {
  const plan = yield* ok("graph propose", link)
  expect(plan).toMatchObject({ status: "validated", risk: "low", diff: { claims_asserted: 1, entity_upserts: 2 } })
  expect(plan.diff.claim_keys).toEqual([`claim:${plan.project_id}:infra_topology:service:a:DEPENDS_ON:service:b:_`])
  expect(yield* triples()).toEqual([])
  const first = yield* ok(`graph commit ${plan.plan_id} --verify`)
  expect(first).toMatchObject({
    already_committed: false,
    verification: { status: "ok" },
    subgraph_versions: { infra_topology: 1 },
  })
  yield* TestClock.adjust("2 hours")
  const { verification: _, ...receipt } = first
  expect(yield* ok(`graph commit ${plan.plan_id}`)).toEqual({
    ...receipt,
    already_committed: true,
    request_id: expect.any(String),
  })
})

scenario("a plan expires at its time, and stays expired", function* () {
  const [early, late] = [yield* ok("graph propose --ttl 10m", link), yield* ok("graph propose --ttl 10m", link)]
  yield* TestClock.adjust(599_999)
  yield* ok(`graph commit ${early.plan_id}`)
  yield* TestClock.adjust(1)
  expect(yield* attempt(`graph commit ${late.plan_id}`)).toMatchObject({ exitCode: 2, json: { error: "plan_expired" } })
  expect((yield* ok(`graph history --plan ${late.plan_id}`)).entries).toMatchObject([{ action: "expired" }])
})

scenario("a risky plan waits for approval and can then be committed", function* () {
  yield* write(link)
  const { json } = yield* attempt("graph mutate", { ...link, op: "retract_claim", reason: "wrong" })
  expect(json.error).toBe("approval_required")
  expect(yield* triples()).toHaveLength(1)
  expect(yield* ok(json.hint.replace("orlop ", ""))).toMatchObject({ status: "committed", approved_by: "tester" })
  expect(yield* triples()).toEqual([])
})

scenario("a dry run stores nothing, not even a project", function* () {
  expect(yield* ok("graph mutate --dry-run", link)).toMatchObject({ status: "validated", project_id: null })
  expect((yield* ok("project list")).projects).toEqual([])
})

scenario("only a write to what a plan touches is a conflict", function* () {
  const calm = yield* ok("graph propose", claim("service:a", "USES", "datastore:pg"))
  const overtaken = yield* ok("graph propose", { ...link, description: "mine" })
  yield* write({ ...link, description: "theirs" })
  yield* ok(`graph commit ${calm.plan_id}`)
  const { exitCode, json } = yield* attempt(`graph commit ${overtaken.plan_id}`)
  expect([exitCode, json.error, json.detail.conflicts[0].key]).toEqual([
    2,
    "plan_conflict",
    overtaken.diff.claim_keys[0],
  ])
  expect(yield* found("theirs")).toEqual(["service:a"])
})

scenario("expected versions and states are checked against what is stored", function* () {
  yield* write(link, { op: "upsert_entity", subject: { key: "policy:p", properties: { lifecycle_state: "active" } } })
  const expecting = (version) => ({
    expected_subgraph_versions: { infra_topology: version },
    operations: [claim("service:c", "USES", "datastore:pg")],
  })
  expect((yield* attempt("graph propose", expecting(0))).json.missing).toEqual([
    "infra_topology: expected version 0, found 1",
  ])
  yield* ok("graph mutate", expecting(1))

  const patch = { op: "patch_entity", subject: "service:a", patch: { name: "Alpha" }, expected_entity_version: 1 }
  const waiting = yield* ok("graph propose", { ...patch, patch: { name: "Aleph" } })
  yield* write(patch)
  expect((yield* attempt(`graph commit ${waiting.plan_id} --approved-by ada`)).json.missing.join()).toContain(
    "at version 2, not 1",
  )
  const transition = {
    op: "transition_state",
    subject: "policy:p",
    from_state: "proposed",
    to_state: "deprecated",
    reason: "old",
  }
  expect((yield* attempt("graph propose", transition)).json.missing.join()).toContain("is active, not proposed")
})

scenario("a replay changes nothing, and a second source corroborates", function* () {
  const first = yield* write({ ...link, evidence: ["a.yaml"] })
  const replay = yield* write({ ...link, evidence: ["a.yaml"] })
  expect([replay.diff.edge_upserts, replay.subgraph_versions]).toEqual([0, first.subgraph_versions])
  yield* write({ ...link, evidence: ["b.yaml"] })
  const [item] = (yield* ok("graph read --view service_neighborhood --service a --detail full")).items
  expect([item.source_refs.toSorted(), item.breakdown.corroboration]).toEqual([["a.yaml", "b.yaml"], 0.6667])
})

scenario("a bare reference never erases an entity's text", function* () {
  yield* write(
    { op: "upsert_entity", subject: { key: "service:a", summary: "Takes payments", properties: { tier: 1 } } },
    link,
  )
  yield* write(claim({ key: "service:a", properties: { on_call: true } }, "USES", "datastore:pg"))
  expect((yield* ok("graph inspect service:a")).entity).toMatchObject({
    summary: "Takes payments",
    properties: { tier: 1, on_call: true },
  })
})

scenario("a staging claim never ends or replaces a production one", function* () {
  yield* write(
    { ...link, environment: "Staging" },
    { ...link, environment: "production" },
    owner("web", { environment: "production" }),
  )
  yield* write(
    { ...link, op: "end_relation_validity", environment: "staging", reason: "gone" },
    owner("qa", { environment: "staging" }),
  )
  const unqualified = yield* write({ ...link, op: "retract_claim", reason: "gone" })
  expect(unqualified.warnings.join()).toContain("known only with environment")
  expect(yield* triples()).toEqual([
    "service:a DEPENDS_ON service:b @production",
    "service:a OWNED_BY team:qa @staging",
    "service:a OWNED_BY team:web @production",
  ])
})

scenario("owners follow one another in valid time, in whatever order they are written", function* () {
  yield* write(owner("web", { valid_from: "2025-01-01" }))
  yield* write(owner("media", { valid_from: "2025-09-01" }))
  yield* write(owner("ops", { valid_from: "2025-05-01" }))
  yield* write(owner("web", { valid_from: "2025-12-01" }))
  for (const [day, team] of Object.entries({
    "2025-02-01": "web",
    "2025-06-01": "ops",
    "2025-10-01": "media",
    now: "web",
  })) {
    expect(yield* triples(`--as-of ${day}`)).toEqual([`service:a OWNED_BY team:${team}`])
  }
})

scenario("a weaker owner coexists, and --verify says that quality fell", function* () {
  yield* write(owner("web"))
  const plan = yield* ok("graph propose", claim("service:a", "OWNED_BY", "team:media"))
  expect(yield* attempt(`graph commit ${plan.plan_id} --verify`)).toMatchObject({
    exitCode: 5,
    json: { status: "committed", verification: { status: "degraded", quality_after: { "conflicting-claims": 1 } } },
  })
})

scenario("supersede and retract keep history", function* () {
  yield* write(claim("service:a", "OWNED_BY", "team:web"), link)
  yield* TestClock.adjust("1 day")
  yield* write({
    ...claim("service:a", "OWNED_BY", "team:web"),
    op: "supersede_claim",
    superseded_by: "team:media",
    reason: "handed over",
  })
  yield* ok("graph retract service:b -m 'shut down'")
  expect(yield* triples()).toEqual(["service:a OWNED_BY team:media"])
  expect(yield* triples("--as-of 2026-01-15")).toEqual([
    "service:a DEPENDS_ON service:b",
    "service:a OWNED_BY team:web",
  ])
  expect(yield* keysIn("graph search-entities service:b")).not.toContain("service:b")
  const history = yield* text("graph history --entity service:a")
  expect(history).toMatch(/superseded +service:a OWNED_BY team:web by team:media: handed over/)
  expect(history).toMatch(/ended +service:a DEPENDS_ON service:b: shut down/)
})

scenario("a claim whose key looks like a secret's name can be retracted by its key", function* () {
  const { diff } = yield* write(claim("feature:login", "IMPLEMENTED_IN", "code:auth-token:src/v2/login.ts"))
  expect(yield* triples()).toEqual(["feature:login IMPLEMENTED_IN code:auth-token:src/v2/login.ts"])
  yield* ok(`graph retract ${diff.claim_keys[0]} -m moved`)
  expect(yield* triples()).toEqual([])
})

scenario("reads and later writes follow a merge", function* () {
  yield* write(
    claim({ key: "service:pay", summary: "Checkout ledger" }, "USES", "datastore:pg"),
    claim("service:payments", "DEPENDS_ON", "service:pay"),
  )
  yield* TestClock.adjust("1 day")
  yield* write({
    op: "merge_duplicate_entities",
    subject: "service:pay",
    object: "service:payments",
    external_ids: { k8s: "pay-1" },
    reason: "same",
  })
  yield* write(claim("service:pay", "USES", "datastore:redis"))
  expect(yield* triples()).toEqual([
    "service:pay RELATED_TO service:payments",
    "service:payments USES datastore:pg",
    "service:payments USES datastore:redis",
  ])
  for (const read of [
    "read --view service_neighborhood --service pay",
    "search-entities 'checkout ledger' --type Service",
    "search-entities --external-id k8s:pay-1",
  ]) {
    expect(yield* keysIn(`graph ${read}`), read).toEqual(["service:payments"])
  }
  expect(yield* triples("--known-at 2026-01-15")).toContain("service:pay USES datastore:pg")
})

scenario("a deprecated policy is no longer given out", function* () {
  yield* write(claim("policy:tabs", "POLICY_APPLIES_TO", "service:a", { description: "Indent with tabs" }))
  yield* write({
    op: "transition_state",
    subject: "policy:tabs",
    from_state: "active",
    to_state: "deprecated",
    reason: "spaces won",
  })
  expect(yield* found("indent")).toEqual([])
  expect(yield* text("timeline recent")).toContain("policy:tabs went from active to deprecated: spaces won")
})

scenario("every template and example is a valid batch", function* () {
  yield* write({ op: "upsert_entity", subject: "service:<other-slug>" })
  for (const kind of Object.keys(templates)) {
    expect(
      yield* ok("graph mutate --approved-by ada", yield* text(`graph mutation-template --kind ${kind}`)),
      kind,
    ).toMatchObject({ status: "committed" })
  }
  for (const { examples } of (yield* ok("graph describe --examples")).subgraphs) {
    yield* ok("graph propose", examples.batch)
    for (const read of examples.reads) yield* ok(read.replace("orlop ", ""))
  }
})

scenario("a dry run of a large file sees what its earlier chunks would write", function* () {
  const names = ["a", "b", "c"].map((name) => ({ operations: [{ op: "upsert_entity", subject: `service:${name}` }] }))
  const patch = { operations: [{ op: "patch_entity", subject: "service:a", patch: { name: "A" } }] }
  const { chunks } = yield* ok("graph bulk apply --dry-run --chunk-size 2000", [...names, patch])
  expect(chunks.map(({ status }) => status)).toEqual(["validated", "validated", "validated", "review_required"])
})
