import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { expect, it } from "vitest"
import { bugsWithSignature, topicsForPath } from "../../src/graph/mod.ts"
import { termsOf } from "../../src/graph/retrieval/terms.ts"
import { readMemory } from "../../src/graph/storage/reading.ts"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { makeRepository } from "../support/git.ts"
import { attempt, bug, claim, found, keysIn, observed, ok, scenario, text, write } from "./support.ts"

const REPORTS = {
  camel: "NullPointerException in UserSessionCache.evictAll",
  snake: "MAX_RETRY_COUNT is ignored by the queue",
  path: "Crash while importing src/billing/invoice-pdf.ts",
  code: "Build stops with TS2345 after the upgrade",
  stack: "Import hangs\n    at com.acme.sync.LedgerReader.readBatch(LedgerReader.java:88)",
  accent: "Le café résumé ne s'affiche pas",
  chinese: "数据库连接超时导致服务重启",
  japanese: "ログイン画面でパスワードが消える",
}

scenario("search understands code, accents and scripts without spaces", function* () {
  yield* write(...Object.entries(REPORTS).map(([name, report]) => bug(name, report)))
  const queries = {
    "null pointer in session cache": "camel",
    usersessioncache: "camel",
    maxRetryCount: "snake",
    "billing\\invoice-pdf.ts": "path",
    "error ts2345": "code",
    "at com.acme.sync.LedgerReader.readBatch(LedgerReader.java:131)": "stack",
    "CAFE resume": "accent",
    连接超时: "chinese",
    パスワード: "japanese",
    "ignoring retries": "snake",
  }
  for (const [query, name] of Object.entries(queries))
    expect((yield* found(query))[0], query).toBe(`bug_pattern:${name}`)
})

scenario("an unrelated query finds nothing, even when it shares an everyday word", function* () {
  yield* write(...Object.entries(REPORTS).map(([name, report]) => bug(name, `${report}: error in test`)))
  for (const query of [
    "chocolate cake recipe",
    "kubernetes ingress certificate error",
    "the of and",
    "今天时间很好",
    "?!",
  ]) {
    expect(yield* found(query, "--mode deep"), query).toEqual([])
  }
  expect((yield* ok("resolve 'plan the office party'")).overall_confidence).toBe("low")
})

scenario("a query is text, never search syntax", function* () {
  yield* write(bug("a", "The parser drops NEAR tokens"))
  for (const query of [
    '"parser',
    "parser*",
    "terms:parser",
    "NEAR(parser",
    "parser NOT tokens",
    "parser'); --",
    "^parser \\",
  ]) {
    expect(yield* found(query), query).toEqual(["bug_pattern:a"])
  }
})

it("terms are letters and digits, whatever the text", () => {
  FastCheck.assert(
    FastCheck.property(FastCheck.string({ unit: "binary" }), (any) =>
      termsOf(any).every((term) => /^[^\0-/:-`{-\x7f]+$/.test(term)),
    ),
    { seed: 1, numRuns: 500 },
  )
})

scenario("a title outweighs a body, and relevance outweighs age and truth", function* () {
  yield* write({ ...bug("title", "Socket timeout on upload\nSeen on the nightly build"), valid_from: "2020-01-01" })
  yield* write({ ...bug("body", "Nightly build is red\nSeen a socket timeout on upload"), ...observed("ci:1") })
  const { items, overall_confidence } = yield* ok("search 'socket timeout on upload'")
  expect(items.map(({ payload }) => payload.entity_key)).toEqual(["bug_pattern:title", "bug_pattern:body"])
  expect(overall_confidence).toBe("high")
})

scenario(
  "an old match is found among thousands that share its common words, and a rare family among them",
  function* () {
    const noise = Array.from({ length: 2100 }, (_, at) =>
      bug(`n${at}`, `${at % 2 ? "Gateway" : "Timeout"} report ${at}`),
    )
    yield* ok("graph bulk apply", [
      claim("preference:p", "POLICY_APPLIES_TO", "service:api", { description: "Keep the gateway thin" }),
      bug("old", "Gateway timeout"),
      ...noise,
    ])
    expect((yield* found("gateway timeout"))[0]).toBe("bug_pattern:old")
    expect(yield* found("gateway", "--include coding_preferences")).toEqual(["preference:p"])
  },
)

scenario("any type but two needs only a summary, and is found at once", function* () {
  for (const type of ["fix", "bug_pattern", "preference", "policy", "runbook_note", "diagnostic_signal"]) {
    const { changed } = yield* ok(`record --type ${type} --summary 'Rotate ${type.replace("_", "")}zed monthly'`)
    expect(changed).toBe(true)
    expect((yield* ok(`search ${type.replace("_", "")}zed`)).items[0].payload.summary).toContain(
      `${type.replace("_", "")}zed`,
    )
  }
  expect((yield* ok("record --type fix --summary 'Rotate fixzed monthly'")).changed).toBe(false)
  expect((yield* attempt("record --type verification --summary x")).json.missing).toEqual(["--target-ref", "--outcome"])
  expect((yield* attempt("record --type decision --summary x")).json.missing).toEqual(["--rationale"])
  expect((yield* attempt("record --type fix --summary x --rationale y")).json.message).toContain(
    "does not take --rationale",
  )
  expect((yield* attempt("record --type verification --summary x --target-ref fix:no --outcome worked")).exitCode).toBe(
    3,
  )
})

scenario("records whose slugs would be equal stay apart", function* () {
  const keys = []
  for (const summary of ["Use C++", "Use C#", "使用缓存", "禁用缓存"])
    keys.push((yield* ok(`record --type preference --summary '${summary}'`)).entity_key)
  expect(new Set(keys).size).toBe(4)
})

scenario("a hit brings its bug, fixes and failed attempts; only a verification that worked counts", function* () {
  const symptom = "--symptom 'Worker killed with exit 137' --scope service:thumbs"
  const tiles = yield* ok(
    `record --type fix --summary 'Decode TIFF in tiles' ${symptom} --failed-attempt 'Raise the limit' --root-cause 'Whole bitmap loaded'`,
  )
  const restart = yield* ok(`record --type fix --summary 'Restart nightly' ${symptom}`)
  yield* ok(
    `record --type verification --summary 'Held during the marathon' --target-ref ${tiles.entity_key} --outcome worked`,
  )
  yield* ok(`record --type verification --summary 'Came back' --target-ref ${restart.entity_key} --outcome didnt_work`)
  for (const query of ["exit 137", "tiff tiles", "bitmap", "marathon"]) {
    const { items } = yield* ok(`search '${query}'`)
    expect(
      items.map(({ payload }) => payload.summary),
      query,
    ).toEqual(["Worker killed with exit 137"])
    expect(items[0].payload.fixes).toMatchObject([
      { summary: "Decode TIFF in tiles", outcome: "resolved", worked: 1, root_cause: "Whole bitmap loaded" },
      { summary: "Restart nightly", outcome: "disputed", worked: 0, failed: 1 },
      { summary: "Raise the limit", outcome: "failed" },
    ])
  }
  expect(yield* found("tiff tiles", "--scope service:billing")).toEqual([])
  const signed = (signature) => readMemory({}, (moment) => bugsWithSignature(moment, [signature]))
  expect((yield* signed("Worker killed with  exit 137"))[0].claims).toHaveLength(7)
  expect(yield* signed("Worker killed with exit 139")).toEqual([])
})

scenario("rules apply where their scope does not contradict, and paths by containment", function* () {
  const scopes = {
    all: "",
    api: "--scope path:./src/api/",
    python: "--scope language:Python",
    tests: "--scope 'path:*.test.ts'",
    web: "--scope service:web",
  }
  for (const [name, scope] of Object.entries(scopes)) yield* ok(`record --type preference --summary ${name} ${scope}`)
  const rules = (scope) =>
    Effect.map(keysIn(`graph read --view preferences_for_scope --scope ${scope}`), (keys) =>
      keys.map((key) => key.slice(11)),
    )
  expect(yield* rules("path:src/api/users.ts,language:typescript,service:core")).toEqual(["api", "all"])
  expect(yield* rules("file_path:src/api-docs/a.test.ts,language:go,service:core")).toEqual(["tests", "all"])
  const byPath = yield* readMemory({}, (moment) => topicsForPath(moment, { path: "src/api/a.test.ts" }))
  expect(byPath.map(({ key }) => key).sort()).toEqual(["preference:api", "preference:tests"])
  expect(yield* keysIn("resolve 'rename a button' --scope service:web")).toEqual(["preference:web"])
  expect((yield* attempt("search x --scope servce:a")).json.message).toContain("did you mean service")
})

scenario("resolve keeps to its intent, limit and budget, and names an unknown include", function* () {
  yield* write(
    ...Array.from({ length: 20 }, (_, at) => bug(`b${at}`, `Upload stalls ${at}\n${"and so on ".repeat(50)}`)),
  )
  expect(yield* keysIn("resolve 'upload stalls' --intent feature")).toEqual([])
  expect(yield* keysIn("resolve 'upload stalls' --intent debugging --limit 3")).toHaveLength(3)
  const small = yield* text("resolve 'upload stalls' --budget 1000 --json")
  expect(small.length).toBeLessThanOrEqual(4001)
  expect(JSON.parse(small).items.length).toBeGreaterThan(0)
  expect(JSON.parse(small).items.length + JSON.parse(small).omitted).toBe(12)
  expect(yield* attempt("search upload --include prior_bugs,prior_bgus")).toMatchObject({
    exitCode: 5,
    json: { unsupported_includes: [{ name: "prior_bgus" }], coverage: [{ status: "complete" }] },
  })
})

scenario("verify adds cautions, and deep follows links", function* () {
  yield* write(bug("oom", "Worker runs out of memory", "thumbs"), claim("service:thumbs", "OWNED_BY", "team:media"))
  yield* TestClock.adjust("90 days")
  const payloads = (mode) =>
    Effect.map(ok(`resolve 'worker memory' --mode ${mode}`), ({ items }) => items.map(({ payload }) => payload))
  expect((yield* payloads("fast")).map(({ status, cautions }) => [status, cautions])).toEqual([["stale", undefined]])
  expect((yield* payloads("verify"))[0].cautions).toEqual([
    expect.stringContaining("90 days ago"),
    expect.stringContaining("no evidence"),
  ])
  expect((yield* payloads("deep"))[1]).toMatchObject({ object_key: "team:media", via: "service:thumbs" })
})

scenario("the timeline has one event for each activity, newest first, within its window", function* () {
  const event = (id, occurred_at, target, description) => ({
    op: "append_event",
    verb: "merged",
    subject: `activity:pr:${id}`,
    occurred_at,
    actor: "person:ada",
    targets: [target, "repo:shop"],
    description,
  })
  yield* write(
    event(1, "2026-01-02", "service:web", "Cache | headers"),
    event(3, "2026-01-14", "service:api", "Retry uploads"),
    event(2, "2026-01-10", "service:api", "Cache tokens"),
  )
  const ids = (flags) =>
    Effect.map(keysIn(`timeline recent ${flags}`), (keys) => keys.map((key) => key.at(-1)).join(""))
  const expected = {
    "": "321",
    "--window 7d": "32",
    "--until 2026-01-10": "21",
    "--service web": "1",
    "--query cache": "21",
    "--limit 1": "3",
    "--query cache --query-threshold 0.99": "",
  }
  for (const [flags, order] of Object.entries(expected)) expect(yield* ids(flags), flags).toBe(order)
  expect(yield* keysIn("graph read --subgraph recent_changes --view timeline --dedupe none")).toHaveLength(9)
  expect(yield* text("timeline recent --format table")).toContain("| activity:pr:1 | Cache \\| headers |")
  expect(yield* text("timeline recent --limit 1 --relations full")).toMatch(
    /^- 2026-01-14 00:00Z Retry uploads\n.*person:ada PERFORMED/s,
  )
  expect((yield* text("timeline recent --format jsonl")).trim().split("\n").map(JSON.parse)).toHaveLength(3)
})

scenario("a neighbourhood keeps to its depth, direction and environment", function* () {
  const depends = (from, to, more) => claim(`service:${from}`, "DEPENDS_ON", `service:${to}`, more)
  yield* write(
    depends("a", "b", { environment: "prod" }),
    depends("b", "c"),
    depends("c", "d"),
    depends("z", "a", { environment: "staging" }),
  )
  const subjects = (flags) =>
    Effect.map(keysIn(`graph read --view service_neighborhood --service a ${flags}`), (keys) =>
      keys
        .map((key) => key.at(-1))
        .sort()
        .join(""),
    )
  const expected = {
    "": "abz",
    "--depth 3 --direction out": "abc",
    "--direction in": "z",
    "--environment prod": "a",
    "--environment prod --scope include_unqualified_environment:true": "ab",
  }
  for (const [flags, letters] of Object.entries(expected)) expect(yield* subjects(flags), flags).toBe(letters)
  expect(yield* ok("graph neighborhood --entity service:a --limit 2")).toMatchObject({
    truncated: true,
    edges: [{ depth: 1 }, { depth: 1 }],
  })
  expect((yield* attempt("graph neighborhood --entity servce:a")).json.message).toContain("did you mean service:a")
})

scenario("owners are found by service, repository and path, with their members", function* () {
  yield* write(
    claim("service:api", "OWNED_BY", "team:core"),
    claim("repo:github.com/acme/shop", "OWNED_BY", "team:web"),
    claim("person:ada", "MEMBER_OF", "team:core"),
    claim("feature:login", "IMPLEMENTED_IN", "code:api:src/auth"),
  )
  const owners = (flags) => keysIn(`graph read --view ownership_by_path ${flags}`)
  expect(yield* owners("--scope path:src/auth/login.ts")).toEqual(["service:api", "team:core"])
  expect(yield* owners("--repo shop")).toEqual(["repo:github.com/acme/shop"])
  const cwd = makeRepository(join((yield* Machine).cwd, "shop"), "git@github.com:acme/shop.git")
  expect((yield* runCli("graph read --view owners --current --project default".split(" "), { cwd })).stdout).toContain(
    "team:web",
  )
  expect(yield* keysIn("graph read --view feature_context --scope anchor_entity_key:code:api:src/auth")).toEqual([
    "feature:login",
  ])
})

scenario("a view refuses what it would ignore", function* () {
  expect((yield* attempt("graph read --subgraph debugging --view prior_occurrences")).json.error).toBe(
    "missing_required_scope",
  )
  expect((yield* attempt("graph read --view timeline --depth 2")).json.error).toBe("unsupported_filter")
  expect((yield* attempt("graph read --subgraph debugging --view prior_ocurrences")).json.detail.did_you_mean).toEqual([
    "debugging.prior_occurrences",
  ])
  expect((yield* ok("graph catalog --task 'why does the deploy to staging hang' --profile read")).views[0].view).toBe(
    "service_neighborhood",
  )
  const { entity_types, predicates, mutation_ops, views } = yield* ok("graph catalog")
  expect([entity_types, predicates, mutation_ops, views].map(({ length }) => length)).toEqual([21, 25, 10, 9])
})

scenario("search-entities filters on an entity's claims", function* () {
  yield* write(
    { ...bug("refund", "Refund times out", "pay"), ...observed("github:pr:7"), environment: "prod" },
    { ...bug("invoice", "Invoice times out"), valid_from: "2025-01-01" },
    { op: "upsert_entity", subject: "service:refund-worker" },
  )
  expect((yield* keysIn("graph search-entities refund")).slice(0, 2).sort()).toEqual([
    "bug_pattern:refund",
    "service:refund-worker",
  ])
  for (const flags of [
    "--truth source_observation",
    "--source-family github",
    "--source-ref github:pr:7",
    "--environment Prod",
    "--scope service:pay",
    "--since 7d",
  ]) {
    expect(yield* keysIn(`graph search-entities --query 'times out' --type BugPattern ${flags}`), flags).toEqual([
      "bug_pattern:refund",
    ])
    expect(yield* keysIn(`graph search-entities --type BugPattern ${flags}`), flags).toEqual(["bug_pattern:refund"])
  }
  for (const flags of ["--predicate USES", "--subgraph features", "--source-system mcp"])
    expect(yield* keysIn(`graph search-entities ${flags}`)).toEqual([])
  expect(
    (yield* ok("graph search-entities bug_pattern:invoice --supporting-claims 1")).entities[0].supporting_claims,
  ).toMatchObject([{ fact: "Invoice times out" }])
})

scenario("a decision comes with its reasons, and a link with its other end", function* () {
  yield* ok(
    "record --type decision --summary 'Use Postgres' --rationale 'Orders need transactions' --rejected DynamoDB --affects service:orders",
  )
  yield* write(claim("service:orders", "OWNED_BY", "team:core", { description: "Handed over in March" }))
  expect(yield* text("search postgres")).toMatch(/Use Postgres\n +Orders need transactions\n +Rejected: DynamoDB/)
  expect(yield* text("search march")).toContain("Handed over in March (OWNED_BY team:core)")
})

scenario("a repository may be named by its clone URL, whose password is not kept", function* () {
  yield* write(claim("repo:github.com/acme/shop", "PROVIDES", "feature:cart"))
  for (const url of ["https://github.com/acme/shop.git", "git@github.com:acme/shop.git"]) {
    expect(yield* keysIn(`graph read --view feature_context --repo ${url}`)).toEqual(["feature:cart"])
  }
  const scope = "repo:https://ada:hunter2hunter2@github.com/acme/shop.git"
  const { claim_keys } = yield* ok(`record --type preference --summary tabs --scope ${scope}`)
  expect(claim_keys[0]).toContain(":POLICY_APPLIES_TO:repo:github.com/acme/shop:")
})

scenario("an entity is found by a name that is a stop word", function* () {
  yield* write(claim("service:who", "OWNED_BY", "team:it"))
  expect(yield* keysIn("graph search-entities IT --type Team")).toEqual(["team:it"])
})

scenario("records that cite one source do not replace each other", function* () {
  const about = "--symptom 'worker exit 137' --scope service:thumbs --source-ref pr:7"
  yield* ok(`record --type bug_pattern --summary 'Worker dies' --reproduction-step 'Upload a TIFF' ${about}`)
  const fix = yield* ok(`record --type fix --summary 'Decode in tiles' ${about}`)
  const bug = Effect.map(ok("search 'worker exit 137'"), ({ items }) => items[0].payload)
  expect(yield* bug).toMatchObject({ description: expect.stringContaining("Upload a TIFF"), fixes: [{}] })
  const { items } = yield* ok("graph read --view prior_occurrences --service thumbs --detail full")
  expect(items[0].breakdown.corroboration).toBe(0.5)
  yield* ok(`graph forget ${fix.entity_key} --force -m wrong`)
  expect(yield* bug).toMatchObject({ description: expect.stringContaining("Upload a TIFF"), fixes: [] })

  for (const path of ["api", "web"])
    yield* ok(`record --type preference --summary 'Use tabs' --scope path:${path} --source-ref pr:7`)
  for (const path of ["api", "web"]) expect(yield* found("tabs", `--scope path:${path}/a.ts`)).toHaveLength(1)
})

scenario("a service is the same however it is spelled, and only then", function* () {
  yield* write(bug("dotted", "upload timeout", "Billing.API"))
  for (const service of ["支付-api", "订单-api"])
    yield* ok(`record --type bug_pattern --summary 'upload timeout ${service}' --scope service:${service}`)
  expect(yield* found("upload timeout", "--scope service:billing-api")).toEqual(["bug_pattern:dotted"])
  expect(yield* found("upload timeout", "--scope service:支付-API")).toHaveLength(1)
})

scenario("a scoped search reaches past any number of better matches in other services", function* () {
  const words = "upload timeout, among many other words that make this a weaker match"
  yield* write(
    bug("own", words, "mine"),
    claim("bug_pattern:everywhere", "REPRODUCES", "repo:shop", { description: words }),
    claim("service:mine", "DEPENDS_ON", "service:other", { description: words }),
    ...Array.from({ length: 200 }, (_, at) => bug(`other-${at}`, "upload timeout", "other")),
  )
  expect((yield* found("upload timeout", "--scope service:mine")).sort()).toEqual([
    "bug_pattern:everywhere",
    "bug_pattern:own",
    "service:mine",
  ])
})
