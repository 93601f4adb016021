import * as FastCheck from "effect/FastCheck"
import { expect, it } from "vitest"
import { validate } from "../../src/graph/rules/mutation/validate.ts"
import { mutationOps } from "../../src/graph/rules/ontology.ts"
import { attempt, claim, ok, scenario, triples } from "./support.ts"

const link = claim("service:a", "DEPENDS_ON", "service:b")
const merge = {
  op: "merge_duplicate_entities",
  subject: "service:a",
  object: "service:b",
  external_ids: { k8s: "a" },
  reason: "same",
}
const patch = { op: "patch_entity", subject: "service:a", patch: { name: "A" }, expected_entity_version: 1 }
const transition = {
  op: "transition_state",
  subject: "policy:a",
  from_state: "proposed",
  to_state: "active",
  reason: "agreed",
  expected_version: 1,
}
const codes = (batch, severity) =>
  validate(batch).issues.flatMap((issue) => (issue.severity === severity ? issue.code : []))

it.each([
  ["invalid_mutation_payload", { operations: [] }],
  ["invalid_mutation_payload", { ...link, confidence: "high" }],
  ["invalid_mutation_payload", { ...link, description: "x".repeat(200_001) }],
  ["unsupported_contract_version", { graph_contract_version: "v2", operations: [link] }],
  ["unknown_op", { ...link, op: "constructor" }],
  ["bad_truth_class", { ...link, truth: "gospel" }],
  ["bad_confidence", { ...link, confidence: 1.2 }],
  ["bad_timestamp", { ...link, valid_from: "03/04/2026" }],
  ["bad_timestamp", { ...link, valid_at: "2026-02-30" }],
  ["bad_timestamp", { ...link, valid_from: "2026-02-02", valid_until: "2026-02-01" }],
  ["bad_authority", { ...link, evidence: [{ ref: "x", authority: "rumour" }] }],
  ["missing_entity", { ...link, subject: " " }],
  ["invalid_key", { ...link, subject: "service:a\nb" }],
  ["unknown_entity_type", { ...link, subject: { key: "service:a", type: "Daemon" } }],
  ["key_prefix_mismatch", claim({ key: "bug-pattern:a", type: "BugPattern" }, "REPRODUCES", "service:b")],
  ["missing_predicate", { ...link, predicate: null }],
  ["unknown_predicate", { ...link, predicate: "SUPERSEDES" }],
  ["missing_object", { ...link, object: undefined }],
  ["ambiguous_object", { ...link, value: "x" }],
  ["invalid_endpoints", claim("team:a", "DEPENDS_ON", "service:b")],
  ["missing_evidence", { ...link, truth: "authoritative_fact" }],
  ["missing_verb", { op: "append_event", targets: ["service:a"] }],
  ["missing_reason", { ...merge, reason: "" }],
  ["self_merge", { ...merge, object: "service:a" }],
  ["merge_type_mismatch", { ...merge, object: "team:a" }],
  ["missing_external_ids", { ...merge, external_ids: {} }],
  ["missing_patch", { ...patch, patch: {} }],
  ["patch_field_not_allowed", { ...patch, patch: { key: "service:b" } }],
  ["weak_description", { ...patch, patch: { description: "too short" } }],
  ["lifecycle_not_declared", { ...transition, subject: "service:a" }],
  ["missing_from_state", { ...transition, from_state: undefined }],
  ["invalid_to_state", { ...transition, to_state: "accepted" }],
  ["invalid_state_transition", { ...transition, from_state: "deprecated" }],
  ["batch_too_large", Array(2001).fill({ op: "retract_claim", subject: "service:a" })],
])("%s is the one error of its case", (code, batch) => {
  expect(codes(batch, "error")).toEqual([code])
})

it.each([
  ["missing_description", { ...link, description: undefined }],
  [
    "weak_evidence",
    { ...link, truth: "source_observation", evidence: [{ source_ref: "me", authority: "agent_observation" }] },
  ],
  ["missing_expected_entity_version", { ...patch, expected_entity_version: undefined }],
  ["missing_reason", { ...link, op: "end_relation_validity" }],
  ["approval_required", { ...link, truth: "user_decision" }],
])("%s only warns", (code, batch) => {
  expect(codes(batch, "warning")).toContain(code)
  expect(codes(batch, "error")).toEqual([])
})

it("Potpie's other spellings, nulls and unknown fields mean the same", () => {
  const stepsOf = (batch) => validate(batch).steps
  const { op, ...rest } = link
  expect(
    stepsOf({ operation: op, ...rest, predicate: "depends_on", valid_at: "2026-01-01", truth: null, colour: "red" }),
  ).toEqual(stepsOf({ pot_id: "other", operations: [{ ...link, valid_from: "2026-01-01T01:00:00+01:00" }] }))
  expect(stepsOf({ op: "patch_entity", subject: "service:a", properties: { name: "A" }, entity_version: "1" })).toEqual(
    stepsOf(patch),
  )
  expect(stepsOf({ ...merge, external_ids: undefined, identity_records: { k8s: "a" } })).toEqual(stepsOf(merge))
})

it("any JSON gives issues and never an exception", () => {
  const field = FastCheck.constantFrom(
    "subject",
    "object",
    "predicate",
    "evidence",
    "targets",
    "patch",
    "extra",
    "valid_from",
    "value",
    "to_state",
  )
  const operation = FastCheck.tuple(
    FastCheck.constantFrom(...Object.keys(mutationOps)),
    FastCheck.dictionary(field, FastCheck.jsonValue({ maxDepth: 2 })),
  )
  const batch = FastCheck.oneof(
    FastCheck.jsonValue(),
    operation.map(([op, fields]) => ({ ...link, ...fields, op })),
  )
  FastCheck.assert(
    FastCheck.property(batch, (raw) => {
      const { issues, steps } = validate(raw)
      return steps.length > 0 || issues.some(({ severity }) => severity === "error")
    }),
    { seed: 1, numRuns: 500 },
  )
})

scenario("an invalid batch lists every problem with its op index, exits 65 and writes no claim", function* () {
  const operations = [
    link,
    { ...link, predicate: "DEPEND_ON", confidence: 7 },
    patch,
    claim("team:a", "USES", "datastore:pg"),
    { ...patch, subject: "service:z" },
  ]
  for (const command of ["graph propose", "graph mutate --approved-by ada"]) {
    const { exitCode, json } = yield* attempt(command, { operations })
    expect(exitCode).toBe(65)
    expect(json.missing.map((line) => line.replace(/: .*\(/, " ("))).toEqual([
      "op 1 (unknown_predicate)",
      "op 1 (bad_confidence)",
      "op 3 (invalid_endpoints)",
      "op 4 (entity_not_found)",
    ])
    expect(json.missing[0]).toContain("did you mean DEPENDS_ON")
    expect((yield* attempt(`graph commit ${json.detail.plan_id} --approved-by ada`)).exitCode).toBe(65)
  }
  expect(yield* triples()).toEqual([])
  expect((yield* ok("graph status")).counts.entities).toBe(0)
})

scenario("a file with a byte-order mark and CRLF loads, and a broken one says where", function* () {
  yield* ok("graph mutate", `\ufeff${JSON.stringify(link, null, 2).replaceAll("\n", "\r\n")}\r\n`)
  expect(yield* triples()).toEqual(["service:a DEPENDS_ON service:b"])
  const broken = yield* attempt("graph propose", '{\n"op": "x",\n}')
  expect(broken).toMatchObject({ exitCode: 65, json: { message: expect.stringContaining("line 3") } })
})

scenario("what Potpie tolerates loads: any subgraph, any value, and its way of writing versions", function* () {
  const { issues } = yield* ok("graph mutate", {
    expected_subgraph_versions: { _global: 0 },
    operations: [{ ...link, subgraph: "topology" }, claim("service:a", "RELATED_TO", undefined, { value: { p99: 5 } })],
  })
  expect(issues).toMatchObject([{ code: "unknown_subgraph", severity: "warning" }])
  expect((yield* ok("graph status")).counts.claims_by_subgraph).toEqual({ infra_topology: 1, admin: 1 })
  expect((yield* ok("graph search-entities p99")).entities[0].summary).toBe('{"p99":5}')

  const stale = yield* attempt("graph mutate", { expected_subgraph_versions: { _global: 0 }, operations: [link] })
  expect(stale).toMatchObject({ exitCode: 2, json: { detail: { status: "conflict" } } })
  yield* ok("graph mutate --approved-by ada", { ...patch, expected_entity_version: "entity-version:1" })
  const unreadable = yield* attempt("graph propose", { ...patch, expected_entity_version: "latest" })
  expect(unreadable.json.missing[0]).toContain('expected_entity_version must be a number, not "latest"')
})

scenario("a secret in a structured value is redacted", function* () {
  yield* ok("graph mutate", claim("service:a", "RELATED_TO", undefined, { value: { password: "Xk29fjq8Lw0z" } }))
  expect((yield* ok("graph search-entities --type Observation")).entities[0].summary).toBe('{"password":"[redacted]"}')
})
