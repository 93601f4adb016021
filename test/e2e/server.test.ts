import { spawn } from "node:child_process"
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import Database from "better-sqlite3"
import { expect, it, onTestFinished } from "vitest"
import { sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { drain } from "../support/drain.mjs"
import { jsonServer } from "../support/json-server.ts"
import { claude, claudePath, put } from "../trace/fixtures.ts"

const eventually = (check) => expect.poll(check, { timeout: 60_000, interval: 50 })

const onLoopback = async (listener) => {
  const server = createServer(listener)
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  return { port: server.address().port, url: `http://127.0.0.1:${server.address().port}` }
}

const isUp = (url) =>
  fetch(`${url}/healthz`).then(
    ({ ok }) => ok,
    () => false,
  )

it("after login a machine works against the server, and after logout against its own store again", async () => {
  const [host, laptop] = [sandbox(), sandbox()]
  const json = async (machine, line, options?) => (await machine.run([...line.split(" "), "--json"], options)).json()
  const [{ key }] = await Promise.all([json(host, "key create ada"), json(laptop, "task add Private")])
  const serving = host.start(["serve", "--port", "0", "--json"])
  await eventually(() => serving.printed.stdout).toContain("}")
  const { url } = JSON.parse(serving.printed.stdout)
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/)
  const titles = async (options?) => (await json(laptop, "task list", options)).tasks.map(({ title }) => title)

  expect((await laptop.run(["login", "-u", url, "-k", "orlop_wrong"])).exitCode).toBe(4)
  const login = await laptop.run(["login", "--url", `${url}/`], { stdin: `\uFEFF${key}\r\n` })
  expect(login).toMatchObject({ exitCode: 0, stdout: expect.not.stringContaining(key) })
  expect(statSync(join(laptop.env.ORLOP_HOME, "login.json")).mode & 0o077).toBe(0)
  await laptop.run(["task", "add", "Shared"])
  const [there, here, whoami, migrate, elsewhere] = await Promise.all([
    host.run(["task", "show", "default-1"]),
    laptop.run(["task", "show", "default-1"]),
    json(laptop, "whoami"),
    laptop.run(["migrate"]),
    json(laptop, "task list", { env: { ORLOP_URL: "http://127.0.0.1:1" } }),
  ])
  expect(here.stdout).toContain("Shared")
  expect(here.stdout).toBe(there.stdout)
  expect(whoami).toMatchObject({ actor: "ada", server: url, key: { role: "write", projects: ["default"] } })
  expect(migrate.exitCode).toBe(78)
  expect(elsewhere.error, "a saved key goes to its own server only").toBe("not_logged_in")

  await laptop.run(["use", "default", "--local"])
  const [own, managed, local] = await Promise.all([
    titles(),
    json(laptop, "project list --managed"),
    json(laptop, "project list"),
  ])
  expect(own).toEqual(["Private"])
  expect(managed.projects[0].id).not.toBe(local.projects[0].id)
  await laptop.run(["use", "default", "--managed"])
  expect(await titles()).toEqual(["Shared"])

  serving.child.kill("SIGTERM")
  await serving.done
  expect(await laptop.run(["task", "list"])).toMatchObject({ exitCode: 69, stderr: expect.stringContaining(url) })
  await laptop.run(["logout"])
  expect(await titles()).toEqual(["Private"])
  for (const { env } of [host, laptop]) {
    const files = readdirSync(env.ORLOP_HOME, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())
    expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(key))).toEqual([])
  }
})

it("a home has one daemon, which serves, watches transcripts, restarts and stops", async () => {
  const machine = sandbox()
  const json = async (line) => (await machine.run([...line.split(" "), "--json"])).json()
  const starts = await Promise.all([json("daemon start --port 0"), json("daemon start --port 0")])
  expect(starts.map(({ started }) => started).sort()).toEqual([false, true])
  const [{ url, pid }] = starts
  expect(starts[1].pid).toBe(pid)
  expect(await isUp(url)).toBe(true)
  expect((await fetch(`${url}/v1/task/list`, { method: "POST" })).status).toBe(401)

  const following = machine.start(["daemon", "logs", "--follow"])
  cpSync(join(root, "examples/transcripts/claude"), machine.env.CLAUDE_CONFIG_DIR, { recursive: true })
  await eventually(() => following.printed.stdout).toMatch(/listening on.*Read \d+ session/s)

  const restarted = await json("daemon restart")
  expect(restarted).toMatchObject({ running: true, url })
  expect(restarted.pid).not.toBe(pid)
  expect(await json("daemon stop")).toEqual({ running: false, stopped: true })
  expect(await isUp(url)).toBe(false)
})

it("daemon stop returns only when the daemon has done its last writing", async () => {
  const machine = sandbox()
  const [slowExit, marker] = [join(machine.folder, "slow-exit.cjs"), join(machine.folder, "written")]
  writeFileSync(
    slowExit,
    `process.on("exit", () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500)
      require("node:fs").writeFileSync(${JSON.stringify(marker)}, "")
    })`,
  )
  machine.start(["daemon", "run", "--port", "0"], { env: { NODE_OPTIONS: `--require ${slowExit}` } })
  await eventually(() => existsSync(join(machine.env.ORLOP_HOME, "daemon/state.json"))).toBe(true)
  await machine.run(["daemon", "stop"])
  expect(existsSync(marker)).toBe(true)
})

it("the daemon indexes a long history before anyone searches it", async () => {
  const machine = sandbox()
  const long = `${"x".repeat(99)} `.repeat(1000)
  put(
    claudePath(machine.env, "long.jsonl"),
    Array.from({ length: 85 }, (_, at) => claude.user(`word${at} ${long}`)),
  )
  await machine.run(["trace", "materialize"])
  const daemon = machine.start(["daemon", "run", "--port", "0"])
  await eventually(() => daemon.printed.stderr).toMatch(/Indexed 8\.\d MB for search/)
  const index = new Database(join(machine.env.ORLOP_HOME, "trace/search.db"), { readonly: true })
  expect(index.prepare("select count(*) from words where words match 'word84'").pluck().get()).toBe(1)
  index.close()
  await machine.run(["daemon", "stop"])
  await daemon.done
})

it("a daemon that died is not mistaken for the process that has its pid now", async () => {
  const machine = sandbox()
  const json = async (line) => (await machine.run([...line.split(" "), "--json"])).json()
  const foreground = machine.start(["daemon", "run", "--port", "0"])
  const stateFile = join(machine.env.ORLOP_HOME, "daemon/state.json")
  await eventually(() => existsSync(stateFile)).toBe(true)
  foreground.child.kill("SIGKILL")
  await foreground.done

  const bystander = spawn(process.execPath, ["-e", "process.stdin.pipe(process.stdout)"])
  onTestFinished(() => void bystander.kill())
  writeFileSync(stateFile, JSON.stringify({ ...JSON.parse(readFileSync(stateFile, "utf8")), pid: bystander.pid }))
  expect(await json("daemon status")).toMatchObject({ running: false })
  expect(await json("daemon stop")).toMatchObject({ stopped: false })
  bystander.stdin.end("alive")
  expect(await text(bystander.stdout)).toBe("alive")

  const taken = await onLoopback(() => {})
  expect(await machine.run(["daemon", "start", "--port", String(taken.port)])).toMatchObject({
    exitCode: 78,
    stderr: expect.stringContaining("the port is in use"),
  })
  const { url } = await json("daemon start --port 0")
  renameSync(machine.env.ORLOP_HOME, join(machine.folder, "gone"))
  await eventually(() => isUp(url)).toBe(false)
})

it("spans and metrics go to an OTLP endpoint only when one is set, and hold none of the user's text", async () => {
  const received = []
  const collector = await onLoopback(async (request, response) => {
    received.push({ path: request.url, token: request.headers["x-token"], body: await text(request) })
    response.end("{}")
  })
  const machine = sandbox({ OTEL_EXPORTER_OTLP_HEADERS: "x-token=a%20b" })
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }
  await Promise.all([
    machine.run(["task", "list"]),
    machine.run(["task", "list"], { env: { ...env, OTEL_SDK_DISABLED: "true" } }),
  ])
  expect(received).toEqual([])

  // A server exports on a timer, so this does not depend on how soon a command's last export gets through.
  const { key } = (await machine.run(["key", "create", "ada", "--json"])).json()
  const serving = machine.start(["serve", "--port", "0", "--json"], {
    env: { ...env, OTEL_BSP_SCHEDULE_DELAY: "50", OTEL_METRIC_EXPORT_INTERVAL: "50" },
  })
  await eventually(() => serving.printed.stdout).toContain("}")
  const remote = { ORLOP_URL: JSON.parse(serving.printed.stdout).url, ORLOP_API_KEY: key }
  expect((await machine.run(["task", "note", "confidential-1", "Hi"], { env: remote })).exitCode).toBe(3)
  const sent = (signal) => received.find(({ path, body }) => path === `/v1/${signal}` && body.includes("task note"))
  await eventually(() => sent("traces") && sent("metrics")).toBeTruthy()

  const spans = JSON.parse(sent("traces").body).resourceSpans[0].scopeSpans[0].spans
  const span = spans.find(({ name }) => name === "task note")
  expect(span.parentSpanId).toBeUndefined()
  expect(span.attributes).toContainEqual({ key: "orlop.outcome", value: { stringValue: "task_not_found" } })
  expect(sent("metrics")).toMatchObject({ token: "a b", body: expect.stringContaining("orlop.operation.duration_ms") })
  expect(JSON.stringify(received)).not.toMatch(new RegExp(`confidential|${key}`))
})

it("a command exports its own span alone, with no log line or URL, under the resource that is named", async () => {
  const collector = await jsonServer(() => [200, []])
  const { exitCode } = await sandbox({
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/traces`,
    OTEL_RESOURCE_ATTRIBUTES: "service.name=fleet, team=a%20b",
    ORLOP_TASK_GITHUB_API_URL: collector.url,
    GITHUB_TOKEN: "token",
  }).run(["task", "sync", "--pull", "confidential", "--repo", "acme/confidential", "--verbose"])
  expect(exitCode).toBe(0)
  const sent = () => collector.requests.find(({ url }) => url.pathname === "/traces")?.body
  await eventually(sent).toBeTruthy()
  const [{ resource, scopeSpans }] = JSON.parse(sent()).resourceSpans
  expect(scopeSpans[0].spans.map(({ name }) => name)).toContain("task sync")
  expect(sent()).not.toMatch(/confidential|orlop\.db/)
  expect(resource.attributes.map(({ key, value }) => `${key}=${value.stringValue}`).sort()).toEqual([
    "service.name=fleet",
    expect.stringContaining("service.version="),
    "team=a b",
  ])
})

it("clients drain a store through two servers while one is killed, with no double claim and no lost write", async () => {
  const machine = sandbox()
  const { key } = (await machine.run(["key", "create", "fleet", "--json"])).json()
  const servers = [0, 1].map(() => machine.start(["serve", "--port", "0", "--json"]))
  await eventually(() => servers.every(({ printed }) => printed.stdout.includes("}"))).toBe(true)
  const urls = servers.map(({ printed }) => JSON.parse(printed.stdout).url)
  const kill = () => servers[0].child.kill("SIGKILL")
  const { faults, resent } = await drain({ urls, key, tasks: 80, clients: 16, kill })
  expect(faults).toEqual([])
  expect(resent).toBeGreaterThan(0)
})
