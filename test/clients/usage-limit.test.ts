import { expect, it } from "vitest"
import { usageLimitIn } from "../../src/run/agents/usage-limit.ts"
import {
  claudeCode,
  clients,
  codex,
  geminiCli,
  machineWith,
  openCode,
  refusalsUntil,
  startHeadless,
} from "./support/mod.ts"

const MINUTE_MS = 60_000

/** Claude Code knows of a plan's limits only when it is logged in to one. */
const ON_A_PLAN = { env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "made-up" } }

/** Starts a client whose provider refuses every request after the first. */
const refused = async (client, kind: string) => {
  const machine = await machineWith(client, client === claudeCode && kind === "plan" ? ON_A_PLAN : {})
  const resetsAt = (Math.round(Date.now() / MINUTE_MS) + 120) * MINUTE_MS
  const refuse = () => ({ ...refusalsUntil(resetsAt)[client.program][kind], next: refuse })
  machine.model.play([client.write("a.txt", "one\n"), refuse])
  const { child, done } = await startHeadless(client, machine)
  let output = ""
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      output += text
    })
  return { child, done, resetsAt, limit: () => usageLimitIn(output, Date.now()) }
}

it.each(clients)("$name says when a plan's limit ends", async (client) => {
  const { child, done, resetsAt, limit } = await refused(client, "plan")
  if (client === openCode) await expect.poll(limit, { timeout: 120_000 }).toBeDefined()
  else await done
  expect(child.exitCode).toBe(client === openCode ? null : 1)
  expect(Math.abs(limit().resetsAt - resetsAt)).toBeLessThan(3 * MINUTE_MS)
})

// Claude Code tries a rate limit again for three minutes, and OpenCode any limit for one.
it.each([
  { client: claudeCode, kind: "credit" },
  { client: codex, kind: "credit" },
  { client: codex, kind: "rate" },
  { client: geminiCli, kind: "credit" },
])("$client.name exits at a $kind limit", async ({ client, kind }) => {
  const { done, limit } = await refused(client, kind)
  expect([(await done).exitCode, limit()]).toEqual([1, { resetsAt: undefined }])
})
