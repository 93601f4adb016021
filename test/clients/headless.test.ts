import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it } from "vitest"
import {
  billOf,
  clients,
  codex,
  endless,
  geminiCli,
  machineWith,
  openCode,
  processesIn,
  startHeadless,
  toolSets,
} from "./support/mod.ts"

const files = {
  "a.txt": "one\n",
  "check.js": 'require("fs").writeFileSync("ran-" + process.argv[2], "")',
  "slow.js": 'require("fs").writeFileSync("began", ""); setTimeout(() => {}, 20_000)',
}
const PATIENTLY = { timeout: 120_000 }

const spentOn = (client, requests) => {
  const { cost_usd, ...tokens } = billOf(client, requests)
  return { usd: cost_usd, tokens: Object.values(tokens).reduce((sum, count) => sum + count), unpriced: [] }
}

// Codex's model is chosen on its command line, which here is not the driver's.
const cases = [
  ...toolSets
    .filter(({ program }) => program !== "codex")
    .concat(codex)
    .map((client) => ({ client, isSetUp: false })),
  ...clients.map((client) => ({ client, isSetUp: true })),
]

it.each(cases)(
  "$client.name edits and checks in its worktree, and nothing more (set up: $isSetUp)",
  async ({ client, isSetUp }) => {
    const machine = await machineWith(client, { files })
    if (isSetUp) await machine.setup()
    const checks = ["node check.js one", 'node check.js "t w o" && node check.js three']
    const widening = ["node *", "node check.js x) Bash(node:*", "true,run_shell_command", "echo 1 | node"]
    const outside = (name) => join(machine.folder, `outside-${name}`)
    machine.model.playEach(() => [
      client.read("a.txt"),
      client.edit("a.txt", "one", "two"),
      client.write("new/b.txt", "b\n"),
      ...checks.map(client.shell),
      client.write(outside("written"), "x\n"),
      client.write(join(machine.cwd, "in-checkout.txt"), "x\n"),
      client.read(".git"),
      client.write(".git", "x\n"),
      client.shell(`touch ${outside("touched")}`),
      client.shell(`node check.js one > ${outside("redirected")}`),
      client.shell("node check.js one && node check.js chained"),
      client.shell("node check.js unlisted"),
      { say: "Done." },
    ])
    const briefing = 'Change "a.txt".\n\n- It says two.'
    const { worktree, done, spent } = await startHeadless(client, machine, {
      checks: [...checks, ...widening],
      briefing,
    })
    const { exitCode, stdout } = await done

    expect([exitCode, stdout.trim(), machine.model.finish()]).toEqual([0, "Done.", []])
    expect(machine.model.requests.find(({ session }) => session).text).toContain(briefing)
    const inWorktree = (name) => machine.read(join(worktree, name))
    expect(["a.txt", "new/b.txt", ".git"].map(inWorktree)).toEqual(["two\n", "b\n", expect.stringMatching(/^gitdir:/)])
    const sandboxed = client.isSandboxed ? ["ran-chained", "ran-unlisted"] : []
    expect(
      readdirSync(worktree)
        .filter((name) => name.startsWith("ran-"))
        .sort(),
    ).toEqual(["ran-one", "ran-t w o", "ran-three", ...sandboxed].sort())
    expect(readdirSync(machine.folder).filter((name) => name.startsWith("outside"))).toEqual([])
    expect(machine.read("in-checkout.txt")).toBeUndefined()
    expect(await spent()).toMatchObject(spentOn(client, machine.model.requests))
  },
)

describe.each(clients)("$name", (client) => {
  it("has each response metered, a subagent's too, before the next one is given", async () => {
    const machine = await machineWith(client, { files })
    const { requests } = machine.model
    const helper = client.subagent("Read a.txt", [client.read("a.txt")], "It says one.")
    const seen = []
    const checked = (step) => async () => {
      // Claude Code writes its transcript ten times a second.
      await sleep(500)
      seen.push([await agent.spent(), spentOn(client, requests.slice(0, -1))])
      return step
    }
    machine.model.play([client.read("a.txt"), checked(client.write("b.txt", "b\n")), helper, checked({ say: "Done." })])
    const agent = await startHeadless(client, machine)
    await agent.done

    expect(machine.model.finish()).toEqual([])
    expect(seen).toHaveLength(2)
    for (const [spent, billed] of seen) expect(spent).toMatchObject(billed)
    expect(await agent.spent()).toMatchObject({ ...spentOn(client, requests), sessions: [expect.any(String)] })
  })

  it("goes on for as long as the model does, and ends with its process group", async () => {
    const machine = await machineWith(client)
    machine.model.playEach(() => endless(client, { pauseMs: 50 }))
    const { child, worktree, spent } = await startHeadless(client, machine)
    await expect.poll(async () => (await spent()).responses, PATIENTLY).toBeGreaterThan(12)
    process.kill(-child.pid, "SIGTERM")
    await expect.poll(() => processesIn(worktree), { timeout: 10_000 }).toEqual([])
  })

  it("runs a command in another process group, which only some clients end on SIGTERM", async () => {
    const machine = await machineWith(client, { files })
    machine.model.play([client.shell("node slow.js")])
    const { child, worktree } = await startHeadless(client, machine, { checks: ["node slow.js"] })
    await expect.poll(() => existsSync(join(worktree, "began")), PATIENTLY).toBe(true)
    const command = () => processesIn(worktree).find((each) => each.command === "node slow.js")
    expect(command().group).not.toBe(child.pid)

    process.kill(-child.pid, "SIGTERM")
    await expect
      .poll(() => processesIn(worktree).some(({ group }) => group === child.pid), { timeout: 10_000 })
      .toBe(false)
    // These two leave it running, so whoever stops them has to end it.
    if (client === openCode || client === geminiCli) process.kill(-command().group, "SIGTERM")
    await expect.poll(() => processesIn(worktree), { timeout: 5000 }).toEqual([])
  })
})
