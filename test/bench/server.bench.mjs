// The server on loopback, with its clients on the same machine.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { text } from "node:stream/consumers"
import { drain, post } from "../support/drain.mjs"
import { bareNode, machine, median, node, orlop, race, report, run } from "./harness.mjs"

const TASKS = 5000
const SECONDS = Number(process.env.ORLOP_BENCH_SECONDS ?? 20)
const READS = 500
const WRITES = 150
/** Each backend's share of that load. PostgreSQL is measured under scripts/with-postgres.sh. */
const BACKENDS = [
  { name: "SQLite", share: 1, env: {} },
  process.env.ORLOP_TEST_POSTGRES && {
    name: "PostgreSQL",
    share: 0.5,
    env: { ORLOP_DATABASE_URL: process.env.ORLOP_TEST_POSTGRES },
  },
].filter((backend) => backend && (process.env.ORLOP_BENCH_BACKEND ?? backend.name) === backend.name)

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1))

const start = async ({ cwd, env }, [program, ...args]) => {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] })
  process.once("exit", () => child.kill("SIGKILL"))
  const [printed] = await once(child.stdout, "data")
  return { child, url: JSON.parse(printed).url }
}
const serve = (place) => start(place, orlop("serve", "--port", "0", "--json"))
const newKey = (place) => JSON.parse(run(place, orlop("key", "create", "bench", "--json")).stdout).key

/** Resident megabytes and CPU milliseconds so far. */
const usageOf = async ({ pid }) => {
  const [rss, time] = (await text(spawn("ps", ["-o", "rss=,time=", "-p", pid]).stdout)).trim().split(/\s+/)
  const ticks = process.platform === "linux" && readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15)
  const cpuMs = ticks
    ? (Number(ticks[0]) + Number(ticks[1])) * 10
    : time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000
  return { megabytes: rss / 1024, cpuMs }
}

/**
 * Sends on a schedule whatever comes back, and times each request from when it was due, so a stall cannot hide.
 * Once it is two seconds behind, the target is missed, and it stops.
 */
const offer = async (perSecond, seconds, send) => {
  const began = performance.now()
  const answers = []
  let answered = 0
  for (let n = 0; n < perSecond * seconds && n - answered < perSecond * 2; n++) {
    const due = began + (n * 1000) / perSecond
    if (due > performance.now()) await new Promise((resolve) => setTimeout(resolve, due - performance.now()))
    answers.push(
      send(n)
        .finally(() => answered++)
        .then(({ status }) => ({ status, ms: performance.now() - due })),
    )
  }
  const results = await Promise.all(answers)
  const failed = results.find(({ status }) => status !== 200)
  if (failed) throw new Error(`a request was answered with ${failed.status}`)
  return results.map(({ ms }) => ms).sort((a, b) => a - b)
}
const p99 = (sorted) => sorted[Math.floor(sorted.length * 0.99)]

const anyTask = (n) => `default-${1 + ((n * 7919) % TASKS)}`
const read = ({ url, key }, n) =>
  n % 10 === 0 ? post(url, key, "task/ready", { limit: 20 }) : post(url, key, "task/show", { id: anyTask(n) })
const write = ({ url, key }, n) => {
  const [path, input] = [
    ["task/add", { title: `Found ${n}` }],
    ["task/note", { id: anyTask(n), text: "Half way" }],
    ["task/claim", { next: true, as: `agent${n % 64}` }],
  ][n % 3]
  return post(url, key, path, input, { "idempotency-key": crypto.randomUUID() })
}
const mixed = (server, share, seconds) =>
  Promise.all([
    offer(READS * share, seconds, (n) => read(server, n)),
    offer(WRITES * share, seconds, (n) => write(server, n)),
  ])

/** As many requests of that mix as 32 clients can get answered, each waiting for its last. */
const flatOut = async (server, seconds) => {
  const end = performance.now() + seconds * 1000
  let sent = 0
  const client = async () => {
    while (performance.now() < end) {
      const n = sent++
      const { status } = await (n % 13 < 3 ? write : read)(server, n)
      if (status !== 200) throw new Error(`a request was answered with ${status}`)
    }
  }
  await Promise.all(Array.from({ length: 32 }, client))
  return sent / seconds
}

/** Memory rises and falls with each collection, so spells of load are compared by their peaks. */
const withPeak = async ({ child }, load) => {
  const samples = []
  const timer = setInterval(() => samples.push(usageOf(child)), 1000)
  const result = await load.finally(() => clearInterval(timer))
  return [result, Math.max(...(await Promise.all(samples)).map(({ megabytes }) => megabytes))]
}

const measure = async ({ name, share, env }) => {
  console.log(`on ${name}`)
  const place = machine({ ORLOP_SERVER_RATE_LIMIT: "100000", ...env })
  const key = newKey(place)
  const tasks = Array.from({ length: TASKS }, (_, n) => ({ key: `k${n}`, title: `Task ${n}`, criteria: ["It works"] }))
  run(place, orlop("task", "apply", "-"), JSON.stringify({ plan: "bench", tasks }))
  const server = { ...(await serve(place)), key }

  await mixed(server, share * 0.3, 5)
  await mixed(server, share, SECONDS / 2)
  const before = await usageOf(server.child)
  const [reads, writes] = await mixed(server, share, SECONDS)
  const after = await usageOf(server.child)
  const timing = (sorted) => ({ unit: "ms", atMost: 100, note: `median ${median(sorted).toFixed(1)} ms` })
  report(`p99 of ${READS * share} reads a second, beside the writes`, p99(reads), timing(reads))
  report(`p99 of ${WRITES * share} writes a second, beside the reads`, p99(writes), timing(writes))
  report("server CPU for one request", (after.cpuMs - before.cpuMs) / (reads.length + writes.length), { unit: "ms" })

  const [, earlier] = await withPeak(server, flatOut(server, SECONDS))
  const [most, later] = await withPeak(server, flatOut(server, SECONDS))
  report("requests a second, flat out", most, { unit: "" })
  report(`peak memory over ${Math.round(most * SECONDS)} more requests / before`, later / earlier, {
    atMost: 1.15,
    note: `${earlier.toFixed(0)}, then ${later.toFixed(0)} MB`,
  })

  const client = machine({ ORLOP_URL: server.url, ORLOP_API_KEY: key })
  const [bare, remote] = race(client, [bareNode, orlop("task", "show", "default-1")], 11)
  report("task show against the server / node -e 0", remote / bare, { note: `${remote.toFixed(0)} ms` })
  server.child.kill()
}

const floor = await start(
  machine(),
  node(
    "-e",
    `const server = require("node:http").createServer((request, response) => request.resume().on("end", () => response.end("{}")))
     server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: "http://127.0.0.1:" + server.address().port })))`,
  ),
)
const [floorReads] = await mixed({ url: floor.url, key: "none" }, 1, 3)
floor.child.kill()
report("p99 of an empty Node server under the whole load", p99(floorReads), { unit: "ms" })

for (const backend of BACKENDS) await measure(backend)

const shared = machine({ ORLOP_SERVER_RATE_LIMIT: "100000" })
const fleet = newKey(shared)
const pair = [await serve(shared), await serve(shared)]
const began = performance.now()
const { faults, resent } = await drain({
  urls: pair.map(({ url }) => url),
  key: fleet,
  tasks: TASKS,
  clients: 64,
  kill: () => pair[0].child.kill("SIGKILL"),
})
report(`faults as 64 clients drain ${TASKS} tasks on SQLite`, faults.length, {
  unit: "",
  atMost: 0,
  note:
    faults[0] ??
    `one of two servers killed; ${resent} requests resent; ${((performance.now() - began) / 1000).toFixed(0)} s`,
})
pair[1].child.kill()
