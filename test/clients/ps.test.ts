import { describe, expect, it } from "vitest"
import { claudeCode, clients, geminiCli, machineWith } from "./support/mod.ts"
import { inTerminal } from "./support/terminal.ts"

const PATIENTLY = { timeout: 45_000, interval: 500 }

const listOn = (machine) => async () => (await machine.orlop("ps")).sessions

describe.each(clients)("$name, without Orlop's hooks", (client) => {
  it("is working, then stuck, then ended, at the cost that `trace usage` gives", async () => {
    const machine = await machineWith(client, { files: { "test.js": "require('./cart')\n" } })
    const list = listOn(machine)
    const seen = []
    const looking = (step) => async () => {
      // Claude Code writes its transcript a moment late.
      await new Promise((resolve) => setTimeout(resolve, 1000))
      seen.push(...(await list()))
      return step
    }
    const failing = client.shell("node test.js")
    const { id, turns } = await machine.session("Fix the cart", [
      client.subagent("Find the cart", [client.shell("ls")], "There is none."),
      looking(failing),
      failing,
      failing,
      looking({ say: "I give up." }),
    ])
    const open = { session_id: id, agent: client.agent, repository: "shop", is_certain: true }
    expect(seen).toMatchObject([
      { ...open, state: "working" },
      { ...open, state: "stuck", reason: expect.stringContaining("Cannot find module") },
    ])

    const { input, cacheRead, cacheWrite } = turns.at(-1).usage
    const [{ cost_usd }] = (await machine.orlop("trace", "usage", "--by", "session")).rows
    expect(cost_usd).toBeGreaterThan(0)
    expect(await list()).toMatchObject([
      { ...open, state: "ended", cost_usd, context_tokens: input + cacheRead + cacheWrite },
    ])
  })

  it("is reopened by what `trace resume` prints, then waits in its terminal until it is killed", async () => {
    const machine = await machineWith(client, { trustProject: true })
    const { id } = await machine.session("Remember the walrus", [{ say: "Noted." }])
    await machine.session("Something later", [{ say: "Fine." }])
    const { command } = await machine.orlop("trace", "resume", id)

    const terminal = inTerminal(machine, command, machine.folder)
    await expect.poll(terminal.shown, PATIENTLY).toContain("walrus")
    expect(terminal.shown()).not.toContain("Fine.")

    const list = listOn(machine)
    await expect
      .poll(list, PATIENTLY)
      .toMatchObject([{ session_id: id, state: "waiting", is_certain: true }, { state: "ended" }])
    process.kill((await list())[0].pid, "SIGKILL")
    await expect.poll(list, PATIENTLY).toMatchObject([{ state: "ended" }, { state: "ended" }])
  })
})

it.each([
  { ...claudeCode, line: "claude --permission-mode default Go" },
  { ...geminiCli, line: "gemini -i Go" },
])("$name waits for you at a permission prompt, and works once you allow a long command", async (client) => {
  const machine = await machineWith(client)
  machine.model.play([client.shell("touch started; sleep 60")])
  const terminal = inTerminal(machine, client.line)
  const list = listOn(machine)
  await expect
    .poll(list, PATIENTLY)
    .toMatchObject([{ state: "waiting", reason: expect.stringContaining("permission") }])
  terminal.type("\r")
  await expect.poll(() => machine.read("started"), PATIENTLY).toBe("")
  await expect.poll(list, { ...PATIENTLY, timeout: 20_000 }).toMatchObject([{ state: "working" }])
})
