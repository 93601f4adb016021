// OpenCode 2 keeps a message and its parts in one row. These give it the shape of version 1, which the converter reads.
import { type JsonObject, joined, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"

export interface Message {
  readonly info: JsonObject
  readonly parts: Array<JsonObject>
}

/** Rows that say nothing to the model or the person. */
export const BOOKKEEPING_TYPES: ReadonlySet<unknown> = new Set([
  "agent-switched",
  "model-switched",
  "location-switched",
  "idle",
])

const partOf = (item: JsonObject): JsonObject => {
  if (item.type !== "tool") return item
  const state = objectOf(item.state)
  const output = joined(...objectsOf(state.content).map(({ text }) => textOf(text)))
  const error = textOf(state.error) ?? objectOf(state.error).message
  const time = { end: objectOf(item.time).completed }
  return { type: "tool", callID: item.id, tool: item.name, state: { output, ...state, error, time } }
}

/** Nothing if the row is no message. */
export const fromVersion2 = (row: JsonObject): Message | undefined => {
  const { id, type, time, text, tokens, cost } = row
  const model = objectOf(row.model)
  const response = { id, role: "assistant", time, tokens, cost, modelID: model.id, providerID: model.providerID }
  const prompt = { id, role: "user", time }
  const injected = (words: unknown): Message => ({
    info: prompt,
    parts: [{ type: "text", text: words, synthetic: true }],
  })
  switch (type) {
    case "assistant":
      return { info: { ...response, isReasoningApart: true }, parts: objectsOf(row.content).map(partOf) }
    case "compaction":
      return {
        info: { ...response, isReasoningApart: true, summary: true },
        parts: [{ type: "text", text: row.summary }],
      }
    case "user":
      return { info: prompt, parts: [{ type: "text", text }] }
    case "synthetic":
    case "system":
    case "skill":
      return injected(text)
    case "shell":
      return injected(joined(textOf(row.command), textOf(objectOf(row.output).output)))
    default:
      return undefined
  }
}
