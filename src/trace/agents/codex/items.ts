// A rollout's `response_item` records: what was sent to the model, and what it answered.
import { type JsonObject, joined, objectsOf } from "../../../platform/mod.ts"
import type { Media } from "../../convert/media.ts"
import type { Fate } from "../../convert/piece.ts"
import { contentText, isInjected } from "./content.ts"
import { MOST_REMEMBERED, SILENT_ITEMS } from "./records.ts"
import { beginStep, outputStep, type Rollout } from "./rollout.ts"
import { addAnswer, addCall } from "./tools.ts"

export const hasText = ({ text }: JsonObject): boolean => Boolean(text)

/** A prompt may be written twice, as an item and as an event. Both make one step, which has the item's text. */
export const addPrompt = (rollout: Rollout, text: string, media: Array<Media>, fromEvent: boolean): Fate => {
  const { halfSeen } = rollout
  const first = halfSeen.find(
    (seen) =>
      seen.fromEvent !== fromEvent &&
      (fromEvent ? seen.step.message.includes(text.trim()) : text.includes(seen.step.message.trim())),
  )
  if (!first && text.trim() === "") return "dropped"
  const step = first?.step ?? beginStep(rollout, "user")
  if (first) step.uuids.push(rollout.uuid)
  rollout.halfSeen = first
    ? halfSeen.filter((seen) => seen !== first)
    : [...halfSeen.slice(-MOST_REMEMBERED), { step, fromEvent }]
  if (!first || !fromEvent) Object.assign(step, { message: text, media })
  return "converted"
}

const addMessage = (rollout: Rollout, item: JsonObject): Fate => {
  const { role, content } = item
  const media: Array<Media> = []
  const text = contentText(rollout.piece, content, media)
  if (role === "user" && !isInjected(item, text)) return addPrompt(rollout, text, media, false)
  if (text.trim() === "") return "dropped"
  const step = role === "assistant" ? outputStep(rollout) : beginStep(rollout, "system")
  step.message = joined(step.message, text)
  if (role !== "assistant") step.extra = { role }
  if (role === "developer") rollout.piece.gap("codex_developer_role_flattened_to_system")
  return "converted"
}

const addReasoning = (rollout: Rollout, item: JsonObject): Fate => {
  if (item.encrypted_content) rollout.piece.gap("codex_reasoning_encrypted_dropped")
  const summary = contentText(rollout.piece, objectsOf(item.summary), [])
  if (summary === "") return "dropped"
  const step = outputStep(rollout)
  step.reasoning = joined(step.reasoning, summary)
  return "converted"
}

export const readItem = (rollout: Rollout, item: JsonObject): Fate => {
  const type = String(item.type)
  if (type === "message") return addMessage(rollout, item)
  // What one agent sends to another.
  if (type === "agent_message")
    return addMessage(rollout, { role: "agent", content: objectsOf(item.content).filter(hasText) })
  if (type === "reasoning") return addReasoning(rollout, item)
  if (type.endsWith("_output")) return addAnswer(rollout, item)
  if (type.endsWith("_call")) return addCall(rollout, item)
  return SILENT_ITEMS.has(type) ? "dropped" : "unknown"
}
