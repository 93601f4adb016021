import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { relativeTo } from "../../src/graph/mod.ts"
import { filesEditedBy, isEditTool } from "../../src/loop/edits.ts"
import { billOf, machineWith, shop, toolSets } from "./support/mod.ts"

describe.each(toolSets)("$name", (client) => {
  it("shows in the digest at once, priced, with its failures, its edits and only what a person typed", async () => {
    const machine = await machineWith(client, { files: shop })
    await machine.setup()
    const query = (sql: string) => machine.orlop("trace", "query", sql)
    const total = join(machine.cwd, "src/billing/total.js")

    const first = await machine.session("Change the total", [
      client.read(total),
      client.edit(total, "exports.total = 1", "exports.total = 100"),
      client.write(join(machine.cwd, "src/billing/tax.js"), "exports.tax = 20\n"),
      client.shell("npm test"),
      { say: "Changed, but the tests fail." },
    ])
    expect((await machine.orlop("digest")).activity.total).toMatchObject(billOf(client, first.requests))

    const second = await machine.session("Run the tests", [client.shell("npm test"), { say: "They fail." }])
    const { scope, activity } = await machine.orlop("digest")
    expect(scope).toBe("shop")
    expect(activity).toMatchObject({
      sessions: 2,
      total: billOf(client, [...first.requests, ...second.requests]),
      unpriced_models: [],
      failures: [{ sessions: 2, signature: expect.stringContaining("Cannot find module") }],
    })
    expect(await machine.sh("orlop digest")).not.toMatch(/unpriced/i)

    expect(await query("select session_id, agent, cwd from sessions order by started_at")).toEqual(
      [first, second].map(({ id }) => ({ session_id: id, agent: client.agent, cwd: machine.cwd })),
    )
    expect(await query("select session_id, exit_code from tool_results where is_error order by ts")).toEqual(
      [first, second].map(({ id }) => ({ session_id: id, exit_code: 1 })),
    )
    expect(await query("select message from human_turns order by ts")).toEqual([
      { message: "Change the total" },
      { message: "Run the tests" },
    ])
    const edits = (await query("select tool_name, tool_input from tool_calls order by step_id"))
      .filter(({ tool_name }) => isEditTool(tool_name))
      .map(({ tool_input }) => tool_input)
    const files = edits.flatMap((input) => filesEditedBy(JSON.parse(input)))
    expect(files.map((path) => relativeTo(machine.cwd, path))).toEqual(["src/billing/total.js", "src/billing/tax.js"])
    expect(edits[0]).toContain("exports.total = 100")
  })
})
