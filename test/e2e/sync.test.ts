import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { dirname, join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { bin, sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { git } from "../support/git.ts"
import { post } from "../support/server.ts"
import { bareRemote, script, sharedIn } from "../team/clones.ts"

const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()

const joined = async (remote) => {
  const machine = sandbox()
  const cwd = join(machine.cwd, "shop")
  git(machine.cwd, "clone", remote.path, cwd)
  const run = (line: string, env = {}) => machine.run([...line.split(" "), "--json"], { cwd, env })
  const ok = async (line: string) => {
    const { exitCode, json, stderr } = await run(line)
    expect(exitCode, `${line}: ${stderr}`).toBe(0)
    return json()
  }
  /** The variables under which a script stands in for git. */
  const withGit = (text: string) => {
    script(join(machine.folder, "bin/git"), text)
    return { PATH: `${join(machine.folder, "bin")}:${machine.env.PATH}` }
  }
  await ok("sync init --yes")
  const shared = async () => sharedIn((await ok("task export")).export, await ok("graph export -"))
  return { ...machine, cwd, run, ok, withGit, shared }
}

const clones = async (count: number) => {
  const remote = bareRemote(sandbox().folder)
  // They join at once too, so the first push is a race of its own.
  return { remote, all: await Promise.all(Array.from({ length: count }, () => joined(remote))) }
}

it("16 processes on four clones race for one task, and one wins", async () => {
  const { all } = await clones(4)
  const made = await Promise.all(all.map(({ ok }) => ok("task add Own")))
  expect(new Set(made.map(({ id }) => id)).size).toBe(4)
  const { id } = made[0]
  await all[0].ok("sync")
  // Each name is used on every clone.
  const racers = all.flatMap((clone) => ["a", "b", "c", "d"].map((name) => ({ clone, name })))
  const results = await Promise.all(racers.map(({ clone, name }) => clone.run(`task claim ${id} --as ${name}`)))
  expect(results.map(({ exitCode, json }) => (exitCode === 0 ? "won" : json().error)).sort()).toEqual([
    ...Array(15).fill("claimed"),
    "won",
  ])
  const { name } = racers[results.findIndex(({ exitCode }) => exitCode === 0)]
  for (const { ok } of all) {
    expect((await ok(`task show ${id}`)).claim.actor).toBe(name)
    expect((await ok(`task log ${id}`)).events.filter(({ type }) => type === "transitioned")).toHaveLength(1)
  }
})

it("a kill before or after any call of git loses nothing, and leaves no claim that the remote lacks", async () => {
  const { remote, all } = await clones(2)
  const [ada, bo] = all
  const calls = join(ada.folder, "calls")
  /** Each call is two moments: before git runs, and after. */
  const killedAt = (moment: number) => {
    writeFileSync(calls, "0")
    const step = `n=$(($(cat ${calls}) + 1)); echo $n > ${calls}; [ $n = ${moment} ] && { kill -9 $PPID; exit 1; }`
    return ada.withGit(`${step}\n${realGit} "$@"; status=$?\n${step}\nexit $status`)
  }
  const notes = []
  for (let moment = 1, isOver = false; !isOver; moment++) {
    const { id } = await bo.ok("task add Work")
    await bo.ok("sync")
    await ada.ok(`record --type workflow --summary moment${moment}`)
    notes.push(`moment${moment}`)
    isOver = (await ada.run(`task claim ${id} --as ada`, killedAt(moment))).exitCode === 0
    const holders = [(await bo.run(`task claim ${id} --as bo`)).exitCode === 0 ? "bo" : "ada"]
    await ada.ok("sync")
    const { events } = await ada.ok(`task log ${id}`)
    expect(
      events.flatMap(({ data }) => data.new.claim?.actor ?? []),
      `at moment ${moment}`,
    ).toEqual(holders)
  }
  expect(notes.length).toBeGreaterThan(12)
  await bo.ok("sync")
  const held = await bo.shared()
  expect(held).toEqual(await ada.shared())
  expect(held.claims.map(({ description }) => description).sort()).toEqual(notes.sort())

  // The remote has taken the rewritten history, and the clone dies before it knows so.
  await ada.ok(`graph forget ${(await ada.ok("graph export -")).claims[0].claim_key} --force -m private`)
  const dying = ada.withGit(`${realGit} "$@"; status=$?; [ "$2" = push ] && kill -9 $PPID; exit $status`)
  expect((await ada.run("sync", dying)).exitCode).toBeNull()
  const head = remote.head()
  for (const { ok } of all) await ok("sync")
  expect([remote.head(), (await bo.shared()).claims.length]).toEqual([head, notes.length - 1])
  expect(await bo.shared()).toEqual(await ada.shared())
})

it("prime answers though the remote never does, and git is given no way to ask anything", async () => {
  const [ada] = (await clones(1)).all
  const seen = join(ada.folder, "seen")
  const stuck = ada.withGit(
    `[ "$2" = fetch ] && { echo "$GIT_TERMINAL_PROMPT" > ${seen}; exec sleep 600; }; exec ${realGit} "$@"`,
  )
  const later = join(ada.folder, "later.cjs")
  writeFileSync(later, "const { now } = Date; Date.now = () => now() + 3_600_000")
  const { exitCode, stdout, stderr } = await ada.start(["prime"], {
    cwd: ada.cwd,
    env: { ...stuck, NODE_OPTIONS: `--require ${later}` },
  }).done
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("the remote was too slow")])
  expect(stdout).toContain("Nothing is ready")
  expect(readFileSync(seen, "utf8")).toBe("0\n")
})

it("the daemon sends and receives with nobody asking", async () => {
  const [ada, bo] = (await clones(2)).all
  await ada.ok("task add Unsent")
  await bo.ok("task add Sent")
  await bo.ok("sync")
  const later = join(ada.folder, "later.cjs")
  writeFileSync(later, "const { now } = Date; Date.now = () => now() + 3_600_000")
  const { printed } = ada.start(["daemon", "run", "--port", "0"], {
    cwd: ada.folder,
    env: { NODE_OPTIONS: `--require ${later}` },
  })
  await vi.waitFor(async () => expect((await ada.ok("status")).sync.unsent.tasks).toBe(0), {
    timeout: 90_000,
    interval: 300,
  })
  await bo.ok("sync")
  expect((await bo.shared()).tasks).toHaveLength(2)
  expect(await ada.shared()).toEqual(await bo.shared())

  // A claim over HTTP waits for the remote too, and carries out an erasure that it meets there.
  const [doomed, wanted] = (await bo.shared()).tasks.map(({ id }) => id)
  await bo.ok(`task forget ${doomed} --force -m private`)
  await bo.ok("sync")
  const { key } = await ada.ok("key create web")
  const url = `${/http:\S+/.exec(printed.stderr + printed.stdout)[0]}/v1/task/claim`
  expect((await post(fetch, url, { key, body: { id: wanted, lease: "2h" } })).status).toBe(200)
  await bo.ok("sync")
  expect((await bo.shared()).tasks).toMatchObject([{ id: wanted, claim: { actor: "web" } }])
})

it("a run leaves alone what another machine has claimed or changed, and sends what it did and spent", async () => {
  const [ada, bo] = (await clones(2)).all
  git(ada.cwd, "commit", "--allow-empty", "-m", "start")
  const agents = { "stand-in": { command: [process.execPath, join(root, "test/run/stand-in.mjs")] } }
  await ada.ok(`config set engine.agents ${JSON.stringify(agents)}`)
  const body = 'script: [{"responses":1}]'
  const tasks = ["changed", "free", "taken"].map((key) => ({ key, title: key, body, verify: ["true"] }))
  writeFileSync(join(bo.cwd, "plan.json"), JSON.stringify({ plan: "night", tasks }))
  await bo.ok("task apply plan.json")
  await bo.ok("sync")
  const [changed, free, taken] = (await bo.shared()).tasks.map(({ id }) => id)
  // The other clone acts after the run has made its plan, just before the run's first claim.
  const asBo = `cd ${bo.cwd}; env -i ${Object.entries(bo.env)
    .map(([name, value]) => `${name}='${value}'`)
    .join(" ")} ${process.execPath} ${bin}`
  const claim = `${asBo} task edit ${changed} --title Unapproved; ${asBo} task claim ${taken} --as run-1`
  const first = join(ada.folder, "first")
  const env = ada.withGit(
    `[ "$2" = push ] && mkdir ${first} 2>/dev/null && (${claim}) > ${first}/log 2>&1; exec ${realGit} "$@"`,
  )
  const report = (await ada.run("run --agent stand-in --max-usd 5 --yes", env)).json()
  expect(readFileSync(join(first, "log"), "utf8")).toContain("in_progress")
  expect(report.tasks.map(({ outcome }) => outcome).sort()).toEqual(["not_started", "not_started", "verified"])
  expect(readFileSync(join(ada.env.HOME, "starts.jsonl"), "utf8")).not.toContain("Unapproved")
  await bo.ok("sync")
  expect(await bo.ok(`task show ${free}`)).toMatchObject({ status: "done", workspace: null, cost: { cost_usd: 0.15 } })
  expect((await bo.ok(`task show ${changed}`)).status).toBe("open")
  expect((await bo.ok(`task show ${taken}`)).status).toBe("in_progress")
})

it("reaches a remote over HTTP with the repository's own credentials, and asks for none", async () => {
  const { remote, all } = await clones(1)
  const [ada] = all
  const password = `Basic ${btoa("ada:sesame")}`
  const headers = new Set()
  const server = createServer(async (request, response) => {
    headers.add(request.headers["x-team"])
    if (request.headers.authorization !== password)
      return response.writeHead(401, { "www-authenticate": "Basic" }).end()
    const [PATH_INFO, QUERY_STRING = ""] = request.url.split("?")
    const cgi = {
      PATH_INFO,
      QUERY_STRING,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    }
    const env = {
      ...process.env,
      ...cgi,
      GIT_PROJECT_ROOT: dirname(remote.path),
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "ada",
    }
    const answer = execFileSync("git", ["http-backend"], { env, input: Buffer.concat(await request.toArray()) })
    response.setHeader("content-type", /Content-Type: (.*)/.exec(answer.toString())[1])
    response.end(answer.subarray(answer.indexOf("\r\n\r\n") + 4))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  git(ada.cwd, "remote", "set-url", "origin", `http://127.0.0.1:${server.address().port}/remote.git`)
  writeFileSync(join(ada.env.HOME, ".gitconfig"), "[http]\nextraHeader = X-Team: shop\n")
  await ada.ok("task add Work")
  const askpass = join(ada.folder, "askpass")
  writeFileSync(askpass, '#!/bin/sh\necho "$1" >> "$0.asked"\n', { mode: 0o755 })
  for (const env of [{ SSH_ASKPASS: askpass }, {}]) {
    if (Object.keys(env).length === 0) git(ada.cwd, "config", "core.askPass", askpass)
    const { exitCode, json } = await ada.run("sync init --yes", env)
    expect([exitCode, json().message]).toEqual([69, expect.stringContaining("terminal prompts disabled")])
  }
  expect(readdirSync(ada.folder)).not.toContain("askpass.asked")
  const editor = join(ada.folder, "editor-askpass")
  writeFileSync(editor, '#!/bin/sh\ncase "$1" in Username*) echo ada;; *) echo sesame;; esac\n', { mode: 0o755 })
  expect((await ada.run("sync init", { GIT_ASKPASS: editor })).exitCode).toBe(2)
  git(ada.cwd, "config", "credential.helper", "!printf 'username=ada\\npassword=sesame\\n' #")
  expect((await ada.ok("sync init --yes")).sent.tasks).toBe(1)
  expect([...headers]).toEqual(["shop"])
})
