import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { ok } from "../graph/support.ts"
import { editing, repository } from "../loop/support.ts"
import { passes, person, poolEpisode, says } from "../loop/transcript.ts"
import { filesHolding } from "../support/bytes.ts"
import { orlop } from "../support/cli.ts"
import { git } from "../support/git.ts"
import { newKey, scenario, testServer } from "../support/server.ts"
import { codex, orderedId, put, rolloutPath } from "../trace/fixtures.ts"
import * as opencode from "../trace/opencode-fixtures.ts"

const MARKER = "quokkafjord"
const SURE = ["--force", "-m", "it is private"]

const test = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const machine = yield* Machine
      const shop = yield* repository()
      const at = (name) => join(machine.cwd, name)
      yield* body({
        ...shop,
        machine,
        at,
        holding: (folder = machine.home, marker = MARKER) => Effect.promise(() => filesHolding(folder, marker)),
        /** Leaves a copy of everything in the home. */
        setAside: Effect.zipRight(
          shop.run("backup", at("now.tgz"), "--overwrite"),
          shop.run("restore", at("now.tgz"), ...SURE),
        ),
        put: (name, text) => put(join(machine.home, name), text),
      })
    }).pipe(Effect.provide(layerTest({ env: { ORLOP_BACKEND: "sqlite" } }))),
  )

describe("task forget", () => {
  const TITLE = `Renew the ${MARKER} contract`
  const withTasks = function* ({ run, text, at, cwd }) {
    yield* run("task", "add", "Launch")
    yield* run("task", "add", TITLE, "--parent", "shop-1", "--label", MARKER, "--verify", `test -f ${MARKER}.txt`)
    yield* run("task", "add", "Ship", "--after", "shop-2", "--from", "shop-2")
    yield* run("task", "note", "shop-2", `Call ${MARKER} on Monday`)
    yield* run("task", "edit", "shop-2", "--body", `Terms:\n${MARKER} pays first`)
    const { workspace } = yield* run("task", "workspace", "add", "shop-2")
    git(cwd, "worktree", "remove", workspace)
    writeFileSync(at("tasks.jsonl"), yield* text("task", "export"))
  }

  test("leaves no byte of a task, frees what waited for it, and keeps it from coming back", function* (scene) {
    const { run, at, cwd, holding, setAside, put, machine } = scene
    yield* withTasks(scene)
    yield* run("project", "create", "copy")
    yield* run("task", "import", at("tasks.jsonl"), "--project", "copy")
    git(cwd, "commit", "--allow-empty", "-m", `${TITLE} at last`)
    yield* run("ledger", "ingest")
    put("engine/runs/1/briefing.md", `Your task is shop-2: ${TITLE}\nBe brief.\n`)
    const { set_aside } = yield* setAside
    const { events } = yield* run("task", "log")
    expect(yield* orlop(["task", "forget", "shop-2"], { cwd })).toMatchObject({
      exitCode: 2,
      json: { message: expect.stringContaining("shop-2 in copy") },
    })
    expect((yield* holding()).length).toBeGreaterThan(4)

    const { forgotten, unblocked } = yield* run("task", "forget", "SHOP-2", ...SURE)
    expect([forgotten.length, unblocked.sort()]).toEqual([2, ["shop-1", "shop-3"]])
    expect(yield* holding()).toEqual([])
    expect(readFileSync(join(machine.home, "engine/runs/1/briefing.md"), "utf8")).toContain("[forgotten]\nBe brief.")
    expect(yield* run("task", "show", "shop-3")).toMatchObject({ after: [], links: [] })
    expect(yield* run("task", "import", at("tasks.jsonl"))).toMatchObject({ created: 0, skipped: 1 })
    yield* run("ledger", "ingest")
    expect(yield* holding()).toEqual([])
    expect((yield* run("task", "add", "Next")).id).toBe("shop-4")
    expect((yield* run("task", "log", "shop-4")).events[0].seq).toBeGreaterThan(events.at(-1).seq)

    yield* run("restore", set_aside[0], ...SURE)
    expect((yield* run("task", "list")).tasks.map(({ title }) => title)).toEqual(["Launch", "Ship"])
  })

  test("with --text-only keeps its state and place, in an export that can be imported", function* (scene) {
    const { run, text, at, holding } = scene
    yield* withTasks(scene)
    yield* run("task", "claim", "shop-2")
    yield* run("task", "forget", "shop-2", "--text-only", ...SURE)
    yield* run("task", "import", at("tasks.jsonl"))
    expect(yield* holding()).toEqual([])
    const kept = { title: "[forgotten]", status: "in_progress", parent: "shop-1", labels: [], criteria: [] }
    expect(yield* run("task", "show", "shop-2")).toMatchObject(kept)
    expect((yield* run("task", "ready")).tasks).toEqual([])
    writeFileSync(at("after.jsonl"), yield* text("task", "export"))
    yield* run("project", "create", "copy")
    expect(yield* run("task", "import", at("after.jsonl"), "--project", "copy")).toMatchObject({ created: 3 })
  })

  test("takes the title out of the engine's proposals, which still work", function* ({ run, holding }) {
    yield* run("config", "set", "engine.agents", JSON.stringify({ helper: { command: ["true"] } }))
    yield* run("engine", "autonomy", "mode", "delegated")
    yield* run("engine", "setup", "--workspace", "--agent", "helper", "--activate")
    for (const title of [TITLE, "Second"]) yield* run("task", "add", title, "--label", "agent")
    expect(JSON.stringify(yield* run("engine", "run", "--once"))).toContain(MARKER)
    yield* run("task", "forget", "shop-1", ...SURE)
    expect(yield* holding()).toEqual([])
    yield* TestClock.adjust("5 minutes")
    expect(JSON.stringify(yield* run("engine", "run", "--once"))).toContain("Second")
    expect(yield* holding()).toEqual([])
  })

  for (const [flags, after] of [
    [[], []],
    [["--text-only"], ["shop-2"]],
  ])
    test(`lets no later import take another task for it (${flags[0] ?? "whole"})`, function* ({ run, text, at }) {
      const theirs = (...argv) => text(...argv, "--project", "theirs")
      const receive = Effect.gen(function* () {
        writeFileSync(at("theirs.jsonl"), yield* theirs("task", "export"))
        yield* run("task", "import", at("theirs.jsonl"))
      })
      yield* run("task", "add", "Ours")
      yield* run("project", "create", "theirs")
      writeFileSync(at("one.jsonl"), JSON.stringify({ id: "shop-1", title: TITLE, status: "open" }))
      yield* theirs("task", "import", at("one.jsonl"))
      yield* receive
      yield* theirs("task", "add", "Follow up", "--after", "shop-1")
      const later = yield* theirs("task", "export")
      yield* run("task", "forget", "shop-2", ...flags, ...SURE)
      writeFileSync(at("theirs.jsonl"), later)
      yield* run("task", "import", at("theirs.jsonl"))
      expect(yield* run("task", "show", "theirs-1")).toMatchObject({ title: "Follow up", after })
    })

  test("keeps out another tracker's task, though its file gives no time", function* ({ run, at, holding }) {
    const tasks = [
      { id: 1, title: TITLE, status: "pending", dependencies: [] },
      { id: 2, title: "Other", status: "pending", dependencies: [1] },
    ]
    writeFileSync(at("tasks.json"), JSON.stringify({ master: { tasks } }))
    yield* run("task", "import", at("tasks.json"))
    const [{ id }] = (yield* run("task", "ready")).tasks
    yield* run("task", "forget", id, ...SURE)
    expect(yield* run("task", "import", at("tasks.json"))).toMatchObject({ created: 0, skipped: 1 })
    expect((yield* run("task", "ready")).tasks).toMatchObject([{ title: "Other" }])
    expect(yield* holding()).toEqual([])
  })

  test("reaches a task that only a restore's copy still has", function* ({ run, at, cwd, holding }) {
    yield* run("task", "add", "Launch")
    yield* run("backup", at("early.tgz"))
    yield* run("task", "add", TITLE)
    yield* run("restore", at("early.tgz"), ...SURE)
    yield* run("task", "forget", "shop-2", ...SURE)
    expect(yield* holding()).toEqual([])
    expect((yield* runCli(["task", "forget", "shop-9", ...SURE], { cwd })).exitCode).toBe(3)
  })
})

scenario("a forget on a server clears the client's logs and trust records too", function* () {
  const { url, there } = yield* testServer()
  const env = { ORLOP_URL: url, ORLOP_API_KEY: yield* there(newKey("dev", "--role", "admin")) }
  yield* Effect.gen(function* () {
    const { run } = yield* repository()
    const { home } = yield* Machine
    const [title, rule] = [`Renew the ${MARKER} contract`, `Never bill ${MARKER} twice`]
    const { id } = yield* run("task", "add", title, "--verify", `DB_PASSWORD=${MARKER} ./check`, "--verify", "npm test")
    yield* run("task", "add", "Other", "--verify", "npm test")
    const { entity_key } = yield* run("record", "--type", "preference", "--summary", rule)
    put(join(home, "engine/runs/1/briefing.md"), `${title}\n${rule}\n`)
    const holding = (text) => Effect.promise(() => filesHolding(home, text))
    expect(yield* holding(MARKER)).toHaveLength(2)
    const answers = [yield* run("task", "forget", id, ...SURE), yield* run("graph", "forget", entity_key, ...SURE)]
    expect(JSON.stringify(answers)).not.toContain(MARKER)
    expect(yield* holding(MARKER)).toEqual([])
    expect(yield* holding("npm test")).toHaveLength(1)

    const fix = `Restart ${MARKER} before the tests`
    yield* run("record", "--type", "fix", "--summary", fix)
    put(join(home, "engine/runs/2/briefing.md"), fix)
    expect(JSON.stringify(yield* run("project", "reset", "--confirm"))).not.toContain(MARKER)
    expect(yield* holding(MARKER)).toEqual([])
  }).pipe(Effect.provide(Layer.fresh(layerTest({ env }))))
})

describe("trace.keep_days", () => {
  const withOldSession = function* ({ run, transcript, machine }) {
    transcript("old", [person(`Migrate ${MARKER}`), says("Done")], { from: "2026-01-01T10:00:00Z" })
    transcript("new", [person("Now the docs"), says("Done")], { from: "2026-03-01T10:00:00Z" })
    yield* TestClock.setTime(Date.parse("2026-03-02T10:00:00Z"))
    yield* run("trace", "materialize")
    rmSync(join(machine.env.CLAUDE_CONFIG_DIR, "projects"), { recursive: true })
  }

  test("reaches a corpus that a restore set aside", function* (scene) {
    const { run, holding, setAside } = scene
    yield* withOldSession(scene)
    const { set_aside } = yield* setAside
    yield* run("config", "set", "trace.keep_days", "30")
    yield* run("trace", "materialize")
    expect(yield* holding()).toEqual([])
    expect(yield* holding(set_aside.at(-1), "Now the docs")).not.toEqual([])
  })

  test("in a backup is not taken over by a home that has sessions of its own", function* (scene) {
    const { run, at } = scene
    yield* run("config", "set", "trace.keep_days", "30")
    yield* run("backup", at("theirs.tgz"))
    yield* run("config", "unset", "trace.keep_days")
    expect(yield* run("restore", at("theirs.tgz"), ...SURE)).toMatchObject({ settings: ["trace.keep_days"] })
    yield* run("config", "unset", "trace.keep_days")
    yield* withOldSession(scene)
    yield* run("restore", at("theirs.tgz"), "--only", "store", ...SURE)
    expect((yield* run("trace", "list")).sessions).toHaveLength(2)
  })
})

describe("memory", () => {
  const RULE = `Never bill ${MARKER} twice`
  const withMemory = function* ({ run, setAside, put }) {
    yield* run("record", "--type", "preference", "--summary", "Indent with tabs")
    const recorded = yield* run("record", "--type", "preference", "--summary", RULE)
    put("engine/runs/1/output.log", `${JSON.stringify({ text: `The rules say: ${RULE}` })}\n`)
    yield* setAside
    return recorded
  }

  test("graph forget leaves no byte of any kind of record, and an import brings none back", function* (scene) {
    const { run, holding, machine, at, setAside } = scene
    const records = [yield* withMemory(scene)]
    for (const [type, ...flags] of [
      ["fix", "--root-cause", `${MARKER} was down`],
      ["decision", "--rationale", `${MARKER} asked for it`],
      ["bug_pattern", "--scope", `path:src/${MARKER}.ts`],
      ["runbook_note", "--details", `Ask ${MARKER} first`],
    ])
      records.push(yield* run("record", "--type", type, "--summary", `A ${type} about ${MARKER}`, ...flags))
    yield* scene.told(editing(join(scene.cwd, `src/${MARKER}.ts`)))
    yield* run("graph", "export", at("memory.json"))
    yield* TestClock.adjust("1 minute")
    yield* setAside
    for (const { entity_key } of records) yield* run("graph", "forget", entity_key, ...SURE)
    expect(yield* holding()).toEqual([])
    expect(yield* run("graph", "import", at("memory.json"), "--yes")).toMatchObject({ claims: 0, forgotten: 6 })
    expect(yield* holding()).toEqual([])
    expect((yield* holding(machine.home, "Indent with tabs")).filter((name) => name.endsWith(".tgz"))).toHaveLength(2)
  })

  test("project reset leaves no byte", function* (scene) {
    yield* withMemory(scene)
    yield* scene.run("project", "reset", "--confirm")
    expect(yield* scene.holding()).toEqual([])
  })
})

describe("trace forget", () => {
  const SECRET = [person(`Migrate ${MARKER}`), passes(`cat ${MARKER}.env`, `${MARKER}=1`), says(`${MARKER} is done`)]
  const resumed = (transcript, session, ...more) => transcript(session, [...SECRET, ...more], { ids: "first" })
  const messages = (run, session) =>
    Effect.map(run("trace", "export", session), ({ steps }) => steps.map(({ message }) => message).filter(Boolean))

  test("leaves no byte in a resumed session, a set-aside corpus or a published copy, then or later", function* (scene) {
    const { run, transcript, holding, setAside, at, machine } = scene
    transcript("first", SECRET)
    resumed(transcript, "second", person("Now the docs"), says("The docs are done"))
    yield* run("trace", "search", MARKER)
    yield* run("trace", "embed", "--all")
    yield* run("trace", "publish", at("team"))
    yield* setAside
    yield* run("trace", "search", MARKER)
    const { total } = yield* run("trace", "usage")
    // The corpus is the only copy.
    rmSync(join(machine.env.CLAUDE_CONFIG_DIR, "projects"), { recursive: true })

    expect(yield* run("trace", "forget", "first", ...SURE)).toMatchObject({ forgotten: ["first"], missed: [] })
    expect([yield* holding(), yield* holding(at("team"))]).toEqual([[], []])
    expect(yield* holding(at("team"), "Now the docs")).not.toEqual([])
    expect(yield* messages(run, "second")).toEqual(["[forgotten]", "[forgotten]", "Now the docs", "The docs are done"])
    expect((yield* run("trace", "usage")).total).toEqual(total)

    resumed(transcript, "second", person("Now the docs"), says("The docs are done"), says("And the tests"))
    resumed(transcript, "third", says("Something else"))
    transcript("first", SECRET)
    expect(yield* run("trace", "search", "docs")).toHaveLength(2)
    expect((yield* messages(run, "third")).at(-1)).toBe("Something else")
    const file = join(machine.env.CLAUDE_CONFIG_DIR, "projects", scene.cwd.replace(/\W/g, "-"), "first.jsonl")
    expect(yield* run("trace", "import", file)).toMatchObject({ imported: [], forgotten: ["first"] })
    expect(yield* holding()).toEqual([])
    expect((yield* run("trace", "import", file, "--forgotten")).imported).toHaveLength(1)
  })

  test("leaves none in a fork of a fork, whose ids and times are new", function* ({ run, holding, machine }) {
    const history = () => [
      ...[codex.context(), codex.say("user", `Migrate ${MARKER}`), codex.call("c1", "shell", { command: MARKER })],
      ...[codex.output("c1", MARKER), codex.say("assistant", `${MARKER} is done`), codex.tokens([10, 5])],
    ]
    const [first, fork, next] = [1, 2, 3].map(orderedId)
    const rollout = (id, records) => put(rolloutPath(machine.env, id), records)
    const forked = (id, from) => [codex.meta(id, { forked_from_id: from }), codex.meta(from), ...history()]
    rollout(first, [codex.meta(first), ...history()])
    rollout(fork, forked(fork, first))
    rollout(next, forked(next, fork))
    yield* run("trace", "forget", first, ...SURE)
    expect(yield* holding()).toEqual([])
    expect((yield* run("trace", "list")).sessions).toHaveLength(2)
  })

  test("reaches the copied history of a session that an earlier release forgot, when named again", function* (scene) {
    const { run, transcript, holding, machine } = scene
    transcript("first", SECRET)
    yield* run("trace", "forget", "first", ...SURE)
    const catalog = new Sqlite(join(machine.home, "trace/catalog.db"))
    catalog.exec("update forgotten set began = null, ended = null, kin = null, marks = null").close()
    resumed(transcript, "second", person("Now the docs"))
    expect(yield* messages(run, "second")).toContain(`Migrate ${MARKER}`)
    yield* run("trace", "forget", "first", ...SURE)
    expect((yield* run("trace", "list")).sessions).toMatchObject([{ session_id: "second" }])
    expect(yield* holding()).toEqual([])
  })

  const forks = {
    OpenCode: (env) => {
      const { prompt, response, text, tool, T0 } = opencode
      const store = opencode.openDatabase(opencode.defaultDatabase(env))
      const read = tool("bash", { command: `cat ${MARKER}` }, { output: `${MARKER}=1` })
      const history = [
        prompt(1, text(`Migrate ${MARKER}`)),
        response(2, { output: 1 }, [read, text(`${MARKER} is done`)]),
      ]
      store.session("first", history, { title: `About ${MARKER}` })
      return (id) =>
        store.session(id, [...history, prompt(40, text("Now the docs"))], {
          title: `About ${MARKER} (fork #1)`,
          time_created: T0 + 30_000,
        })
    },
    "Gemini CLI": (env) => {
      const message = (id, second, type, content, more = {}) => {
        return { id, timestamp: `2026-01-15T09:00:${second}.000Z`, type, content, ...more }
      }
      const chat = (sessionId, records) =>
        put(join(env.HOME, `.gemini/tmp/shop/chats/session-2026-01-15T09-00-${sessionId}.jsonl`), [
          { sessionId, projectHash: "abab" },
          ...records,
        ])
      const result = [{ functionResponse: { id: "c1", response: { output: `${MARKER}=1` } } }]
      const toolCalls = [{ id: "c1", name: "run_shell_command", args: { command: `cat ${MARKER}` }, result }]
      const history = [
        message("m1", 10, "user", [{ text: `Migrate ${MARKER}` }]),
        message("m2", 11, "gemini", `${MARKER} is done`, { model: "gemini-2.5-pro", tokens: { input: 9 }, toolCalls }),
      ]
      chat("first", [...history, { $set: { summary: `About ${MARKER}` } }])
      return (id) =>
        chat(id, [
          message("import-1768467630000", 30, "info", "Imported session from first.jsonl"),
          ...history,
          message(`${id}-1`, 40, "user", [{ text: "Now the docs" }]),
        ])
    },
  }
  for (const [agent, begin] of Object.entries(forks))
    test(`leaves none in a fork that ${agent} made, before or after`, function* ({ run, holding, machine }) {
      const fork = begin(machine.env)
      fork("before")
      yield* run("trace", "forget", "first", ...SURE)
      expect(yield* holding()).toEqual([])
      fork("after")
      for (const id of ["before", "after"]) expect((yield* messages(run, id)).at(-1)).toBe("Now the docs")
      expect(yield* holding()).toEqual([])
    })

  test("of a resumed session leaves its original whole, and names it", function* ({
    run,
    transcript,
    holding,
    machine,
  }) {
    transcript("first", SECRET)
    resumed(transcript, "second", person("Now the wombats"), says("Done"))
    expect((yield* run("trace", "forget", "second", ...SURE)).kept.join()).toMatch(/copied .*: first/)
    expect(yield* messages(run, "first")).toEqual([`Migrate ${MARKER}`, `${MARKER} is done`])
    expect(yield* holding(machine.home, "wombats")).toEqual([])
  })

  test("takes the lessons that it worded, accepted or not, and leaves the others", function* (scene) {
    const { run, transcript, holding, cwd, setAside } = scene
    const rule = (words) => [says("Done."), person(`No, never use ${words} in this repo.`), says("Understood.")]
    transcript("private", [...poolEpisode(`${cwd}/${MARKER}`), ...rule(MARKER)])
    transcript("other", [person("Tidy up."), ...rule("default exports")], { from: "2026-01-15T10:00:00Z" })
    const { lessons } = yield* run("learn")
    yield* run("learn", "accept", lessons.find(({ kind }) => kind === "fix").id)
    yield* setAside
    expect((yield* orlop(["trace", "forget", "private"])).json.message).toContain("2 lessons")
    expect(yield* run("trace", "forget", "private", ...SURE)).toMatchObject({ lessons: 2 })
    yield* run("learn")
    expect(yield* holding()).toEqual([])
    expect((yield* run("learn", "list")).lessons).toMatchObject([{ sessions: ["other"] }])
  })

  scenario("takes its lessons from the server that holds them", function* () {
    const { url, there } = yield* testServer()
    const env = { ORLOP_URL: url, ORLOP_API_KEY: yield* there(newKey("dev", "--role", "admin")) }
    const lessons = Effect.map(there(ok("learn list --all --status any")), JSON.stringify)
    yield* Effect.gen(function* () {
      const { run, transcript } = yield* repository()
      transcript("private", [
        person("Tidy up."),
        says("Done."),
        person(`No, never use ${MARKER} in this repo.`),
        says("Understood."),
      ])
      yield* run("learn")
      expect(yield* lessons).toContain(MARKER)
      expect(yield* run("trace", "forget", "private", ...SURE)).toMatchObject({ lessons: 1, missed: [] })
    }).pipe(Effect.provide(Layer.fresh(layerTest({ env }))))
    expect(yield* lessons).not.toContain(MARKER)
  })

  test("names a published folder that is out of reach, and reaches it when run again", function* (scene) {
    const { run, transcript, holding, at } = scene
    transcript("first", SECRET)
    yield* run("trace", "publish", at("team"))
    renameSync(at("team"), at("unmounted"))
    expect(yield* orlop(["trace", "forget", "first", ...SURE])).toMatchObject({
      exitCode: 5,
      json: { missed: [expect.stringContaining(at("team"))] },
    })
    renameSync(at("unmounted"), at("team"))
    yield* run("trace", "forget", "first", ...SURE)
    expect(yield* holding(at("team"))).toEqual([])
  })
})
