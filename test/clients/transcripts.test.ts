// The clients whose transcripts Orlop reads without being set up in them.
import { describe, expect, it, vi } from "vitest"
import { newerNode } from "./newer-node.mjs"
import { billOf, machineWith, outgrowContext, readClients, shop } from "./support/mod.ts"

describe.each(readClients)("$name", (client) => {
  const test = it.skipIf(client.needsNewerNode && !newerNode())

  test("is counted as billed through a subagent, a resume, a compaction and a fork", async () => {
    const machine = await machineWith(client)
    const runs = []
    const expectBilled = async (env = {}) => {
      const { stdout } = await machine.exec("orlop", ["trace", "usage", "--by", "session", "--json"], { env })
      const { rows, unknown_tokens } = JSON.parse(stdout)
      const requestsOf = (id) => runs.flatMap((run) => (run.id === id ? run.requests : []))
      expect(Object.fromEntries(rows.map((row) => [row.key, row]))).toEqual(
        Object.fromEntries(runs.map(({ id }) => [id, expect.objectContaining(billOf(client, requestsOf(id)))])),
      )
      expect(unknown_tokens).toBeUndefined()
    }
    const run = async (...args) => {
      runs.push(await machine.session(...args))
      await expectBilled()
      return runs.at(-1).requests.map(({ purpose }) => purpose)
    }

    const helper = client.subagent?.("List the files", [client.shell("ls")], "There is a README.") ?? []
    const first = await run("Look around", [helper, client.shell("ls"), { say: "The first answer." }])
    expect(first.includes("subagent")).toBe("subagent" in client)
    const { id } = runs[0]
    // Copilot CLI compacts in the background, and drops a compaction that is still under way when it ends.
    const onceCompacted = async () => {
      const hasAsked = () => machine.model.requests.some(({ purpose }) => purpose === "compaction")
      await vi.waitUntil(hasAsked, { timeout: 60_000 })
      return client.shell("sleep 1")
    }
    const further = [...outgrowContext(client), onceCompacted, { say: "Seen it all." }]
    expect(await run("Look further", further, { resume: id })).toContain("compaction")
    if (!client.cannotFork) {
      await run("Try another way", [{ say: "The fork's answer." }], { fork: id })
      expect(runs.at(-1).id).not.toBe(id)
    }
    await run("Go on", [{ say: "The last answer." }], { resume: id })
    await expectBilled({ ORLOP_HOME: `${machine.folder}/second-orlop` })
    expect(await machine.orlop("trace", "status")).toMatchObject({ unknown_records: [], unreadable: [] })
  })

  test("has its failures, fixes, edits and state read", async () => {
    const machine = await machineWith(client, { files: shop })
    const file = `${machine.cwd}/price.js`
    const line = "export const priceWithTax = (net) => net * 1.2"
    let running: unknown
    const { id } = await machine.session("Add the tax", [
      // Qwen Code can lose the output of a command that ends before it has begun to listen.
      client.shell("sleep 1 && cat missing.txt"),
      ...["npm test", "npm run generate", "npm test"].map(client.shell),
      client.read(`${machine.cwd}/absent.txt`),
      client.write(file, "export const priceWithTax = null\n"),
      client.edit(file, "export const priceWithTax = null", line),
      async () => {
        running = (await machine.orlop("ps")).sessions
        return { say: "Added." }
      },
    ])
    expect(running).toMatchObject([{ session_id: id, agent: client.agent, state: "working", is_certain: true }])
    expect((await machine.orlop("ps")).sessions).toMatchObject([{ state: "ended" }])

    const { failures, failed_calls } = await machine.orlop("trace", "failures")
    expect(failed_calls).toBe(3)
    expect(failures.map(({ signature }) => signature)).toContain("cat: <path>: No such file or directory")
    expect(await machine.orlop("trace", "query", "select message from human_turns")).toEqual([
      { message: "Add the tax" },
    ])
    expect(JSON.stringify((await machine.orlop("learn")).lessons)).toContain("npm run generate")
    expect(JSON.stringify(await machine.orlop("why", "price.js:1"))).toContain(id)
    expect((await machine.orlop("trace", "resume", id)).argv.join(" ")).toMatch(
      new RegExp(`^${client.program} .*${id}$`),
    )
  })
})
