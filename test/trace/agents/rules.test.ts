// What each format's rules say and the samples do not show.
import { mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import { runCli } from "../../../src/hosts/testing/mod.ts"
import { pathsOf } from "../../../src/trace/agents/format.ts"
import { formats, loadAgent } from "../../../src/trace/agents/mod.ts"
import { linesOf } from "../../../src/trace/convert/lines.ts"
import { piecesOf } from "../../../src/trace/convert/pieces.ts"
import { answer, orlop } from "../../support/cli.ts"
import { append, at, claude, column, jsonl, onMachine, put, SONNET, sql, sync, total, usageBy } from "../fixtures.ts"

const ms = (second: number) => Date.parse(at(second))
const uuid = (n: number) => `${String(n).padStart(8, "0")}-aaaa-4bbb-8ccc-dddddddddddd`
const outputs = Effect.map(usageBy("session"), (rows) =>
  Object.fromEntries(Object.entries(rows).map(([id, { output }]) => [id, output])),
)
const typed = column("select message from human_turns order by session_id, step_id")
const results = sql("select tool_name, is_error, exit_code from tool_results order by step_id, tool_use_id").pipe(
  Effect.map((rows) => rows.map(Object.values)),
)

let later = 2_000_000_000
/** File times are coarse, and a rewrite may keep a file's size. */
const rewrite = (path: string, value) => utimesSync(put(path, JSON.stringify(value)), ++later, later)

const database = (path: string, schema: string) => {
  mkdirSync(dirname(path), { recursive: true })
  return new Sqlite(path).exec(`pragma journal_mode = wal; ${schema}`)
}

describe("places", () => {
  it("are all in the scratch home in a test", () => {
    const paths = formats.flatMap(({ places = [] }) => pathsOf(places, { env: process.env, userHome: homedir() }))
    expect(paths.filter((path) => !path.includes("/orlop-isolated-"))).toEqual([])
  })

  const found = (name: string, env = {}) =>
    pathsOf(formats.find((each) => each.name === name).places, { env, userHome: "/h" })

  it("are each system's, unless the agent's own variable moves them", () => {
    const tasks = "User/globalStorage/saoudrizwan.claude-dev/tasks"
    expect(found("cline", { APPDATA: "C:\\Users\\a\\AppData\\Roaming" })).toEqual(
      expect.arrayContaining([
        `/h/.config/Code/${tasks}`,
        `/h/Library/Application Support/Cursor/${tasks}`,
        `C:\\Users\\a\\AppData\\Roaming/Code - Insiders/${tasks}`,
        "/h/.cline/data/sessions",
      ]),
    )
    expect(found("pi", { PI_CODING_AGENT_DIR: "~/p/", PI_CODING_AGENT_SESSION_DIR: "" })).toEqual(["/h/p/sessions"])
    expect(found("kilo", { KILO_DB: "mine.db" })).toEqual(["/h/.local/share/kilo/mine.db"])
    expect(found("kilo", { KILO_DB: "/srv/$HOME.db" })).toEqual(["/srv/$HOME.db"])
  })
})

const copilot = {
  event: (second, type, data = {}) => ({ type, data, id: uuid(second), timestamp: at(second), parentId: null }),
  start: (id) => copilot.event(0, "session.start", { sessionId: id, version: 1, context: { cwd: "/srv/app" } }),
  turn: (second, outputTokens) => [
    copilot.event(second, "user.message", { content: "Go" }),
    copilot.event(second + 1, "assistant.message", { model: SONNET, content: "Done", outputTokens }),
  ],
  shutdown: (second, inputTokens, outputTokens) =>
    copilot.event(second, "session.shutdown", { modelMetrics: { [SONNET]: { usage: { inputTokens, outputTokens } } } }),
  path: (env) => join(env.HOME, ".copilot/session-state/one/events.jsonl"),
}

describe("Copilot CLI before it recorded each request", () => {
  it.effect(
    "has an unknown input until it is closed, and then one that is not priced as a long prompt",
    onMachine(function* ({ env }) {
      put(copilot.path(env), [copilot.start("one"), ...copilot.turn(1, 5), ...copilot.turn(3, 7)])
      expect(yield* total).toMatchObject({ input: null, output: 12, cost_usd: null, responses: 2 })
      append(copilot.path(env), [copilot.shutdown(5, 1_000_000, 12)])
      const closed = yield* total
      expect(closed).toMatchObject({ input: 1_000_000, output: 12, cost_usd: 3.00018, responses: 2 })
      expect(closed).not.toHaveProperty("unknown_tokens")
    }),
  )

  it.effect.each([
    ["run on", [300, 25], 300],
    ["start afresh, and lower", [40, 20], 140],
    ["start afresh, and higher", [400, 20], 500],
  ])("counts a resume whose totals %s", ([, totals, input]) =>
    onMachine(function* ({ env }) {
      const first = [copilot.start("one"), ...copilot.turn(1, 5), copilot.shutdown(3, 100, 5)]
      put(copilot.path(env), [
        ...first,
        copilot.event(4, "session.resume"),
        ...copilot.turn(5, 20),
        copilot.shutdown(7, ...totals),
      ])
      expect(yield* total).toMatchObject({ input, output: 25 })
    })(),
  )

  it.effect(
    "says that the input of a run that was killed is missing",
    onMachine(function* ({ env }) {
      const killed = [copilot.start("one"), ...copilot.turn(1, 5), copilot.event(4, "session.resume")]
      put(copilot.path(env), [...killed, ...copilot.turn(5, 20), copilot.shutdown(7, 70, 20)])
      expect(yield* total).toMatchObject({
        input: 70,
        output: 25,
        unknown_tokens: ["input", "cache_creation", "cache_read"],
      })
    }),
  )
})

it.effect.each([
  [
    "a compaction",
    [copilot.event(4, "session.compaction_complete"), ...copilot.turn(5, 20), copilot.shutdown(7, 70, 20)],
    { input: 70, output: 25, unknown_tokens: ["input", "cache_creation", "cache_read"] },
  ],
  [
    "a resume that drops a model",
    [
      copilot.event(3, "session.shutdown", {
        modelMetrics: {
          [SONNET]: { usage: { inputTokens: 10, outputTokens: 5 } },
          "gpt-5": { usage: { inputTokens: 3 } },
        },
      }),
      copilot.event(4, "session.resume"),
      ...copilot.turn(5, undefined),
      copilot.shutdown(7, 70, 20),
    ],
    { input: 83, output: 25 },
  ],
])("Copilot CLI's totals may start afresh at %s", ([, later, expected]) =>
  onMachine(function* ({ env }) {
    put(copilot.path(env), [copilot.start("one"), ...copilot.turn(1, 5), ...later])
    expect(yield* total).toMatchObject(expected)
  })(),
)

it("Copilot CLI gives the same responses whole and in pieces", async () => {
  const request = (second) => [
    copilot.event(second, "user.message", { content: "Go" }),
    copilot.event(second + 1, "session.usage_record", {
      usage: { model: SONNET, inputTokens: 9, outputTokens: 2, apiCallId: "a" },
    }),
    copilot.event(second + 2, "assistant.message", { model: SONNET, content: "Done", apiCallId: "a" }),
    copilot.event(second + 3, "assistant.turn_end"),
  ]
  const bytes = Buffer.from(jsonl([copilot.start("one"), ...[1, 5, 9].flatMap(request), copilot.shutdown(20, 30, 6)]))
  const reading = { agent: await loadAgent("copilot-cli"), origin: { session: "one", subagent: null, key: "k" } }
  const read = (pieceBytes) => [...piecesOf(linesOf([bytes], 0), { ...reading, pieceBytes })]
  expect(read(10).length).toBeGreaterThan(2)
  const responses = read(10).flatMap((piece) => piece.responses)
  expect(responses).toEqual(read(1e9)[0].responses)
  expect(responses.map(({ input }) => input)).toEqual([9, 9, 9, 3])
})

describe("Pi", () => {
  const header = (id, second, fields = {}) => ({
    type: "session",
    version: 3,
    id,
    timestamp: at(second),
    cwd: "/srv/app",
    ...fields,
  })
  const message = (second, fields) => ({ type: "message", id: `e${second}`, timestamp: at(second), message: fields })
  const turn = (second, output) => [
    message(second, { role: "user", content: "Go" }),
    message(second + 1, {
      role: "assistant",
      model: SONNET,
      responseId: "same",
      content: [],
      usage: { input: 1, output },
    }),
  ]
  const path = (env, id) => join(env.HOME, `.pi/agent/sessions/--srv-app--/2026-01-15T09-00-00-000Z_${id}.jsonl`)

  it.effect(
    "counts a fork's history once, whether or not its origin is there",
    onMachine(function* ({ env }) {
      put(path(env, "fork"), [header("fork", 10, { parentSession: "x" }), ...turn(1, 5), ...turn(11, 7)])
      expect(yield* outputs).toEqual({ fork: 12 })
      put(path(env, "origin"), [header("origin", 0), ...turn(1, 5), ...turn(3, 5)])
      expect(yield* outputs).toEqual({ origin: 10, fork: 7 })
    }),
  )

  it.effect(
    "has unknown tokens for an answer whose server reported none, and none for a response that was aborted",
    onMachine(function* ({ env }) {
      const unmetered = (second, stopReason) =>
        message(second, { role: "assistant", model: SONNET, content: "Hi", stopReason, usage: { input: 0, output: 0 } })
      put(path(env, "aborted"), [header("aborted", 0), ...turn(1, 5), unmetered(3, "aborted")])
      expect(yield* total).toMatchObject({ responses: 1, cost_usd: 0.000078 })
      put(path(env, "local"), [header("local", 0), unmetered(4, "stop")])
      expect(yield* outputs).toEqual({ aborted: 5, local: null })
    }),
  )

  it.effect(
    "reads a newer version's sessions, as saved on Windows too, and doctor names what it did not know",
    onMachine(function* ({ env }) {
      const records = [header("new", 0, { version: 4 }), ...turn(1, 5), { type: "hologram" }]
      put(path(env, "new"), `\ufeff${jsonl(records).replaceAll("\n", "\r\n")}`)
      expect(yield* outputs).toEqual({ new: 5 })
      const { checks } = (yield* orlop(["doctor"])).json
      expect(checks.find(({ name }) => name === "transcripts").detail).toMatch(/^pi .*format version 4 \(1\), hologram/)
    }),
  )
})

it.effect(
  "Qwen Code without telemetry is counted by its responses, even if their uuids repeat",
  onMachine(function* ({ env }) {
    const record = (second, type, parts, fields = {}) => ({
      uuid: "u",
      sessionId: uuid(1),
      timestamp: at(second),
      type,
      message: { parts },
      ...fields,
    })
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 5,
      totalTokenCount: 112,
    }
    const output = "Command: make\nOutput: no rule\nExit Code: 2\nSignal: (none)"
    put(join(env.HOME, `.qwen/projects/-srv-app/chats/${uuid(1)}.jsonl`), [
      record(1, "user", [
        { text: "See @a" },
        { text: "\n--- Content from referenced files ---" },
        { text: "secret plans" },
      ]),
      record(2, "assistant", [{ functionCall: { id: "c", name: "run_shell_command", args: { command: "make" } } }], {
        usageMetadata,
      }),
      record(3, "tool_result", [{ functionResponse: { id: "c", response: { output } } }]),
      record(4, "assistant", [{ text: "Done" }], { usageMetadata }),
    ])
    expect(yield* total).toMatchObject({ input: 80, cache_read: 120, output: 24 })
    expect(yield* results).toEqual([["run_shell_command", true, 2]])
    expect(yield* typed).toEqual(["See @a"])
  }),
)

it.effect(
  "Droid's total follows its settings file, and a subagent's counts with its session",
  onMachine(function* ({ env }) {
    const file = (n, end) => join(env.HOME, `.factory/sessions/-srv-app/${uuid(n)}.${end}`)
    const session = (n, fields = {}) =>
      put(file(n, "jsonl"), [
        { type: "session_start", id: uuid(n), cwd: "/srv/app", ...fields },
        {
          type: "message",
          id: `m${n}`,
          timestamp: at(n),
          message: { role: "assistant", content: [{ type: "text", text: "Hi" }] },
        },
      ])
    const spend = (n, outputTokens) =>
      rewrite(file(n, "settings.json"), {
        model: SONNET,
        tokenUsage: { outputTokens },
        inclusiveTokenUsage: { outputTokens: 999 },
      })
    session(1)
    expect(yield* outputs).toEqual({ [uuid(1)]: null })
    spend(1, 10)
    expect(yield* outputs).toEqual({ [uuid(1)]: 10 })
    spend(1, 30)
    session(2, { callingSessionId: uuid(1) })
    spend(2, 4)
    expect(yield* total).toMatchObject({ output: 34, responses: 2, cost_usd: 0.00051 })
    expect(yield* outputs).toEqual({ [uuid(1)]: 34 })
  }),
)

describe("Goose", () => {
  const OLD = `
    create table sessions (id text primary key, description text, working_dir text, created_at text, updated_at text,
      extension_data text, accumulated_input_tokens integer, accumulated_output_tokens integer);
    create table messages (id integer primary key, session_id text, role text, content_json text, created_timestamp integer);`
  const NEW = `${OLD}
    alter table sessions add parent_session_id text; alter table messages add message_id text;
    create table usage_ledger (id integer primary key, session_id text, created_timestamp integer, model text,
      input_tokens integer, output_tokens integer, cache_read_tokens integer, cost_source text, is_compaction integer);`
  const folder = (env) => join(env.HOME, ".local/share/goose/sessions")
  const insert = (db, table, row) =>
    db
      .prepare(`insert into ${table} (${Object.keys(row)}) values (${Object.keys(row).map(() => "?")})`)
      .run(...Object.values(row))
  const session = (db, id, second, fields = {}) =>
    insert(db, "sessions", {
      id,
      description: "",
      working_dir: "/srv/app",
      created_at: at(second),
      extension_data: "sk-key",
      ...fields,
    })
  const say = (db, session_id, second, fields = {}) =>
    insert(db, "messages", {
      session_id,
      role: "assistant",
      content_json: '[{"type":"text","text":"Hi"}]',
      created_timestamp: ms(second) / 1000,
      ...fields,
    })
  const bill = (db, session_id, second, output_tokens, fields = {}) =>
    insert(db, "usage_ledger", {
      session_id,
      created_timestamp: ms(second) / 1000,
      model: SONNET,
      input_tokens: 100,
      cache_read_tokens: 70,
      output_tokens,
      ...fields,
    })

  it.effect(
    "is counted by its ledger while it runs, through a subagent, a fork and messages that it deletes",
    onMachine(function* ({ env }) {
      const db = database(join(folder(env), "sessions.db"), NEW)
      session(db, "20260115_1", 0)
      say(db, "20260115_1", 1, { message_id: "a" })
      bill(db, "20260115_1", 1, 5)
      bill(db, "20260115_1", 2, 7, { is_compaction: 1 })
      session(db, "20260115_2", 3, { parent_session_id: "20260115_1" })
      bill(db, "20260115_2", 4, 11)
      session(db, "20260115_3", 60)
      say(db, "20260115_3", 1, { message_id: "a" })
      db.exec("begin immediate; delete from usage_ledger")
      expect(yield* total).toMatchObject({ input: 90, cache_read: 210, output: 23, responses: 3 })
      db.exec("rollback; delete from messages where session_id = '20260115_1'")
      expect(yield* outputs).toEqual({ "20260115_1": 23 })
      db.close()
    }),
  )

  it.effect(
    "has only totals before its ledger, counts an old file that it took in once, and keeps two machines' ids apart",
    onMachine(function* ({ env, cwd }) {
      const totals = { accumulated_input_tokens: 100, accumulated_output_tokens: 9 }
      put(join(folder(env), "20250101_120000.jsonl"), [
        { working_dir: "/srv/app", description: "Old", ...totals },
        { role: "assistant", created: ms(1) / 1000, content: [{ type: "text", text: "Hi" }] },
      ])
      expect(yield* outputs).toEqual({ "20250101_120000": 9 })
      for (const [place, second] of [
        [folder(env), 0],
        [cwd, 30],
      ]) {
        const db = database(join(place, "sessions.db"), OLD)
        for (const id of ["20250101_120000", "20260115_1"]) {
          session(db, id, second, totals)
          say(db, id, second + 1)
        }
        if (place === cwd) db.exec("delete from sessions where id = '20250101_120000'")
        db.close()
      }
      yield* answer(["trace", "import", "sessions.db"])
      expect(yield* outputs).toEqual({ "20250101_120000": 9, "20260115_1": 18 })
      expect(readdirSync(folder(env)).sort()).toEqual(["20250101_120000.jsonl", "sessions.db"])
      expect(yield* answer(["trace", "search", "sk-key", "--mode", "lexical"])).toEqual([])
    }),
  )

  it.effect(
    "counts once an old file that its user had named, and reads one from before there was a folder",
    onMachine(function* ({ env }) {
      const totals = { accumulated_input_tokens: 100, accumulated_output_tokens: 9 }
      const said = { role: "assistant", created: ms(1) / 1000, content: [{ type: "text", text: "Hi" }] }
      put(join(folder(env), "shop@home.jsonl"), [{ working_dir: "/srv/app", description: "", ...totals }, said])
      put(join(folder(env), "first.jsonl"), [{ description: "", message_count: 1, ...totals }, said])
      const db = database(join(folder(env), "sessions.db"), OLD)
      session(db, "shop@home", 0, totals)
      say(db, "shop@home", 1)
      db.close()
      expect(yield* outputs).toEqual({ "shop@home": 9, first: 9 })
    }),
  )

  it.effect(
    "in a version that is not understood is named by doctor, and other agents are still read",
    onMachine(function* ({ env }) {
      database(join(folder(env), "sessions.db"), "create table threads (id)").close()
      put(copilot.path(env), [copilot.start("one"), ...copilot.turn(1, 5)])
      expect(yield* orlop(["trace", "usage"])).toMatchObject({ exitCode: 5, json: { total: { output: 5 } } })
      const { checks } = (yield* orlop(["doctor"])).json
      expect(checks.find(({ name }) => name === "transcripts").detail).toContain(
        "a version of goose that Orlop does not read",
      )
    }),
  )
})

describe("tasks of Cline and Roo Code", () => {
  const text = (...texts) => texts.map((each) => ({ type: "text", text: each }))
  const request = (second, fields, say = "api_req_started") => ({
    ts: ms(second),
    type: "say",
    say,
    text: JSON.stringify(fields),
  })
  const folder = (env, editor, extension) =>
    join(env.HOME, ".config", editor, "User/globalStorage", extension, "tasks", String(ms(0)))
  const history = (details) => [
    { role: "user", content: text("<task>\nBuild it\n</task>", `<environment_details>\n${details}`) },
    { role: "assistant", content: text("I will.\n<execute_command>\n<command>make</command>\n</execute_command>") },
    {
      role: "user",
      content: text(
        "[execute_command for 'make'] Result:",
        "Command executed in terminal within working directory '/srv/app'. Command execution was not successful, inspect the cause and adjust as needed.\nExit code: 2\nOutput:\n<task>no</task>",
      ),
    },
    { role: "assistant", content: text("<attempt_completion>\n<result>Done</result>\n</attempt_completion>") },
    {
      role: "user",
      content: text(
        "[attempt_completion] Result:",
        "The user has provided feedback.\n<feedback>\nUse ninja\n</feedback>",
      ),
    },
  ]
  const shown = [
    request(1, { tokensIn: 100, tokensOut: 5, cacheReads: 60, cacheWrites: 10 }),
    request(2, { cancelReason: "streaming_failed" }),
    request(3, { tokensIn: 200, tokensOut: 7, cacheReads: 100 }),
  ]

  it.effect.each([
    ["cline", "saoudrizwan.claude-dev", "# Current Working Directory (/srv/app) Files", 300],
    ["roo-code", "rooveterinaryinc.roo-cline", "<model>m</model>\n# Current Workspace Directory (/srv/app) Files", 130],
    ["kilo-code", "kilocode.kilo-code", "# Current Workspace Directory (/srv/app) Files", 130],
  ])(
    "%s: tokens, XML calls and what was typed, once for a task that is in two editors",
    ([agent, extension, details, input]) =>
      onMachine(function* ({ env }) {
        for (const editor of ["Code", "Cursor"]) {
          rewrite(join(folder(env, editor, extension), "api_conversation_history.json"), history(details))
          rewrite(join(folder(env, editor, extension), "ui_messages.json"), shown)
        }
        expect((yield* answer(["trace", "list"])).sessions).toMatchObject([
          { agent, cwd: "/srv/app", input, output: 12, cache_read: 160, cache_creation: 10, responses: 2 },
        ])
        expect(yield* results).toEqual([
          ["execute_command", true, 2],
          ["attempt_completion", false, null],
        ])
        expect(yield* typed).toEqual(["Build it", "Use ninja"])
      })(),
  )

  it.effect.each([
    ["saoudrizwan.claude-dev", "", "deleted_api_reqs"],
    ["rooveterinaryinc.roo-cline", "# Current Workspace Directory (/srv/app) Files", "api_req_deleted"],
  ])("%s: a deleted message stays counted, once, whatever takes its place", ([extension, details, sum]) =>
    onMachine(function* ({ env }) {
      const outputWith = (messages: number, requests) => {
        const file = (name) => join(folder(env, "Code", extension), name)
        rewrite(file("api_conversation_history.json"), history(details).slice(0, messages))
        rewrite(file("ui_messages.json"), [shown[0], ...requests])
        return Effect.map(total, ({ output }) => output)
      }
      const used = (second, tokensOut, say?) => request(second, { tokensIn: 50, tokensOut }, say)
      expect(yield* outputWith(4, [used(3, 7)])).toBe(12)
      expect(yield* outputWith(2, [])).toBe(12)
      // A request's tokens are written before its message.
      expect(yield* outputWith(3, [used(5, 100)])).toBe(112)
      expect(yield* outputWith(4, [used(5, 100)])).toBe(112)
      expect(yield* outputWith(2, [used(7, 100, sum)])).toBe(112)
      expect(yield* outputWith(4, [used(7, 100, sum), used(9, 1000)])).toBe(1112)
      expect(yield* outputWith(2, [])).toBe(1112)
      // The sum of a restored checkpoint comes a moment after its messages went.
      expect(yield* outputWith(4, [used(11, 20)])).toBe(1132)
      expect(yield* outputWith(2, [])).toBe(1132)
      expect(yield* outputWith(2, [used(13, 20, sum)])).toBe(1132)
      // A subagent's total is no sum of what was deleted.
      expect(yield* outputWith(4, [used(15, 30)])).toBe(1162)
      expect(yield* outputWith(2, [used(17, 400, "subagent_usage")])).toBe(1562)
    })(),
  )

  it.effect(
    "a restored checkpoint changes no total, and a file that is half written replaces nothing",
    onMachine(function* ({ env }) {
      const file = (name) => join(folder(env, "Code", "saoudrizwan.claude-dev"), name)
      rewrite(file("api_conversation_history.json"), history(""))
      rewrite(file("ui_messages.json"), shown)
      const { input, output } = yield* total
      rewrite(file("api_conversation_history.json"), history("").slice(0, 2))
      put(file("ui_messages.json"), '[{"ts":')
      expect(yield* orlop(["trace", "usage"])).toMatchObject({ exitCode: 5, json: { total: { input, output } } })
      rewrite(file("ui_messages.json"), [shown[0], { ...shown[2], say: "deleted_api_reqs" }])
      expect(yield* total).toMatchObject({ input, output })
    }),
  )
})

it.effect(
  "a session of Cline's CLI needs to name neither itself nor its agent",
  onMachine(function* ({ env }) {
    for (const id of ["1_a", "2_b"]) {
      const messages = [{ role: "assistant", content: "Hi", metrics: { inputTokens: 9, outputTokens: 5 } }]
      rewrite(join(env.HOME, `.cline/data/sessions/${id}/${id}.messages.json`), {
        version: 1,
        updated_at: at(1),
        messages,
      })
    }
    expect(yield* outputs).toEqual({ "1_a": 5, "2_b": 5 })
  }),
)

it.effect(
  "Kimi CLI's sessions are read with their folder, their subagents once, and no model",
  onMachine(function* ({ env }) {
    const line = (second, type, payload) => ({ timestamp: ms(second) / 1000, message: { type, payload } })
    const used = (second, output) =>
      line(second, "StatusUpdate", { message_id: `m${second}`, token_usage: { input_other: 10, output } })
    const folder = join(env.HOME, ".kimi/sessions/8d9fbf108f79c6229f0b59258b273b63", uuid(1))
    put(
      join(env.HOME, ".kimi/kimi.json"),
      JSON.stringify({ work_dirs: [{ path: "/srv/other" }, { path: "/srv/app" }] }),
    )
    put(join(folder, "wire.jsonl"), [
      line(1, "TurnBegin", { user_input: "Go" }),
      line(2, "ToolCall", { id: "Shell:0", function: { name: "Shell", arguments: '{"command":' } }),
      line(2, "ToolCallPart", { arguments_part: '"make"}' }),
      used(3, 5),
      used(3, 5),
      line(4, "SubagentEvent", { event: used(4, 7).message }),
      line(5, "ToolResult", {
        tool_call_id: "Shell:0",
        return_value: { is_error: true, output: "no rule", message: "Command failed with exit code: 2." },
      }),
    ])
    put(join(folder, "subagents/a1/wire.jsonl"), [line(4, "TurnBegin", { user_input: "Help" }), used(4, 7)])
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([
      { cwd: "/srv/app", output: 12, model: null, cost_usd: null },
    ])
    expect(yield* results).toEqual([["Shell", true, 2]])
    expect(yield* column("select tool_input ->> 'command' from tool_calls")).toEqual(["make"])
  }),
)

it.effect(
  "VS Code's log is replayed, follows no path out of its document, and keeps what an undo took back billed",
  onMachine(function* ({ env }) {
    const workspace = join(env.HOME, "AppData/Roaming/Code/User/workspaceStorage/1")
    const request = (n) => ({
      requestId: `request_${n}`,
      timestamp: ms(n),
      message: { text: `Ask ${n}` },
      response: [{ value: "Hi" }],
    })
    const answered = (at, outputTokens) => ({
      kind: 1,
      k: ["requests", at, "result"],
      v: { metadata: { promptTokens: 100, outputTokens, resolvedModel: "gpt-5" } },
    })
    put(join(workspace, "workspace.json"), '{"folder":"file:///c%3A/my%20app"}')
    const path = put(join(workspace, "chatSessions/one.jsonl"), [
      { kind: 0, v: { sessionId: "one", creationDate: ms(0), requests: [request(1)] } },
      { kind: 1, k: ["constructor", "prototype", "polluted"], v: true },
      { kind: 1, k: ["__proto__", "polluted"], v: true },
    ])
    expect(yield* outputs).toEqual({ one: null })
    append(path, [answered(0, 5)])
    expect(yield* total).toMatchObject({ input: 100, output: 5, cache_read: null, priced_cost_usd: 0.00005 })
    append(path, [{ kind: 2, k: ["requests"], i: 0, v: [request(2)] }, answered(0, 7)])
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([{ cwd: "c:/my app", output: 12, responses: 2 }])
    expect({}.polluted).toBeUndefined()
  }),
)

it.effect(
  "Cursor's folder is the one that gives its slug, and its editor's database stands for a transcript",
  onMachine(function* ({ env, cwd }) {
    const folder = join(cwd, "my-app.v2")
    mkdirSync(folder)
    const slug = folder.slice(1).replace(/[^a-z\d]+/gi, "-")
    const say = (role, block) => ({ role, message: { content: [block] } })
    put(join(env.HOME, ".cursor/projects", slug, "agent-transcripts", uuid(1), `${uuid(1)}.jsonl`), [
      say("user", {
        type: "text",
        text: "<timestamp>Thursday, Jan 15, 2026, 2:30 PM (UTC+5:30)</timestamp>\n<user_query>\nGo\n</user_query>",
      }),
      say("assistant", { type: "tool_use", name: "Shell", input: { command: "make" } }),
    ])
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([{ cwd: folder, started_at: at(0), title: "Go" }])

    const db = database(
      join(env.HOME, ".config/Cursor/User/globalStorage/state.vscdb"),
      "create table cursorDiskKV (key text unique on conflict replace, value blob)",
    )
    const set = (key, value) =>
      db.prepare("insert into cursorDiskKV values (?, ?)").run(key, Buffer.from(JSON.stringify(value)))
    const toolFormerData = {
      name: "run_terminal_cmd",
      status: "completed",
      rawArgs: '{"command":"make"}',
      result: '{"output":"no rule","exitCodeV2":2}',
    }
    set("composerData:draft", {})
    set(`composerData:${uuid(1)}`, {
      createdAt: ms(0),
      modelConfig: { modelName: "gpt-5" },
      fullConversationHeadersOnly: [{ bubbleId: "b" }, { bubbleId: "a" }],
    })
    set(`bubbleId:${uuid(1)}:b`, { type: 1, text: "Go", workspaceProjectDir: join(env.HOME, ".cursor/projects", slug) })
    set(`bubbleId:${uuid(1)}:a`, { type: 2, toolFormerData, tokenCount: { inputTokens: 0, outputTokens: 0 } })
    db.close()
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([
      { steps: 2, model: "gpt-5", output: null, cwd: folder },
    ])
    expect(yield* results).toEqual([["run_terminal_cmd", true, 2]])
  }),
)

describe("Cursor", () => {
  const said = (role, text) => ({ role, message: { content: [{ type: "text", text }] }, timestamp: at(1) })
  const transcript = (env, slug, name) =>
    put(join(env.HOME, ".cursor/projects", slug, "agent-transcripts", `${name}.jsonl`), [
      said("user", "Go"),
      said("assistant", "Done"),
    ])
  /** Conversations that name no folder and do not list their messages. */
  const editor = (env, ...ids) => {
    const db = database(
      join(env.HOME, ".config/Cursor/User/globalStorage/state.vscdb"),
      "create table cursorDiskKV (key text unique, value blob)",
    )
    const set = (key, value) => db.prepare("insert into cursorDiskKV values (?, ?)").run(key, JSON.stringify(value))
    for (const id of ids) {
      set(`composerData:${id}`, { modelConfig: { modelName: "gpt-5" } })
      set(`bubbleId:${id}:a${id}`, { type: 2, text: "Done", createdAt: at(2) })
      set(`bubbleId:${id}:b${id}`, { type: 1, text: "Go", createdAt: at(1) })
    }
    db.close()
  }
  const listed = Effect.map(answer(["trace", "list"]), ({ sessions }) => sessions)

  it.effect(
    "in its editor's database keeps the folder and the subagents that its transcripts show",
    onMachine(function* ({ env, cwd }) {
      const slug = cwd.slice(1).replace(/[^a-z\d]+/gi, "-")
      transcript(env, slug, `${uuid(1)}/${uuid(1)}`)
      transcript(env, slug, `${uuid(1)}/subagents/${uuid(2)}`)
      editor(env, uuid(1), uuid(2))
      expect(yield* listed).toMatchObject([{ session_id: uuid(1), cwd, model: "gpt-5", steps: 4 }])
      expect(yield* column("select message from steps where not is_sidechain order by step_id")).toEqual(["Go", "Done"])
    }),
  )

  it.effect(
    "is excluded by a folder that is gone",
    onMachine(function* ({ env }) {
      transcript(env, "srv-secret", uuid(1))
      transcript(env, "srv-secret-api", uuid(2))
      transcript(env, "srv-secretary", uuid(3))
      editor(env, uuid(2))
      yield* answer(["config", "set", "trace.exclude", "/srv/secret"])
      expect(yield* listed).toMatchObject([{ session_id: uuid(3) }])
    }),
  )

  it.effect(
    "beside Claude Code leaves the known figures, with a note of what they lack",
    onMachine(function* ({ env, session }) {
      session("one", [claude.assistant("m1", "x", { input_tokens: 20, cache_read_input_tokens: 60 })])
      utimesSync(transcript(env, "srv-app", uuid(1)), ms(1) / 1000, ms(1) / 1000)
      expect((yield* answer(["digest"])).activity).toMatchObject({
        cache_hit_rate: 0.75,
        tokens_unknown_for: ["cursor"],
      })
      const shown = (...words) => Effect.map(runCli(words, { terminalWidth: 120 }), ({ stdout }) => stdout)
      const digest = yield* shown("digest")
      expect(digest).toContain("These figures leave out the tokens that are not recorded by cursor.")
      expect(digest).not.toContain("unknown tokens")
      expect(yield* shown("trace", "statusline")).toMatch(/\+ today .*not all tokens are recorded/)
      expect(yield* shown("trace", "profile", uuid(1))).toMatch(/^An unknown cost for 1 response in 1 session/)
      expect(yield* shown("trace", "show", uuid(1))).toContain("unknown (not all tokens are recorded)")
    }),
  )
})

it.effect(
  "an Amp response that was exported while it was being written counts once",
  onMachine(function* ({ cwd }) {
    for (const outputTokens of [1, 40]) {
      const usage = { model: SONNET, timestamp: at(1), inputTokens: 50, outputTokens }
      const thread = { id: "T-1", messages: [{ role: "assistant", messageId: 1, content: [], usage }] }
      yield* answer(["trace", "import", put(join(cwd, `export-${outputTokens}.json`), JSON.stringify(thread))])
    }
    expect(yield* total).toMatchObject({ input: 50, output: 40, responses: 1 })
  }),
)

it.effect(
  "an Amp thread that is exported again as it grows counts once",
  onMachine(function* ({ cwd }) {
    const response = (messageId, content) => ({
      role: "assistant",
      messageId,
      content,
      usage: { model: "gpt-5", timestamp: at(messageId), cacheCreationInputTokens: 50, outputTokens: 5 },
    })
    const messages = [
      response(1, [{ type: "tool_use", id: "t", name: "Bash", input: { cmd: "make" } }]),
      {
        role: "user",
        messageId: 2,
        content: [
          { type: "tool_result", toolUseID: "t", run: { status: "done", result: { output: "no rule", exitCode: 2 } } },
        ],
      },
      response(3, []),
    ]
    for (const length of [1, 3]) {
      const file = put(
        join(cwd, `export-${length}.json`),
        JSON.stringify({ id: "T-1", messages: messages.slice(0, length) }, null, 2),
      )
      yield* answer(["trace", "import", file])
      rmSync(file)
    }
    yield* sync()
    expect(yield* total).toMatchObject({ input: 100, cache_creation: 0, output: 10 })
    expect(yield* results).toEqual([["Bash", true, 2]])
  }),
)
