import { describe, expect, it } from "vitest"
import { ACTOR, makeBusy } from "./support/busy.ts"
import { clients, geminiCli, machineWith } from "./support/mod.ts"

const MOST_TOKENS = 800

/** No client ships a tokeniser. In real sessions, Markdown took 3.0 bytes a token for Claude, and 4.1 for GPT. */
const BYTES_PER_TOKEN = 3

const firstRequest = async (machine) => (await machine.session("What is next?", [{ say: "Nothing." }])).turns[0].text

describe.each(clients)("$name", (client) => {
  // Gemini CLI lists a repository's files in its prompt, and in the project scope Orlop's are among them.
  const scopes = client === geminiCli ? ["global"] : ["global", "project"]

  it.each(scopes)("is sent under 800 more tokens in a busy project, with --scope %s", async (scope) => {
    const machine = await machineWith(client, { env: { ORLOP_ACTOR: ACTOR }, trustProject: scope === "project" })
    await makeBusy(machine)
    const without = await firstRequest(machine)
    await machine.setup("--scope", scope)
    const withOrlop = await firstRequest(machine)

    const added = Math.ceil((Buffer.byteLength(withOrlop) - Buffer.byteLength(without)) / BYTES_PER_TOKEN)
    console.log(`${client.name}, ${scope}: ${added} tokens`)
    expect(added).toBeLessThan(MOST_TOKENS)

    expect(without).not.toMatch(/# Orlop|orlop-tasks/)
    const needed = ["orlop-tasks", "- shop-1: ", "- shop-2: ", "orlop task done", "- shop-4 P0", "## Inbox (6)"]
    expect(needed.filter((part) => !withOrlop.includes(part))).toEqual([])
    expect(withOrlop.match(/^- (Rule|Decision): .{120,}/gm).length).toBeGreaterThanOrEqual(4)
  })
})
