import { describe, expect, it } from "vitest"
import { clients, geminiCli, machineWith, outgrowContext } from "./support/mod.ts"

const RULE = "Write dates as ISO 8601"
const TASK = "Round the totals"

const timesIn = (text: string, part: string) => text.split(part).length - 1

describe.each(clients)("$name", (client) => {
  it.each(["global", "project"])("is briefed once, before its first turn, with --scope %s", async (scope) => {
    const machine = await machineWith(client, { trustProject: scope === "project" })
    await machine.setup("--scope", scope)
    await machine.orlop("task", "add", TASK)
    await machine.orlop("record", "--type", "preference", "--summary", RULE)

    const { turns } = await machine.session("What is next?", [client.shell("true"), { say: "The totals." }])
    expect(turns.map(({ text }) => [timesIn(text, TASK), timesIn(text, RULE)])).toEqual([
      [1, 1],
      [1, 1],
    ])
  })

  it("still has the briefing, and the first prompt, when it is resumed", async () => {
    const machine = await machineWith(client)
    await machine.setup()
    await machine.orlop("record", "--type", "preference", "--summary", RULE)

    const { id } = await machine.session("Count the pages", [{ say: "One." }])
    const { turns } = await machine.session("Go on", [{ say: "Done." }], { resume: id })
    expect([timesIn(turns[0].text, "Count the pages"), timesIn(turns[0].text, RULE)]).toEqual([1, 1])
  })
})

// Gemini CLI has no event that says that it has compacted by itself.
describe.each(clients.filter((client) => client !== geminiCli))("$name", (client) => {
  it("still has the briefing after a compaction", async () => {
    const machine = await machineWith(client)
    await machine.setup()
    await machine.orlop("record", "--type", "preference", "--summary", RULE)

    const { id } = await machine.session("Look around", [{ say: "A README." }])
    const { requests } = await machine.session("Go on", [...outgrowContext(client), { say: "Done." }], { resume: id })
    expect(requests.map(({ purpose }) => purpose)).toContain("compaction")
    expect(timesIn(requests.at(-1).text, RULE)).toBe(1)
  })
})
