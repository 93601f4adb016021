import { execFileSync, execSync } from "node:child_process"
import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { filesIn } from "../harness/support.ts"
import { sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"

it("a dry run makes nothing, and two setups at once leave one set of hooks", async () => {
  const { run, folder, cwd, env } = sandbox()
  const files = filesIn(folder)
  makeRepository(cwd)
  files.write("claude/settings.json", '{ "model": "opus" } // mine')
  const before = files.snapshot()
  const argv = ["setup", "--agent", "all", "--mcp", "--json"]
  expect((await run([...argv, "--dry-run", "--scan"])).exitCode).toBe(0)
  expect(existsSync(env.ORLOP_HOME)).toBe(false)

  const both = await Promise.all([run(argv), run(argv)])
  expect(both.map(({ exitCode }) => exitCode)).toContain(0)
  expect((await run(argv)).json().changes).toEqual([])
  await run(["setup", "--remove"])
  expect(files.snapshot()).toEqual(before)
})

it("--backend takes effect before the project is made, and --remove stops the daemon that --daemon started", async () => {
  const { run, folder, cwd } = sandbox()
  filesIn(folder).write("orlop/config.json", '{"backend": "memory"}')
  makeRepository(cwd)
  const status = async () => (await run(["status", "--json"])).json()
  try {
    const done = await run(["setup", "--backend", "sqlite", "--daemon", "--json"])
    expect(done.json()).toMatchObject({ backend: "sqlite", daemon: "start" })
    expect(await status()).toMatchObject({
      project: { name: "work" },
      backend: { name: "sqlite" },
      daemon: { running: true },
    })
    await run(["setup", "--remove"])
    expect((await status()).daemon.running).toBe(false)
  } finally {
    await run(["daemon", "stop"])
  }
})

it("the hooks and the plugin that setup writes reach Orlop, and bring back what it knows", async () => {
  const { run, folder, cwd, env } = sandbox()
  const files = filesIn(folder)
  makeRepository(cwd)
  const error = "Error: connect ECONNREFUSED 127.0.0.1:5432"
  await run(["setup", "--agent", "claude", "--agent", "opencode"], { env: { PATH: "" } })
  await run(["task", "add", "Open the shop"])
  await run(["record", "--type", "fix", "--summary", "Start the database first", "--symptom", error])
  await run(["record", "--type", "policy", "--summary", "Never edit a merged migration", "--scope", "path:db"])

  const { command } = files.json("claude/settings.json").hooks.SessionStart[0].hooks[0]
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one", source: "startup", cwd })
  expect(execSync(command, { cwd, env, input, encoding: "utf8" })).toContain("Open the shop")

  files.write("plugin.mjs", files.read("home/.config/opencode/plugins/orlop.js"))
  const opencode = `
    const plugin = await (await import("./plugin.mjs")).Orlop({ directory: ${JSON.stringify(cwd)} })
    const after = async (tool, args, result) => {
      await plugin["tool.execute.after"]({ tool, sessionID: "two", args }, result)
      return result.output
    }
    const system = []
    for (const _ of [1, 2]) await plugin["experimental.chat.system.transform"]({ sessionID: "two" }, { system })
    console.log(JSON.stringify({
      system,
      failed: await after("bash", { command: "npm test" }, { output: "${error}", metadata: { exit: 1 } }),
      edited: await after("edit", { filePath: ${JSON.stringify(`${cwd}/db/1.sql`)} }, { output: "done" }),
      quiet: await after("bash", { command: "ls" }, { output: "db", metadata: { exit: 0 } }),
    }))`
  expect(JSON.parse(execFileSync(process.execPath, [files.write("opencode.mjs", opencode)], { env }))).toEqual({
    system: Array(2).fill(expect.stringContaining("Open the shop")),
    failed: expect.stringContaining("Start the database first"),
    edited: expect.stringContaining("Never edit a merged migration"),
    quiet: "db",
  })
})
