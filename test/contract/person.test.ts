import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { CallerIsAgent, operation, personOnly, toggle } from "../../src/contract/mod.ts"
import { toolsOf } from "../../src/harness/mcp/tools.ts"
import { definitionOf } from "../../src/hosts/mcp/protocol.ts"
import { sendTo } from "../../src/team/client.ts"
import { answer, orlop } from "../support/cli.ts"
import { allCommands } from "../support/commands.ts"
import { newKey, scenario, testServer } from "../support/server.ts"

const SESSIONS = [
  { CLAUDE_CODE_SESSION_ID: "0199" },
  { CLAUDECODE: "1" },
  { CODEX_THREAD_ID: "0199" },
  { OPENCODE: "1" },
  { GEMINI_CLI: "1" },
  { CURSOR_AGENT: "1" },
  { ORLOP_ENGINE_RUN: "run" },
]
const REFUSED = { exitCode: 4, json: { error: "owner_only", message: expect.stringContaining("ask the person") } }
const TRUST = ["task", "criteria", "trust", "default-1"]

scenario("no agent's session trusts a command, whatever name it gives, and a person does", function* () {
  yield* answer(["project", "create", "default", "--use"])
  yield* answer(["task", "add", "A", "--verify", "true", "--as", "ada"])
  for (const session of SESSIONS) {
    const env = { ...session, ORLOP_ACTOR: "the-user" }
    expect(yield* orlop([...TRUST, "--write"], { env })).toMatchObject(REFUSED)
    expect((yield* answer(TRUST, { env })).commands[0].trusted).toBe(false)
  }
  const inEditor = { env: { CLAUDECODE: "1" }, terminalWidth: 80 }
  expect((yield* answer([...TRUST, "--write"], inEditor)).commands[0].trusted).toBe(true)
})

scenario("every operation that grants something turns an agent away before it reads its arguments", function* () {
  const granting = (yield* allCommands).filter(({ grants }) => grants === true)
  expect(granting.map(({ path }) => path)).toEqual(expect.arrayContaining(["learn accept", "graph inbox apply"]))
  for (const each of granting) {
    const refusal = yield* Effect.flip(Effect.provideService(each.call({}), CallerIsAgent, true))
    expect([each.path, refusal._tag]).toEqual([each.path, "owner_only"])
  }
})

scenario("a tool neither lists nor takes an argument that is for a person", function* () {
  const peek = operation({
    path: "peek",
    description: "look",
    effect: "reads",
    access: { reach: "project" },
    input: Schema.Struct({ raw: personOnly(toggle("as it is")), wide: toggle("all of it") }),
    output: Schema.Boolean,
    errors: [],
    run: () => CallerIsAgent,
    render: String,
  })
  const [tool] = toolsOf([peek], "all", ({ input, serve }) => ({ schema: input, run: serve }))
  expect(Object.keys(definitionOf(tool).inputSchema.properties)).toEqual(["wide"])
  expect((yield* Effect.flip(tool.call({ raw: true })))._tag).toBe("owner_only")
  expect(yield* tool.call({ raw: false })).toBe(true)
  expect(yield* peek.call({ raw: true })).toBe(false)
})

scenario("a client tells its server that an agent calls, and the server refuses by itself", function* () {
  const { url, there } = yield* testServer()
  const key = Redacted.make(yield* there(newKey("dev", "--role", "admin")))
  const call = sendTo({ url, key })(
    { path: "task actors set", effect: "writes", input: Schema.Object },
    { name: "ada", can: ["gpu"] },
  )
  expect(yield* Effect.flip(Effect.provideService(call, CallerIsAgent, true))).toMatchObject({ code: "owner_only" })
  expect(yield* call).toEqual({ name: "ada", capabilities: ["gpu"] })
})

scenario("an agent cannot approve its own change to memory, and no hint tells it to", function* () {
  const env = { CODEX_THREAD_ID: "0199" }
  const stdin = JSON.stringify({ op: "retract_claim", subject: "service:shop", reason: "gone" })
  yield* answer(["record", "--type", "runbook_note", "--summary", "Restart it", "--scope", "service:shop"])
  const { plan_id } = yield* answer(["graph", "propose", "--file", "-"], { env, stdin })
  const commit = ["graph", "commit", plan_id]
  expect((yield* orlop(commit)).json.hint).toContain("--approved-by")
  const { json } = yield* orlop(commit, { env })
  expect([json.hint, json.message]).toEqual([undefined, expect.stringContaining("ask the person")])
  expect(yield* orlop([...commit, "--approved-by", "ada"], { env })).toMatchObject(REFUSED)
})

scenario("an agent changes no setting, but may preview a setup and pause the engine", function* () {
  const attempt = (line: string) => orlop(line.split(" "), { env: { OPENCODE: "1" } })
  for (const line of ["config unset trace.exclude", "backend use memory", "setup --agent claude", "engine yolo enable"])
    expect(yield* attempt(line), line).toMatchObject(REFUSED)
  for (const line of ["setup --agent claude --dry-run", "engine autonomy mode paused", "config show"])
    expect((yield* attempt(line)).exitCode, line).toBe(0)
})
