import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { expect } from "vitest"
import { Machine } from "../../src/platform/machine.ts"
import { Store } from "../../src/store/mod.ts"
import { attempt, bug, claim, found, ok, scenario, text, triples, write } from "./support.ts"

const execute = (statement) =>
  Effect.flatMap(Store, (store) => store.write(Effect.flatMap(SqlClient, (sql) => sql.unsafe(statement))))
const reported = (report) =>
  Effect.map(ok(`graph quality ${report}`), ({ findings }) => findings.map(({ entity_keys }) => entity_keys.join(" ")))
const ndjson = (operations) => operations.map((each) => JSON.stringify(each)).join("\r\n")
const bugs = (count) => Array.from({ length: count }, (_, at) => bug(`b${at}`, `Report ${at}`))

scenario("each quality report finds its own fault, and its advice mends it", function* () {
  yield* write(
    claim({ key: "service:a", name: "Pay_API" }, "OWNED_BY", "team:x"),
    claim("service:a", "OWNED_BY", "team:y"),
    claim({ key: "service:b", name: "pay api" }, "USES", "datastore:pg", { confidence: 0.3 }),
    { ...bug("temporary", "Until the migration"), valid_until: "2026-01-16" },
    { op: "upsert_entity", subject: "feature:alone" },
    { op: "append_event", verb: "deployed", targets: ["service:a"] },
  )
  expect(yield* reported("stale-facts")).toEqual([])
  yield* TestClock.adjust("2 days")
  expect(yield* reported("duplicate-candidates")).toEqual(["service:a service:b"])
  expect(yield* reported("stale-facts")).toEqual(["bug_pattern:temporary service:api"])
  expect(yield* reported("orphan-entities")).toEqual(["feature:alone"])
  expect(yield* reported("low-confidence")).toEqual(["datastore:pg service:b"])
  expect(yield* reported("low-confidence --threshold 0.2")).toEqual([])
  expect(yield* ok("graph quality summary --subgraph debugging")).toMatchObject({ status: "watch", total: 1 })
  const conflict = yield* ok("graph quality conflicting-claims")
  expect(conflict.status).toBe("degraded")
  yield* ok(conflict.findings[0].suggested_action.replace("orlop ", ""))
  expect((yield* ok("graph quality conflicting-claims")).status).toBe("ok")
})

scenario("a claim goes stale after its type's window, until it is observed again", function* () {
  const link = claim("service:a", "USES", "datastore:pg")
  yield* write(link, bug("b", "A bug"))
  yield* TestClock.adjust("8 days")
  expect(yield* reported("stale-facts")).toEqual(["datastore:pg service:a"])
  yield* write(link)
  expect(yield* reported("stale-facts")).toEqual([])
})

scenario("repair mends the drift that quality reports", function* () {
  yield* write(bug("stall", "Uploads stall\nOn Mondays"))
  yield* execute("delete from graph_search")
  yield* execute("update graph_claims set object_key = 'service:other'")
  expect((yield* ok("graph quality projection-drift")).findings[0].message).toMatch(/lacks 3 revisions; 1 claim cannot/)
  expect((yield* attempt("graph repair --all")).json.hint).toBe("orlop graph repair --all --yes")
  expect(yield* ok("graph repair --all --yes")).toMatchObject({ reindexed: 3, summarised: 1, relabelled: 0 })
  expect((yield* ok("graph quality summary")).status).toBe("ok")
  expect((yield* ok("graph search-entities uploads")).entities[0].summary).toBe("Uploads stall")
})

scenario("bulk apply takes NDJSON in chunks, writes a manifest, and skips what is done", function* () {
  const file = `# reports\n\n${ndjson(bugs(5))}\n`
  expect((yield* ok("graph bulk apply --chunk-size 2 --dry-run", file)).chunks).toHaveLength(3)
  expect(yield* triples()).toEqual([])
  const tail = yield* ok("graph bulk apply --chunk-size 2 --start-chunk 3 --manifest done.json --verify", file)
  expect(tail.verification.status).toBe("ok")
  expect(JSON.parse(readFileSync(join((yield* Machine).cwd, "done.json"), "utf8")).chunks).toEqual(tail.chunks)
  const { chunks } = yield* ok("graph bulk apply --chunk-size 2", file)
  expect(chunks.map(({ status }) => status)).toEqual(["committed", "committed", "already_applied"])
  expect(yield* triples()).toHaveLength(5)
})

scenario("a bad bulk file writes nothing, unless told to go on", function* () {
  const operations = bugs(6).with(3, { ...bug("x", "y"), predicate: "NO" })
  expect(yield* attempt("graph bulk apply --chunk-size 2", operations)).toMatchObject({
    exitCode: 65,
    json: { missing: [expect.stringMatching(/^op 3: /)] },
  })
  expect((yield* attempt("graph bulk apply", `${ndjson(bugs(2))}\n{"op":`)).json.missing).toEqual([
    expect.stringMatching(/^line 3 is not JSON/),
  ])
  expect(
    (yield* attempt("graph bulk apply --chunk-size 2", [...bugs(2), { op: "retract_claim", subject: "service:api" }]))
      .json.error,
  ).toBe("approval_required")
  expect(yield* triples()).toEqual([])
  expect((yield* attempt("graph bulk apply --chunk-size 2 --continue-on-error", operations)).exitCode).toBe(5)
  expect(yield* triples()).toHaveLength(4)
})

scenario("bulk apply stops at a chunk that memory refuses, and keeps those before it", function* () {
  const { exitCode, json } = yield* attempt(
    "graph bulk apply --chunk-size 1 --approved-by ada",
    bugs(3).with(1, { op: "patch_entity", subject: "team:no", patch: { name: "No" } }),
  )
  expect([exitCode, json.chunks.map(({ status }) => status)]).toEqual([5, ["committed", "invalid"]])
  expect(yield* found("report")).toEqual(["bug_pattern:b0"])
})

scenario("an import merges by key: it carries endings and does not undo later changes", function* () {
  yield* write(...bugs(3))
  const old = yield* text("graph export -")
  yield* ok("project create copy")
  expect((yield* attempt("graph import - --project copy", old)).json.error).toBe("confirmation_required")
  yield* ok("graph import - --yes --project copy", old)
  yield* TestClock.adjust("1 hour")
  yield* ok("graph retract bug_pattern:b0 -m wrong")
  yield* ok("graph retract bug_pattern:b1 -m wrong --project copy")
  const merged = yield* ok("graph import - --yes --project copy", yield* text("graph export -"))
  expect(merged).toMatchObject({
    mode: "merged",
    claims: 1,
    unchanged: 1,
    conflicts: [expect.stringContaining("bug_pattern:b1")],
  })
  expect(yield* found("report", "--project copy")).toEqual(["bug_pattern:b2"])
})

scenario("a snapshot in Potpie's shape loads, and a broken one loads nothing", function* () {
  const claims = [
    {
      subject_key: "service:a",
      predicate: "USES",
      object_key: "datastore:pg",
      fact: "Orders live in Postgres",
      valid_at: "2025-03-01T00:00:00+00:00",
      invalid_at: null,
      truth: null,
      source_refs: ["compose.yaml"],
    },
  ]
  const snapshot = { format_version: "1", pot_id: "pot_1", claims, labels: { "service:a": ["Entity", "Team"] } }
  for (const broken of [
    [],
    { ...snapshot, format_version: "2" },
    { ...snapshot, claims: [...claims, ...claims] },
    { ...snapshot, claims: [{ ...claims[0], valid_at: "soon" }] },
  ]) {
    expect((yield* attempt("graph import - --yes", broken)).exitCode).toBe(65)
  }
  expect((yield* ok("project list")).projects).toEqual([])
  yield* ok("graph import - --yes", snapshot)
  expect((yield* ok("search postgres")).items[0].payload).toMatchObject({
    summary: "Orders live in Postgres (USES datastore:pg)",
    source_refs: ["compose.yaml"],
  })
  expect(yield* reported("entity-label-drift")).toEqual(["service:a"])
  expect((yield* ok("graph repair --yes")).relabelled).toBe(1)
})

scenario("an export replaces only an export, and Cypher quotes what users wrote", function* () {
  yield* write(bug("q", 'He said "x"}) DETACH DELETE n;\n\\'))
  writeFileSync(join((yield* Machine).cwd, "notes.md"), "mine")
  expect((yield* attempt("graph export notes.md")).json.error).toBe("file_exists")
  for (const format of ["json", "cypher", "json"])
    expect(yield* ok(`graph export out --format ${format}`)).toMatchObject({ entities: 2, claims: 1 })
  const lines = (yield* text("graph export - --format cypher")).trim().split("\n")
  expect(lines).toHaveLength(4)
  expect(lines[0]).toBe("CREATE INDEX FOR (orlop:Entity) ON (orlop.key);")
  expect(lines[3]).toContain(String.raw`description: "He said \"x\"}) DETACH DELETE n;\n\\"`)
  expect(lines[3].replace(/"(\\.|[^"\\])*"/g, '""')).toMatch(
    /^MATCH \(a:Entity \{key: ""\}\), \(b:Entity \{key: ""\}\) MERGE \(a\)-\[r:REPRODUCES [^;]*;$/,
  )
})

scenario("forget names what would go, takes the whole record, and leaves the rest", function* () {
  const symptom = "--symptom 'Uploads stall' --scope service:api"
  const wrong = yield* ok(`record --type fix --summary 'Reboot twice' ${symptom} --failed-attempt 'Reboot once'`)
  yield* ok(`record --type fix --summary 'Close the stream' ${symptom}`)
  const refusal = yield* attempt(`graph forget ${wrong.entity_key}`)
  expect(refusal).toMatchObject({ exitCode: 2, json: { message: expect.stringContaining("2 entities and 3 claims") } })
  expect((yield* attempt(`graph forget ${wrong.entity_key} --force`)).exitCode).toBe(64)
  yield* ok(refusal.json.hint.replace("orlop ", ""))
  expect((yield* ok("search uploads")).items[0].payload.fixes).toMatchObject([{ summary: "Close the stream" }])
  expect((yield* ok(`graph history --entity ${wrong.entity_key}`)).entries).toMatchObject([
    { erasure: { reason: "it is wrong" } },
  ])
  expect((yield* ok("graph quality summary")).status).toBe("ok")
})

scenario("project reset wipes one project's memory and nothing else", function* () {
  yield* write(...bugs(2))
  yield* ok("task add Ship")
  yield* ok("project create other")
  yield* ok("graph mutate --project other", bugs(1))
  expect((yield* ok("project info")).counts).toMatchObject({ entities: 3, claims: 2 })
  expect((yield* attempt("project reset")).json.hint).toBe("orlop project reset default --confirm")
  expect((yield* ok("project reset --confirm")).erased.claims).toBe(2)
  yield* write(bug("new", "A new report"))
  expect([yield* found("report"), yield* found("report", "--project other")]).toEqual([
    ["bug_pattern:new"],
    ["bug_pattern:b0"],
  ])
  expect(yield* text("task list")).toContain("Ship")
})

scenario("a rule in a Potpie snapshot keeps its scope and its source", function* () {
  const rule = { predicate: "POLICY_APPLIES_TO", object_key: "service:a" }
  const claims = [
    { ...rule, subject_key: "preference:py", source_ref: "pep8", properties: { code_scope: { language: "python" } } },
    { ...rule, subject_key: "preference:any", evidence: [{ source_ref: "readme", authority: null }] },
  ]
  yield* ok("graph import - --yes", { format_version: "1", claims })
  const sources = "graph read --view preferences_for_scope --scope service:a,language:"
  expect((yield* ok(`${sources}go`)).source_refs).toEqual(["readme"])
  expect((yield* ok(`${sources}python`)).source_refs.toSorted()).toEqual(["pep8", "readme"])
})

scenario("a dry run of a bulk file lets a chunk build on an earlier one, and stores nothing", function* () {
  const operations = [
    { op: "upsert_entity", subject: "service:a" },
    { op: "patch_entity", subject: "service:a", patch: { name: "A" } },
  ]
  expect((yield* ok("graph bulk apply --dry-run --chunk-size 1", operations)).chunks).toMatchObject([
    { status: "validated", plan_id: null },
    { status: "review_required", plan_id: null },
  ])
  expect(yield* ok("graph status")).toMatchObject({ project_id: null, counts: { entities: 0 } })
})

scenario("expected versions hold in any letter case, and on a line of a bulk file", function* () {
  const link = claim("service:a", "DEPENDS_ON", "service:b")
  yield* write(link)
  const expecting = (version) => ({ ...link, expected_subgraph_versions: { Infra_Topology: version } })
  expect((yield* attempt("graph mutate", expecting(0))).json.error).toBe("plan_conflict")
  expect((yield* attempt("graph bulk apply", expecting(0))).json.chunks).toMatchObject([{ status: "conflict" }])
  yield* ok("graph bulk apply", expecting(1))
})

scenario("nesting up to the limit survives an export, and past it is refused and not cut off", function* () {
  const nested = (levels) => JSON.parse(`${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`)
  const link = (levels) => claim("service:a", "DEPENDS_ON", "service:b", { extra: nested(levels) })
  yield* write(link(23))
  const snapshot = yield* ok("graph export -")
  expect(snapshot.claims[0].properties).toEqual(nested(23))
  yield* ok("graph import - --yes", snapshot)

  expect((yield* attempt("graph mutate", link(24))).json.missing[0]).toContain("at most 24 levels")
  const deep = { ...snapshot, claims: [{ ...snapshot.claims[0], properties: nested(40) }] }
  expect((yield* attempt("graph import - --yes", deep)).json.missing[0]).toContain("at most 28 levels")
  const abyss = "[".repeat(100_000) + "]".repeat(100_000)
  expect((yield* attempt("graph bulk apply", abyss)).json.message).toContain("more than 64 levels")
})

scenario("a snapshot is held to the rules of a batch for keys, confidence and environment", function* () {
  const snapshot = (fields) => ({
    format_version: "1",
    claims: [{ subject_key: "service:a", predicate: "DEPENDS_ON", object_key: "service:b", ...fields }],
  })
  for (const fields of [{ confidence: 90 }, { subject_key: "" }, { object_key: "service:a\nb" }])
    expect((yield* attempt("graph import - --yes", snapshot(fields))).exitCode).toBe(65)
  yield* ok("graph import - --yes", snapshot({ environment: "Prod" }))
  expect(yield* triples()).toEqual(["service:a DEPENDS_ON service:b @prod"])
})

scenario("an export does not replace what it cannot read as one", function* () {
  yield* write(bug("a", "upload timeout"))
  expect((yield* attempt("graph export .")).json.error).toBe("file_exists")
})
