import type { JsonObject } from "../../platform/mod.ts"
import type { Agent } from "../convert/agent.ts"
import { atif } from "./atif.ts"
import { claudeCode } from "./claude-code/mod.ts"
import { codex } from "./codex/mod.ts"
import { geminiCli } from "./gemini-cli/mod.ts"
import { opencode } from "./opencode/mod.ts"

/** Every transcript format, in the order in which a file is tried against them. */
export const agents: ReadonlyArray<Agent> = [atif, opencode, geminiCli, codex, claudeCode]

/** What a file is taken for when nothing tells. */
export const usualAgent: Agent = claudeCode

/** What is said of a file in any other format, after its name. */
export const NOT_READ = `is in no format that Orlop reads: ${agents.map(({ name }) => name).join(", ")}`

/** An agent's name as the corpus has it, from any way of typing it. */
export const agentName = (typed: string): string => {
  const name = typed.trim().toLowerCase()
  return agents.find(({ shortName }) => shortName === name)?.name ?? name
}

export const agentNamed = (name: string): Agent | undefined => agents.find((agent) => agent.name === name)

/** The format that a file's first records are in. */
export const agentThatWrote = (records: ReadonlyArray<JsonObject>): Agent | undefined =>
  agents.find(({ wrote }) => records.some(wrote))
