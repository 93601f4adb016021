import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import Database from "better-sqlite3"
import { describe, expect, it, vi } from "vitest"
import { sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"

const setupOf = (plugin, target, entity, capability, template) => [
  ...["engine", "setup", "--plugin", plugin, "--target", target, "--entity", entity, "--capability", capability],
  ...["--template", template, "--params", '{"minimum_count":4}', "--activate"],
]
const depotSetup = (id) =>
  setupOf(id, `${id}.warehouse`, `${id}:bin:reserve`, `${id}.transfer-bin`, `${id}.reserve-minimum`)
const warehouseSetup = setupOf(
  "engine.reference-world",
  "engine.reference-world.warehouse",
  "warehouse:bin:reserve",
  "warehouse.transfer-bin",
  "warehouse.reserve-minimum",
)

const succeeding =
  (run, options) =>
  async (...argv) => {
    const result = await run(argv, options)
    expect(result.exitCode, result.stderr).toBe(0)
    return result
  }

const countsIn = async (orlop, prefix) =>
  (await orlop("engine", "world", "observe", "--json"))
    .json()
    .observations.filter(({ entity_id }) => entity_id.startsWith(prefix))
    .map(({ value }) => value)

it("of engines that race one runs; it acts on a change of mode, and frees the store when stopped", async () => {
  const { start, run } = sandbox()
  const orlop = succeeding(run)
  await orlop(...warehouseSetup)
  const engines = [start(["engine", "run"]), start(["engine", "run"])]
  const loser = await Promise.race(engines.map(async ({ done }, at) => ({ at, ...(await done) })))
  expect(loser.exitCode).toBe(69)
  const holder = engines[1 - loser.at]
  const until = (text) => vi.waitFor(() => expect(holder.printed.stderr).toContain(text), { timeout: 100_000 })
  await until("would have done: move 4 crates")
  await orlop("engine", "autonomy", "mode", "delegated")
  await until("finished: ")
  holder.child.kill("SIGTERM")
  await holder.done
  expect(await countsIn(orlop, "warehouse")).toEqual([4, 4])
})

describe("after kill -9", () => {
  /** The scaffold's depot as a task that notes each dispatch, and kills its own process at one chosen point. */
  const MORTAL = `
    import { appendFileSync } from "node:fs"
    import depot from "./warehouse.js"
    const dieAt = (point) => process.env.DIE_AT === point && process.kill(process.pid, "SIGKILL")
    export default (context) => {
      const { executors: [executor], oracles: [oracle], ...rest } = depot(context)
      const dispatch = async (request) => {
        appendFileSync("sent", "x")
        dieAt("before the effect")
        await executor.dispatch(request)
        dieAt("before the receipt")
        return { idempotency_key: request.idempotency_key, status: "running", handle: "job", poll_after_ms: 0 }
      }
      const poll = (_, request) => (dieAt("in a poll"), executor.dispatch(request))
      const reconcile = (input) => (dieAt("before the effect is judged"), oracle.reconcile(input))
      return { ...rest, executors: [{ ...executor, dispatch, poll, cancel: poll }], oracles: [{ ...oracle, reconcile }] }
    }`

  it("nothing is sent twice, and handles resume", async () => {
    const { cwd, env, run } = sandbox()
    const plugin = join(cwd, "depot")
    await succeeding(run)("engine", "plugins", "init", "depot")
    writeFileSync(join(plugin, "mortal.js"), MORTAL)
    const manifest = JSON.parse(readFileSync(join(plugin, "orlop-plugin.json"), "utf8"))
    manifest.capabilities[0].deadline_ms = 600_000
    writeFileSync(join(plugin, "orlop-plugin.json"), JSON.stringify({ ...manifest, entry: "mortal.js" }))

    const endingAfter = async (...points) => {
      const folder = join(cwd, points[0])
      mkdirSync(folder)
      const own = { ORLOP_HOME: join(env.ORLOP_HOME, points[0]), ORLOP_ENGINE_PLUGINS: plugin }
      const orlop = succeeding(run, { cwd: folder, env: own })
      await orlop(...depotSetup("depot"))
      await orlop("engine", "yolo", "enable")
      for (const DIE_AT of points) {
        expect((await run(["engine", "run", "--once"], { cwd: folder, env: { ...own, DIE_AT } })).exitCode).toBe(null)
        // Stands in for waiting 15 s.
        const store = new Database(join(own.ORLOP_HOME, "orlop.db"))
        store.exec(
          "update engine_state set data = json_set(data, '$.expires_at', '2000-01-01T00:00:00Z') where name = 'lease'",
        )
        store.close()
      }
      const { events, goals } = (await orlop("engine", "run", "--once", "--json")).json()
      return [readFileSync(join(folder, "sent"), "utf8"), events.at(-1).type, goals[0].state]
    }
    expect(await endingAfter("before the effect")).toEqual(["x", "attempt_recovery_required", "waiting"])
    expect(await endingAfter("before the receipt")).toEqual(["x", "attempt_effect_reconciled", "monitoring"])
    expect(await endingAfter("in a poll", "before the effect is judged")).toEqual([
      "x",
      "attempt_effect_reconciled",
      "monitoring",
    ])
  })
})

it("14. a fresh scaffold passes its tests against the packed package, fits its types, and closes the loop", async () => {
  const { folder, cwd, env, run } = sandbox()
  const installed = join(cwd, "node_modules", "orlop")
  mkdirSync(installed, { recursive: true })
  const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
    cwd: root,
    env,
  })
  execFileSync("tar", [
    "-xzf",
    join(folder, String(packed).trim().split("\n").at(-1)),
    "-C",
    installed,
    "--strip-components=1",
    "--exclude=node_modules",
  ])
  // Its dependencies are this checkout's, so that the test needs no registry.
  symlinkSync(join(root, "node_modules"), join(installed, "node_modules"))
  const orlop = succeeding(run, { bin: join(installed, "dist/orlop.cjs") })

  await orlop("engine", "plugins", "init", "acme.depot", "--template", "full")
  const { passed } = (await orlop("engine", "plugins", "test", "acme.depot", "--json")).json()
  expect(passed).toEqual(expect.arrayContaining(["its own tests: 4 passed", expect.stringContaining("a repeated key")]))
  const check = [
    "--noEmit",
    "--allowJs",
    "--checkJs",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "acme.depot/index.js",
  ]
  execFileSync(join(root, "node_modules/.bin/tsc"), check, { cwd, env, stdio: "inherit" })

  await orlop("config", "set", "engine.plugins", join(cwd, "acme.depot"))
  await orlop(...depotSetup("acme.depot"))
  await orlop("engine", "autonomy", "mode", "delegated")
  expect((await orlop("engine", "run", "--once")).stdout).toContain("finished: ")
  expect(await countsIn(orlop, "acme.depot")).toEqual([4, 4])
  expect(existsSync(join(installed, "src/engine"))).toBe(false)
})
