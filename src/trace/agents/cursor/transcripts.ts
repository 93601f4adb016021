// Cursor's transcripts, which hold prompts, answers and calls.
import { DAY_MS, MINUTE_MS, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"
import type { Origin } from "../../convert/agent.ts"
import { NO_OUTCOMES } from "../../convert/facts.ts"
import type { Draft } from "../../convert/piece.ts"
import type { Reading } from "../../convert/reader.ts"
import { blocksIn, type Turns } from "../../convert/turns.ts"
import { folderAbove, projectSlugOf } from "./folders.ts"

const TIME = /<timestamp>\w+, (\w+ \d+, \d{4}), (\d+:\d\d\s?[AP]M) \(UTC(?:([+-]\d+)(?::(\d\d))?)?\)<\/timestamp>/

const timeIn = (text: string): number | null => {
  const [, day, time, hours = "0", minutes = "0"] = TIME.exec(text) ?? []
  const local = Date.parse(`${day} ${time?.replace(/\s/, " ")} UTC`)
  const offset = Number(hours) * 60 + (hours.startsWith("-") ? -1 : 1) * Number(minutes)
  return Number.isNaN(local) ? null : local - offset * MINUTE_MS
}

export const transcriptReading = (turns: Turns, { session, subagent, path = "", mtime }: Origin): Reading => {
  const slug = projectSlugOf(path)
  const steps: Array<Draft> = []
  // Older transcripts have no times, and are dated by their file.
  let ts = mtime ?? null

  const addPrompt = (id: string, blocks: ReadonlyArray<unknown>): void => {
    const text = blocks.map((block) => textOf(block) ?? textOf(objectOf(block).text) ?? "").join("\n")
    const [start, end] = [text.indexOf("<user_query>"), text.lastIndexOf("</user_query>")]
    const stated = timeIn(start < 0 ? text : text.slice(0, start))
    // A transcript may have begun before Cursor wrote times.
    for (const step of stated !== null && ts === mtime ? steps : []) step.ts = stated
    ts = stated ?? ts
    const isTagged = start >= 0 && end > start
    const step = turns.step(isTagged || !text.startsWith("<") ? "user" : "system", id, ts)
    turns.say(step, isTagged ? text.slice(start + "<user_query>".length, end).trim() : text)
    steps.push(step)
  }

  const addResponse = (id: string, blocks: ReadonlyArray<unknown>): void => {
    const step = turns.response(id, ts, null)
    turns.blocks(step, blocks)
    step.message = step.message.replace(/\s*\[REDACTED\]\s*$/, "")
    for (const { input } of objectsOf(blocks).filter(({ type }) => type === "tool_use")) {
      turns.piece.gap(NO_OUTCOMES)
      const { path: file, working_directory, target_directory } = objectOf(input)
      if (slug && turns.facts.cwds.length === 0)
        turns.ranIn(folderAbove(file ?? working_directory ?? target_directory, slug))
    }
    steps.push(step)
  }

  return {
    read: (record) => {
      const { role, type, message } = record
      const id = `${subagent ?? session}:${turns.piece.line}`
      if (type === "turn_ended") return turns.event(type, record, ts)
      if (role === "user") addPrompt(id, blocksIn(objectOf(message).content))
      else if (role === "assistant") addResponse(id, blocksIn(objectOf(message).content))
      turns.seen(role ?? type, role === "user" || role === "assistant" ? "converted" : "unknown", ts)
    },
    finish: () => {
      const last = steps.at(-1)
      // The file's time is that of its last step, unless it was copied since.
      if (last?.ts && mtime && mtime > last.ts && mtime < last.ts + DAY_MS) last.ts = mtime
      return undefined
    },
  }
}
