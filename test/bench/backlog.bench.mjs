// `orlop run` on 200 tasks and 16 slots, while it, its supervisors and its agents are killed at random.
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { machine, node, orlop, report, root, run } from "./harness.mjs"

const TASKS = 200
const standIn = node(join(root, "test/run/stand-in.mjs"))

let seed = Number(process.env.ORLOP_TEST_SEED ?? 1)
const random = () => {
  seed = (seed * 48_271) % 2_147_483_647
  return seed / 2_147_483_647
}

const scratch = machine()
const place = { ...scratch, cwd: join(scratch.folder, "shop") }
const json = (...args) => JSON.parse(run(place, orlop(...args, "--json")).stdout)
mkdirSync(place.cwd)
for (const args of [
  "init --quiet",
  "-c user.name=test -c user.email=test@example.com commit --quiet --allow-empty -m start",
])
  execFileSync("git", args.split(" "), place)

/** Chains of four. One task in ten reports success falsely at first. */
const tasks = Array.from({ length: TASKS }, (_, at) => ({
  key: `t${at}`,
  title: `Task ${at}`,
  body: `script: ${JSON.stringify([...(at % 10 === 0 ? [{}] : []), { sh: `echo ${at} > f${at}`, responses: 2, pause: 100 }])}`,
  after: at % 4 === 0 ? [] : [`t${at - 1}`],
  criteria: [{ text: "It is there", verify: `test -f f${at} -a -f f${at - (at % 4)}` }],
}))
writeFileSync(join(place.folder, "plan.json"), JSON.stringify({ plan: "night", tasks }))
json("task", "apply", join(place.folder, "plan.json"))
json("config", "set", "engine.agents", JSON.stringify({ "stand-in": { command: standIn } }))

/** The supervisors and agents of this benchmark, which alone have its home and a run's name among their variables. */
const ownProcesses = () =>
  readdirSync("/proc").flatMap((pid) => {
    try {
      const variables = readFileSync(`/proc/${pid}/environ`, "latin1")
      return variables.includes(`ORLOP_HOME=${place.env.ORLOP_HOME}\0`) && /ORLOP_ENGINE_RUN=run-\d+-/.test(variables)
        ? Number(pid)
        : []
    } catch {
      return []
    }
  })

const kills = { orlop: 0, others: 0 }

/** Gives the report, unless it was killed first. */
const runOnce = async () => {
  const [program, ...args] = orlop(
    ..."run --agent stand-in --parallel 16 --attempts 4 --max-usd 1000 --yes --json".split(" "),
  )
  const child = spawn(program, args, { ...place, stdio: ["ignore", "pipe", "inherit"] })
  const printed = child.stdout.toArray()
  const closed = once(child, "close")
  while (!(await Promise.race([closed, sleep(200 + 800 * random())]))) {
    const others = ownProcesses()
    const victim = others[Math.floor(random() * others.length)]
    if (victim === undefined) continue
    const isOrlop = random() < 0.15
    try {
      process.kill(isOrlop ? child.pid : victim, "SIGKILL")
      kills[isOrlop ? "orlop" : "others"]++
    } catch {
      // It has just ended.
    }
  }
  return child.signalCode ? undefined : JSON.parse((await printed).join(""))
}

if (existsSync("/proc")) {
  const began = performance.now()
  let result
  while (!result) result = await runOnce()
  const seconds = (performance.now() - began) / 1000
  const count = (isWanted) => result.tasks.filter(isWanted).length
  const starts = readFileSync(join(place.env.HOME, "starts.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).task)
  const done = new Set(json("task", "list", "--status", "done").tasks.map(({ id }) => id))
  const exactly = (label, value, wanted, note) =>
    report(label, value, { unit: "", atLeast: wanted, atMost: wanted, note })

  exactly(
    "tasks with one outcome, in one run",
    result.id === "run-1" ? count(({ outcome }) => outcome !== null) : 0,
    TASKS,
    `${kills.orlop} kills of orlop, ${kills.others} of agents and supervisors`,
  )
  report(
    "verified",
    count(({ outcome }) => outcome === "verified"),
    { unit: "", atLeast: 0.9 * TASKS },
  )
  exactly(
    "outcomes at odds with the task",
    count(({ id, outcome }) => done.has(id) !== (outcome === "verified")),
    0,
  )
  exactly(
    "tasks started more often than their attempts",
    count(({ id, attempts }) => starts.filter((task) => task === id).length > attempts),
    0,
  )
  exactly("processes left", ownProcesses().length, 0)
  const billed = json("trace", "usage").total.cost_usd
  report("cost, apart from trace usage", Math.abs(result.cost_usd - billed), {
    unit: "$",
    atMost: 1e-6,
    note: `of $${billed}`,
  })
  report("wall time a task, agents and restarts included", seconds / TASKS, { unit: "s", atMost: 2 })
  for (const { id, outcome, reason } of result.tasks.filter(({ outcome }) => outcome === "failed"))
    console.log(`  ${id} ${outcome}: ${reason}`)
} else console.log("skipped: it finds processes by way of /proc")
