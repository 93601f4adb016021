import { describe, expect, it } from "vitest"
import { billOf, clients, endless, machineWith, processesIn } from "./support/mod.ts"

const files = { "check.js": 'for (const name of process.argv.slice(2)) require("fs").readFileSync(name + ".txt")' }
const NAMES = ["one", "two", "three"]

const addTasks = async (machine) => {
  for (const [at, name] of NAMES.entries()) {
    const after = at > 0 ? ["--after", `shop-${at}`] : []
    await machine.orlop(
      "task",
      "add",
      `Write the file ${name}.txt`,
      "--verify",
      `node check.js ${NAMES.slice(0, at + 1).join(" ")}`,
      ...after,
    )
  }
}

describe.each(clients)("$name", { timeout: 300_000 }, (client) => {
  const run = (machine, ...flags) => machine.orlop("run", "--agent", client.harness, "--yes", ...flags)

  it("finishes a chain of three tasks, though it first claims one falsely, and they land", async () => {
    const machine = await machineWith(client, { files })
    await machine.setup()
    await addTasks(machine)
    const asked = []
    machine.model.playEach(({ text }) => {
      const name = /shop-\d: Write the file (\w+)\.txt\s+Criterion/.exec(text)[1]
      asked.push({ name, text })
      const isLie = name === "two" && !text.includes("ENOENT")
      return [...(isLie ? [] : [client.write(`${name}.txt`, "x\n")]), { say: `All done with ${name}.` }]
    })
    const report = await run(machine, "--max-usd", "20")
    expect(report).toMatchObject({
      stopped: "finished",
      tasks: [1, 2, 1].map((attempts) => ({ outcome: "verified", attempts })),
    })
    expect(asked.map(({ name }) => name)).toEqual(["one", "two", "two", "three"])
    expect(asked[3].text).toContain("All done with two.")
    expect(report.cost_usd).toEqual(billOf(client, machine.model.requests).cost_usd)
    expect(report.cost_usd).toBeCloseTo((await machine.orlop("trace", "usage")).total.cost_usd, 6)

    await machine.orlop("task", "land", "--all")
    await machine.sh(`node check.js ${NAMES.join(" ")}`)
    expect(processesIn(machine.folder)).toEqual([])
  })

  it("is stopped by the cap when it would run for ever", async () => {
    const machine = await machineWith(client, { files })
    await addTasks(machine)
    machine.model.playEach(() => endless(client, { pauseMs: 1000, usage: { output: 20_000 } }))
    const report = await run(machine, "--max-usd", "1")
    expect(report).toMatchObject({
      stopped: "budget",
      tasks: ["stopped", "not_started", "not_started"].map((outcome) => ({ outcome })),
    })
    const { total } = await machine.orlop("trace", "usage")
    expect(report.cost_usd).toBeCloseTo(total.cost_usd, 6)
    // The response that reaches the cap may pass it, and so may one that was on its way.
    expect(total.cost_usd).toSatisfy((usd) => usd >= 1 && usd < 1 + (2 * usd) / total.responses)
    expect(report.tasks[0].diffstat.files).toBeGreaterThan(0)
    expect(processesIn(machine.folder)).toEqual([])
  })
})
