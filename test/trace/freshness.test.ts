import { existsSync, mkdirSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import { accessOf, parametersOf } from "../../src/contract/mod.ts"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { inRealTime } from "../../src/platform/real-time.ts"
import { LocalDatabases } from "../../src/store/mod.ts"
import { RefreshPatience } from "../../src/trace/corpus/freshness.ts"
import { repository } from "../loop/support.ts"
import { fails, passes, says } from "../loop/transcript.ts"
import { answer, orlop } from "../support/cli.ts"
import { allCommands } from "../support/commands.ts"
import { newKey, served } from "../support/server.ts"
import { append, at, claude, claudePath, codex, onMachine, orderedId, put, sync } from "./fixtures.ts"

let responses = 0
const turn = () => [claude.user("Go on"), claude.assistant(`msg_${++responses}`, "Done.")]
const counted = (...flags) => Effect.map(answer(["trace", "usage", ...flags]), ({ total }) => total.responses)
const scenario = (name, body) =>
  it.effect(
    name,
    onMachine((machine) => Effect.scoped(Effect.gen(() => body(machine)))),
  )

const holdWriterLock = (env) =>
  Effect.flatMap(LocalDatabases, ({ lock }) => lock(join(env.ORLOP_HOME, "trace/locks/writer")))
const impatiently = Effect.provideService(RefreshPatience, 0)

/** The names of the database files that a command opens or locks. */
const filesUsedBy = (argv, options?) =>
  Effect.gen(function* () {
    const real = yield* LocalDatabases
    const used = []
    const noting =
      (use) =>
      (path, ...rest) => {
        used.push(path.replace(/.*[\\/]/, ""))
        return use(path, ...rest)
      }
    const spy = { ...real, open: noting(real.open), lock: noting(real.lock) }
    yield* Effect.provideService(runCli(argv, options), LocalDatabases, spy)
    return used
  })

const ARGUMENTS = {
  "trace embed": ["--all"],
  "trace export": ["work"],
  "trace forget": ["--before", "2001-01-01"],
  "trace publish": ["shared"],
  "trace query": ["select 1"],
  "trace resume": ["work"],
  "trace search": ["hello"],
  "trace show": ["work"],
  why: ["HEAD"],
}
/** They fill the corpus, or say how far behind it is. */
const ABOUT_THE_CORPUS = /^(trace (materialize|import|status|cron \w+)|status)$/
/** They ask another process or a server. */
const REACH_OUT = /^(doctor|daemon|cloud|ledger|auth|github|linear|jira|confluence|whoami|backend|engine model)\b/

scenario("every command that answers from the corpus first reads what is new, unless told not to", function* () {
  const shop = yield* repository()
  const { cwd } = shop
  yield* shop.run("task", "add", "One")
  yield* shop.run("task", "claim", "shop-1")
  shop.transcript("work", [fails("npm test", "Error: no client"), passes("npm run generate"), passes("npm test")])
  const { lessons } = yield* shop.run("learn")
  yield* shop.run("learn", "accept", lessons[0].id)

  const fresh = []
  for (const command of yield* allCommands) {
    const { path } = command
    const parameters = parametersOf(command)
    const needed = parameters.filter(({ required }) => required).map(({ field }) => field)
    const given = ARGUMENTS[path] ?? (path.startsWith("task") && needed.join() === "id" ? ["shop-1"] : [])
    const argv = [...path.split(" "), ...given]
    if (!parameters.some(({ negation }) => negation === "--no-refresh")) {
      if (ABOUT_THE_CORPUS.test(path)) continue
      expect(
        parameters.map(({ field }) => field),
        path,
      ).not.toContain("corpus_root")
      if (!path.startsWith("trace")) expect(accessOf(command).reach, path).not.toBe("transcripts")
      if (command.effect === "reads" && !REACH_OUT.test(path))
        expect(yield* filesUsedBy(argv, { cwd }), path).not.toContain("catalog.db")
      continue
    }
    const isBehind = Effect.map(shop.run("trace", "status"), ({ stale }) => stale)
    shop.transcript(`new-${fresh.length}`, [says("Hello.")])
    yield* answer([...argv, "--no-refresh"], { cwd })
    expect(yield* isBehind, `${path} --no-refresh`).toBe(true)
    yield* answer(argv, { cwd })
    expect(yield* isBehind, path).toBe(false)
    fresh.push(path)
  }
  expect(fresh).toEqual(expect.arrayContaining(["digest", "learn stats", "task show", "trace usage", "trace forget"]))
})

scenario("an answer has the latest response, and says as of when", function* ({ session }) {
  const file = session("a", turn())
  expect(yield* counted()).toBe(1)
  append(file, turn())
  yield* TestClock.adjust("1 hour")
  expect(yield* answer(["trace", "usage", "--no-refresh"])).toMatchObject({
    total: { responses: 1 },
    as_of: "2026-01-15T12:00:00.000Z",
  })
  expect(yield* counted()).toBe(2)
  yield* TestClock.adjust("1 hour")
  expect((yield* answer(["trace", "usage"])).as_of).toBe("2026-01-15T14:00:00.000Z")
})

scenario("with nothing to read no file is made, and with nothing new none is locked or changed", function* (machine) {
  const { ORLOP_HOME } = machine.env
  for (const argv of ["trace usage", "trace list", "trace failures", "trace statusline", "learn"])
    yield* answer(argv.split(" "))
  expect(existsSync(join(ORLOP_HOME, "trace"))).toBe(false)
  machine.session("a", turn())
  yield* counted()
  const changed = () => statSync(join(ORLOP_HOME, "trace/catalog.db")).mtimeMs
  const before = changed()
  expect(yield* filesUsedBy(["trace", "usage"])).toEqual(["catalog.db"])
  expect(changed()).toBe(before)
})

scenario("a reader waits for the pass that is under way", function* ({ env, session }) {
  session("a", turn())
  const reader = yield* Effect.scoped(
    Effect.gen(function* () {
      yield* holdWriterLock(env)
      return yield* Effect.tap(Effect.forkDaemon(counted()), inRealTime(Effect.sleep(200)))
    }),
  )
  expect(yield* Fiber.join(reader)).toBe(1)
})

scenario("an answer that could not wait is partial, in every format", function* ({ env, session }) {
  session("whole", turn())
  const file = session("growing", turn())
  yield* sync()
  yield* holdWriterLock(env)
  expect(yield* counted()).toBe(2)
  append(file, turn())
  const not_read = [expect.stringMatching(/stale.* 1 session: the corpus is locked/)]
  for (const argv of ["trace usage", "trace list", "trace show growing", "digest", "learn"])
    expect(yield* impatiently(orlop(argv.split(" "))), argv).toMatchObject({ exitCode: 5, json: { not_read } })
  yield* impatiently(answer(["trace", "show", "whole"]))

  const query = (...flags) => impatiently(runCli(["trace", "query", "select count(*) n from sessions", ...flags]))
  const [json, csv] = [yield* query(), yield* query("--format", "csv")]
  expect([json.exitCode, JSON.parse(json.stdout), JSON.parse(json.stderr)]).toEqual([5, [{ n: 2 }], { not_read }])
  expect(csv).toMatchObject({ exitCode: 5, stdout: expect.stringMatching(/^n\s+2\s+$/), stderr: not_read[0] })
  expect(yield* runCli(["trace", "statusline"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("not all read"),
  })
})

scenario("prime, hooks and everyday task commands wait for no pass", function* ({ env }) {
  const shop = yield* repository()
  const { cwd } = shop
  shop.transcript("a", [says("Hello.")])
  for (const argv of ["task add One", "task show shop-1", "task claim shop-1", "task list", "prime"])
    expect(yield* filesUsedBy(argv.split(" "), { cwd }), argv).not.toContain("writer")
  const stdin = JSON.stringify({ session_id: "a", cwd, hook_event_name: "SessionStart", source: "startup" })
  expect(yield* filesUsedBy(["hook", "claude"], { stdin })).not.toContain("writer")
  yield* holdWriterLock(env)
  expect((yield* shop.run("task", "show", "shop-1")).not_read).toHaveLength(1)
  expect((yield* impatiently(orlop(["task", "cost", "shop-1"], { cwd }))).exitCode).toBe(5)
})

scenario("a file that cannot be read is named, unless the answer is about another session", function* (machine) {
  machine.session("sound", turn())
  mkdirSync(claudePath(machine.env, "broken.jsonl"))
  expect(yield* orlop(["trace", "usage"])).toMatchObject({
    exitCode: 5,
    json: { total: { responses: 1 }, not_read: [expect.stringContaining("broken.jsonl")] },
  })
  yield* answer(["trace", "export", "sound"])
})

scenario("a session past its time is in no answer, though nothing is new", function* ({ session }) {
  session("a", turn())
  yield* answer(["config", "set", "trace.keep_days", "2"])
  expect(yield* counted()).toBe(1)
  yield* TestClock.adjust("3 days")
  expect(yield* counted()).toBe(0)
})

scenario("a named corpus follows this machine only as far as this machine filled it", function* (machine) {
  const { cwd, env, session, rollout } = machine
  const file = session("a", turn())
  const given = put(join(cwd, "given/projects/x/b.jsonl"), turn())
  yield* sync("--corpus-root", "mine")
  yield* sync("--corpus-root", "claude", "--agent", "claude")
  yield* sync("--corpus-root", "chosen", "--sessions", "a")
  yield* sync("--corpus-root", "sourced", "--source-root", "given")
  yield* answer(["trace", "import", given, "--corpus-root", "imported"])
  yield* answer(["trace", "materialize", "--corpus-root", "theirs"])
  rmSync(join(cwd, "theirs/follows"), { recursive: true })
  put(join(cwd, "theirs/follows/0123456789abcdef.all"), "")

  append(file, turn())
  const id = orderedId(1)
  rollout(id, [codex.meta(id), codex.context(), codex.say("assistant", "Hi"), codex.tokens([10, 5])])
  const expected = { mine: 3, claude: 2, chosen: 1, sourced: 1, imported: 1, theirs: 1, mistyped: 0 }
  for (const [root, count] of Object.entries(expected)) expect(yield* counted("--corpus-root", root), root).toBe(count)
  expect(existsSync(join(cwd, "mistyped"))).toBe(false)
  expect(yield* counted("--corpus-root", join(env.ORLOP_HOME, "trace"))).toBe(3)
})

scenario("requests that reach a server together all get the whole answer", function* ({ session }) {
  const key = yield* newKey("reader", "--role", "admin")
  const { call } = yield* served()
  for (const name of ["a", "b", "c"]) session(name, turn())
  const answers = yield* Effect.all(
    Array.from({ length: 8 }, () => call("v1/trace/usage", { key })),
    { concurrency: "unbounded" },
  )
  for (const each of answers) expect(each).toMatchObject({ status: 200, json: { total: { responses: 3 } } })
})

it.effect(
  "the status line reads its own session at once, subagents included, and the others within half a minute",
  onMachine(function* ({ session }) {
    let serial = 0
    const spent = () => claude.assistant(`msg_line_${++serial}`, "Done.", { output_tokens: 1 }, { timestamp: at(0) })
    const outputs = Effect.map(
      orlop(["trace", "statusline"], { stdin: JSON.stringify({ session_id: "own" }) }),
      ({ json }) => [json.session.output, json.today.output],
    )
    yield* TestClock.setTime(Date.parse(at(60)))
    const [own, other] = ["own", "other"].map((name) => session(name, [spent()]))
    yield* sync()
    expect(yield* outputs).toEqual([1, 2])
    for (const file of [own, other]) append(file, [spent()])
    session("own/subagents/agent-a.jsonl", [spent()])
    expect(yield* outputs).toEqual([3, 4])
    yield* TestClock.adjust("30 seconds")
    expect(yield* outputs).toEqual([3, 5])
  }),
)
