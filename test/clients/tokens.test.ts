import { describe, expect, it } from "vitest"
import { claudeCode, clients, machineWith, outgrowContext, tokensOf } from "./support/mod.ts"

/** Orlop's tokens for each session are what the model billed for its runs, and there is no other session. */
const expectBilled = async (client, machine, runs, env = {}) => {
  const { stdout } = await machine.exec("orlop", ["trace", "usage", "--by", "session", "--json"], { env })
  const reported = JSON.parse(stdout).rows.map(({ key, input, output, cache_read, cache_creation }) => [
    key,
    { input, output, cache_read, cache_creation },
  ])
  const requestsOf = (id) => runs.flatMap((run) => (run.id === id ? run.requests : []))
  expect(Object.fromEntries(reported)).toEqual(
    Object.fromEntries(runs.map(({ id }) => [id, tokensOf(client, requestsOf(id))])),
  )
}

/** Runs sessions, and checks the count after each, as someone would who looks as the work goes on. */
const countingOn = async (client) => {
  const machine = await machineWith(client)
  await machine.setup()
  const runs = []
  return {
    run: async (...args) => {
      runs.push(await machine.session(...args))
      await expectBilled(client, machine, runs)
      return runs.at(-1)
    },
    /** A first read of the finished transcripts gives the same as reading them piece by piece. */
    recount: () => expectBilled(client, machine, runs, { ORLOP_HOME: `${machine.folder}/second-orlop` }),
  }
}

const purposesOf = ({ requests }) => requests.map(({ purpose }) => purpose)

describe.each(clients)("$name", (client) => {
  const work = (answer: string) => [client.shell("ls"), { say: answer }]

  it("is counted as billed through a subagent, a resume, a fork, and more work in the parent", async () => {
    const { run, recount } = await countingOn(client)
    const helper = client.subagent("List the files", [client.shell("ls")], "There is a README.")
    const first = await run("Look around", [helper, ...work("The first answer.")])
    expect(purposesOf(first)).toContain("subagent")

    const resumed = await run("Go on", work("The second answer."), { resume: first.id })
    expect(resumed.id).toBe(first.id)

    const fork = await run("Try another way", work("The fork's answer."), { fork: first.id })
    expect(fork.id).not.toBe(first.id)
    expect(fork.turns[0].text).toContain("The second answer.")

    await run("Go on in the first way", work("The third answer."), { resume: first.id })
    await recount()
  })

  it("is counted as billed through a compaction, and a fork and a resume after it", async () => {
    const { run, recount } = await countingOn(client)
    const first = await run("Look around", work("The first answer."))
    const full = await run("Look further", [...outgrowContext(client), ...work("Seen it all.")], { resume: first.id })
    expect(purposesOf(full)).toContain("compaction")
    await run("Try another way", work("The fork's answer."), { fork: first.id })
    await run("Go on", work("The second answer."), { resume: first.id })
    await recount()
  })
})

it("Claude Code is counted as billed through /compact", async () => {
  const { run, recount } = await countingOn(claudeCode)
  const { id } = await run("Look around", [claudeCode.shell("ls"), { say: "A README." }])
  expect(purposesOf(await run("/compact", [], { resume: id }))).toEqual(["compaction"])
  await run("Go on", [{ say: "Nothing more." }], { resume: id })
  await recount()
})
