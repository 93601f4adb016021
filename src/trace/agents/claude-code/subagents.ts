// Subagents whose records are in their session's own file.
import { type JsonObject, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"

const MOST_REMEMBERED = 64

const promptIn = (record: JsonObject): string | null => {
  const { content } = objectOf(record.message)
  return record.type === "user" ? (textOf(content) ?? textOf(objectsOf(content)[0]?.text)) : null
}

/** A subagent's record that a `progress` record relays, as the subagent's own file would have it. */
export const relayedIn = (record: JsonObject): JsonObject | undefined => {
  const data = objectOf(record.data)
  const inner = objectOf(data.message)
  // A subagent relays its own subagents' records in the same way.
  if (inner.type === "progress") return relayedIn({ ...record, ...inner })
  const agentId = textOf(data.agentId) ?? textOf(record.parentToolUseID)
  if ((inner.type !== "user" && inner.type !== "assistant") || agentId === null) return undefined
  const { cwd, timestamp, uuid, sessionId } = record
  return { cwd, timestamp, uuid, sessionId, ...inner, agentId, isSidechain: true }
}

/** The oldest versions give a subagent no id. It is named after its first record, and followed by `parentUuid`. */
export const inlineSubagents = (remembered: JsonObject) => {
  const byRecord = new Map(Object.entries(remembered))
  const byCall = new Map<string, string>()
  /** Calls that have yet to meet the subagent that they started. */
  const waiting: Array<{ readonly id: string; readonly prompt: unknown }> = []
  let last: string | null = null

  const start = (uuid: string, prompt: string): string => {
    const at = waiting.findIndex((call) => call.prompt === prompt)
    const [call] = at < 0 ? [] : waiting.splice(at, 1)
    if (call) byCall.set(call.id, uuid)
    return uuid
  }

  return {
    /** Give it each side chain record that has no `agentId`, in order. */
    follow: (record: JsonObject): string | null => {
      const [uuid, prompt] = [textOf(record.uuid), promptIn(record)]
      const known = textOf(
        byRecord.get(uuid ?? "") ?? byRecord.get(String(record.parentUuid ?? record.logicalParentUuid)),
      )
      last = known ?? (uuid !== null && prompt !== null ? start(uuid, prompt) : last)
      if (uuid !== null && last !== null) byRecord.set(uuid, last)
      return last
    },
    called: (id: string, prompt: unknown): void => void waiting.push({ id, prompt }),
    link: (callId: string, agent: string): void => void byCall.set(callId, agent),
    startedBy: (callId: string): string | null => byCall.get(callId) ?? null,
    remembered: (): JsonObject => Object.fromEntries([...byRecord].slice(-MOST_REMEMBERED)),
  }
}
