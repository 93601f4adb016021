// The records around the conversation: progress, attachments, system events, titles and saved totals.
import { instantOf, type JsonObject, objectOf, textOf } from "../../../platform/mod.ts"
import type { Fate } from "../../convert/piece.ts"
import { dollarsOf } from "../../convert/rows.ts"
import { outlineAttachment } from "./attachments.ts"
import { readMessage, readUser } from "./messages.ts"
import { KNOWN_TYPES, MODE_TYPES } from "./records.ts"
import { relayedIn } from "./subagents.ts"
import { isForeign, isRepeat, isSidechain, type Transcript } from "./transcript.ts"

const SYSTEM_EVENTS = new Set(["stop_hook_summary", "api_error", "compact_boundary", "model_refusal_fallback"])
/** Fields that every record repeats, and that an event's own columns already hold. */
const ENVELOPE = new Set(
  "type uuid parentUuid timestamp sessionId isSidechain cwd gitBranch version userType entrypoint slug".split(" "),
)

const readProgress = (file: Transcript, record: JsonObject): Fate | undefined => {
  const relayed = relayedIn(record)
  if (!relayed) return undefined
  if (typeof record.parentToolUseID === "string") file.subagents.link(record.parentToolUseID, String(relayed.agentId))
  file.isRelaying = true
  const fate = readMessage(
    file,
    relayed,
    instantOf(relayed.timestamp),
    relayed.uuid !== record.uuid && isRepeat(file, relayed),
  )
  file.isRelaying = false
  return fate
}

const capture = (
  file: Transcript,
  record: JsonObject,
  subtype: string | null,
  ts: number | null,
  payload?: JsonObject,
): Fate => {
  const body = payload ?? Object.fromEntries(Object.entries(record).filter(([key]) => !ENVELOPE.has(key)))
  file.piece.event(String(record.type), body, {
    ts,
    subtype,
    uuid: textOf(record.uuid),
    parent_uuid: textOf(record.parentUuid),
    tool_use_id: textOf(body.toolUseID),
    is_sidechain: isSidechain(file, record),
  })
  return "captured"
}

export const readBookkeeping = (file: Transcript, record: JsonObject, type: string, ts: number | null): Fate => {
  const relayed = type === "progress" ? readProgress(file, record) : undefined
  if (relayed) return relayed
  const attachment = objectOf(record.attachment)
  const subtype = textOf(type === "attachment" ? attachment.type : record.subtype) ?? ""
  if (type === "attachment" && !isSidechain(file, record)) outlineAttachment(file.piece, record)
  if (!isSidechain(file, record)) file.shapes.read(record)
  if (type === "attachment" && subtype === "queued_command") {
    // A prompt typed during a turn is recorded nowhere else.
    capture(file, record, subtype, ts, attachment)
    return readUser(file, { ...attachment, ...record }, attachment.prompt, ts) === "converted"
      ? "converted"
      : "captured"
  }
  if (type === "attachment" && subtype.startsWith("hook_")) return capture(file, record, subtype, ts, attachment)
  if (type === "system" && SYSTEM_EVENTS.has(subtype)) return capture(file, record, subtype, ts)
  if (type === "cost-state" && !isSidechain(file, record)) {
    file.piece.facts.reported_cost_usd = dollarsOf(record.totalCostUSD) ?? file.piece.facts.reported_cost_usd
    if (!isForeign(file, record)) file.costStates.state(record)
  }
  if (type === "custom-title" || (type === "ai-title" && !file.isNamedByUser)) {
    file.piece.facts.title = textOf(record.customTitle ?? record.aiTitle)?.slice(0, 200) ?? file.piece.facts.title
    file.isNamedByUser = type === "custom-title"
  }
  if (MODE_TYPES.has(type)) return capture(file, record, null, ts)
  file.piece.gap("non_message_records_dropped")
  return KNOWN_TYPES.has(type) ? "dropped" : "unknown"
}
