// `npm run bench -- all`: every command at a usual size and at ten times it, and the common ones through each host.
import { afterAll, beforeAll, expect, it } from "vitest"
import { nodeCommands } from "../../../dist/lib/hosts/node/operations.js"
import { readyFor, samples } from "../../faults/samples.ts"
import { bareNode, median, orlop, race } from "../harness.mjs"
import { grownScene } from "./grown.ts"
import { COMMON, hosts } from "./hosts.ts"
import { hasGrown, summary, TIMES } from "./summary.ts"

const LONGEST_MS = 8000
/** A run that is this quick is made again before it is said to grow. */
const QUICK_MS = 700
const CALLS = 7

/** Where the sample for faults would do too little, or there is none. */
const ownSamples = {
  "engine plugins inspect": samples["engine plugins test"],
  "engine plugins validate": samples["engine plugins test"],
}
/** A command that exits so wants an account, a server or a model. */
const NOT_OFFLINE = [4, 78]

const wanted = (path: string) => new RegExp(process.env.ORLOP_TEST_NAMES ?? "").test(path)

const scenes = []
const rows = []

const rowOf = (name: string, outcomes) => ({
  name,
  host: "CLI",
  ms: outcomes.map(({ ms }) => ms),
  bytes: outcomes.map(({ stdout }) => stdout.length),
  isCutOff: outcomes.some(({ exit }) => exit === "SIGKILL"),
})

beforeAll(async () => {
  for (const times of [1, TIMES]) scenes.push(await grownScene(times))
  for (const name of [...scenes[0].firsts.keys()].filter(wanted))
    rows.push(
      rowOf(
        `first ${name}`,
        scenes.map(({ firsts }) => firsts.get(name)),
      ),
    )
}, 900_000)

afterAll(() => {
  const [bareMs, startMs] = race(scenes[0].machine, [bareNode, orlop("project", "list")])
  for (const { machine } of scenes) machine.remove()
  process.stdout.write(summary(rows, { bareMs, startMs }))
})

const timeCommand = async (path: string) => {
  const outcomes = []
  for (const { machine, ids, undo } of scenes) {
    undo()
    const { sample, line } = await readyFor(path, machine, ids, ownSamples[path] ?? samples[path])
    const { stdin, env, until, after, exit = 0 } = sample
    const outcome = await machine.run(line, { stdin, env, until, killAfterMs: LONGEST_MS })
    if (after) await machine.run(after)
    if (!samples[path] && NOT_OFFLINE.includes(outcome.exit)) return undefined
    expect([exit, "SIGKILL"], `${line}: ${outcome.stderr}`).toContain(outcome.exit)
    outcomes.push(outcome)
  }
  return rowOf(path, outcomes)
}

for (const path of Object.keys(nodeCommands).filter(wanted)) {
  it(path, async ({ skip }) => {
    const row = await timeCommand(path)
    if (!row) return skip()
    const again = hasGrown(row) && row.ms[1] < QUICK_MS ? await timeCommand(path) : row
    rows.push({ ...row, ms: row.ms.map((ms, at) => Math.min(ms, again.ms[at])) })
  })
}

const common = Object.keys(COMMON).filter(wanted)

for (const [host, open] of common.length > 0 ? Object.entries(hosts) : []) {
  it(`the common operations, through ${host}`, async () => {
    const own = common.map((name) => ({ name, host, ms: [], bytes: [] }))
    for (const { machine, undo } of scenes) {
      undo()
      const { call, close } = await open(machine)
      try {
        for (const { name, ms, bytes } of own) {
          bytes.push(JSON.stringify(await call(name, COMMON[name](0))).length)
          const times = []
          for (let n = 1; n <= CALLS; n++) {
            const began = performance.now()
            await call(name, COMMON[name](n))
            times.push(performance.now() - began)
          }
          ms.push(median(times))
        }
      } finally {
        await close()
      }
    }
    rows.push(...own)
  })
}
