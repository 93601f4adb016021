import { instantOf, integerOf, isObject, type JsonObject, jsonText, objectOf, textOf } from "../../../platform/mod.ts"
import { type Agent, foldersIn, isUuid } from "../../convert/agent.ts"
import { addOnce } from "../../convert/facts.ts"
import type { Fate } from "../../convert/piece.ts"
import { folderNamedIn } from "./content.ts"
import { readCompaction, readEvent, readHeader, readTurnContext } from "./events.ts"
import { readItem } from "./items.ts"
import { billRecord } from "./meter.ts"
import { edgeType, KNOWN_TYPES, opened } from "./records.ts"
import { type Rollout, remember, resume } from "./rollout.ts"
import { codexRunning } from "./running.ts"

const fateOf = (rollout: Rollout, kind: string, payload: JsonObject): Fate => {
  if (kind === "response_item") return readItem(rollout, payload)
  if (kind === "event_msg") return readEvent(rollout, payload)
  if (kind === "session_meta") return readHeader(rollout, payload)
  if (kind === "turn_context") return readTurnContext(rollout, payload)
  if (kind === "compacted") return readCompaction(rollout, payload)
  if (kind === "token_usage_record") return billRecord(rollout, payload)
  return KNOWN_TYPES.has(kind) || kind === "state" ? "dropped" : "unknown"
}

const read = (rollout: Rollout, record: JsonObject): void => {
  const { piece } = rollout
  const { kind, payload } = opened(record)
  const type = edgeType(kind, payload)
  rollout.uuid = rollout.idOf(type, payload, integerOf(record.ordinal), piece.line)
  rollout.ts = instantOf(record.timestamp) ?? rollout.ts
  rollout.isBare = payload === record
  if (!rollout.hasHeader || piece.facts.cwds.length === 0) addOnce(piece.facts.cwds, folderNamedIn(payload))

  const fate = fateOf(rollout, kind, payload)
  if (fate === "dropped" && kind !== "response_item") piece.gap("codex_non_item_records_dropped")
  piece.record(kind, fate, {
    uuid: rollout.uuid,
    type,
    ts: rollout.ts,
    is_sidechain: rollout.subagent !== null,
    is_compact_summary: kind === "compacted",
    tool_use_ids: kind === "response_item" && payload.call_id ? jsonText([payload.call_id]) : null,
  })
}

const mayCutBefore = ({ tools, meter, halfSeen, request }: Rollout, record: JsonObject): boolean => {
  const { kind, payload } = opened(record)
  if (tools.waiting !== undefined || halfSeen.length > 0) return false
  // A response's two reports of usage stay in one piece.
  if (
    meter.reported?.from === "record" &&
    payload.role !== "assistant" &&
    !/^reasoning$|_call$/.test(String(payload.type))
  )
    return false
  if (kind === "turn_context") return !request || request.step.billed !== undefined
  return !request && kind === "response_item" && !String(payload.type).endsWith("_output")
}

const ROLLOUT = /(?:^|\/)rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?([^/]+)\.jsonl(?:\.zst)?$/

export const codex: Agent = {
  name: "codex",
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "a real client" },
  variables: ["CODEX_HOME"],
  hints: { name: /^rollout-/ },
  // It does so when the second report of a response's usage arrives.
  rekeysResponses: true,
  running: codexRunning,
  recovery: {
    wrote: (_, types) =>
      types.some((type) => /^(?:event:|(?:session_meta|turn_context|reasoning|function_call)$)/.test(type)),
    keysByTotals: true,
  },
  folders: ({ env, userHome }) =>
    (foldersIn(env.CODEX_HOME) ?? [`${userHome}/.codex`]).flatMap((folder) => [
      `${folder}/sessions`,
      `${folder}/archived_sessions`,
    ]),
  // A rollout moves when it is archived, and may be there both plain and compressed.
  recognise: (path) => {
    const id = ROLLOUT.exec(path)?.[1] ?? /([^/]+)\.jsonl(?:\.zst)?$/.exec(path)?.[1]
    if (id === undefined) return undefined
    // Any other name, such as `rollout.jsonl`, may be that of many sessions.
    return isUuid(id) ? { role: "transcript", session: id, key: `codex:${id}` } : { role: "transcript", session: null }
  },
  wrote: (record) =>
    (isObject(record.payload) && KNOWN_TYPES.has(String(record.type))) ||
    "record_type" in record ||
    ("instructions" in record && "id" in record),
  sessionIn: (record) => {
    const { kind, payload } = opened(record)
    return kind === "session_meta" ? textOf(payload.id) : null
  },
  parentIn: (record) => {
    const { id, session_id, parent_thread_id, source } = opened(record).payload
    const spawn = objectOf(objectOf(objectOf(source).subagent).thread_spawn)
    const parent = textOf(parent_thread_id) ?? textOf(spawn.parent_thread_id)
    // Newer versions also name the session at the top.
    const top = session_id === id ? null : textOf(session_id)
    return parent !== null || objectOf(source).subagent ? (top ?? parent) : null
  },
  converter: (piece, origin, remembered) => {
    const rollout = resume(piece, origin, remembered)
    return {
      read: (record) => read(rollout, record),
      mayCutBefore: (record) => mayCutBefore(rollout, record),
      finish: () => remember(rollout),
    }
  },
}
