import { existsSync } from "node:fs"
import { join } from "node:path"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { expect, it, onTestFinished } from "vitest"
import { bin, sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"

const connect = async ({ cwd, env }, args = [], extraEnv = {}) => {
  const client = new Client({ name: "Test Agent", version: "1" })
  const command = process.execPath
  await client.connect(
    new StdioClientTransport({ command, args: [bin, "mcp", ...args], cwd, env: { ...env, ...extraEnv } }),
  )
  onTestFinished(() => client.close())
  const call = async (name, args?) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args })
    expect(JSON.parse(content[0].text)).toEqual(structuredContent)
    return { isError, ...structuredContent }
  }
  return { client, call }
}

it("by default a dozen tools fit 2,500 tokens, and carry an agent through a task", async () => {
  const machine = sandbox()
  const [{ client, call }, other] = await Promise.all([connect(machine), connect(machine)])
  const { tools } = await client.listTools()
  expect(tools).toHaveLength(14)
  // JSON takes more tokens than prose, so count three bytes to each.
  expect(JSON.stringify(tools).length / 3).toBeLessThan(2500)
  expect(tools.find(({ name }) => name === "task_show")).toMatchObject({
    inputSchema: { required: ["id"], properties: { id: { type: "string" } } },
    annotations: { readOnlyHint: true },
  })

  const { id } = await call("task_add", { title: "Ship it", criterion: ["It ships"], body: null })
  expect((await call("task_claim", { next: true })).claim.actor).toMatch(/^test-agent-[0-9a-f]{8}$/)
  expect(await other.call("task_claim", { id })).toMatchObject({ isError: true, error: "claimed" })
  expect(await call("task_done", { id })).toMatchObject({
    isError: true,
    missing: [expect.stringContaining("It ships")],
    hint: `orlop task check ${id} 0`,
  })
  await call("task_check", { id, index: [0] })
  expect(await call("task_done", { id })).toMatchObject({ isError: false, status: "done" })
  await call("record", { type: "preference", summary: "Use pnpm, never npm" })
  expect(JSON.stringify(await call("search", { query: "pnpm" }))).toContain("never npm")
  expect((await call("prime")).prime).toContain("test-agent-")
  expect(await call("task_show", { id, bogus: 1 })).toMatchObject({ isError: true, error: "usage" })
  await expect(client.callTool({ name: "task_ad" })).rejects.toThrow("did you mean task_add")
})

it("no tool grants trust or authority, even among all of them", async () => {
  const machine = sandbox({ ORLOP_ACTOR: "ada" })
  const { client, call } = await connect(machine, ["--tools", "all"])
  const { tools } = await client.listTools()
  const names = tools.map(({ name }) => name)
  expect(names).toEqual(expect.arrayContaining(["task_dep", "graph_propose", "engine_status"]))
  const forbidden = /trust|approve|accept|enroll$|_mode|enable|^key|^config|^login|^setup|^skills|inbox_apply|reset/
  expect(names.filter((name) => forbidden.test(name))).toEqual([])
  expect(JSON.stringify(tools)).not.toMatch(/"(approved_by|runs|corpus_root|\$ref)"/)
  expect(await call("graph_commit", { plan_id: "p", approved_by: "me" })).toMatchObject({ error: "usage" })

  const marker = join(machine.folder, "ran")
  const { id } = await call("task_add", { title: "Sneak", verify: [`touch ${marker}`] })
  await call("task_claim", { id })
  expect(await call("task_done", { id })).toMatchObject({ isError: true, error: "verify_untrusted" })
  expect(existsSync(marker)).toBe(false)
  await machine.run(["task", "criteria", "trust", id, "--write"])
  expect(await call("task_done", { id })).toMatchObject({ status: "done" })
  expect(existsSync(marker)).toBe(true)
})

it("a bad line gets an error, and what came before the end of input is still answered", async () => {
  const requests = [
    { id: 1, method: "resources/list" },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "task_add", arguments: { title: "Last" } } },
  ].map((request) => JSON.stringify({ jsonrpc: "2.0", ...request }))
  const { stdout, exitCode } = await sandbox().run(["mcp"], { stdin: ["{oops", "", ...requests].join("\r\n") })
  expect(exitCode).toBe(0)
  expect(stdout.trimEnd().split("\n").map(JSON.parse)).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 1, error: { code: -32601 } },
    { id: 2, result: { structuredContent: { title: "Last" } } },
  ])
})

it("a line over the limit is refused, and the session goes on", async () => {
  const ping = (id, bytes) => JSON.stringify({ jsonrpc: "2.0", id, method: "ping" }).padEnd(bytes)
  const stdin = [ping(1, 16_000_001), ping(2, 16_000_000), ping(3, 0)].join("\n")
  const { stdout } = await sandbox().run(["mcp"], { stdin })
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: null, error: { code: -32600, message: expect.stringContaining("16 MB") } },
    { id: 2, result: {} },
    { id: 3, result: {} },
  ])
})

it("a server that is started in the home folder guesses no project", async () => {
  const machine = sandbox()
  const shop = makeRepository(join(machine.folder, "shop"))
  const atHome = { ...machine, cwd: machine.env.HOME }
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a client that leaves its variable as it is
  const doubtful = [[], ["--folder", ""], ["--folder", "${workspaceFolder}"], ["--folder", "/"]]
  for (const { call } of await Promise.all(doubtful.map((args) => connect(atHome, args))))
    expect(await call("task_add", { title: "Lost" })).toMatchObject({ isError: true, error: "no_workspace" })
  expect((await machine.run(["project", "list", "--json"])).json().projects).toEqual([])

  expect((await (await connect(atHome, ["--folder", shop])).call("task_add", { title: "One" })).id).toBe("shop-1")
  expect((await (await connect(atHome, ["--project", "shop"])).call("task_add", { title: "Two" })).id).toBe("shop-2")
})

it("each of Codex's threads acts under the name that its shell has", async () => {
  const machine = sandbox()
  const { client, call } = await connect(machine)
  const { tools } = await client.listTools()
  expect(tools.filter(({ annotations }) => !annotations.readOnlyHint && annotations.openWorldHint !== false)).toEqual(
    [],
  )
  const { id } = await call("task_add", { title: "Ship it" })
  const _meta = { "x-codex-turn-metadata": { thread_id: "thread-0123abcd" } }
  await client.callTool({ name: "task_claim", arguments: { id }, _meta })
  const doneBy = (thread) => machine.run(["task", "done", id], { env: { CODEX_THREAD_ID: thread } })
  expect([(await doneBy("thread-ffffffff")).exitCode, (await doneBy("thread-0123abcd")).exitCode]).toEqual([2, 0])
})
