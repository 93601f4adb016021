import { execFileSync } from "node:child_process"
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { JOB_BYTES } from "../../src/trace/corpus/planning/plan.ts"
import { sandbox } from "../support/binary.ts"
import { append, claude, claudePath, put } from "../trace/fixtures.ts"

const [SESSIONS, STEPS] = [40, 40]
const patiently = { timeout: 60_000, interval: 5 }

/** Enough for three jobs, so that worker threads run and there is a moment between commits. */
const bigMachine = () => {
  const machine = sandbox()
  const output = "word ".repeat((2.5 * JOB_BYTES) / SESSIONS / STEPS / 5)
  for (let session = 0; session < SESSIONS; session++) {
    const records = Array.from({ length: STEPS }, (_, step) => claude.run(`${session}_${step}`, "ls", output))
    put(claudePath(machine.env, `s${session}.jsonl`), records.slice(1).flat())
    put(claudePath(machine.env, `s${session}/subagents/agent-a.jsonl`), records[0])
  }
  const counts = async () => {
    const query =
      "select count(*) as steps, count(content) as results from steps left join tool_results using (session_id, step_id) group by session_id"
    const read = await machine.run(["trace", "query", query, "--no-refresh"])
    expect(read.exitCode, read.stderr).toBe(0)
    expect(read.json().filter(({ steps, results }) => steps !== STEPS || results !== STEPS)).toEqual([])
    return read.json().length
  }
  const expectComplete = async () => {
    expect(await counts()).toBe(SESSIONS)
    expect((await machine.run(["trace", "usage"])).json().total.responses).toBe(SESSIONS * STEPS)
  }
  return { ...machine, counts, expectComplete }
}

it("a pass that is killed while it writes leaves whole sessions, and the next one finishes the job", async () => {
  const machine = bigMachine()
  const folder = join(machine.env.ORLOP_HOME, "trace/segments")
  const written = () => (existsSync(folder) ? readdirSync(folder).length : 0)
  for (const files of [1, 5, 9]) {
    const { child, done } = machine.start(["trace", "materialize", "--workers", "1"])
    await vi.waitUntil(() => written() >= files, patiently)
    child.kill("SIGKILL")
    await done
    await machine.counts()
  }
  expect((await machine.run(["trace", "materialize"])).exitCode).toBe(0)
  await machine.expectComplete()
})

it("passes at once read each file once, and a reader beside them sees whole sessions", async () => {
  const machine = bigMachine()
  const passes = Promise.all([1, 2, 3].map(() => machine.run(["trace", "materialize"])))
  await machine.counts()
  const reports = await passes
  expect(reports.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0])
  expect(reports.map((report) => report.json().files_read).sort()).toEqual([0, 0, 2 * SESSIONS])
  await machine.expectComplete()
})

it("reports that start together on unread transcripts each give the whole answer", async () => {
  const machine = bigMachine()
  const reports = await Promise.all([1, 2, 3].map(() => machine.run(["trace", "usage"])))
  for (const { exitCode, json } of reports) expect([exitCode, json().total.responses]).toEqual([0, SESSIONS * STEPS])
})

it("a watcher picks up a growing transcript, and stops when told to", async () => {
  const machine = sandbox()
  const file = put(claudePath(machine.env, "s.jsonl"), [claude.assistant("m1", "a")])
  const watcher = machine.start(["trace", "materialize", "--watch", "--format", "table"])
  await vi.waitUntil(() => watcher.printed.stderr.includes("Watching"), patiently)
  append(file, [claude.assistant("m2", "b")])
  await vi.waitUntil(
    async () => (await machine.run(["trace", "usage", "--no-refresh"])).json().total.responses === 2,
    patiently,
  )
  watcher.child.kill("SIGINT")
  expect((await watcher.done).exitCode).toBe(130)
})

it("a cron line runs as it is printed, and its run shows in the status", async () => {
  const machine = sandbox()
  put(claudePath(machine.env, "s.jsonl"), [claude.assistant("m1", "a")])
  const line = (await machine.run(["trace", "cron", "install"])).stdout
    .split("\n")
    .find((each) => each.includes("run materialize"))
  execFileSync("/bin/sh", ["-c", line.split(" ").slice(5).join(" ")], { env: { HOME: machine.env.HOME } })
  const { lanes, log } = (await machine.run(["trace", "cron", "status"])).json()
  expect(lanes[0]).toMatchObject({ lane: "materialize", running: false, last_run: expect.any(String), last_skip: null })
  expect(log).toEqual([expect.stringContaining("read 1 session")])
})
