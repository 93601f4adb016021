import { describe, expect, it } from "vitest"
import { clients, machineWith } from "./support/mod.ts"

const withWorktree = async (client) => {
  const files = { "total.js": "exports.total = 1\n", "test.js": "require('./total.js').total()\n" }
  const machine = await machineWith(client, { files })
  await machine.setup()
  await machine.orlop("task", "add", "Round the totals")
  await machine.orlop("record", "--type", "preference", "--summary", "Keep amounts in cents")
  const cwd = `${machine.folder}/totals`
  await machine.orlop("task", "workspace", "add", "shop-1", "--path", cwd)
  return { machine, cwd }
}

describe.each(clients)("$name", (client) => {
  it("is told what the last session in a worktree left, and takes its claim over only once it has ended", async () => {
    const { machine, cwd } = await withWorktree(client)
    let tooEarly = {}
    const first = await machine.session(
      "Round half up please",
      [
        client.shell("orlop task claim shop-1 && orlop task note shop-1 'Halves still round down'"),
        client.read(`${cwd}/total.js`),
        client.edit(`${cwd}/total.js`, "exports.total = 1", "exports.total = 2"),
        client.shell("node test.js"),
        async () => {
          tooEarly = await machine.exec("orlop", ["task", "claim", "shop-1", "--as", "ada"], { cwd })
          return { say: "Out of time." }
        },
      ],
      { cwd },
    )
    expect(tooEarly).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is claimed by") })

    const second = await machine.session("Go on", [client.shell("orlop task claim shop-1"), { say: "Mine." }], { cwd })
    const told = second.turns[0].text
    expect(told).toContain("has ended: `orlop task claim shop-1` takes it over")
    expect(told).toContain(': "Halves still round down"')
    expect(told).toContain('Uncommitted: "total.js"')
    expect(told).toContain('its final request: "Round half up please"')
    expect(told).toContain('it changed: "total.js"')
    expect(told).toMatch(/still failing: "node test\.js" with ".*total is not a function/)

    const { events } = await machine.orlop("task", "log", "shop-1")
    expect(events.at(-1)).toMatchObject({ type: "claim_taken", session: second.id, forced: false })
    const { sessions } = await machine.orlop("ps")
    expect(sessions).toMatchObject(
      [second, first].map(({ id }) => ({ session_id: id, task: "shop-1", state: "ended" })),
    )
  })

  it("hears rules and memory, and nothing of claiming, when Orlop has started it", async () => {
    const { machine, cwd } = await withWorktree(client)
    const env = { ORLOP_ENGINE_RUN: "run", ORLOP_ACTOR: "run-1" }
    const { turns } = await machine.session("Do it", [{ say: "Done." }], { cwd, env })
    expect(turns[0].text).toContain("Keep amounts in cents")
    expect(turns[0].text).not.toMatch(/Work loop|task claim|Round the totals/)
  })
})
