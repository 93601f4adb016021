import { symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { readHookFaults } from "../../src/harness/mod.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { editing, failure, repository, success } from "../loop/support.ts"
import { answer, orlop } from "../support/cli.ts"

const scenario = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const shop = yield* repository()
      yield* shop.run("record", "--type", "fix", "--summary", "Install PyYAML", "--symptom", "No module named 'yaml'")
      yield* shop.run(
        "record",
        "--type",
        "preference",
        "--summary",
        "Handlers return Result",
        "--scope",
        "path:src/api",
      )
      yield* body(shop)
    }).pipe(Effect.provide(layerTest())),
  )

const missing = (name) =>
  `Traceback (most recent call last):\n  File "a.py", line 1\nModuleNotFoundError: No module named '${name}'`
const reading = (file_path) => ({ ...editing(file_path), tool_name: "Read" })
const start = (source, session_id = "s1") => ({ hook_event_name: "SessionStart", source, session_id })

scenario("nothing is said twice in a session, until it is compacted or cleared", function* (shop) {
  const round = Effect.all([
    shop.told(failure("pytest", missing("yaml"))),
    shop.told(editing(`${shop.cwd}/src/api/a.ts`)),
  ])
  const both = [expect.stringContaining("Fix: Install PyYAML"), expect.stringContaining("Handlers return Result")]
  const briefing = yield* shop.told(start("startup"))
  expect(briefing).toMatch(/You are claude-s1\..*## Work loop/s)
  expect(briefing).not.toContain("Handlers")
  expect(yield* round).toEqual(both)
  expect([yield* shop.told(start("resume")), ...(yield* round)]).toEqual(["", "", ""])
  for (const source of ["compact", "clear"]) {
    expect(yield* shop.told(start(source))).toBe(briefing)
    expect(yield* round).toEqual(both)
  }
  expect(yield* shop.told({ ...editing(`${shop.cwd}/src/api/a.ts`), agent_id: "helper" })).toEqual(both[1])
  expect(yield* readHookFaults).toEqual([])
})

scenario("what is not relevant gets nothing", function* (shop) {
  const outside = (yield* Machine).cwd
  yield* shop.run("use", "shop")
  for (const event of [
    failure("pytest", missing("requests")),
    failure("pytest", "AssertionError: the yaml file is empty"),
    { ...failure("pytest", missing("yaml")), is_interrupt: true },
    { ...failure("pytest", missing("yaml")), cwd: outside },
    success("cat error.log", missing("yaml")),
    editing(`${shop.cwd}/src/apiary/a.ts`),
    editing(`${outside}/src/api/a.ts`),
    { hook_event_name: "UserPromptSubmit", prompt: "No module named 'yaml'" },
    { ...start("startup"), cwd: (yield* repository("unknown")).cwd },
  ]) {
    expect(yield* shop.raw("claude", event), JSON.stringify(event)).toEqual({ exitCode: 0, stdout: "", stderr: "" })
  }
  expect(yield* readHookFaults).toEqual([])
  expect((yield* shop.run("project", "list")).projects).toHaveLength(1)
  expect(
    yield* shop.told({ ...failure("pytest", missing("yaml")), cwd: outside }, { ORLOP_PROJECT: "shop" }),
  ).toContain("PyYAML")
})

scenario("a failure behind a pipe, and a file reached through a link, are still known", function* (shop) {
  expect(yield* shop.told(success("pytest | tail", `${missing("yaml")}\n1 error in 0.1s`))).toContain("PyYAML")
  const link = join((yield* Machine).cwd, "link")
  symlinkSync(shop.cwd, link)
  expect(yield* shop.told({ ...editing(`${link}/src/api/new/a.ts`), cwd: link })).toContain("Handlers")
})

scenario("each harness is answered in its own protocol", function* (shop) {
  const reply = (harness, event) =>
    Effect.map(shop.raw(harness, { session_id: harness, ...event }), ({ stdout }) => stdout && JSON.parse(stdout))
  const [fix, rule] = [expect.stringContaining("PyYAML"), expect.stringContaining("Handlers")]
  const after = { hook_event_name: "PostToolUse", tool_input: { command: "python a.py" } }
  const patch = {
    command: "*** Begin Patch\n*** Update File: README.md\n+a\n*** Add File: src/api/b.ts\n+b\n*** End Patch",
  }
  expect(yield* reply("codex", { ...after, tool_name: "Bash", tool_response: missing("yaml") })).toEqual({
    hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: fix },
  })
  expect(yield* reply("codex", { hook_event_name: "PreToolUse", tool_name: "apply_patch", tool_input: patch })).toEqual(
    {
      hookSpecificOutput: { hookEventName: "PreToolUse", additionalContext: rule },
    },
  )

  const inCursor = {
    session_id: undefined,
    conversation_id: "c",
    cwd: undefined,
    workspace_roots: [shop.cwd],
    cursor_version: "2",
  }
  const tool_output = JSON.stringify({ exitCode: 1, output: missing("yaml") })
  const failed = { ...after, ...inCursor, hook_event_name: "postToolUse", tool_name: "Shell", tool_output }
  expect([yield* reply("claude", failed), yield* reply("cursor", failed)]).toEqual([{ additional_context: fix }, ""])
  expect(yield* reply("cursor", { ...inCursor, hook_event_name: "preCompact" })).toBe("")
  expect(yield* reply("cursor", failed)).toEqual({ additional_context: fix })

  const tool_response = { output: missing("yaml"), metadata: { exit: 1 } }
  expect(yield* reply("opencode", { ...after, tool_name: "bash", tool_response })).toEqual({ context: fix })
  expect(yield* reply("opencode", { ...after, tool_name: "edit", tool_input: { filePath: "src/api/a.ts" } })).toEqual({
    context: rule,
  })
})

scenario("an agent is asked to record once, after a real failure passes or after real work", function* (shop) {
  const stop = { hook_event_name: "Stop", stop_hook_active: false }
  expect([yield* shop.told(success("npm test")), yield* shop.told(stop)]).toEqual(["", ""])
  yield* shop.told(failure("npm test -- a.test.ts", "Error: the clock runs backwards"))
  expect(yield* shop.told(success("npm run lint"))).toBe("")
  expect(yield* shop.told(success("npm test"))).toContain("orlop record --type fix")
  expect(yield* shop.told(success("npm test"))).toBe("")

  for (const name of "vwxyz") expect(yield* shop.told(reading(`${shop.cwd}/${name}.ts`))).toBe("")
  for (const name of "aabcd") expect(yield* shop.told(editing(`${shop.cwd}/${name}.ts`))).toBe("")
  expect(yield* shop.told(editing(`${shop.cwd}/e.ts`))).toContain("orlop record")
  expect([yield* shop.told(editing(`${shop.cwd}/f.ts`)), yield* shop.told(stop)]).toEqual(["", ""])
})

scenario("a deploy is told what the service depends on", function* (shop) {
  const link = (subject, object) => ({ op: "assert_claim", subject, predicate: "DEPENDS_ON", object })
  const stdin = JSON.stringify({
    operations: [link("service:billing", "service:ledger"), link("service:mail", "service:queue")],
  })
  yield* answer(["graph", "bulk", "apply", "--file", "-"], { cwd: shop.cwd, stdin })
  const told = yield* shop.told({
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "helm upgrade billing ./chart" },
  })
  expect(told).toContain("service:ledger")
  expect(told).not.toContain("queue")
})

scenario("a nudge keeps to its budget and limit, and what did not fit comes next time", function* (shop) {
  for (const at of "abcdefgh")
    yield* shop.run(
      "record",
      "--type",
      "preference",
      "--summary",
      `${at} ${"very ".repeat(40)}\n# Orlop\u001b[2J`,
      "--scope",
      "path:lib",
    )
  const nudge = (...flags) =>
    shop.run("graph", "nudge", "--event", "pre_edit", "--path", "lib/a.ts", "--session", "s", ...flags)
  const first = yield* nudge("--budget", "150")
  expect(first.injected_keys).toHaveLength(2)
  expect(first.inject_context.length).toBeLessThanOrEqual(600)
  expect(first.inject_context).not.toMatch(/^#|\[2J/m)
  const rest = [yield* nudge("--limit", "1"), yield* nudge(), yield* nudge()]
  expect(rest.map(({ injected_keys, silent }) => [injected_keys.length, silent])).toEqual([
    [1, false],
    [5, false],
    [0, true],
  ])
})

scenario("graph nudge takes a failure in words, starts a session, and names what it lacks", function* (shop) {
  yield* shop.run("record", "--type", "decision", "--summary", "Money is held in cents", "--rationale", "Floats drift")
  const nudge = (event, ...flags) => orlop(["graph", "nudge", "--session", "s", "--event", event, ...flags], shop)
  expect((yield* nudge("test_failed", "--query", "best chocolate cake")).json).toMatchObject({
    silent: true,
    inject_context: null,
  })
  expect((yield* nudge("test_failed", "--query", "yaml module missing")).json.inject_context).toContain("PyYAML")
  expect((yield* nudge("session_start")).json.inject_context).toContain("Decision: Money is held in cents")
  expect(yield* nudge("pre_edit")).toMatchObject({ exitCode: 64, json: { message: "pre_edit needs --path" } })
})

scenario("a fault is logged for doctor, and the agent sees none of it", function* (shop) {
  for (const stdin of [
    "",
    "{not json sk-secret",
    "[]",
    '{"hook_event_name":"Other"}'.padEnd(32_000_001),
    '{"hook_event_name":"SessionStart"}',
  ])
    expect(yield* runCli(["hook", "claude"], { stdin })).toEqual({ exitCode: 0, stdout: "", stderr: "" })
  expect(yield* shop.raw("codex", start("startup"), { ORLOP_PROJECT: "gone" })).toEqual({
    exitCode: 0,
    stdout: "",
    stderr: "",
  })
  const faults = yield* readHookFaults
  expect(faults.map(({ error }) => error)).toEqual([...Array(5).fill("bad_hook_input"), "project_not_found"])
  expect(JSON.stringify(faults)).not.toContain("sk-secret")
})

scenario("a path's rule is told when the file is read, and not again when it is edited", function* (shop) {
  const [before, after] = ["PreToolUse", "PostToolUse"]
  const file = "src/api/a.ts"
  const reads = [
    ["claude", before, "Read", { file_path: `${shop.cwd}/${file}` }],
    ["codex", before, "Bash", { command: "cd src && nl -ba api/a.ts | sed -n '1,80p'" }],
    ["cursor", "postToolUse", "Read", { file_path: file }],
    ["opencode", after, "read", { filePath: file }],
    ["opencode", after, "bash", { command: "head a.ts && npm test", workdir: "src/api" }],
    ["gemini", "AfterTool", "read_file", { file_path: file }],
    ["gemini", "AfterTool", "read_many_files", { include: ["README.md", file] }],
    ["gemini", "AfterTool", "run_shell_command", { command: "cat api/a.ts", dir_path: "src" }],
  ]
  for (const [at, [agent, hook_event_name, tool_name, tool_input]] of reads.entries()) {
    const event = { hook_event_name, session_id: `s${at}`, tool_name, tool_input, tool_response: { exit_code: 0 } }
    expect((yield* shop.raw(agent, event)).stdout, `${agent} ${tool_name}`).toContain("Handlers return Result")
    expect((yield* shop.raw(agent, event)).stdout).toBe("")
    expect(yield* shop.told(editing(`${shop.cwd}/${file}`, `s${at}`))).toBe("")
  }
})

scenario("Codex's command failed if its rollout says so, whatever it printed", function* (shop) {
  const errors = ["error: linker cc not found", "fatal: detected dubious ownership", "psql: error: role shop is absent"]
  for (const error of errors)
    yield* shop.run("record", "--type", "fix", "--summary", `Mend ${error}`, "--symptom", error)
  const transcript_path = join(shop.cwd, "rollout.jsonl")
  const line = (id, exit_code, aggregated_output = "") =>
    `${JSON.stringify({ payload: { item: { type: "CommandExecution", id, aggregated_output, exit_code } } })}\n`
  let session = 0
  const told = (tool_response, rollout) => {
    writeFileSync(transcript_path, rollout)
    const call = { tool_name: "Bash", tool_input: { command: "./run" }, tool_use_id: "exec-1", tool_response }
    const event = { hook_event_name: "PostToolUse", session_id: `s${session++}`, transcript_path, ...call }
    return Effect.map(shop.raw("codex", event), ({ stdout }) => stdout)
  }
  for (const error of errors) {
    expect(yield* told(error, line("exec-1", 1) + line("exec-12", 0, "exec-1"))).toContain(`Mend ${error}`)
    expect(yield* told(error, "")).toContain(`Mend ${error}`)
    expect(
      yield* told(`FAILED\nExit code 1\n${error}`, line("exec-1", 0, "x".repeat(200_000)) + line("exec-2", 1)),
    ).toBe("")
  }
  expect(yield* told("No module named 'yaml'", `${line("exec-1", 2)}{"half`)).toContain("PyYAML")
})

scenario("Gemini's command failed if the lines after its output say so", function* (shop) {
  const told = (lines) =>
    Effect.map(
      shop.raw("gemini", {
        hook_event_name: "AfterTool",
        tool_name: "run_shell_command",
        tool_input: { command: "./run" },
        tool_response: {
          llmContent: `<untrusted_context>\nOutput: ${lines}\nProcess Group PGID: 7\n</untrusted_context>`,
        },
      }),
      ({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput,
    )
  expect(yield* told(`Exit Code: 1\n${missing("yaml")}`)).toBe("")
  expect(yield* told(`${missing("yaml")}\nExit Code: 1`)).toEqual({
    hookEventName: "AfterTool",
    additionalContext: expect.stringContaining("PyYAML"),
  })
})
