import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { machine, median, orlop, report, run } from "./harness.mjs"

const started = (place, ...args) => {
  const [program, ...argv] = orlop(...args)
  return spawn(program, argv, { cwd: place.cwd, env: place.env, stdio: "ignore" })
}

const stopped = async (child) => {
  child.kill("SIGTERM")
  await once(child, "exit")
}

const setup = (plugin, target, entity, capability, template, params) =>
  orlop(
    ...["engine", "setup", "--plugin", plugin, "--target", target, "--entity", entity, "--capability", capability],
    ...["--template", template, "--params", JSON.stringify(params), "--activate"],
  )

const IDLE_SECONDS = 60
const TICKS_PER_SECOND = 100

/** With the warehouse's goal met and the workspace's chores enrolled in a repository. */
const idle = async () => {
  const place = machine()
  run(place, ["git", "init", "--quiet"])
  const warehouse = ["engine.reference-world", "engine.reference-world.warehouse", "warehouse:bin:reserve"]
  run(place, setup(...warehouse, "warehouse.transfer-bin", "warehouse.reserve-minimum", { minimum_count: 4 }))
  run(place, orlop("engine", "setup", "--workspace", "--activate"))
  run(place, orlop("engine", "autonomy", "mode", "delegated"))
  run(place, orlop("engine", "run", "--once"))

  const engine = started(place, "engine", "run")
  const proc = (file) => readFileSync(`/proc/${engine.pid}/${file}`, "utf8")
  // User and system time, its own and that of the git commands that it has waited for.
  const ticks = () =>
    proc("stat")
      .split(") ")[1]
      .split(" ")
      .slice(11, 15)
      .reduce((sum, each) => sum + Number(each), 0)
  await sleep(20_000)
  const before = ticks()
  await sleep(IDLE_SECONDS * 1000)
  report("idle engine run, share of a core", (100 * (ticks() - before)) / TICKS_PER_SECOND / IDLE_SECONDS, {
    unit: "%",
    atMost: 1,
  })
  report("idle engine run, peak memory", Number(/VmHWM:\s*(\d+)/.exec(proc("status"))[1]) / 1024, {
    unit: "MB",
    atMost: 150,
  })
  await stopped(engine)
}

/** A field of sensors, one of which moves in every report. It notes the process's CPU time each time it is asked. */
const FIELD = `
  import { appendFileSync } from "node:fs"
  const ids = Array.from({ length: Number(process.env.ENTITIES ?? 100) }, (_, at) => "sensor:" + at)
  const families = ["field.nudge"]
  const unused = () => { throw new Error("no goal is unmet") }
  let reports = 0
  const observe = () => {
    const { user, system } = process.cpuUsage()
    appendFileSync(new URL("cpu", import.meta.url), user + system + "\\n")
    reports++
    return {
      target_id: "field",
      coverage: "complete",
      entities: ids.map((id, at) => ({ id, type: "sensor", attributes: { zone: Math.floor(at / 100) } })),
      observations: ids.map((entity_id, at) => ({ entity_id, property: "level", value: at === 0 ? Date.now() + reports : 1 })),
    }
  }
  const compile = ({ entity_id, parameters: { zone } }) => ({
    intent: "watch a zone",
    desired_effects: [{
      id: "high", family: families[0], selector: { entity_ids: [entity_id] }, parameters: {},
      condition: { op: "gte", path: "observation:level", value: 1, selector: { entity_type: "sensor", attributes: { zone } } },
    }],
  })
  export default () => ({
    providers: [{ id: "p", target_id: "field", poll_seconds: 0.1, freshness_seconds: 600, discover: () => families, observe }],
    controllers: [{ id: "c", families, concretize: unused }],
    executors: [{ id: "e", families, dispatch: unused, poll: unused, cancel: unused }],
    oracles: [{ id: "o", families, reconcile: unused }],
    goal_compilers: [{ id: "g", templates: ["watch"], compile }],
  })`

const FIELD_MANIFEST = {
  id: "field",
  version: "1.0.0",
  engine_api: "^1",
  entry: "index.mjs",
  declarations: {
    ...{ providers: ["p"], controllers: ["c"], executors: ["e"], oracles: ["o"], goal_compilers: ["g"] },
    ...{ entity_types: ["sensor"], observation_types: ["level"] },
  },
  capabilities: [
    {
      ...{ id: "field.nudge", family: "field.nudge", control_layer: "actuator", invocation_mode: "immediate" },
      ...{ risk_class: "low", privacy_class: "local", idempotent: true, deadline_ms: 1000, conflict_domain: "level" },
      ...{ effect_schema: {}, input_schema: {} },
    },
  ],
  goal_templates: [
    { id: "watch", mode: "maintain", families: ["field.nudge"], risk_class: "low", parameter_schema: {} },
  ],
  observation_privacy: [{ property: "level", class: "local" }],
}

const CYCLES = 25

/** CPU milliseconds of a cycle in which the world has changed. Each goal watches a hundred entities. */
const cycleMs = async (entities, goals) => {
  const place = machine()
  const plugin = join(place.folder, "field")
  mkdirSync(plugin)
  writeFileSync(join(plugin, "index.mjs"), FIELD)
  writeFileSync(join(plugin, "orlop-plugin.json"), JSON.stringify(FIELD_MANIFEST))
  place.env.ORLOP_ENGINE_PLUGINS = plugin
  const { Engine, layerNode } = await import("orlop")
  const Effect = await import("effect/Effect")
  // In this process, since a hundred starts of the binary would take longer than the measurement.
  const asks = Array.from({ length: goals }, (_, zone) => ({
    ...{ plugin: "field", target: "field", entity: `sensor:${zone}`, capability: "field.nudge" },
    ...{ template: "watch", params: JSON.stringify({ zone }), activate: true },
  }))
  await Effect.runPromise(
    Effect.provide(
      Effect.forEach(asks, (ask) => Engine.setup(ask)),
      layerNode(place),
    ),
  )

  place.env.ENTITIES = String(entities)
  writeFileSync(join(plugin, "cpu"), "")
  const marks = () => readFileSync(join(plugin, "cpu"), "utf8").trim().split("\n").map(Number)
  const engine = started(place, "engine", "run")
  while (marks().length <= CYCLES && engine.exitCode === null) await sleep(200)
  await stopped(engine)
  const states = JSON.parse(run(place, orlop("engine", "goals", "list", "--json")).stdout).goals.map(
    ({ state }) => state,
  )
  if (states.filter((state) => state === "monitoring").length !== goals)
    throw new Error(`not every goal was judged: ${states}`)
  const times = marks()
  return median(times.slice(5).map((mark, at) => (mark - times[at + 4]) / 1000))
}

const [small, large] = [await cycleMs(1000, 10), await cycleMs(10_000, 100)]
report("cycle, 10,000 entities and 100 goals / a tenth of that", large / small, {
  atMost: 12,
  note: `${large.toFixed(0)} ms / ${small.toFixed(0)} ms of CPU`,
})
if (process.platform === "linux") await idle()
else console.log("The idle figures are read from /proc, so they are measured on Linux only.")
