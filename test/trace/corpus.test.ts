import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as TestClock from "effect/TestClock"
import { PIECE_BYTES } from "../../src/trace/convert/pieces.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"
import { append, claude, claudePath, column, jsonl, onMachine, put, sql, sync, total, usageBy } from "./fixtures.ts"

const { user, assistant, use, result, run } = claude
const replies = (...ids) => ids.map((id) => assistant(id, `reply ${id}`))
const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())

describe("reading files", () => {
  it.effect(
    "an unfinished last line waits, even inside a character, and one without a line feed counts",
    onMachine(function* ({ session }) {
      const last = Buffer.from(JSON.stringify(assistant("m2", "日本語")))
      const cut = last.indexOf("本") + 1
      const file = session("s", Buffer.concat([Buffer.from(jsonl(replies("m1"))), last.subarray(0, cut)]))
      expect(yield* sync()).toMatchObject({ bad_lines: 0 })
      expect((yield* total).responses).toBe(1)
      append(file, last.subarray(cut))
      expect((yield* total).responses).toBe(2)
      append(file, `\n${jsonl(replies("m3"))}`)
      yield* sync()
      expect(yield* column("select message from steps order by message")).toEqual(["reply m1", "reply m3", "日本語"])
    }),
  )

  it.effect(
    "a bad line costs that line, and is counted and located",
    onMachine(function* ({ session }) {
      const deep = `{"type":"user","message":{"content":${"[".repeat(20_000)}${"]".repeat(20_000)}}}`
      const path = session("s", [...replies("m1"), '{"type":"assis', "[1]", deep, ...replies("m2")])
      const located = { bad_lines: 3, bad_line_locations: [2, 3, 4].map((line) => ({ path, line })) }
      expect(yield* sync()).toMatchObject(located)
      expect((yield* total).responses).toBe(2)
      expect(yield* answer(["trace", "status"])).toMatchObject(located)
    }),
  )

  it.effect(
    "CRLF, a byte-order mark and blank lines change nothing",
    onMachine(function* ({ session }) {
      session("s", `\ufeff${jsonl([user("go"), "", "  ", ...replies("m1")]).replaceAll("\n", "\r\n")}`)
      expect(yield* sync()).toMatchObject({ bad_lines: 0 })
      expect(yield* column("select message from steps order by step_id")).toEqual(["go", "reply m1"])
    }),
  )

  it.effect(
    "a file that cannot be read is named, and the rest are stored",
    onMachine(function* ({ session, env }) {
      session("s", replies("m1"))
      mkdirSync(claudePath(env, "folder.jsonl"))
      symlinkSync("nowhere", claudePath(env, "link.jsonl"))
      symlinkSync("..", claudePath(env, "loop"))
      const { exitCode, json } = yield* orlop(["trace", "materialize"])
      expect(exitCode).toBe(5)
      expect(json.unreadable.map(({ path }) => path).sort()).toEqual(
        ["folder.jsonl", "link.jsonl"].map((name) => claudePath(env, name)),
      )
      expect(json).toMatchObject({ sessions: 1, files_read: 1 })
    }),
  )

  it.effect(
    "a file that was replaced, emptied or deleted keeps what was read from it",
    onMachine(function* ({ session }) {
      session("s", replies("m1", "m2", "m3"))
      yield* sync()
      session("s", replies("m4"))
      expect((yield* total).responses).toBe(4)
      const file = session("s", "")
      expect((yield* total).responses).toBe(4)
      rmSync(file)
      expect((yield* total).responses).toBe(4)
      expect(yield* column("select message from steps")).toHaveLength(4)
      expect(yield* answer(["trace", "status"])).toMatchObject({ sessions: 1, sources_gone: 2, stale: false })
    }),
  )

  it.effect(
    "a large file that grew is read from its last piece, and one that was rewritten from its start",
    onMachine(function* ({ session }) {
      const bulk = (id) => [
        assistant(id, [use(`toolu_${id}`, "Read")]),
        result(`toolu_${id}`, `${id} `.repeat(PIECE_BYTES / 3)),
      ]
      const records = [assistant("m0", [use("toolu_slow", "Bash")]), ...bulk("m1"), ...replies("m2")]
      const file = session("s", records)
      yield* sync()
      append(file, [result("toolu_slow", "at last"), ...replies("m3")])
      expect((yield* sync()).bytes_read).toBeLessThan(2000)
      expect(yield* sql("select tool_name, content from tool_results where tool_use_id = 'toolu_slow'")).toEqual([
        { tool_name: "Bash", content: '"at last"' },
      ])
      expect(yield* column("select right(content ->> '$', 19) from tool_results where tool_name = 'Read'")).toEqual([
        "characters omitted]",
      ])

      session("s", [...bulk("n1"), ...replies("n2", "n3", "n4", "n5", "n6", "n7", "n8")])
      expect((yield* total).responses).toBe(12)
    }),
  )

  it.effect(
    "a file from before the clock was set back counts as quiet",
    onMachine(function* ({ session }) {
      utimesSync(session("ahead", replies("m1")), new Date("2027-01-01"), new Date("2027-01-01"))
      expect(yield* answer(["trace", "materialize", "--quiesce-seconds", "300"])).toMatchObject({ materialized: 1 })
    }),
  )

  it.effect(
    "a damaged file is named, and its hints lead back to every session that still has a transcript",
    onMachine(function* ({ session, env }) {
      session("kept", replies("m1"))
      const gone = session("gone", replies("m2"))
      yield* sync()
      rmSync(gone)
      const file = join(env.ORLOP_HOME, "trace/segments/1-0.steps.parquet")
      writeFileSync(file, readFileSync(file).fill(0x55, 4, 300))
      const { exitCode, json } = yield* orlop(["trace", "query", "from steps"])
      expect([exitCode, json.hint]).toEqual([78, "orlop trace materialize --salvage"])
      expect(json.message).toContain(file)
      yield* answer(argvOf(json.hint))
      expect(yield* column("select message from steps")).toEqual(["reply m1"])
      expect((yield* total).responses).toBe(2)
    }),
  )

  it.effect(
    "status says what a pass would read, and creates nothing",
    onMachine(function* ({ session, env }) {
      const touched = (path, time) => utimesSync(path, new Date(time), new Date(time))
      touched(session("quiet", replies("m1")), "2026-01-15T11:00:00Z")
      touched(session("busy", replies("m2")), "2026-01-15T11:59:00Z")
      expect(yield* answer(["trace", "status", "--quiesce-seconds", "300"])).toMatchObject({
        stale: true,
        pending_sessions: 1,
        skipped: { waiting: 1 },
      })
      expect(yield* sql("from sessions", "--no-refresh")).toEqual([])
      expect(existsSync(join(env.ORLOP_HOME, "trace"))).toBe(false)
      expect(yield* sync("--sessions", "busy")).toMatchObject({ sessions: 1 })
      expect(yield* sync("--agent", "codex")).toMatchObject({ files_read: 0 })
      expect(yield* sync("--agent", "Claude")).toMatchObject({ files_read: 1 })
      expect(yield* sync()).toMatchObject({ files_read: 0 })
      expect(yield* sync("--force")).toMatchObject({ files_read: 2, sessions: 2 })
      expect((yield* orlop(["trace", "status", "--agent", "aider"])).exitCode).toBe(64)
    }),
  )

  it.effect(
    "the corpus's folder may have any name, and its files are private",
    onMachine(function* ({ cwd }) {
      const root = join(cwd, "o'brien ?; --$1 [a]=*")
      put(join(cwd, "elsewhere/s.jsonl"), run("1", "ls", "needle"))
      yield* sync("--source-root", "elsewhere", "--corpus-root", root)
      expect(yield* sql("select count(*) as n from tool_results", "--corpus-root", root)).toEqual([{ n: 1 }])
      expect(yield* answer(["trace", "search", "needle", "--corpus-root", root])).toHaveLength(1)
      expect(filesUnder(root).filter((path) => statSync(path).mode & 0o077)).toEqual([])
      expect(yield* sql("from sessions")).toEqual([])
    }),
  )

  it.effect(
    "many small passes leave few files and the same answers",
    onMachine(function* ({ session }) {
      let root = ""
      for (let pass = 0; pass < 30; pass++) {
        session(`s${pass}`, run(String(pass), "ls", `output ${pass}`))
        root = (yield* sync()).corpus_root
        yield* TestClock.adjust("5 minutes")
      }
      expect(readdirSync(join(root, "segments")).filter((name) => name.includes("steps")).length).toBeLessThanOrEqual(
        14,
      )
      expect(
        yield* sql(
          "select count(*) as n, count(distinct content) as texts from tool_results join steps using (session_id, step_id)",
        ),
      ).toEqual([{ n: 30, texts: 30 }])
    }),
  )
})

describe("what is kept", () => {
  // Random letters, which neither compression nor stemming would hide.
  const SECRET = "qzxvjkwpfhgbmdt"
  const holders = (root) => filesUnder(root).filter((path) => readFileSync(path).includes(SECRET))

  it.effect(
    "forget needs its flag and a reason, removes every byte, and lasts",
    onMachine(function* ({ session }) {
      const file = session("private", [user(SECRET), ...run("1", `echo ${SECRET}`, SECRET)])
      session("private/tool-results/x.txt", SECRET)
      session("kept", [user("hello there"), ...replies("m1")])
      const { corpus_root } = yield* sync()
      append(file, replies("m2"))
      yield* sync()
      expect(yield* answer(["trace", "search", SECRET])).toHaveLength(3)
      expect(holders(corpus_root).length).toBeGreaterThan(4)

      expect((yield* orlop(["trace", "forget", "--force", "-m", "all"])).exitCode).toBe(64)
      expect((yield* orlop(["trace", "forget", "priv", "--force"])).exitCode).toBe(2)
      const refusal = yield* orlop(["trace", "forget", "priv"])
      put(join(corpus_root, "publishing/2026-01-15"), SECRET)
      const { forgotten, kept } = yield* answer(argvOf(refusal.json.hint))
      expect(forgotten).toEqual(["private"])
      expect(kept.join()).toMatch(/own transcripts.*backups/)
      expect(holders(corpus_root)).toEqual([])

      append(file, replies("m3"))
      expect(yield* sync("--force")).toMatchObject({ sessions: 1, skipped: { forgotten: 1 } })
      expect(yield* answer(["trace", "search", "hello"])).toMatchObject([{ session_id: "kept" }])
      expect((yield* answer(["trace", "status"])).forgotten).toMatchObject([
        { reason: "no longer wanted", sessions: 1 },
      ])
      expect(yield* sync("--force", "--sessions", "private")).toMatchObject({ sessions: 2 })
    }),
  )

  it.effect(
    "forgetting by age or folder takes only those, and a copy then carries the cost",
    onMachine(function* ({ session }) {
      const old = assistant("m1", "x", {}, { timestamp: "2025-06-01T00:00:00Z" })
      session("old", [old])
      session("resumed", [old, ...replies("m2")])
      session("client", [assistant("m3", "x", {}, { cwd: "/srv/client/api" })])
      session("neighbour", [assistant("m4", "x", {}, { cwd: "/srv/client-b" })])
      yield* sync()
      const forget = (...flags) => answer(["trace", "forget", ...flags, "--force", "-m", "test"])
      expect(yield* forget("--before", "90d")).toMatchObject({ forgotten: ["old"] })
      expect(yield* forget("--folder", "/srv/client")).toMatchObject({ forgotten: ["client"] })
      expect(yield* usageBy("session")).toMatchObject({ resumed: { responses: 2 }, neighbour: { responses: 1 } })
    }),
  )

  it.effect(
    "an excluded folder is never read, whether agents worked in it or it holds the files",
    onMachine(function* ({ session, env }) {
      session("worked", [{ type: "summary" }, user(SECRET, { cwd: "/srv/client/api" })])
      session("worked/tool-results/x.txt", SECRET)
      put(join(env.CLAUDE_CONFIG_DIR, "projects/held/held.jsonl"), [user(SECRET)])
      session("open", [user("hello", { cwd: "/srv/client-b" })])
      yield* answer(["config", "set", "trace.exclude", `/srv/client/,${env.CLAUDE_CONFIG_DIR}/projects/held`])
      const { corpus_root } = yield* sync()
      expect(yield* column("select session_id from sessions")).toEqual(["open"])
      expect(holders(corpus_root)).toEqual([])
      session("worked/tool-results/y.txt", SECRET)
      yield* sync()
      expect(holders(corpus_root)).toEqual([])
      yield* answer(["config", "unset", "trace.exclude"])
      expect(yield* sync()).toMatchObject({ sessions: 3 })
    }),
  )

  it.effect(
    "a session expires once, and comes back when the limit is raised",
    onMachine(function* ({ session }) {
      session("s", [user(SECRET)])
      yield* answer(["config", "set", "trace.keep_days", "7"])
      expect(yield* sync()).toMatchObject({ sessions: 1, expired: 0 })
      yield* TestClock.adjust("8 days")
      const pass = yield* sync()
      expect(pass).toMatchObject({ sessions: 0, expired: 1 })
      expect(holders(pass.corpus_root)).toEqual([])
      expect(yield* sync()).toMatchObject({ files_read: 0, expired: 0 })
      yield* answer(["config", "set", "trace.keep_days", "30"])
      expect(yield* sync()).toMatchObject({ sessions: 1 })
    }),
  )
})
