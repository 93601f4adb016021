import { readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { makeBusy } from "./support/busy.ts"
import { claudeCode, codex, machineWith } from "./support/mod.ts"

/** A request in the order that a cache reads it. Cache marks move, and a lone text may be written in two ways. */
const blocksOf = ({ body: { tools = [], system, instructions, messages = [], input = [] } }) =>
  [
    ...tools,
    ...[system ?? instructions ?? []].flat(),
    ...messages.flatMap(({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content)),
    ...input,
  ].map((block) => JSON.stringify(typeof block === "string" ? block : { ...block, cache_control: undefined }))

const tokensIn = (blocks) => blocks.reduce((sum, block) => sum + Math.ceil(block.length / 3), 0)

/** Makes steps bill by the size of their requests, with a cache that holds the one before. */
const cachingProvider = () => {
  let held = []
  const billed = (step) => (request) => {
    const blocks = blocksOf(request)
    const differs = blocks.findIndex((block, at) => block !== held[at])
    const cacheRead = tokensIn(blocks.slice(0, differs < 0 ? undefined : differs))
    held = blocks
    const output = tokensIn([JSON.stringify(step)])
    return { ...step, usage: { input: 0, cacheRead, cacheWrite: tokensIn(blocks) - cacheRead, output } }
  }
  return { billed, expire: () => (held = []) }
}

const passTwoHours = (machine, session) => {
  const projects = join(machine.env.CLAUDE_CONFIG_DIR, "projects")
  const file = join(projects, readdirSync(projects)[0], `${session}.jsonl`)
  const earlier = (time) => new Date(Date.parse(time) - 7_200_000).toISOString()
  machine.write(file, machine.read(file).replace(/(?<="timestamp":")[^"]+/g, earlier))
}

it.each([0, 1])("shows Claude Code's person, and not its model, what a cold cache cost (%i calls)", async (calls) => {
  const machine = await machineWith(claudeCode)
  await machine.setup()
  const usage = { input: 0, cacheRead: 0, cacheWrite: 400_000, output: 5 }
  const warm = { ...usage, cacheRead: 400_000, cacheWrite: 0 }
  const { id } = await machine.session("Hello", [{ say: "Hello.", usage }])
  passTwoHours(machine, id)
  const steps = calls
    ? [
        { ...claudeCode.shell("ls"), usage },
        { say: "Back.", usage: warm },
      ]
    : [{ say: "Back.", usage }]
  const again = { resume: id, args: ["--output-format", "stream-json", "--verbose"] }
  const cold = await machine.session("Back again", steps, again)
  const next = await machine.session("Go on", [{ say: "Yes.", usage: warm }], again)
  expect(cold.stdout).toMatch(/cache had gone cold.*\$1\.92/)
  expect(next.stdout + next.turns[0].text).not.toContain("gone cold")
})

it("finds a large output and an idle gap in Claude Code's own transcript, within 5% of their cost", async () => {
  const lines = Array.from({ length: 600 }, (_, n) => `PLANTED line ${n} of a log that nobody needed`)
  const machine = await machineWith(claudeCode, { files: { "large.log": lines.join("\n"), "CLAUDE.md": "Be brief." } })
  const { billed, expire } = cachingProvider()
  const small = Array.from({ length: 3 }, () => claudeCode.shell("ls"))
  const read = claudeCode.read(join(machine.cwd, "large.log"))
  const first = await machine.session("Look", [claudeCode.shell("ls"), read, ...small, { say: "Seen." }].map(billed))

  passTwoHours(machine, first.id)
  expire()
  const second = await machine.session("Go on", [...small, { say: "Done." }].map(billed), { resume: first.id })

  const { cacheRead, cacheWrite } = claudeCode.dollarsPerMillion
  const carried = [...first.turns, ...second.turns].flatMap(blocksOf).filter((block) => block.includes("PLANTED"))
  const ofOutput = (tokensIn(carried) * cacheRead + tokensIn(carried.slice(0, 1)) * (cacheWrite - cacheRead)) / 1e6
  const ofGap = (tokensIn(blocksOf(first.turns.at(-1))) * (cacheWrite - cacheRead)) / 1e6
  const { parts, cache_rewrites, total_usd } = await machine.orlop("trace", "profile")
  const errorOf = (key, truth) => Math.abs(parts.find((part) => part.key === key).usd / truth - 1)
  expect(errorOf("file: shop/large.log", ofOutput)).toBeLessThan(0.05)
  expect(errorOf("idle", ofGap)).toBeLessThan(0.05)
  expect(cache_rewrites).toMatchObject([{ cause: "idle", count: 1 }])
  expect(total_usd).toBeCloseTo((await machine.orlop("trace", "usage")).total.cost_usd, 6)
  expect(parts.map(({ key }) => key)).toContainEqual(expect.stringMatching(/^instructions: .*CLAUDE\.md$/))
})

it.each([claudeCode, codex])(
  "Orlop's hooks only add to the end of $name's prompt, through a resume",
  async (client) => {
    const machine = await machineWith(client)
    await makeBusy(machine)
    await machine.setup()
    const work = [client.shell("cat README.md"), client.shell("ls no-such-file"), { say: "Done." }]
    const first = await machine.session("Look around", work)
    await machine.orlop("task", "add", "Something new for the briefing")
    const second = await machine.session("Go on", work, { resume: first.id })
    const prompts = [...first.turns, ...second.turns].map(blocksOf)
    expect(first.turns[0].text).toContain("# Orlop")
    for (const [at, before] of prompts.slice(0, -1).entries())
      expect(prompts[at + 1].slice(0, before.length), `request ${at + 2}`).toEqual(before)
    const { parts } = await machine.orlop("trace", "profile")
    expect(parts).toContainEqual(expect.objectContaining({ kind: "opening", key: "Orlop's hooks" }))
  },
)

it("names the changes that make Claude Code rewrite its cache, and charges an MCP server its tools", async () => {
  const env = { ENABLE_TOOL_SEARCH: "false" }
  const machine = await machineWith(claudeCode, { env, files: { "CLAUDE.md": "Be brief." } })
  const say = [cachingProvider().billed({ say: "Yes." })]
  const args = ["--mcp-config", JSON.stringify({ mcpServers: { notes: { command: "orlop", args: ["mcp"] } } })]
  const { id, turns } = await machine.session("Hello", say, { args })
  machine.write("CLAUDE.md", "Be thorough.")
  await machine.session("With other instructions", say, { resume: id, args })
  await machine.session("Without the server", say, { resume: id })
  await machine.session("With it again", say, { resume: id, args })
  await machine.session("With another model", say, { resume: id, args, model: "claude-sonnet-4-5" })
  const rewrites = await machine.orlop("trace", "query", "select cause from cache_rewrites order by ts")
  expect(rewrites.map(({ cause }) => cause)).toEqual(["tools_change", "tools_change", "model_change"])

  const tokens = tokensIn(blocksOf(turns[0]).filter((block) => block.startsWith('{"name":"mcp__notes__')))
  const [{ ts }] = await machine.orlop("trace", "query", "select min(ts) as ts from steps where source = 'agent'")
  const { parts } = await machine.orlop("trace", "profile", "--until", ts)
  const { usd } = parts.find(({ key }) => key === "MCP server: notes")
  expect(Math.abs((usd * 1e6) / (tokens * claudeCode.dollarsPerMillion.cacheWrite) - 1)).toBeLessThan(0.15)
})

it.each(["5m", "1h"])("Claude Code takes the cache lifetime %s from the variable that a finding names", async (ttl) => {
  const machine = await machineWith(claudeCode, { env: { CLAUDE_CODE_PROMPT_CACHE_TTL: ttl } })
  const { turns } = await machine.session("Hello", [{ say: "Hello." }])
  expect(JSON.stringify(turns[0].body).includes('"ttl":"1h"')).toBe(ttl === "1h")
})
