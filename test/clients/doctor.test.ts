// Doctor reads each client's settings by itself. Here its verdict is held against what the client then does.
import { renameSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { claudeCode, clients, codex, geminiCli, machineWith } from "./support/mod.ts"

const findingOf = async (machine, client, how = {}) => {
  const { stdout } = await machine.exec("orlop", ["doctor", "--json"], how)
  return JSON.parse(stdout).checks.find(({ name }) => name === client.name)
}

/** Doctor names the obstacle, or with none is content, and the next session is briefed only in that case. */
const expectVerdict = async (machine, client, obstacle, how = {}) => {
  const { status, detail } = await findingOf(machine, client, how)
  const { requests } = await machine.session("Hello.", [{ say: "Hi." }], { ...how, lenient: true })
  const isBriefed = requests.some(({ text }) => text.includes("## Work loop"))
  expect({ isBriefed, detail }).toEqual({ isBriefed: !obstacle, detail: expect.stringContaining(obstacle ?? "") })
  if (!obstacle) expect(detail).not.toMatch(/trust|disable|ignores/i)
  else expect(status).toBe("warning")
}

const editJson = (machine, file, change) =>
  machine.write(file, JSON.stringify({ ...JSON.parse(machine.read(file) ?? "{}"), ...change }))

it.for(clients)("doctor knows when a hook of $name last fired, and that its actor is its session's", async (client) => {
  const machine = await machineWith(client)
  await machine.setup()
  expect(await findingOf(machine, client)).toMatchObject({ status: "ok", hook_fired_at: null })
  const started = new Date(Date.now() - 1000).toISOString()
  const { id, turns } = await machine.session("Hello.", [client.shell("orlop prime"), { say: "Hi." }])
  expect(turns.at(-1).text.match(/You are \w+-\w+\./g)).toEqual(
    Array(2).fill(`You are ${client.harness}-${id.slice(-8)}.`),
  )
  const { status, hook_fired_at } = await findingOf(machine, client)
  expect([status, hook_fired_at > started]).toEqual(["ok", true])
})

it("Codex runs a hook only while it is trusted as it stands, and turned on", async () => {
  const machine = await machineWith(codex, { trustHooks: false })
  const [config, hooks] = ["config.toml", "hooks.json"].map((name) => join(machine.env.CODEX_HOME, name))
  renameSync(machine.env.CODEX_HOME, `${machine.env.CODEX_HOME}-real`)
  symlinkSync(`${machine.env.CODEX_HOME}-real`, machine.env.CODEX_HOME)
  machine.write(hooks, '{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"true"}]}]}}')
  expect((await machine.setup()).notes.join()).toContain("until you trust them")
  await expectVerdict(machine, codex, "until you trust them")
  expect((await findingOf(machine, codex)).detail).toContain("no hook has fired in 1 session since setup")

  await codex.trustHooks(machine)
  await expectVerdict(machine, codex, undefined)
  expect((await findingOf(machine, codex)).status).toBe("ok")
  expect((await machine.setup()).notes).toEqual([])

  const changes = [
    [hooks, (text) => text.replace(/"timeout": ?10/g, '"timeout": 11'), "since they have changed"],
    [hooks, (text) => `// mine\n${text}`, "takes no comment"],
    [config, (text) => text.replaceAll("trusted_hash", "enabled = false\ntrusted_hash"), "turned off"],
    [config, (text) => text.replace("[features]", "[features]\nhooks = false"), "turns the hooks feature off"],
  ]
  for (const [file, change, obstacle] of changes) {
    const text = machine.read(file)
    machine.write(file, change(text))
    await expectVerdict(machine, codex, obstacle)
    machine.write(file, text)
  }
})

it("Codex runs a repository's hooks once the repository is trusted too, also in its worktrees", async () => {
  const machine = await machineWith(codex, { trustHooks: false })
  expect((await machine.setup("--scope", "project")).notes.join()).toContain(`until you trust ${machine.cwd}`)
  await expectVerdict(machine, codex, `until you trust ${machine.cwd}`)
  codex.trustProject(machine)
  await codex.trustHooks(machine)
  await expectVerdict(machine, codex, undefined)
  await machine.sh("git add .; git commit -qm setup; git worktree add -q ../tree")
  await expectVerdict(machine, codex, undefined, { cwd: join(machine.folder, "tree") })
})

it("Claude Code runs no hook while the strongest of its settings says so", async () => {
  const machine = await machineWith(claudeCode)
  await machine.setup()
  const own = join(machine.env.CLAUDE_CONFIG_DIR, "settings.json")
  const text = machine.read(own)
  machine.write(own, `// mine\n${text}`)
  await expectVerdict(machine, claudeCode, "takes no comment")
  machine.write(own, text)
  editJson(machine, ".claude/settings.json", { disableAllHooks: true })
  await expectVerdict(machine, claudeCode, "settings.json sets disableAllHooks")
  editJson(machine, ".claude/settings.local.json", { disableAllHooks: false })
  await expectVerdict(machine, claudeCode, undefined)
  editJson(machine, ".claude/settings.json", { disableAllHooks: false })
  editJson(machine, own, { disableAllHooks: true })
  await expectVerdict(machine, claudeCode, undefined)
  machine.write(".claude/settings.local.json", "{}")
  machine.write(".claude/settings.json", "{}")
  await expectVerdict(machine, claudeCode, "claude/settings.json sets disableAllHooks")
})

it.for(["global", "project"])(
  "Gemini CLI runs %s hooks in a trusted folder, unless they are disabled",
  async (scope) => {
    const machine = await machineWith(geminiCli, { env: { GEMINI_CLI_TRUST_WORKSPACE: undefined } })
    const [settings, trusted] = ["settings.json", "trustedFolders.json"].map((name) =>
      join(machine.env.HOME, ".gemini", name),
    )
    expect((await machine.setup("--scope", scope)).notes.join()).toContain("until you trust that folder")
    editJson(machine, trusted, { [machine.folder]: "TRUST_FOLDER", [machine.cwd]: "DO_NOT_TRUST" })
    await expectVerdict(machine, geminiCli, "until you trust that folder")
    machine.write(trusted, JSON.stringify({ [join(machine.folder, "other")]: "TRUST_PARENT" }))
    await expectVerdict(machine, geminiCli, undefined)
    editJson(machine, settings, { hooksConfig: { disabled: ["orlop hook gemini"] } })
    await expectVerdict(machine, geminiCli, "hooksConfig.disabled")
    editJson(machine, settings, { hooksConfig: { enabled: false } })
    await expectVerdict(machine, geminiCli, "hooksConfig.enabled")
  },
)
