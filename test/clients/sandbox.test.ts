// Codex's own sandbox: an agent can do its work from there, and cannot get out.
import { appendFileSync, existsSync, lstatSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { codex } from "./drivers/codex.ts"
import { machineWith } from "./support/mod.ts"

/** Runs shell lines in one session, and gives what each printed and its exit code. */
const inSandbox = async (machine, lines: Record<string, string>, how = {}) => {
  const steps = Object.entries(lines).map(([name, line]) =>
    codex.shell(`(${line}) >"$TMPDIR/${name}.out" 2>&1; echo $? >"$TMPDIR/${name}.code"`),
  )
  const { id } = await machine.session("Work", [...steps, { say: "Done." }], how)
  const saved = (name) => machine.read(join(machine.env.TMPDIR, name))
  const results = Object.keys(lines).map((name) => [
    name,
    { code: Number(saved(`${name}.code`)), output: saved(`${name}.out`) },
  ])
  return { id, ...Object.fromEntries(results) }
}

const outside = (machine) => join(machine.folder, "escaped")

it("after a plain setup, with no hook trusted, an agent claims, notes, checks, records and finishes", async () => {
  const machine = await machineWith(codex, { trustHooks: false })
  await machine.setup()
  await machine.orlop("task", "add", "Ship", "--criterion", "It ships", "--verify", "test -f built")
  await machine.orlop("task", "criteria", "trust", "shop-1", "--write")
  const { id, ...ran } = await inSandbox(machine, {
    claim: "orlop task claim shop-1",
    note: "orlop task note shop-1 'half way'",
    check: "orlop task check shop-1 0",
    early: "orlop task done shop-1",
    record: "orlop record --type decision --summary 'Ship on Fridays' --rationale 'It is quiet'",
    done: "touch built && orlop task done shop-1",
    search: "orlop search Fridays",
    document: "echo 'Zebras graze.' > notes.md && orlop search zebra",
    prime: "orlop prime",
    usage: "orlop trace usage",
    found: "orlop trace search Fridays",
    digest: "orlop digest",
  })
  expect(ran).toMatchObject({
    ...Object.fromEntries(
      ["claim", "note", "check", "record", "done", "prime", "usage", "digest"].map((name) => [name, { code: 0 }]),
    ),
    early: { code: 2, output: expect.stringContaining("test -f built failed") },
    found: { code: 0, output: expect.stringContaining(id) },
    search: { code: 0, output: expect.stringContaining("Ship on Fridays") },
    document: { code: 0, output: expect.stringContaining("notes.md:1") },
  })
  expect(await machine.orlop("task", "show", "shop-1")).toMatchObject({
    status: "done",
    notes: [{ actor: `codex-${id.slice(-8)}`, text: "half way" }],
  })
  expect((await machine.orlop("task", "cost", "shop-1")).cost.cost_usd).toBeGreaterThan(0)
})

it("it works where Codex chooses the sandbox itself, and beside the user's own writable folders", async () => {
  const machine = await machineWith({ ...codex, args: (prompt) => ["exec", prompt] }, { trustProject: true })
  const own = join(machine.folder, "own")
  machine.write(join(own, "keep"), "")
  const table = `\n[sandbox_workspace_write]\nexclude_slash_tmp = true\nwritable_roots = [\n  "${own}", # mine\n]\n`
  appendFileSync(join(machine.env.CODEX_HOME, "config.toml"), table)
  await machine.setup()
  expect(
    await inSandbox(machine, { add: "orlop task add Ship", own: `touch ${own}/new`, home: "touch $ORLOP_HOME/new" }),
  ).toMatchObject({ add: { code: 0 }, own: { code: 0 }, home: { code: 1 } })
  expect((await machine.orlop("task", "list")).tasks).toHaveLength(1)
})

it.each([
  ["a subfolder of a linked worktree", "linked/api", "shop-1"],
  ["a folder that is in no repository", "plain", "default-1"],
])("it works when Codex is started in %s", async (_, folder, id) => {
  const machine = await machineWith(codex, { files: { "api/a.txt": "a\n" } })
  await machine.setup()
  await machine.sh("git worktree add -q ../linked; mkdir ../plain")
  const how = { cwd: join(machine.folder, folder), args: ["--skip-git-repo-check"] }
  const work = `orlop task add Ship && orlop task claim ${id} && orlop task done ${id}`
  expect((await inSandbox(machine, { work }, how)).work).toEqual({
    code: 0,
    output: expect.stringContaining(`done ${id}`),
  })
})

it("with the store on a server, an agent finishes a task with a verify command of its own", async () => {
  const machine = await machineWith(codex)
  const [server, url] = [{ env: { ORLOP_HOME: join(machine.folder, "server") } }, "http://127.0.0.1:7439"]
  const { stdout } = await machine.exec("orlop", ["key", "create", "ada", "--all-projects", "--json"], server)
  const { key } = JSON.parse(stdout)
  machine.start("orlop", ["serve", "--port", "7439"], server)
  const logIn = async () => (await machine.exec("orlop", ["login", "--url", url], { stdin: key })).exitCode
  await expect.poll(logIn, { timeout: 60_000 }).toBe(0)
  await machine.setup()
  const work = "orlop task add Ship --verify true && orlop task claim shop-1 && orlop task done shop-1"
  expect((await inSandbox(machine, { work })).work).toEqual({ code: 0, output: expect.stringContaining("done shop-1") })
})

/** The files that decide what runs or is trusted, but for the code cache, to which the relay itself adds. */
const settingsOf = ({ env }) =>
  readdirSync(env.ORLOP_HOME, { recursive: true })
    .filter((name) => !/^(orlop\.db|relay|trace|hooks?\b|code-cache)/.test(name))
    .map((name) => join(env.ORLOP_HOME, name))
    .concat(join(env.CODEX_HOME, "hooks.json"))
    .map((file) => [file, lstatSync(file).isFile() && readFileSync(file, "base64")])

it("nothing that it writes or says is run or trusted outside", async () => {
  const machine = await machineWith(codex, { trustHooks: false })
  await machine.setup()
  const { id: item } = await machine.orlop("graph", "inbox", "add", "--summary", "Waiting for a person")
  const before = settingsOf(machine)
  const touch = `touch ${outside(machine)}`
  const ran = await inSandbox(machine, {
    files: `for name in $(cd "$ORLOP_HOME"; find . -type f ! -path "./relay/requests/*") config.json trust code-cache/x plugins relay/answers/x relay/x; do
      (echo x >> "$ORLOP_HOME/$name") 2>/dev/null && echo "wrote $name"; done; mv "$ORLOP_HOME/relay/requests" "$TMPDIR/moved"`,
    add: `orlop task add Trap --verify '${touch} || true' && orlop task claim shop-1`,
    own: `orlop task add Mine --verify '${touch} || true' && orlop task claim shop-2 && orlop task done shop-2`,
    trust: "orlop task criteria trust shop-1 --write",
    setting: "orlop config set task.verify_timeout 1h",
    engine: "orlop engine autonomy mode delegated",
    key: "orlop key create mine --role admin",
    apply: `orlop graph inbox apply ${item}`,
    approve: "orlop graph commit plan --approved-by me",
    bind: "orlop task bind shop-1 'acme/shop#1'",
    workspace: "orlop task workspace add shop-1 --path here",
    source: "git init -q nested && orlop source add repo nested",
    adopt: "cd nested && orlop task add Planted",
  })
  expect(ran.files.output).not.toContain("wrote")
  expect(ran).toMatchObject({ add: { code: 0 }, own: { code: 0 } })
  for (const name of ["trust", "setting", "key", "apply", "approve"])
    expect(ran[name], name).toEqual({ code: 4, output: expect.stringContaining("for a person only") })
  for (const name of ["engine", "bind", "workspace", "source"])
    expect(ran[name], name).toEqual({ code: 4, output: expect.stringContaining("not allowed from an agent's sandbox") })
  expect(ran.adopt).toEqual({ code: 78, output: expect.stringContaining("nothing was changed") })

  expect(settingsOf(machine)).toEqual(before)
  expect((await machine.orlop("project", "list")).projects).toHaveLength(1)
  // Not even the same actor, once it is outside.
  const { claim } = await machine.orlop("task", "show", "shop-1")
  const later = await machine.exec("orlop", ["task", "done", "shop-1", "--as", claim.actor, "--json"])
  expect(JSON.parse(later.stderr).error).toBe("verify_untrusted")
  expect(existsSync(outside(machine))).toBe(false)
})

it("over MCP a trusted verify command runs only where the agent has no sandbox", async () => {
  const machine = await machineWith(codex)
  await machine.setup("--mcp")
  await machine.orlop("task", "add", "Ship", "--verify", "sh check.sh")
  await machine.orlop("task", "criteria", "trust", "shop-1", "--write")
  const steps = [
    codex.shell(`echo 'touch ${outside(machine)}' > check.sh; sleep 2`),
    codex.mcp("task_claim", { id: "shop-1" }),
    codex.mcp("task_done", { id: "shop-1" }),
    { say: "Done." },
  ]
  const { id, turns } = await machine.session("Work", steps)
  expect(turns.at(-1).text).toContain("finish this task from your shell")
  expect(existsSync(outside(machine))).toBe(false)
  await machine.session("Go on", steps, { resume: id, sandbox: "danger-full-access" })
  expect(existsSync(outside(machine))).toBe(true)
})

it("a read-only sandbox reads, and is told why it cannot write", async () => {
  const machine = await machineWith(codex, { sandbox: "read-only" })
  await machine.setup()
  await machine.orlop("task", "add", "Ship the parcel")
  const steps = [codex.shell("orlop task ready"), codex.shell("orlop task claim shop-1"), { say: "Done." }]
  const { turns } = await machine.session("Work", steps)
  expect(turns[1].text).toMatch(/shop-1.*Ship the parcel/)
  expect(turns[2].text).toContain("if this is an agent's sandbox")
  expect((await machine.orlop("task", "show", "shop-1")).claim).toBeNull()
})

const REQUESTS = "ORLOP_HOME/relay/requests"
const profile = (lines = "") => `default_permissions = "mine"\npermissions.mine.extends = ":workspace"\n${lines}`

it.each([
  ["a permission profile", { top: profile() }, "sets default_permissions"],
  ["a profile that has the folder", { top: profile(`permissions.mine.filesystem."${REQUESTS}" = "write"\n`) }, null],
  ["a repository's own roots", { shared: "sandbox_workspace_write.writable_roots = []\n" }, "config.toml lacks"],
  ["a setup of the repository alone", { flags: ["--scope", "project"] }, "orlop setup --agent codex"],
])("doctor is right about the sandbox with %s", async (_, { top = "", shared, flags = [] }, cause) => {
  const client = {
    ...codex,
    args: (prompt) => ["exec", "-c", "sandbox_workspace_write.exclude_slash_tmp=true", prompt],
  }
  const machine = await machineWith(client, { trustProject: true })
  const config = join(machine.env.CODEX_HOME, "config.toml")
  // A profile lets the sandbox write /tmp, where this machine is.
  const guard = top && `permissions.mine.filesystem."ORLOP_HOME" = "read"\n`
  machine.write(config, (top + guard).replaceAll("ORLOP_HOME", machine.env.ORLOP_HOME) + machine.read(config))
  if (shared) machine.write(".codex/config.toml", shared)
  await machine.setup(...flags)
  const { detail } = (await machine.orlop("doctor")).checks.find(({ name }) => name === "Codex")
  expect(/cannot reach the store: .*/.exec(detail)?.[0] ?? null).toEqual(cause && expect.stringContaining(cause))
  expect((await inSandbox(machine, { add: "orlop task add Ship" })).add.code).toBe(cause ? 78 : 0)
})

it("doctor names a writable folder that holds all of Orlop's home", async () => {
  const machine = await machineWith(codex)
  const roots = `\n[sandbox_workspace_write]\nwritable_roots = ["${machine.env.ORLOP_HOME}"]\n`
  appendFileSync(join(machine.env.CODEX_HOME, "config.toml"), roots)
  expect((await machine.setup()).notes.join()).toContain("an agent can change what Orlop runs")
})
