// Nothing hangs: a query ends at its limits or with its caller, and a command ends on a signal.
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { closeSync, constants, existsSync, openSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import Database from "better-sqlite3"
import { describe, expect, it, onTestFinished } from "vitest"
import { bin, sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { childrenOf, eventually, hasEnded } from "../support/processes.ts"

const ENDLESS = "select count(*) from range(1000000000000) a where a.range % 7 = 9"
/** One call of one function, within which DuckDB looks for no interrupt. */
const DEAF = "select levenshtein(repeat('a', 900000), repeat('b', 900000))"
/** So that only the caller's leaving can end a query within a test's time. */
const NO_HURRY = { ORLOP_TRACE_QUERY_SECONDS: "3600" }

const untilChildren = async ({ pid }, count) => {
  await eventually(() => childrenOf(pid).length === count)
  return childrenOf(pid)
}

/** With pipes that the test reads and writes as it likes. */
const startOpen = ({ cwd, env }, argv) => {
  const child = spawn(process.execPath, argv, { cwd, env })
  onTestFinished(() => void child.kill("SIGKILL"))
  return child
}

const rpc = (id, method, params) => ({ jsonrpc: "2.0", id, method, params })
const queryCall = (id, sql) => rpc(id, "tools/call", { name: "trace_query", arguments: { sql } })
const cancellation = (requestId) => rpc(undefined, "notifications/cancelled", { requestId })

describe("a query", () => {
  it("is stopped at its limits, and told which", async () => {
    const { run } = sandbox()
    const query = (sql, env) => run(["trace", "query", sql], { env })
    // DuckDB counts none of this memory against its own limit.
    const lists = "select len(range(30000000)) + len(range(30000001)) + len(range(30000002))"
    const [slow, large] = await Promise.all([
      query(DEAF, { ORLOP_TRACE_QUERY_SECONDS: "1" }),
      query(lists, { ORLOP_TRACE_QUERY_MEMORY_MB: "64" }),
    ])
    expect([slow.exitCode, large.exitCode]).toEqual([65, 65])
    expect(slow.json()).toMatchObject({
      error: "query_too_slow",
      message: expect.stringContaining("1 second that trace.query_seconds allows"),
    })
    expect(large.json()).toMatchObject({
      error: "query_too_large",
      message: expect.stringContaining("64 MB that trace.query_memory_mb allows"),
    })
  })

  it("gives an answer whole, though it is larger than a pipe holds", async () => {
    const { json } = await sandbox().run(["trace", "query", "select repeat('é\u2028', 500) as t from range(5000)"])
    expect(json()).toEqual(Array(5000).fill({ t: "é\u2028".repeat(500) }))
  })

  it.each([
    ["SIGINT", 130],
    ["SIGKILL", null],
  ])("ends with a command that gets %s", async (signal, exitCode) => {
    const { child, done } = sandbox(NO_HURRY).start(["trace", "query", DEAF])
    const [query] = await untilChildren(child, 1)
    child.kill(signal)
    expect(await done).toMatchObject({ exitCode, stdout: "", stderr: "" })
    await eventually(() => hasEnded(query))
  })

  it("ends when MCP cancels it, or its client is gone", async () => {
    const child = startOpen(sandbox(NO_HURRY), [bin, "mcp", "--tools", "all"])
    const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`)
    send(queryCall(1, DEAF))
    await untilChildren(child, 1)
    send(cancellation(1))
    await untilChildren(child, 0)
    send(queryCall(2, "select 1 as n"))
    const [reply] = await once(child.stdout, "data")
    expect(JSON.parse(reply)).toMatchObject({ id: 2, result: { content: [{ text: '[{"n":1}]' }] } })
    send(queryCall(3, DEAF))
    const [query] = await untilChildren(child, 1)
    for (const pipe of child.stdio) pipe.destroy()
    await once(child, "exit")
    await eventually(() => hasEnded(query))
  })

  it("holds up no other request of a server, and ends with its connection or the server", async () => {
    const { run, start } = sandbox(NO_HURRY)
    const { key } = (await run(["key", "create", "ada", "--transcripts", "--json"])).json()
    const { child, printed, done } = start(["serve", "--port", "0", "--json"])
    await eventually(() => printed.stdout.includes("}"))
    const { url } = JSON.parse(printed.stdout)
    const post = (path, body, signal?) =>
      fetch(url + path, {
        method: "POST",
        headers: { authorization: `Bearer ${key}` },
        body: JSON.stringify(body),
        signal,
      })
        .then((response) => response.text())
        .catch(() => "closed")

    const callers = new AbortController()
    for (const sql of Array(3).fill([ENDLESS, DEAF]).flat()) post("/v1/trace/query", { sql }, callers.signal)
    await untilChildren(child, 4)
    expect(await post("/v1/task/add", { title: "Goes on" })).toContain("Goes on")
    expect((await fetch(`${url}/healthz`)).status).toBe(200)
    expect(childrenOf(child.pid)).toHaveLength(4)
    callers.abort()
    await untilChildren(child, 0)

    const cancelled = post("/mcp?tools=all", queryCall(7, DEAF))
    await untilChildren(child, 1)
    await post("/mcp?tools=all", cancellation(7))
    expect(await cancelled).toContain("cancelled")
    await untilChildren(child, 0)

    post("/v1/trace/query", { sql: DEAF })
    const [query] = await untilChildren(child, 1)
    child.kill("SIGTERM")
    expect((await done).exitCode).toBe(143)
    await eventually(() => hasEnded(query))
  })

  it("runs from the library, and leaves its program free to end", async () => {
    const machine = sandbox()
    const program = `
      import { createRequire } from "node:module"
      const Effect = createRequire(${JSON.stringify(bin)})("effect/Effect")
      const { layerNode, Trace } = await import(${JSON.stringify(join(root, "dist/lib/mod.js"))})
      const query = Trace.query({ sql: "select 42 as n" })
      console.log(JSON.stringify(await Effect.runPromise(Effect.provide(query, layerNode()))))`
    const child = startOpen(machine, ["--input-type=module", "--eval", program])
    const [[answer], [exitCode]] = await Promise.all([once(child.stdout, "data"), once(child, "exit")])
    expect([exitCode, JSON.parse(answer).rows]).toEqual([0, [[42]]])
  })
})

describe("a signal ends a command", () => {
  it("that waits for the store's lock, and the store is as it was", async () => {
    const { run, start, env } = sandbox()
    await run(["task", "add", "Kept"])
    const holder = new Database(join(env.ORLOP_HOME, "orlop.db"))
    onTestFinished(() => void holder.close())
    holder.exec("begin immediate")
    const { child, printed, done } = start(["task", "add", "Late", "--verbose"])
    await eventually(() => printed.stderr.includes("waiting for"))
    child.kill("SIGTERM")
    expect((await done).exitCode).toBe(143)
    holder.exec("rollback")
    expect((await run(["task", "list", "--json"])).json().tasks).toMatchObject([{ title: "Kept" }])
  })

  it("whose answer nobody reads", async () => {
    const child = startOpen(sandbox(), [bin, "trace", "query", "select repeat('x', 1000) from range(9000)"])
    await once(child.stdout, "readable")
    child.kill("SIGTERM")
    expect(await once(child, "exit")).toEqual([143, null])
  })

  it("that reads a pipe which nobody writes to", async () => {
    const { start, cwd } = sandbox()
    const pipe = join(cwd, "plan.json")
    execFileSync("mkfifo", [pipe])
    const { child, done } = start(["task", "apply", pipe])
    const writer = await eventually(() => {
      try {
        return openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK)
      } catch {
        return false
      }
    })
    onTestFinished(() => closeSync(writer))
    child.kill("SIGINT")
    await done
    // Which of the two depends on whether its read had begun.
    expect(["SIGINT", 130]).toContain(child.signalCode ?? child.exitCode)
  })

  it("that is inside one long call", async () => {
    const lib = (path) => JSON.stringify(join(root, "dist/lib", path))
    const program = `
      const Effect = (await import("node:module")).createRequire(${JSON.stringify(bin)})("effect/Effect")
      const { runAndExit } = await import(${lib("hosts/node/signals.js")})
      const { inOneStretch } = await import(${lib("platform/stretch.js")})
      runAndExit(inOneStretch(Effect.sync(() => { console.log("begun"); for (;;); })))`
    const child = startOpen(sandbox(), ["--input-type=module", "--eval", program])
    await once(child.stdout, "data")
    child.kill("SIGTERM")
    expect(await once(child, "exit")).toEqual([null, "SIGTERM"])
  })

  it("and its verify command, which may first tidy up but not refuse", async () => {
    const { run, start, cwd } = sandbox()
    writeFileSync(join(cwd, "check"), "trap 'touch tidied' TERM; echo $$ > new; mv new pid; while :; do sleep 1; done")
    const { id } = (await run(["task", "add", "A", "--verify", ". ./check", "--json"])).json()
    const { child, done } = start(["task", "done", id])
    await eventually(() => existsSync(join(cwd, "pid")))
    child.kill("SIGHUP")
    expect((await done).exitCode).toBe(129)
    await eventually(() => hasEnded(Number(readFileSync(join(cwd, "pid"), "utf8"))))
    expect(existsSync(join(cwd, "tidied"))).toBe(true)
  })
})
