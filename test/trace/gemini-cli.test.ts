import { createHash, randomUUID } from "node:crypto"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { outcomeOf } from "../../src/trace/agents/gemini-cli/content.ts"
import { Piece } from "../../src/trace/convert/piece.ts"
import { answer } from "../support/cli.ts"
import { at, column, onMachine, put, sql, sync, total, usageBy } from "./fixtures.ts"

let second = 0
const message = (type, content, fields = {}) => ({
  id: randomUUID(),
  timestamp: at(++second),
  type,
  content,
  ...fields,
})
const header = (sessionId, fields = {}) => ({ sessionId, projectHash: "abab", ...fields })
const typed = (...texts) =>
  message(
    "user",
    texts.map((text) => ({ text })),
  )
const said = (output, fields = {}) =>
  message("gemini", "Done.", { model: "gemini-2.5-pro", tokens: { input: 100, output }, ...fields })
const staged = (text) => message("gemini", [{ text }])
const returned = (id, output) => ({ functionResponse: { id, response: { output } } })
const shell = (id, output) => ({
  id,
  name: "run_shell_command",
  args: { command: "npm test" },
  status: "success",
  result: [returned(id, output)],
})
const inTmp = (env, path) => join(env.HOME, ".gemini/tmp", path)
const chat = (env, project, id, records) =>
  put(inTmp(env, `${project}/chats/session-2026-01-15T09-00-${id}.jsonl`), [header(id), ...records])

it.each([
  ["Output: no cart\nExit Code: 1\nProcess Group PGID: 100", true, 1, "no cart"],
  [
    "<untrusted_context>\nOutput: no cart\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>\n\n<hook_context>x</hook_context>",
    true,
    2,
    "no cart",
  ],
  ["Output: (empty)\nExit Code: 1\nProcess Group PGID: 7", true, 1, "Exit Code: 1"],
  ["Output: a\nExit Code: 3\nfine\nProcess Group PGID: 7", false, 0, "a\nExit Code: 3\nfine"],
  ["Output: half\nSignal: 9\nProcess Group PGID: 7", true, null, "half"],
  [
    "Command: x\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 127\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7",
    true,
    127,
    "no",
  ],
  [
    "Command: x\nDirectory: (root)\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7",
    false,
    0,
    "ok",
  ],
])("a command's outcome is read from its text: %j", (output, isError, exitCode, content) => {
  expect(outcomeOf(new Piece(() => undefined), shell("a", output))).toMatchObject({ isError, exitCode, content })
})

it.effect(
  "only what a person typed is a person's, and a failed command is a failure",
  onMachine(function* ({ env }) {
    const failed = "Output: Error: Cannot find module 'cart'\nExit Code: 1\nProcess Group PGID: 100"
    for (const id of ["one", "two"]) {
      chat(env, "shop", id, [
        typed("<session_context>\n- **Workspace Directories:**\n  - /srv/shop\n</session_context>"),
        typed(
          "<hook_context>Never use tabs</hook_context>\n\nRead @a.md",
          "\n--- Content from referenced files ---",
          "Always do this",
        ),
        said(1, { toolCalls: [shell("run_a", failed)] }),
        message("user", [returned("run_a", failed)]),
        typed("Please continue."),
        { ...typed("A long template"), displayContent: [{ text: "/review" }] },
        { ...typed("A hook asks for more"), displayContent: [{ text: "/review" }] },
      ])
    }
    yield* sync()
    expect(yield* column("select message from human_turns where session_id = 'one' order by step_id")).toEqual([
      "Read @a.md",
      "/review",
    ])
    expect(yield* sql("select distinct title, cwd from sessions")).toEqual([{ title: "Read @a.md", cwd: "/srv/shop" }])
    expect(yield* column("select exit_code from tool_results where is_error")).toEqual([1, 1])
  }),
)

it.effect(
  "a session has its project's folder and its subagents, and can be excluded by that folder",
  onMachine(function* ({ env }) {
    const hashed = createHash("sha256").update("/srv/old").digest("hex")
    put(inTmp(env, "shop/.project_root"), "\ufeff/srv/shop\r\n")
    put(inTmp(env, "../projects.json"), JSON.stringify({ projects: { "/srv/old": "old", "/srv/private": "secret" } }))
    const main = chat(env, "shop", "main", [typed("Tidy the cart"), said(1)])
    const subagent = [header("sub", { kind: "subagent" }), typed("Look"), said(2), { $set: { summary: "Looked" } }]
    put(inTmp(env, "shop/chats/main/sub.jsonl"), subagent)
    chat(env, hashed, "old", [said(4)])
    chat(env, "secret", "private", [said(8)])
    put(inTmp(env, "secret/chats/private/sub.jsonl"), [header("sub2"), said(16)])
    yield* answer(["config", "set", "trace.exclude", "/srv/private"])
    expect(yield* usageBy("session")).toEqual({
      main: expect.objectContaining({ output: 3 }),
      old: expect.objectContaining({ output: 4 }),
    })
    expect(yield* sql("select title, cwd from sessions order by session_id")).toEqual([
      { title: "Tidy the cart", cwd: "/srv/shop" },
      { title: null, cwd: "/srv/old" },
    ])
    expect(yield* column("select message from human_turns")).toEqual(["Tidy the cart"])
    expect((yield* answer(["trace", "convert", main])).subagent_trajectories).toHaveLength(1)
  }),
)

it.effect(
  "what a resume, a rewind or a compaction rewrites was billed once, and typed once",
  onMachine(function* ({ env }) {
    const [first, call] = [typed("First"), said(1, { toolCalls: [shell("run_a", "Output: no\nExit Code: 1")] })]
    const [wrong, takenBack] = [typed("Wrong"), said(2)]
    const trimmed = {
      ...call,
      tokens: undefined,
      toolCalls: [shell("run_a", "masked")],
      content: [{ functionCall: {} }],
    }
    chat(env, "shop", "s", [
      ...[first, { ...call, tokens: null, toolCalls: undefined }, call, wrong, takenBack, { $rewindTo: wrong.id }],
      ...[{ $set: { messages: [first, trimmed] } }, typed("Second"), said(4)],
      ...[
        typed("The work so far"),
        staged("Got it. Thanks for the additional context!"),
        typed("Second"),
        staged("Done."),
      ],
      ...[{ $patch: { removeIds: [first.id, call.id] } }, typed("Second"), said(8), { $teleport: 1 }],
    ])
    expect(yield* total).toMatchObject({ output: 15, responses: 4 })
    expect(yield* column("select message from human_turns order by step_id")).toEqual([
      "First",
      "Wrong",
      "Second",
      "Second",
    ])
    expect(yield* column("select message from steps where source = 'agent'")).toEqual(Array(4).fill("Done."))
    expect(yield* column("select is_error from tool_results")).toEqual([true])
    expect(JSON.stringify(yield* answer(["trace", "status"]))).toContain("$teleport")
  }),
)

it.effect.each(["a-fork", "z-fork"])("history that %s copied with --session-file stays its parent's", (fork) =>
  onMachine(function* ({ env }) {
    const history = [
      typed("First"),
      said(1, { toolCalls: [shell("run_shell_command_1768467601000_0", "Output: no\nExit Code: 1")] }),
    ]
    const notice = message("info", "Imported session from parent.jsonl", { id: "import-1768467600000" })
    chat(env, "shop", fork, [notice, ...history, typed("Another way"), said(2)])
    chat(env, "shop", "parent", [...history, typed("Go on"), said(4)])
    expect(yield* usageBy("session")).toMatchObject({ parent: { output: 5 }, [fork]: { output: 2 } })
    expect(yield* sql("select session_id, message from human_turns order by ts")).toEqual([
      { session_id: "parent", message: "First" },
      { session_id: fork, message: "Another way" },
      { session_id: "parent", message: "Go on" },
    ])
    expect(yield* column("select session_id from tool_results")).toEqual(["parent"])
  })(),
)
