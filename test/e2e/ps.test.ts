import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { git, makeRepository } from "../support/git.ts"
import { append, claude, claudePath, put } from "../trace/fixtures.ts"

const PATIENTLY = { timeout: 60_000, interval: 100 }
const now = (record) => ({ ...record, timestamp: new Date().toISOString() })

it("ps --watch follows a session, a line of JSON at a time, until nobody reads it", async () => {
  const machine = sandbox()
  const transcript = put(claudePath(machine.env, "one.jsonl"), [now(claude.user("Go"))])
  const { child, printed } = machine.start(["ps", "--watch", "--json"])
  const latest = () => JSON.parse(printed.stdout.split("\n").at(-2) ?? "{}").sessions
  await expect.poll(latest, PATIENTLY).toMatchObject([{ state: "working", cost_usd: 0 }])
  append(transcript, [now(claude.assistant("msg_1", "Done."))])
  await expect.poll(latest, PATIENTLY).toMatchObject([{ state: "waiting", context_tokens: 10 }])
  child.stdout.destroy()
  expect(await once(child, "exit")).toEqual([0, null])
})

it("a hook starts a process only in a task's worktree, loads no DuckDB there, and outlasts a git that hangs", async () => {
  const machine = sandbox()
  const shop = makeRepository(join(machine.folder, "shop"))
  await machine.run(["task", "add", "Round the totals"], { cwd: shop })
  const { workspace } = (await machine.run(["task", "workspace", "add", "shop-1", "--json"], { cwd: shop })).json()
  git(shop, "worktree", "add", "../other")
  const probe = put(
    join(machine.folder, "probe.cjs"),
    'process.on("exit", () => console.error([...Object.keys(require.cache), ...process.moduleLoadList].join()))',
  )
  writeFileSync(join(machine.folder, "git"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 })
  const env = { NODE_OPTIONS: `--require ${probe}`, PATH: `${machine.folder}:${machine.env.PATH}` }
  const start = (cwd) =>
    machine.run(["hook", "claude"], {
      env,
      stdin: JSON.stringify({ hook_event_name: "SessionStart", session_id: cwd, cwd }),
    })

  const other = await start(join(machine.folder, "other"))
  expect(other.stdout).toContain("Work loop")
  expect(other.stderr).not.toMatch(/duckdb|child_process/)
  const within = await start(workspace)
  expect(within.stdout).toMatch(/Work loop.*This worktree's task: shop-1/)
  expect(within.stderr).not.toMatch(/duckdb/)
})
