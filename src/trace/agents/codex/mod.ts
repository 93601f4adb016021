import {
  instantOf,
  integerOf,
  isObject,
  type JsonObject,
  joined,
  jsonText,
  objectOf,
  objectsOf,
  present,
  textOf,
} from "../../../platform/mod.ts"
import { type Agent, type Converter, foldersIn, isUuid, type Origin } from "../../convert/agent.ts"
import { addOnce } from "../../convert/facts.ts"
import { ranLocally } from "../../convert/local-models.ts"
import type { Media } from "../../convert/media.ts"
import type { Draft, Fate, Piece } from "../../convert/piece.ts"
import { contentText, folderNamedIn, isInjected } from "./content.ts"
import { meterReader } from "./meter.ts"
import { edgeType, isTimeOrdered, KNOWN_TYPES, MOST_REMEMBERED, opened, recordNamer, SILENT_ITEMS } from "./records.ts"
import { toolReader } from "./tools.ts"

const hasText = ({ text }: JsonObject): boolean => Boolean(text)
const KEPT_EVENTS = new Set(["turn_aborted", "error", "stream_error", "context_compacted", "warning"])

const converter = (piece: Piece, { session, subagent }: Origin, remembered: JsonObject): Converter => {
  const thread = subagent ?? session
  const isSidechain = subagent !== null
  let hasHeader = remembered.hasHeader === true
  let parent = textOf(remembered.parent)
  /** A fork begins by replaying its parent. */
  let isReplay = remembered.isReplay === true
  let context = objectOf(remembered.context)
  let ts = integerOf(remembered.ts)
  let requests = integerOf(remembered.requests) ?? 0
  /** A record without an envelope is of a version that never counts tokens. */
  let isBare = false
  const idOf = recordNamer(thread)
  let uuid = ""
  /** The model request that output is being added to. One that is over, and was never billed, takes no more. */
  let request: { readonly step: Draft; isAnswered: boolean; isOver: boolean } | undefined
  /** Prompts written once so far, of the two times that a prompt may be. */
  let halfSeen: Array<{ readonly step: Draft; readonly fromEvent: boolean }> = []

  const begin = (source: Draft["source"]): Draft => {
    const step = piece.step(source, uuid, ts)
    step.isInherited = isReplay
    step.isSidechain = isSidechain
    step.agentId = subagent
    request = undefined
    if (source !== "agent") return step
    step.model = textOf(context.model)
    step.llmCalls = 1
    step.extra = { api_call_id: `api_call_${++requests}`, codex_turn_id: context.turn_id }
    step.detail = present({ reasoning_effort: textOf(context.effort) })
    halfSeen = []
    return step
  }

  const capture = (type: string, payload: JsonObject, subtype: string | null): void =>
    piece.event(type, payload, { ts, subtype, uuid, is_sidechain: isSidechain })

  /** Some versions count a request's tokens before its output and some after; the oldest never do. */
  const output = (): Draft => {
    if (request && !request.isOver) request.step.uuids.push(uuid)
    else {
      request = { step: begin("agent"), isAnswered: false, isOver: false }
      meter.nextResponse()
    }
    return request.step
  }

  const meter = meterReader(objectOf(remembered.meter), {
    thread,
    // Ids that are not ordered by time cannot show where a replay ends, so all is then compared with the parent.
    replayOf: () => (isReplay || !isTimeOrdered(thread) || !isTimeOrdered(String(context.turn_id)) ? parent : null),
    tier: () => (ranLocally(String(context.provider), String(context.model)) ? "local" : textOf(context.service_tier)),
    stepToBill: (from) => {
      const answered = request && !request.step.billed ? request.step : undefined
      const step = answered ?? begin("agent")
      request = answered || from === "record" ? undefined : { step, isAnswered: false, isOver: false }
      return step
    },
  })

  const tokenCount = (info: JsonObject): Fate => {
    const fate = meter.event(info)
    if (fate === "dropped" && request?.isAnswered && !request.step.billed) request.isOver = true
    return fate
  }

  const prompt = (text: string, media: Array<Media>, fromEvent: boolean): Fate => {
    const twin = halfSeen.find(
      (seen) =>
        seen.fromEvent !== fromEvent &&
        (fromEvent ? seen.step.message.includes(text.trim()) : text.includes(seen.step.message.trim())),
    )
    if (!twin && text.trim() === "") return "dropped"
    const step = twin?.step ?? begin("user")
    if (twin) step.uuids.push(uuid)
    halfSeen = twin
      ? halfSeen.filter((seen) => seen !== twin)
      : [...halfSeen.slice(-MOST_REMEMBERED), { step, fromEvent }]
    if (!twin || !fromEvent) Object.assign(step, { message: text, media })
    return "converted"
  }

  const message = (item: JsonObject): Fate => {
    const { role, content } = item
    const media: Array<Media> = []
    const text = contentText(piece, content, media)
    if (role === "user" && !isInjected(item, text)) return prompt(text, media, false)
    if (text.trim() === "") return "dropped"
    const step = role === "assistant" ? output() : begin("system")
    step.message = joined(step.message, text)
    if (role !== "assistant") step.extra = { role }
    if (role === "developer") piece.gap("codex_developer_role_flattened_to_system")
    return "converted"
  }

  const tools = toolReader(piece, objectOf(remembered.running), {
    uuid: () => uuid,
    ts: () => ts,
    isReplay: () => isReplay,
    owner: () => (isReplay ? (parent ?? thread) : thread),
    output,
  })

  const answer = (item: JsonObject): Fate => {
    const fate = tools.answer(item)
    if (request && fate === "converted") Object.assign(request, { isAnswered: true, isOver: request.isOver || isBare })
    return fate
  }

  const responseItem = (item: JsonObject): Fate => {
    const type = String(item.type)
    if (type === "message") return message(item)
    // What one agent sends to another.
    if (type === "agent_message") return message({ role: "agent", content: objectsOf(item.content).filter(hasText) })
    if (type === "reasoning") {
      if (item.encrypted_content) piece.gap("codex_reasoning_encrypted_dropped")
      const summary = contentText(piece, objectsOf(item.summary), [])
      if (summary === "") return "dropped"
      const step = output()
      step.reasoning = joined(step.reasoning, summary)
      return "converted"
    }
    if (type.endsWith("_output")) return answer(item)
    if (type.endsWith("_call")) return tools.call(item)
    return SILENT_ITEMS.has(type) ? "dropped" : "unknown"
  }

  const completedItem = (item: JsonObject): Fate => {
    if (item.type !== "UserMessage") return tools.completed(item)
    const texts = objectsOf(item.content).filter(hasText)
    return prompt(contentText(piece, texts, []), [], true)
  }

  const event = (payload: JsonObject): Fate => {
    const type = String(payload.type)
    if (type === "token_count") return tokenCount(objectOf(payload.info))
    if (type === "user_message") return prompt(textOf(payload.message) ?? "", [], true)
    if (type === "item_completed") return completedItem(objectOf(payload.item))
    if (type.endsWith("_end") && typeof payload.call_id === "string") return tools.ended(payload.call_id, payload)
    if (type === "thread_settings_applied") {
      const { model, model_provider_id: provider, service_tier } = objectOf(payload.thread_settings)
      context = { model, ...context, ...present({ provider }), service_tier }
    }
    if (type === "task_started" || type === "turn_started") {
      context = { ...context, turn_id: payload.turn_id }
      // Turn and session ids are both time-ordered, so the fork's own work starts with the first turn after it.
      if (typeof payload.turn_id === "string" && payload.turn_id >= thread) isReplay = false
      request = undefined
    }
    if (!KEPT_EVENTS.has(type)) return "dropped"
    capture("event_msg", payload, type)
    return "captured"
  }

  const header = (payload: JsonObject): Fate => {
    if (hasHeader) return "dropped"
    const { originator, cwd, git, instructions, cli_version, forked_from_id } = payload
    hasHeader = true
    context = { ...context, provider: payload.model_provider }
    parent = textOf(forked_from_id)
    // A fork with a `history_base` points at its parent's history, and replays none of it.
    isReplay = parent !== null && !payload.history_base
    if (payload.history_base) meter.startFromParent()
    addOnce(piece.facts.cwds, textOf(cwd))
    addOnce(piece.facts.branches, textOf(objectOf(git).branch))
    piece.facts.version = textOf(cli_version) ?? undefined
    piece.facts.forked_from = parent ?? undefined
    piece.facts.remote = textOf(objectOf(git).repository_url) ?? undefined
    piece.facts.agent = { extra: present({ originator, cwd, git, instructions }) }
    return "converted"
  }

  const turnContext = ({ model, effort, service_tier, turn_id, cwd }: JsonObject): Fate => {
    const switched = context.model !== undefined && model !== undefined && model !== context.model
    if (switched) capture("turn_context", { from: context.model, to: model }, "model_switch")
    context = {
      ...context,
      ...present({ model, effort, turn_id }),
      ...(service_tier === undefined ? {} : { service_tier }),
    }
    addOnce(piece.facts.cwds, textOf(cwd))
    if (request?.step.billed) request = undefined
    return switched ? "captured" : "converted"
  }

  /** The record of a compaction repeats that of its request's usage, which may be missing. */
  const billCompaction = (usage: JsonObject): void => {
    const own = uuid
    uuid = `${usage.response_id}@${thread}`
    meter.record(usage)
    uuid = own
  }

  const compacted = (payload: JsonObject): Fate => {
    const usage = objectOf(payload.latest_token_usage_record)
    if (usage.response_id === payload.compaction_response_id) billCompaction(usage)
    const step = begin("system")
    step.message = textOf(payload.message) ?? ""
    step.isCompactSummary = true
    capture("compacted", payload, null)
    return "converted"
  }

  const fateOf = (kind: string, payload: JsonObject): Fate => {
    if (kind === "response_item") return responseItem(payload)
    if (kind === "event_msg") return event(payload)
    if (kind === "session_meta") return header(payload)
    if (kind === "turn_context") return turnContext(payload)
    if (kind === "compacted") return compacted(payload)
    if (kind === "token_usage_record") return meter.record(payload)
    return KNOWN_TYPES.has(kind) || kind === "state" ? "dropped" : "unknown"
  }

  return {
    read: (record) => {
      const { kind, payload } = opened(record)
      const type = edgeType(kind, payload)
      uuid = idOf(type, payload, integerOf(record.ordinal), piece.line)
      ts = instantOf(record.timestamp) ?? ts
      isBare = payload === record
      if (!hasHeader || piece.facts.cwds.length === 0) addOnce(piece.facts.cwds, folderNamedIn(payload))

      const fate = fateOf(kind, payload)
      if (fate === "dropped" && kind !== "response_item") piece.gap("codex_non_item_records_dropped")
      piece.record(kind, fate, {
        uuid,
        type,
        ts,
        is_sidechain: isSidechain,
        is_compact_summary: kind === "compacted",
        tool_use_ids: kind === "response_item" && payload.call_id ? jsonText([payload.call_id]) : null,
      })
    },

    mayCutBefore: (record) => {
      const { kind, payload } = opened(record)
      if (tools.isInScript() || halfSeen.length > 0) return false
      // A response's two reports of usage stay in one piece.
      if (meter.awaitsEvent() && payload.role !== "assistant" && !/^reasoning$|_call$/.test(String(payload.type)))
        return false
      if (kind === "turn_context") return !request || request.step.billed !== undefined
      return !request && kind === "response_item" && !String(payload.type).endsWith("_output")
    },

    finish: () => ({
      meter: meter.remembered(),
      hasHeader,
      parent,
      isReplay,
      context,
      ts,
      requests,
      running: tools.running(),
    }),
  }
}

const ROLLOUT = /(?:^|\/)rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?([^/]+)\.jsonl(?:\.zst)?$/

export const codex: Agent = {
  name: "codex",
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
  converter,
}
