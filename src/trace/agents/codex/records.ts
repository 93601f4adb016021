// What a line of a rollout is, and the id that it is known by.

import { isObject, type JsonObject, textOf } from "../../../platform/mod.ts"
import { scopeOf } from "../../convert/agent.ts"

export const KNOWN_TYPES: ReadonlySet<string> = new Set([
  ...["session_meta", "turn_context", "response_item", "event_msg", "compacted", "token_usage_record"],
  ...["world_state", "inter_agent_communication", "inter_agent_communication_metadata"],
])

/** Items that hold nothing for a person to read. */
export const SILENT_ITEMS: ReadonlySet<string> = new Set([
  ...["ghost_snapshot", "additional_tools", "other"],
  ...["compaction", "compaction_summary", "compaction_trigger", "context_compaction"],
])

export const isTimeOrdered = (id: string): boolean => /^[0-9a-f]{8}-[0-9a-f]{4}-7/.test(id)

/** The oldest rollouts have a header line and bare items, with no envelope. */
export const opened = (record: JsonObject): { readonly kind: string; readonly payload: JsonObject } => {
  if (isObject(record.payload)) return { kind: String(record.type), payload: record.payload }
  if (typeof record.type === "string") return { kind: "response_item", payload: record }
  return { kind: typeof record.id === "string" ? "session_meta" : "state", payload: record }
}

export const edgeType = (kind: string, payload: JsonObject): string => {
  if (kind === "event_msg") return `event:${payload.type}`
  return kind === "response_item" ? (textOf(payload.role) ?? textOf(payload.type) ?? kind) : kind
}

/** Gives each record of a piece an id of its own: the payload's, else one made from its type and place. */
export const recordNamer = (session: string) => {
  const seen = new Set<string>()
  return (type: string, payload: JsonObject, ordinal: number | null, line: number): string => {
    const own = textOf(payload.id)
    const made = own === null || seen.has(own) ? `${type}:${ordinal ?? `L${line}`}` : own
    // Ids made here, and short ones, get the session's: a step's uuid is a key across the corpus.
    const scoped = made === own && scopeOf(own, session) === null ? own : `${made}@${session}`
    const id = seen.has(scoped) ? `${type}:L${line}@${session}` : scoped
    seen.add(made).add(id)
    return id
  }
}

export const MOST_REMEMBERED = 64
