import { expect, it } from "vitest"
import { claudeCode, codex, machineWith } from "./support/mod.ts"

const costOfSession = async (machine) => (await machine.orlop("trace", "usage")).total

it.each(["default", "sonnet", "fable", "haiku", "claude-mythos-5-2"])(
  "Claude Code's %s model costs what Claude Code says",
  async (model) => {
    const machine = await machineWith(claudeCode, model === "default" ? {} : { model })
    const steps = [claudeCode.shell("ls"), { say: "Done." }]
    const { answer } = await machine.session("List the files", steps, { args: ["--output-format", "json"] })
    const { cost_usd, recorded_cost_usd } = await costOfSession(machine)
    expect(recorded_cost_usd).toBe(0)
    expect(cost_usd).toBeCloseTo(JSON.parse(answer).total_cost_usd, 7)
  },
)

it("a model that Orlop does not know costs what Claude Code recorded", async () => {
  const machine = await machineWith(claudeCode, { model: "claude-opus-9" })
  const { answer } = await machine.session("Hello", [{ say: "Hello." }], { args: ["--output-format", "json"] })
  expect((await costOfSession(machine)).recorded_cost_usd).toBeCloseTo(JSON.parse(answer).total_cost_usd, 7)
  expect(await machine.sh("orlop digest")).toContain("claude-opus-9 is as the agent recorded it")
})

it("Codex's default model costs twice as much in fast mode", async () => {
  const steps = [{ say: "Hello.", usage: { input: 1000, cacheRead: 2000, output: 100 } }]
  const costWith = async (...args) => {
    const machine = await machineWith(codex)
    await machine.session("Hello", steps, { args })
    return (await costOfSession(machine)).cost_usd
  }
  const usual = await costWith()
  expect(usual).toBeGreaterThan(0)
  expect(await costWith("-c", 'service_tier="fast"')).toBeCloseTo(2 * usual, 7)
})
