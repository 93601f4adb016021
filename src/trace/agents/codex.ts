import { type Agent, type Converter, type Origin, scopeOf } from "../convert/agent.ts"
import { addOnce } from "../convert/facts.ts"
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
} from "../convert/json.ts"
import type { Media } from "../convert/media.ts"
import type { Draft, Fate, Piece } from "../convert/piece.ts"
import { argumentsOf, contentText, folderNamedIn, isInjected, nestedCall, outcomeOf } from "./codex-content.ts"
import { billedFor, type Meter, readMeter } from "./codex-meter.ts"

const KNOWN_TYPES = new Set([
  "session_meta",
  "turn_context",
  "response_item",
  "event_msg",
  "compacted",
  "token_usage_record",
])
const KEPT_EVENTS = new Set(["turn_aborted", "error", "stream_error", "context_compacted", "warning"])
const MOST_REMEMBERED = 64

/** The oldest rollouts have a header line and bare items, with no envelope. */
const opened = (record: JsonObject): { readonly kind: string; readonly payload: JsonObject } => {
  if (isObject(record.payload)) return { kind: String(record.type), payload: record.payload }
  if (typeof record.type === "string") return { kind: "response_item", payload: record }
  return { kind: typeof record.id === "string" ? "session_meta" : "state", payload: record }
}

const edgeType = (kind: string, payload: JsonObject): string => {
  if (kind === "event_msg") return `event:${payload.type}`
  return kind === "response_item" ? (textOf(payload.role) ?? textOf(payload.type) ?? kind) : kind
}

const latest = <A>(map: ReadonlyMap<string, A>): JsonObject => Object.fromEntries([...map].slice(-MOST_REMEMBERED))

const converter = (piece: Piece, { session }: Origin, remembered: JsonObject): Converter => {
  let meter: Meter = { totals: objectOf(remembered.totals), restarts: integerOf(remembered.restarts) ?? 0 }
  let hasHeader = remembered.hasHeader === true
  let parent = textOf(remembered.parent)
  /** A fork begins by replaying its parent. */
  let isReplay = remembered.isReplay === true
  let context = objectOf(remembered.context)
  let ts = integerOf(remembered.ts)
  let requests = integerOf(remembered.requests) ?? 0
  /** A record without an envelope is of a version that never counts tokens. */
  let isBare = false
  /** The commands that are still running, by the id under which `write_stdin` asks after them. */
  const running = new Map(Object.entries(objectOf(remembered.running)))
  const usageRecords = new Map(Object.entries(objectOf(remembered.usageRecords)))
  const compactions = new Map(Object.entries(objectOf(remembered.compactions)))
  const reports = new Map<string, JsonObject>()
  const polled = new Map<string, string>()
  const seenIds = new Set<string>()
  const seenCalls = new Set<string>()
  let uuid = ""
  /** The model request that output is being added to. One that is over, and was never billed, takes no more. */
  let request: { readonly step: Draft; isAnswered: boolean; isOver: boolean } | undefined
  let script: { readonly id: string; readonly step: Draft } | undefined
  /** Prompts written once so far, of the two times that a prompt may be. */
  let halfSeen: Array<{ readonly step: Draft; readonly fromEvent: boolean }> = []

  const begin = (source: Draft["source"]): Draft => {
    const step = piece.step(source, uuid, ts)
    step.isInherited = isReplay
    request = undefined
    if (source !== "agent") return step
    step.model = textOf(context.model)
    step.llmCalls = 1
    step.extra = { api_call_id: `api_call_${++requests}`, codex_turn_id: context.turn_id }
    step.detail = present({ reasoning_effort: textOf(context.effort) })
    halfSeen = []
    return step
  }

  /** Some versions count a request's tokens before its output and some after; the oldest never do. */
  const output = (): Draft => {
    if (request && !request.isOver) request.step.uuids.push(uuid)
    else request = { step: begin("agent"), isAnswered: false, isOver: false }
    return request.step
  }

  const tokenCount = (info: JsonObject): Fate => {
    const reading = readMeter(meter, info, { session, parent })
    meter = reading.meter
    if (!reading.billed) {
      if (request?.isAnswered && !request.step.billed) request.isOver = true
      return "dropped"
    }
    const answered = request && !request.step.billed ? request.step : undefined
    const step = answered ?? begin("agent")
    step.billed = { ...reading.billed, tier: textOf(context.service_tier) }
    request = answered ? undefined : { step, isAnswered: false, isOver: false }
    return "converted"
  }

  /** A compaction's request is missing from the running total. Its two records come in either order. */
  const billCompaction = (id: string): boolean => {
    if (!usageRecords.has(id) || !compactions.has(id)) return false
    const step = begin("agent")
    step.uuids[0] = `${id}@${session}`
    step.billed = billedFor(id, objectOf(usageRecords.get(id)))
    return usageRecords.delete(id) && compactions.delete(id)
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

  const message = ({ role, content }: JsonObject): Fate => {
    const media: Array<Media> = []
    const text = contentText(piece, content, media)
    if (role === "user" && !isInjected(text)) return prompt(text, media, false)
    if (text.trim() === "") return "dropped"
    const step = role === "assistant" ? output() : begin("system")
    step.message = joined(step.message, text)
    if (role !== "assistant") step.extra = { role }
    if (role === "developer") piece.gap("codex_developer_role_flattened_to_system")
    return "converted"
  }

  const scopeFor = (id: string) => scopeOf(id, isReplay ? (parent ?? session) : session)

  const call = (item: JsonObject, tool: string, input: JsonObject): Fate => {
    const id = textOf(item.call_id) ?? uuid
    if (seenCalls.has(id)) return "dropped"
    seenCalls.add(id)
    const step = output()
    piece.call(step, { id, scope: scopeFor(id), tool, input })
    if (tool === "exec") script = { id, step }
    if (tool === "write_stdin") polled.set(id, String(input.session_id))
    return "converted"
  }

  const answer = (item: JsonObject): Fate => {
    const id = textOf(item.call_id) ?? uuid
    const asked = piece.openCall(id)
    if (!asked && seenCalls.has(id)) return "dropped"
    seenCalls.add(id)
    const outcome = outcomeOf(piece, item.output ?? item.tools, reports.get(id), ts)
    const command = asked?.command ?? textOf(running.get(polled.get(id) ?? ""))
    if (outcome.runningAs !== undefined) running.set(outcome.runningAs, command)
    piece.result({ id, scope: scopeFor(id), ...asked, command }, { ...outcome, isForeign: isReplay })
    if (script?.id === id) script = undefined
    if (request) Object.assign(request, { isAnswered: true, isOver: request.isOver || isBare })
    return "converted"
  }

  const responseItem = (item: JsonObject): Fate => {
    const type = String(item.type)
    if (type === "message") return message(item)
    if (type === "reasoning") {
      if (item.encrypted_content) piece.gap("codex_reasoning_encrypted_dropped")
      const summary = contentText(piece, objectsOf(item.summary), [])
      if (summary === "") return "dropped"
      const step = output()
      step.reasoning = joined(step.reasoning, summary)
      return "converted"
    }
    if (type.endsWith("_output")) return answer(item)
    if (type === "web_search_call") {
      const { type: action_type, query, queries, url } = objectOf(item.action)
      return call(item, type, present({ action_type, query, queries, url }) ?? {})
    }
    if (!type.endsWith("_call")) return "dropped"
    return call(item, textOf(item.name) ?? type, argumentsOf(item.arguments ?? item.input ?? item.action))
  }

  const completedItem = (item: JsonObject): Fate => {
    if (item.type === "UserMessage") {
      const texts = objectsOf(item.content).filter(({ text }) => text)
      return prompt(contentText(piece, texts, []), [], true)
    }
    const id = textOf(item.id) ?? uuid
    const nested = nestedCall(item)
    if (!nested) return "dropped"
    if (script && !piece.openCall(id)) {
      const made = piece.call(script.step, { ...nested, id, scope: scopeFor(id), extra: { nested_in: script.id } })
      piece.result(made, { ...outcomeOf(piece, nested.output, item, ts), isForeign: isReplay })
    } else reports.set(id, item)
    return "converted"
  }

  const event = (payload: JsonObject): Fate => {
    const type = String(payload.type)
    if (type === "token_count") return tokenCount(objectOf(payload.info))
    if (type === "user_message") return prompt(textOf(payload.message) ?? "", [], true)
    if (type === "item_completed") return completedItem(objectOf(payload.item))
    if (type.endsWith("_end") && typeof payload.call_id === "string") reports.set(payload.call_id, payload)
    if (type === "task_started" || type === "turn_started") {
      context = { ...context, turn_id: payload.turn_id }
      // Turn and session ids are both time-ordered, so the fork's own work starts with the first turn after it.
      if (typeof payload.turn_id === "string" && payload.turn_id >= session) isReplay = false
      request = undefined
    }
    if (!KEPT_EVENTS.has(type)) return "dropped"
    piece.event("event_msg", payload, { ts, subtype: type, uuid })
    return "captured"
  }

  const header = (payload: JsonObject): Fate => {
    if (hasHeader) return "dropped"
    const { originator, cwd, git, instructions, cli_version, forked_from_id } = payload
    hasHeader = true
    parent = textOf(forked_from_id)
    isReplay = parent !== null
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
    if (switched) piece.event("turn_context", { from: context.model, to: model }, { ts, subtype: "model_switch", uuid })
    context = { ...context, ...present({ model, effort, turn_id }), service_tier }
    addOnce(piece.facts.cwds, textOf(cwd))
    if (request?.step.billed) request = undefined
    return switched ? "captured" : "converted"
  }

  const compacted = (payload: JsonObject): Fate => {
    const step = begin("system")
    step.message = textOf(payload.message) ?? ""
    step.isCompactSummary = true
    piece.event("compacted", payload, { ts, uuid })
    const id = textOf(payload.compaction_response_id)
    if (id !== null && compactions.set(id, true)) billCompaction(id)
    return "converted"
  }

  const fateOf = (kind: string, payload: JsonObject): Fate => {
    if (kind === "response_item") return responseItem(payload)
    if (kind === "event_msg") return event(payload)
    if (kind === "session_meta") return header(payload)
    if (kind === "turn_context") return turnContext(payload)
    if (kind === "compacted") return compacted(payload)
    if (kind !== "token_usage_record") return "dropped"
    usageRecords.set(String(payload.response_id), payload.usage)
    return billCompaction(String(payload.response_id)) ? "converted" : "dropped"
  }

  return {
    read: (record) => {
      const { kind, payload } = opened(record)
      const type = edgeType(kind, payload)
      const own = textOf(payload.id)
      const made = own === null || seenIds.has(own) ? `${type}:${integerOf(record.ordinal) ?? `L${piece.line}`}` : own
      // Ids made here, and short ones, get the session's: a step's uuid is a key across the corpus.
      uuid = made === own && scopeOf(own, session) === null ? own : `${made}@${session}`
      if (seenIds.has(uuid)) uuid = `${type}:L${piece.line}@${session}`
      seenIds.add(made).add(uuid)
      ts = instantOf(record.timestamp) ?? ts
      isBare = payload === record
      if (!hasHeader || piece.facts.cwds.length === 0) addOnce(piece.facts.cwds, folderNamedIn(payload))

      const fate = fateOf(kind, payload)
      if (fate === "dropped" && kind !== "response_item") piece.gap("codex_non_item_records_dropped")
      piece.record(KNOWN_TYPES.has(kind) ? kind : "other", fate, {
        uuid,
        type,
        ts,
        is_compact_summary: kind === "compacted",
        tool_use_ids: kind === "response_item" && payload.call_id ? jsonText([payload.call_id]) : null,
      })
    },

    mayCutBefore: (record) => {
      const { kind, payload } = opened(record)
      if (script || halfSeen.length > 0) return false
      if (kind === "turn_context") return !request || request.step.billed !== undefined
      return !request && kind === "response_item" && !String(payload.type).endsWith("_output")
    },

    finish: () => ({
      ...meter,
      hasHeader,
      parent,
      isReplay,
      context,
      ts,
      requests,
      running: latest(running),
      usageRecords: latest(usageRecords),
      compactions: latest(compactions),
    }),
  }
}

const ROLLOUT = /(?:^|\/)rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?([^/]+)\.jsonl(?:\.zst)?$/

export const codex: Agent = {
  name: "codex",
  folders: ({ env, userHome }) =>
    (env.CODEX_HOME?.split(",") ?? [`${userHome}/.codex`]).flatMap((folder) =>
      folder.trim() === "" ? [] : [`${folder.trim()}/sessions`, `${folder.trim()}/archived_sessions`],
    ),
  // A rollout moves when it is archived, and may be there both plain and compressed.
  recognise: (path) => {
    const id = ROLLOUT.exec(path)?.[1] ?? /([^/]+)\.jsonl(?:\.zst)?$/.exec(path)?.[1]
    if (id === undefined) return undefined
    return { role: "transcript", session: /^[0-9a-f-]{36}$/.test(id) ? id : null, key: `codex:${id}` }
  },
  wrote: (record) =>
    (isObject(record.payload) && KNOWN_TYPES.has(String(record.type))) ||
    "record_type" in record ||
    ("instructions" in record && "id" in record),
  sessionIn: (record) => {
    const { kind, payload } = opened(record)
    return kind === "session_meta" ? textOf(payload.id) : null
  },
  converter,
}
