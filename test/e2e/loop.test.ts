import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import Database from "better-sqlite3"
import { expect, it, onTestFinished } from "vitest"
import { editing, failure, success } from "../loop/support.ts"
import { poolEpisode, typeError, writeTranscript } from "../loop/transcript.ts"
import { sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"

const SILENCE = { exitCode: 0, stdout: "", stderr: "" }

/** A machine with a repository whose transcript holds a failure and its fix. */
const shopOn = (machine) => {
  const cwd = makeRepository(join(machine.folder, "shop"), "https://example.com/acme/shop.git")
  writeTranscript(machine.env.CLAUDE_CONFIG_DIR, { session: "first", cwd }, poolEpisode(cwd))
  const json = async (...argv) => (await machine.run([...argv, "--json"], { cwd })).json()
  const hook = (event, env?) => machine.run(["hook", "claude"], { env, stdin: JSON.stringify({ cwd, ...event }) })
  return { cwd, json, hook }
}

const again = (session) => failure("npm test", typeError("/elsewhere/lib/orders.js", 481), session)

it("what one session learned the hard way reaches the next, once it is accepted", async () => {
  const machine = sandbox()
  const { json, hook } = shopOn(machine)
  const { lessons } = await json("learn")
  expect(lessons).toHaveLength(1)
  expect(await hook(again("early"))).toMatchObject(SILENCE)
  await json("learn", "accept", lessons[0].id)

  const other = makeRepository(join(machine.folder, "other"))
  await machine.run(["task", "add", "Something"], { cwd: other })
  const [different, elsewhere, ...racing] = await Promise.all([
    hook(failure("npm test", typeError("src/db.ts", 12, "length"), "second")),
    hook({ ...again("third"), cwd: other }),
    hook(again("second")),
    hook(again("second")),
  ])
  expect([different, elsewhere]).toMatchObject([SILENCE, SILENCE])
  expect(racing.flatMap(({ stdout }) => (stdout ? JSON.parse(stdout) : []))).toEqual([
    {
      hookSpecificOutput: {
        hookEventName: "PostToolUseFailure",
        additionalContext: expect.stringContaining("Run `npm run migrate` before `npm test`."),
      },
    },
  ])
})

it("a hook loads no DuckDB, starts no process, answers past a writer, and is silent when the store is broken", async () => {
  const machine = sandbox()
  const { cwd, json, hook } = shopOn(machine)
  await json("record", "--type", "preference", "--summary", "Keep it small", "--scope", "path:src")
  const probe = join(machine.folder, "probe.cjs")
  writeFileSync(
    probe,
    'process.on("exit", () => console.error([...Object.keys(require.cache), ...process.moduleLoadList].join()))',
  )
  const probed = (event) => hook(event, { NODE_OPTIONS: `--require ${probe}` })
  const [idle, ...busy] = await Promise.all(
    [success("ls"), again("s"), { hook_event_name: "SessionStart", session_id: "s" }].map(probed),
  )
  expect(idle.stderr).not.toMatch(/sqlite/)
  for (const { stderr } of busy) {
    expect(stderr).toMatch(/sqlite/)
    expect(stderr).not.toMatch(/duckdb|child_process/)
  }

  const file = join(machine.env.ORLOP_HOME, "orlop.db")
  const writer = new Database(file)
  onTestFinished(() => void writer.close())
  writer.exec("begin immediate")
  const compacted = { hook_event_name: "SessionStart", session_id: "s", source: "compact" }
  const pastWriter = await Promise.all([editing(`${cwd}/src/a.ts`), compacted].map((event) => hook(event)))
  expect(pastWriter.map(({ stdout }) => stdout)).toEqual([
    expect.stringContaining("Keep it small"),
    expect.stringContaining("Work loop"),
  ])
  writer.close()
  writeFileSync(file, "not a database".repeat(100))
  expect(await hook(again("s"))).toMatchObject(SILENCE)
  const log = readFileSync(join(machine.env.ORLOP_HOME, "hook-faults.jsonl"), "utf8")
  expect(log).toMatch(/^.*is damaged.*\n$/)
})

it("the loop works against a server, and a hook is silent when that is down", async () => {
  const [host, laptop] = [sandbox(), sandbox()]
  await host.run(["project", "create", "shop"])
  const { key } = (await host.run(["key", "create", "ada", "--project", "shop", "--json"])).json()
  const serving = host.start(["serve", "--port", "0", "--json"])
  await expect.poll(() => serving.printed.stdout, { timeout: 60_000, interval: 50 }).toContain("}")
  Object.assign(laptop.env, {
    ORLOP_URL: JSON.parse(serving.printed.stdout).url,
    ORLOP_API_KEY: key,
    ORLOP_PROJECT: "shop",
  })
  const { json, hook } = shopOn(laptop)
  await json("learn", "accept", (await json("learn")).lessons[0].id)
  const [fix, briefing] = await Promise.all([
    hook(again("s")),
    hook({ hook_event_name: "SessionStart", session_id: "t" }),
  ])
  expect([fix.stdout, briefing.stdout]).toEqual([
    expect.stringContaining("npm run migrate"),
    expect.stringContaining("Work loop"),
  ])
  expect((await json("learn", "stats")).lessons).toMatchObject([{ injected: 1 }])
  await json("task", "add", "Ship")
  expect(await json("digest")).toMatchObject({ tasks: { counts: { ready: 1 } }, activity: { sessions: 1 } })
  serving.child.kill()
  await serving.done
  expect(await hook(again("u"))).toMatchObject(SILENCE)
})
