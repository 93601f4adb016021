// What entered the main conversation's context, and how long it was. `trace profile` needs no more of the text.
import type { JsonObject } from "../../platform/mod.ts"
import { authorOf } from "./authors.ts"

interface Step {
  readonly seq: number
  readonly source: "system" | "user" | "agent"
  readonly message: string
  readonly reasoning?: string
  readonly media?: ReadonlyArray<unknown>
  readonly isSidechain?: boolean
  readonly isCompactSummary?: boolean
  readonly extra?: JsonObject
}

/** Something that happened which can make the provider's cache miss. */
export type Sign = "resume" | "tools_change" | "mode_change"

export type EntryKind = "tool_output" | "messages" | "output" | "harness" | "compaction" | "sign"

/** It is in the prompt of the steps from `seq` on. A sign has no length, and its key is a `Sign`. */
export type Entry = readonly [seq: number, kind: EntryKind, key: string, characters: number]

/** A picture takes about as many tokens as this much text. */
export const PICTURE_CHARACTERS = 6000

const FROM_ORLOP = /^(?:# )?Orlop\b/

export const hookKey = (text: string): string => (FROM_ORLOP.test(text) ? "Orlop's hooks" : "hooks")

const SKILL = /^Base directory for this skill: .*[\\/]([^\\/\r\n]{1,80})\r?\n/
const FROM_AN_AGENT = /^\s*<(?:teammate-message|task-notification|subagent_notification|agent-message|cross-session)/
const INSTRUCTIONS = /^\s*(?:# AGENTS\.md instructions|<user_instructions>)/

const originOf = ({ source, message, extra }: Step): readonly [EntryKind, string] => {
  const skill = SKILL.exec(message)?.[1]
  if (skill) return ["harness", `skill: ${skill}`]
  if (FROM_AN_AGENT.test(message)) return ["messages", "from other agents"]
  if (INSTRUCTIONS.test(message)) return ["harness", "instructions: AGENTS.md"]
  if (source === "user" && authorOf(message) === "human") return ["messages", "from people"]
  if (FROM_ORLOP.test(message)) return ["harness", hookKey(message)]
  return ["harness", extra?.role === "developer" ? "developer messages" : "plans, commands and notices"]
}

/** `called` is the length of the step's tool calls. */
export const entriesOf = (step: Step, called: number): ReadonlyArray<Entry> => {
  const { seq, source, message, reasoning = "", media = [] } = step
  if (step.isSidechain) return []
  const characters = message.length + media.length * PICTURE_CHARACTERS
  if (source === "agent") return [[seq + 1, "output", "", characters + reasoning.length + called]]
  if (step.isCompactSummary) return [[seq, "compaction", "summary", characters]]
  return [[seq, ...originOf(step), characters]]
}
