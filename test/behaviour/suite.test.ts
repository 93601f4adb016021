// What tasks and memory do wherever they live. Nothing here may know which backend it runs on.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as TestClock from "effect/TestClock"
import { afterAll } from "vitest"
import { Machine } from "../../src/platform/machine.ts"
import { attempt as attemptLine, bug, claim, found, ok, text, triples, write } from "../graph/support.ts"
import { answer } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { attempt, failure, ids, task, tasks } from "../task/support.ts"
import { backends } from "./backends.ts"

/** Lets time pass on a test clock and on a server's real one. */
const pass = (ms) =>
  Effect.zipRight(
    TestClock.adjust(ms),
    Effect.promise(() => new Promise((resolve) => setTimeout(resolve, ms))),
  )

describe.each(backends)("on $name", ({ layer, skip = false }) => {
  const runtime = ManagedRuntime.make(layer)
  afterAll(() => runtime.dispose())

  /** Runs in a new project and folder. `t(1)` is the id of its first task. */
  const scenario = (name: string, body) =>
    it.skipIf(skip)(name, () =>
      Effect.gen(function* () {
        const project = `p${crypto.randomUUID().slice(0, 7)}`
        const machine = yield* Machine
        const cwd = join(machine.cwd, project)
        mkdirSync(cwd)
        yield* ok(`project create ${project}`)
        yield* Effect.provideService(
          Effect.gen(() => body({ project, cwd, t: (n) => `${project}-${n}` })),
          Machine,
          { ...machine, cwd, env: { ...machine.env, ORLOP_PROJECT: project } },
        )
      }).pipe(runtime.runPromise),
    )

  scenario("a task goes from ready to done, and frees what waited for it", function* ({ t }) {
    yield* tasks("add Schema --criterion 'It migrates' --label db", `add API --after ${t(1)} --priority 0`)
    expect(yield* ids("ready")).toEqual([t(1)])
    yield* failure(`claim ${t(2)} --as bo`, "blocked")
    expect(yield* task("claim --next --as ada")).toMatchObject({ id: t(1), claim: { actor: "ada" } })
    expect(yield* failure(`done ${t(1)} --as ada`, "unchecked_criteria")).toMatchObject({
      missing: [expect.stringContaining("It migrates")],
      hint: `orlop task check ${t(1)} 0 --as ada`,
    })
    yield* task(`check ${t(1)} 0 --as ada`)
    expect(yield* task(`done ${t(1)} --as ada`)).toMatchObject({ status: "done", unblocked: [t(2)] })
    expect(yield* ids("list --status done --label db")).toEqual([t(1)])
    expect((yield* task(`log ${t(1)}`)).events.map(({ actor }) => actor)).toContain("ada")
    expect(yield* text("task board")).toContain("API")
    expect(yield* text("prime --as bo")).toContain(`${t(2)} P0: API`)
  })

  scenario("mistakes have their own exit codes, and change nothing", function* ({ t }) {
    yield* tasks("add One", `add Two --after ${t(1)}`)
    expect((yield* failure(`show ${t(11)}`, "task_not_found", 3)).message).toContain(t(11))
    yield* failure(`dep ${t(1)} ${t(2)}`, "cycle")
    expect((yield* failure("claim --next --lease 0s", "usage", 64)).message).toMatch(/^--lease must /)
    yield* failure(`edit ${t(1)} --title Stale --if-version 7`, "version_conflict")
    expect((yield* attempt("apply -", { stdin: "tasks: 3" })).exitCode).toBe(65)
    expect(yield* attemptLine("task list --project nowhere")).toMatchObject({ exitCode: 3 })
    expect(yield* task(`show ${t(1)}`)).toMatchObject({ title: "One", after: [], version: 1 })
  })

  scenario("of agents that race, each task goes to exactly one", function* ({ t }) {
    yield* tasks("add A", "add B", "add C")
    const agents = Array.from({ length: 8 }, (_, n) => attempt(`claim --next --as agent${n}`))
    const results = yield* Effect.all(agents, { concurrency: "unbounded" })
    const won = results.flatMap(({ exitCode, json }) => (exitCode === 0 ? [json.id] : []))
    expect(won.sort()).toEqual([t(1), t(2), t(3)])
    expect(results.filter(({ json }) => json.error === "nothing_ready")).toHaveLength(5)
  })

  scenario("a claim holds until its lease runs out", function* ({ t }) {
    yield* tasks("add Long", "add Short", `claim ${t(1)} --as ada`, `claim ${t(2)} --as ada --lease 0.05s`)
    yield* pass(60)
    yield* failure(`claim ${t(1)} --as bo`, "claimed")
    expect(yield* task(`claim ${t(2)} --as bo`)).toMatchObject({ claim: { actor: "bo" } })
  })

  scenario("notes reach inboxes, and a reviewer can send work back", function* ({ t }) {
    yield* tasks("add Patch", `claim ${t(1)} --as ada`, `note ${t(1)} '@bo please look' --as ada`)
    expect(JSON.stringify(yield* task("inbox --as bo"))).toContain("please look")
    yield* task(`review ${t(1)} --to bo --as ada`)
    expect(yield* task(`review ${t(1)} --reject -m untested --as bo`)).toMatchObject({ assignee: null })
    expect((yield* task(`show ${t(1)}`)).handover.at(-1)).toMatchObject({ step: "rejected", text: "untested" })
    yield* tasks(`claim ${t(1)} --as ada`, `review ${t(1)} --to bo --as ada`)
    expect(yield* task(`done ${t(1)} --as bo`)).toMatchObject({ status: "done" })
  })

  scenario("verify commands run on the caller's machine, once trusted, and a failure is kept", function* ({ t, cwd }) {
    const plan = "plan: p\ntasks:\n  - { key: a, title: A, criteria: [{ text: Built, verify: test -f built }] }"
    yield* task("apply -", { stdin: plan })
    yield* task(`claim ${t(1)} --as ada`)
    yield* failure(`done ${t(1)} --as ada`, "verify_untrusted")
    yield* task(`criteria trust ${t(1)} --write`)
    yield* failure(`done ${t(1)} --as ada`, "verify_failed")
    expect((yield* task(`log ${t(1)}`)).events.map(({ type }) => type)).toContain("verified")
    writeFileSync(join(cwd, "built"), "")
    expect((yield* task(`evidence ${t(1)} built --as ada`)).evidence.at(-1)).toMatchObject({
      kind: "file",
      ref: "built",
    })
    expect(yield* task(`done ${t(1)} --as ada`)).toMatchObject({ status: "done" })
  })

  scenario("a worktree is made on the caller's machine", function* ({ t, cwd }) {
    makeRepository(cwd)
    yield* tasks("add Tree", `claim ${t(1)} --as ada`)
    const { workspace } = yield* task(`workspace add ${t(1)} --as ada`)
    expect(yield* task(`workspace show ${t(1)}`)).toMatchObject({ path: workspace, present: true })
    expect((yield* answer(["context", "show"], { cwd: workspace })).task).toMatchObject({
      id: t(1),
      source: "workspace",
    })
    yield* task(`workspace release ${t(1)} --as ada`)
    expect(existsSync(workspace)).toBe(false)
  })

  scenario("a plan applies once, and a dry run or a cycle leaves nothing", function* () {
    const steps = Array.from({ length: 150 }, (_, n) => ({
      key: `k${n}`,
      title: `Step ${n}`,
      after: n ? [`k${n - 1}`] : [],
    }))
    const stdin = JSON.stringify({ plan: "long", tasks: steps })
    yield* task("apply - --dry-run", { stdin })
    yield* failure("apply -", "cycle", 2, { stdin: stdin.replace('"after":[]', '"after":["k149"]') })
    expect(yield* ids("list")).toEqual([])
    expect((yield* task("apply -", { stdin })).created).toHaveLength(150)
    expect((yield* task("apply -", { stdin })).unchanged).toHaveLength(150)
    expect((yield* task("ready")).tasks).toMatchObject([{ title: "Step 0" }])
  })

  scenario("tasks keep their text, and survive export and import", function* ({ project, t }) {
    const title = `Ünï 😀 "q" 100% a_b; drop table tasks --`
    yield* tasks(`add '${title}' --key once`, `add '${title}' --key once`, `add Child --parent ${t(1)}`)
    expect(yield* ids("list --search '100% a_b'")).toEqual([t(1)])
    expect(yield* task(`cancel ${t(1)} --cascade -m dropped`)).toMatchObject({ title, cascaded: [t(2)] })
    yield* ok(`project create ${project}x`)
    expect(yield* ids(`list --project ${project}x`)).toEqual([])
    const stdin = (yield* task("export")).export
    expect(yield* task(`import - --project ${project}x`, { stdin })).toMatchObject({ created: 2 })
    expect(yield* task(`import - --project ${project}x`, { stdin })).toMatchObject({ created: 0, unchanged: 2 })
  })

  scenario("memory finds what was recorded, in its own project only", function* ({ project }) {
    const record =
      "record --type fix --summary 'Decode TIFF files in tiles' --symptom 'thumbnail worker killed, exit 137'"
    expect(yield* ok(`${record} --scope service:thumbs`)).toMatchObject({ changed: true })
    expect(yield* ok(`${record} --scope service:thumbs`)).toMatchObject({ changed: false })
    yield* write(bug("deadlock", "Checkout deadlocks when two carts share a coupon"))
    expect(yield* found("thumbnails killing workers")).toEqual(["bug_pattern:thumbnail-worker-killed-exit-137"])
    expect(yield* found('"coupon" AND (deadlock* OR')).toEqual(["bug_pattern:deadlock"])
    expect(yield* found("quarterly payroll")).toEqual([])
    expect(yield* text("resolve 'the thumbnail worker is killed' --scope service:thumbs")).toContain("in tiles")
    yield* ok(`project create ${project}x`)
    expect(yield* found("coupon", `--project ${project}x`)).toEqual([])
  })

  scenario("a claim brings what memory holds on its task", function* () {
    yield* write(bug("deadlock", "Checkout deadlocks when two carts share a coupon"))
    yield* ok("task add 'Mend the checkout deadlock with a shared coupon'")
    expect((yield* ok("task claim --next")).memory).toMatchObject([{ key: "bug_pattern:deadlock" }])
  })

  scenario("secrets are taken out before they are stored", function* () {
    const token = `ghp_${"a1B2c3".repeat(6)}`
    expect(yield* ok(`record --type preference --summary 'Deploy with ${token}'`)).toMatchObject({ redacted: true })
    expect(yield* text("graph export -")).not.toContain(token)
  })

  scenario("a plan commits once, and a retraction keeps the history", function* () {
    const operations = [
      claim("service:api", "DEPENDS_ON", "service:db"),
      claim("service:web", "DEPENDS_ON", "service:api"),
    ]
    const { plan_id } = yield* ok("graph propose", { operations })
    expect(yield* triples()).toEqual([])
    const { diff } = yield* ok(`graph commit ${plan_id} --approved-by ada`)
    expect(yield* ok(`graph commit ${plan_id}`)).toMatchObject({ already_committed: true })
    expect(yield* text("graph neighborhood --entity service:web --depth 2")).toContain("service:db")
    yield* pass(10)
    yield* ok(`graph retract ${diff.claim_keys.find((key) => key.includes("service:db"))} -m moved`)
    expect(yield* triples()).toEqual(["service:web DEPENDS_ON service:api"])
    expect(yield* text("graph history --entity service:db")).toContain("moved")
    expect(
      (yield* attemptLine("graph mutate", { operations: [claim("service:a", "ADORES", "service:b")] })).exitCode,
    ).toBe(65)
  })

  scenario("an inbox item is in memory only once it is applied", function* () {
    const mutation = { operations: [bug("flaky", "The websocket test is flaky on slow runners")] }
    const { item } = yield* ok("graph inbox add --summary Flaky --dedupe-key ws --file -", mutation)
    expect((yield* ok("graph inbox add --summary Flaky --dedupe-key ws --source-ref again")).item.id).toBe(item.id)
    expect(yield* found("websocket")).toEqual([])
    yield* ok(`graph inbox apply ${item.id}`)
    expect(yield* found("websocket")).toEqual(["bug_pattern:flaky"])
  })

  scenario("memory survives a snapshot, and forgetting leaves no trace", function* ({ project, cwd }) {
    const operations = Array.from({ length: 120 }, (_, n) => bug(`b${n}`, `Failure number ${n} of zebra${n}`))
    yield* ok("graph bulk apply --chunk-size 50 --approved-by ada", { operations })
    yield* ok("graph export memory.json")
    expect(JSON.parse(readFileSync(join(cwd, "memory.json"), "utf8")).claims).toHaveLength(120)
    yield* ok(`project create ${project}x`)
    yield* ok(`graph import memory.json --yes --project ${project}x`)
    expect(yield* triples(`--project ${project}x`)).toEqual(yield* triples())

    expect((yield* attemptLine("graph forget bug_pattern:b77")).exitCode).toBe(2)
    yield* ok("graph forget bug_pattern:b77 --force -m wrong")
    expect(yield* text("graph export -")).not.toContain("zebra77")
    yield* ok("graph repair --yes")
    expect(yield* found("zebra78")).toEqual(["bug_pattern:b78"])
    expect((yield* ok("graph quality summary")).project_id).toMatch(/^proj_/)
    yield* ok("project reset --confirm")
    expect(yield* triples()).toEqual([])
  })

  scenario("a forgotten task leaves the log, frees what waited, and is not imported again", function* ({ t, cwd }) {
    yield* tasks("add 'Renew the zebra contract'", `add Ship --after ${t(1)}`, "add 'Paint the zebra house'")
    writeFileSync(join(cwd, "tasks.jsonl"), yield* text("task export"))
    yield* failure(`forget ${t(1)}`, "task_not_forgotten")
    expect((yield* task(`forget ${t(1)} --force -m private`)).unblocked).toEqual([t(2)])
    yield* task(`forget ${t(3)} --text-only --force -m private`)
    expect(yield* task("import tasks.jsonl")).toMatchObject({ created: 0, skipped: 2 })
    expect(yield* text("task export")).not.toContain("zebra")
    expect((yield* task("ready")).tasks.map(({ title }) => title)).toEqual(["Ship", "[forgotten]"])
  })

  scenario("an archived project can be read but not changed", function* ({ project, t }) {
    yield* task("add Kept")
    yield* ok(`project archive ${project}`)
    yield* failure("add Late", "project_archived")
    expect(yield* ids("list")).toEqual([t(1)])
  })
})
