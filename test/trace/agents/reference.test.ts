// `npm run docs` writes the table in docs/reference/supported-agents.md from what each reader declares.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { formats } from "../../../src/trace/agents/mod.ts"
import { root } from "../../support/data.ts"

const page = join(root, "docs/reference/supported-agents.md")
const code = (texts) => texts.map((text) => `\`${text}\``).join(", ")

/** Where an agent is looked for when no variable is set. */
const usualPlaces = ({ places }, agent) => {
  const machine = { env: {}, userHome: "~" }
  if (places) return places.map((place) => place.split(" | ").at(-1)).filter((place) => !place.includes("$"))
  return [...agent.folders(machine), ...(agent.database?.folders(machine) ?? [])].flatMap((each) =>
    each.isRare ? [] : (each.path ?? each),
  )
}

const rowOf = async (format) => {
  const agent = await format.load()
  if (!agent.coverage) return []
  const { tokens, cache, failures, checked } = agent.coverage
  const ps = agent.running.mayRunUnseen ? "by its last step" : "by its process"
  const reopens = agent.running.resume ? "yes" : "no"
  const places = code(usualPlaces(format, agent))
  return [
    [code([agent.name]), tokens, cache, failures, ps, reopens, checked, places, code([...new Set(format.variables)])],
  ]
}

it("the table of agents in the docs is the one in the code", async () => {
  const header = [
    "Agent",
    "Tokens",
    "Cache",
    "Failed calls",
    "`ps`",
    "`resume`",
    "Checked against",
    "Found in",
    "Moved by",
  ]
  const rows = [header, ...(await Promise.all(formats.map(rowOf))).flat().sort()]
  const widths = header.map((_, at) => Math.max(...rows.map((row) => row[at].length)))
  const lines = rows
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width)),
    )
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |\n`)
  await expect(
    readFileSync(page, "utf8").replace(/^\| Agent .*\n(?:\|.*\n)*/m, () => lines.join("")),
  ).toMatchFileSnapshot(page)
})
