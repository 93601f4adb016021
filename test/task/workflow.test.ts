import { execFileSync } from "node:child_process"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { releaseStaleClaim, staleClaims, taskOverview } from "../../src/task/mod.ts"
import { branchOf } from "../../src/task/rules/task.ts"
import { answer } from "../support/cli.ts"
import { failure, ids, scenario, task, tasks, writeFile } from "./support.ts"

it.effect("reads are empty and create nothing; the first write creates the project", () =>
  Effect.gen(function* () {
    expect(yield* task("ready")).toEqual({ tasks: [], total: 0 })
    yield* failure("done x-1", "task_not_found", 3)
    expect((yield* answer(["context", "show"])).project).toBeNull()
    expect((yield* task("add A")).id).toBe("default-1")
  }).pipe(Effect.provide(layerTest())),
)

scenario("ready goes by priority, then unfinished dependents, then age", function* () {
  yield* tasks("add old", "add needed", "add urgent --priority 0", "add waiting --after t-2", "add gone --after t-1")
  yield* task("cancel t-5 -m no")
  expect(yield* ids("ready")).toEqual(["t-3", "t-2", "t-1"])
  expect(yield* task("ready --limit 1")).toEqual({
    tasks: [{ id: "t-3", title: "urgent", status: "open", priority: 0 }],
    total: 3,
  })
  expect((yield* task("done T-2")).unblocked).toEqual(["t-4"])
})

scenario("a child inherits its ancestors' dependencies, up to a closed one", function* () {
  yield* tasks("add gate", "add epic --after t-1", "add story --parent t-2", "add step --parent t-3")
  expect(yield* ids("ready")).toEqual(["t-1"])
  yield* task("done t-3 --force -m early")
  expect(yield* ids("ready")).toEqual(["t-1", "t-4"])
})

scenario("a dependency on a superseded task follows the successor", function* () {
  yield* tasks(
    "add old",
    "add next --after t-1",
    "add new",
    "add newer",
    "cancel t-1 --superseded-by t-3",
    "cancel t-3 --superseded-by t-4",
  )
  expect((yield* task("show t-2")).blocked_by).toEqual(["t-4"])
  expect((yield* task("done t-4")).unblocked).toEqual(["t-2"])
})

scenario("a deferred task becomes ready when its time comes, with no write", function* () {
  yield* tasks("add A --defer 2h", "add B --defer forever")
  expect((yield* task("ready --explain")).excluded.map(({ reasons }) => reasons)).toEqual([
    ["deferred until 2026-01-15T14:00:00.000Z"],
    ["deferred indefinitely"],
  ])
  yield* TestClock.adjust("2 hours")
  expect(yield* ids("ready")).toEqual(["t-1"])
})

scenario("eligibility goes by assignee and capabilities, and the unnamed user has it for all", function* () {
  yield* tasks("add A --assignee ada", "add B --needs gpu,cuda", "add C --label ui", "actors set bo --can gpu")
  expect(yield* ids("ready")).toEqual(["t-1", "t-2", "t-3"])
  expect(yield* ids("ready --as bo")).toEqual(["t-3"])
  yield* task("actors set bo --can gpu --can cuda")
  expect(yield* ids("ready --actor bo")).toEqual(["t-2", "t-3"])
  expect((yield* runCli(["task", "ready", "--actor", "bo"])).stderr).toContain("use orlop task ready --as instead")
  expect((yield* task("claim --next --label ui --as bo")).id).toBe("t-3")
  expect((yield* task("actors")).actors).toContainEqual(expect.objectContaining({ name: "bo", claims: ["t-3"] }))
})

scenario("a lease is renewed by the holder's writes, and changes hands only once it expires", function* () {
  yield* tasks("add A", "claim t-1 --as ada --lease 10m")
  yield* TestClock.adjust("9 minutes")
  expect((yield* task("note t-1 still --as ada")).claim.expires_at).toBe("2026-01-15T12:19:00.000Z")
  yield* TestClock.adjust(10 * 60_000 - 1)
  yield* task("note t-1 hello --as bo")
  yield* failure("claim t-1 --as bo", "claimed")
  yield* TestClock.adjust(1)
  expect((yield* task("board")).stale_claims).toMatchObject([{ id: "t-1", holder: "ada" }])
  expect((yield* task("claim t-1 --as bo")).claim).toEqual({ actor: "bo", expires_at: "2026-01-15T12:49:00.000Z" })
  expect((yield* task("inbox --as ada")).items).toMatchObject([{ kind: "lost_claim", from: "bo" }])
  yield* failure("done t-1 --as ada", "claimed")
})

scenario("the unnamed user never renews a live claim, but may finish for its holder", function* () {
  yield* tasks("add A", "add B", "claim t-1", "claim t-2 --as ada", "claim t-2 --as ada")
  yield* failure("claim t-1", "claimed")
  yield* task("done t-2")
  expect((yield* task("log t-2")).events.at(-1)).toMatchObject({
    actor: "tester",
    source: "cli",
    data: { holder: "ada" },
  })
})

scenario("a harness session names the actor, and is recorded on the claim", function* () {
  yield* task("add A")
  const env = { CLAUDE_CODE_SESSION_ID: "0000-12345678" }
  yield* task("claim t-1", { env })
  expect((yield* task("log t-1")).events.at(-1)).toMatchObject({ actor: "claude-12345678", session: "0000-12345678" })
  expect((yield* answer(["context", "show"], { env })).task).toEqual({ id: "t-1", title: "A", source: "your claim" })
})

scenario("repeating a command whose result holds logs nothing", function* () {
  yield* tasks("add A --criterion one", "add B")
  for (const line of [
    "add C --key once",
    "edit t-1 --priority 1 --label x",
    "dep t-2 t-1",
    "undep t-2 t-1",
    "link t-1 t-2",
    "unlink t-1 t-2",
    "evidence t-1 https://example.com/run/1",
    "check t-1 0",
    "criteria add t-2 two",
    "criteria rm t-2 0",
    "claim t-1 --as ada",
    "review t-1 --as ada",
    "review t-1 --reject -m redo",
    "done t-1",
    "reopen t-1 -m again",
    "cancel t-1 -m no",
  ]) {
    const count = (yield* task("log")).events.length
    const first = yield* task(line)
    expect((yield* task(line)).version, line).toBe(first.version)
    expect((yield* task("log")).events.length, line).toBe(count + 1)
  }
})

scenario("a rejected review is open to anyone, and each side hears of it", function* () {
  yield* tasks("add A", "claim t-1 --as ada")
  expect(yield* task("review t-1 --to bo --as ada")).toMatchObject({ status: "in_review", claim: null })
  expect((yield* task("inbox --as bo")).items).toMatchObject([{ kind: "review", task: "t-1" }])
  expect(yield* task("review t-1 --reject -m 'no tests' --as bo")).toMatchObject({ status: "open", assignee: null })
  expect((yield* task("inbox --as bo")).items).toEqual([])
  expect((yield* task("inbox --as ada")).items).toMatchObject([{ kind: "rejection", text: "no tests" }])
})

scenario("mentions and assignments stay in the inbox until acknowledged", function* () {
  yield* tasks("add A --assignee bo", "note t-1 'ask @bo. Mail bo@example.com or (@cy)'")
  const { items } = yield* task("inbox --as bo")
  expect(items.map(({ kind }) => kind)).toEqual(["assignment", "mention"])
  expect((yield* task("inbox --as example.com")).total).toBe(0)
  expect((yield* task(`inbox --as bo --ack ${items[0].seq}`)).total).toBe(1)
  yield* tasks("inbox --as cy --ack 9999", "note t-1 '@cy again'")
  expect((yield* task("inbox --as cy")).total).toBe(1)
})

scenario("criteria keep their numbers, lose their tick when edited or reopened, and freeze when closed", function* () {
  yield* answer(["config", "set", "task.definition_of_done", "documented"])
  yield* tasks(
    "add A --criterion a --criterion b",
    "criteria rm t-1 0",
    "criteria add t-1 c",
    "check t-1 1 2 3",
    "criteria edit t-1 1 bb",
  )
  expect((yield* task("criteria list t-1")).criteria.map(({ index, text, checked }) => [index, text, checked])).toEqual(
    [
      [1, "bb", false],
      [2, "documented", true],
      [3, "c", true],
    ],
  )
  yield* tasks("check t-1 1", "done t-1")
  yield* failure("check t-1 1 --undo", "wrong_state")
  expect((yield* task("reopen t-1 -m more")).criteria.some(({ checked }) => checked)).toBe(false)
})

scenario("the board gives the latest reason verbatim, and forgets closed work after 7 days", function* () {
  yield* tasks("add A", "add B", "add C --defer 30d", "cancel t-1 -m first", "reopen t-1 -m back")
  yield* answer(["task", "cancel", "t-1", "--superseded-by", "t-2", "-m", "  second,\n  as written "])
  expect(yield* task("board")).toMatchObject({
    ready: [{ id: "t-2" }],
    blocked: [{ id: "t-3" }],
    recently_cancelled: [{ id: "t-1", reason: "  second,\n  as written ", superseded_by: "t-2" }],
  })
  yield* TestClock.adjust("8 days")
  expect((yield* task("board")).recently_cancelled).toEqual([])
})

scenario("cancel --cascade closes every descendant, or none if one is held by another", function* () {
  yield* tasks("add epic", "add story --parent t-1", "add step --parent t-2", "claim t-3 --as bo")
  yield* failure("cancel t-1 --cascade -m no --as ada", "claimed")
  expect((yield* task("cancel t-1 --cascade -m no")).cascaded).toEqual(["t-2", "t-3"])
  expect(yield* ids("list --status cancelled")).toHaveLength(3)
})

scenario("list filters, and a search takes its words as text", function* () {
  yield* writeFile("body.md", "\uFEFFÉclair at 100%\r\n")
  yield* tasks("add Alpha --label x --file body.md", "add 'Beta_1' --parent t-1 --label x,y", "claim t-2 --as ada")
  expect((yield* task("show t-1")).body).toBe("Éclair at 100%")
  const searches = {
    "--label x --label y": ["t-2"],
    "--parent t-1": ["t-2"],
    "--holder ada": ["t-2"],
    "--status open": ["t-1"],
    "--search 'éCLAIR alpha'": ["t-1"],
    "--search %": ["t-1"],
    "--search _": ["t-2"],
    '--search "\' or 1=1 --"': [],
  }
  for (const [flags, found] of Object.entries(searches)) expect(yield* ids(`list ${flags}`), flags).toEqual(found)
})

scenario("text stops at 20 rows and strips escapes, while JSON is complete", function* () {
  const plan = {
    plan: "p",
    tasks: Array.from({ length: 23 }, (_, at) => ({ key: `k${at}`, title: "a \u001b[31mtask" })),
  }
  yield* task("apply -", { stdin: JSON.stringify(plan) })
  const { stdout } = yield* runCli(["task", "ready"])
  expect(stdout.match(/^t-\d+/gm)).toHaveLength(20)
  expect(stdout).toContain("and 3 more")
  expect(stdout).not.toContain("\u001b")
  expect(yield* ids("ready")).toHaveLength(23)
  expect((yield* task("log --since 20 --limit 2")).events.map(({ seq }) => seq)).toEqual([21, 22])
})

scenario("a branch is fixed at the first claim, and printed bare", function* () {
  yield* tasks("add 'Café: fix ~the~ login..'", "claim t-1", "edit t-1 --title Other")
  expect((yield* runCli(["task", "branch", "t-1"])).stdout).toBe("t-1-cafe-fix-the-login\n")
  for (const id of ["a..b", "x.lock", "gno-65x.5", "任务-1", "a."]) {
    execFileSync("git", ["check-ref-format", "--branch", branchOf({ id, title: "???", branch: null })])
  }
})

scenario("prime briefs an actor within its budget", function* () {
  yield* tasks("add Mine --criterion 'is tested'", "add Next", "claim t-1 --as ada", "note t-1 'half way @ada'")
  const { prime } = yield* answer(["prime", "--as", "ada"])
  for (const part of [
    "You are ada",
    "t-1: Mine",
    "unmet 0: is tested",
    "half way",
    "mention on t-1",
    "t-2 P2: Next",
    "claim --next --as ada",
  ]) {
    expect(prime).toContain(part)
  }
  for (const budget of [50, 100, 200]) {
    expect((yield* answer(["prime", "--as", "ada", "--budget", String(budget)])).prime.length).toBeLessThanOrEqual(
      budget * 4,
    )
  }
})

scenario("upkeep releases a stale claim only if its holder has not come back", function* () {
  yield* tasks("add A", "add B", "add C --after t-1", "claim t-1 --as ada", "claim t-2 --as bo")
  yield* TestClock.adjust("1 hour")
  expect((yield* taskOverview.serve({ limit: 1 })).counts).toMatchObject({
    ready: 0,
    blocked: 1,
    in_progress: 2,
    stale: 2,
  })
  const seen = yield* staleClaims
  yield* task("note t-2 back --as bo")
  expect(yield* Effect.forEach(seen, (each) => releaseStaleClaim(each, "no sign of life", "engine"))).toEqual([
    true,
    false,
  ])
  expect(yield* task("show t-1")).toMatchObject({ status: "open", notes: [{ text: "no sign of life" }] })
})
