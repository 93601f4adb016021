// The records around a rollout's conversation: its header, its turns' settings, events and compactions.

import { type JsonObject, objectOf, objectsOf, present, textOf } from "../../../platform/mod.ts"
import { addOnce } from "../../convert/facts.ts"
import type { Fate } from "../../convert/piece.ts"
import { contentText } from "./content.ts"
import { addPrompt, hasText } from "./items.ts"
import { billEvent, billRecord } from "./meter.ts"
import { beginStep, type Rollout } from "./rollout.ts"
import { completedCall, endedCall } from "./tools.ts"

const KEPT_EVENTS = new Set(["turn_aborted", "error", "stream_error", "context_compacted", "warning"])

const capture = ({ piece, ts, uuid, subagent }: Rollout, type: string, payload: JsonObject, subtype: string | null) =>
  piece.event(type, payload, { ts, subtype, uuid, is_sidechain: subagent !== null })

const countTokens = (rollout: Rollout, info: JsonObject): Fate => {
  const fate = billEvent(rollout, info)
  const { request } = rollout
  if (fate === "dropped" && request?.isAnswered && !request.step.billed) request.isOver = true
  return fate
}

const completedItem = (rollout: Rollout, item: JsonObject): Fate =>
  item.type === "UserMessage"
    ? addPrompt(rollout, contentText(rollout.piece, objectsOf(item.content).filter(hasText), []), [], true)
    : completedCall(rollout, item)

export const readEvent = (rollout: Rollout, payload: JsonObject): Fate => {
  const type = String(payload.type)
  if (type === "token_count") return countTokens(rollout, objectOf(payload.info))
  if (type === "user_message") return addPrompt(rollout, textOf(payload.message) ?? "", [], true)
  if (type === "item_completed") return completedItem(rollout, objectOf(payload.item))
  if (type.endsWith("_end") && typeof payload.call_id === "string") return endedCall(rollout, payload.call_id, payload)
  if (type === "thread_settings_applied") {
    const { model, model_provider_id: provider, service_tier } = objectOf(payload.thread_settings)
    rollout.context = { model, ...rollout.context, ...present({ provider }), service_tier }
  }
  if (type === "task_started" || type === "turn_started") {
    rollout.context = { ...rollout.context, turn_id: payload.turn_id }
    // Turn and session ids are both time-ordered, so the fork's own work starts with the first turn after it.
    if (typeof payload.turn_id === "string" && payload.turn_id >= rollout.thread) rollout.isReplay = false
    rollout.request = undefined
  }
  if (!KEPT_EVENTS.has(type)) return "dropped"
  capture(rollout, "event_msg", payload, type)
  return "captured"
}

export const readHeader = (rollout: Rollout, payload: JsonObject): Fate => {
  if (rollout.hasHeader) return "dropped"
  const { originator, cwd, git, instructions, cli_version, forked_from_id } = payload
  const { facts } = rollout.piece
  rollout.hasHeader = true
  rollout.context = { ...rollout.context, provider: payload.model_provider }
  rollout.parent = textOf(forked_from_id)
  // A fork with a `history_base` points at its parent's history, and replays none of it.
  rollout.isReplay = rollout.parent !== null && !payload.history_base
  if (payload.history_base) rollout.meter.isParentsTotal = true
  addOnce(facts.cwds, textOf(cwd))
  addOnce(facts.branches, textOf(objectOf(git).branch))
  facts.version = textOf(cli_version) ?? undefined
  facts.forked_from = rollout.parent ?? undefined
  facts.remote = textOf(objectOf(git).repository_url) ?? undefined
  facts.agent = { extra: present({ originator, cwd, git, instructions }) }
  return "converted"
}

export const readTurnContext = (rollout: Rollout, { model, effort, service_tier, turn_id, cwd }: JsonObject): Fate => {
  const { context } = rollout
  const switched = context.model !== undefined && model !== undefined && model !== context.model
  if (switched) capture(rollout, "turn_context", { from: context.model, to: model }, "model_switch")
  rollout.context = {
    ...context,
    ...present({ model, effort, turn_id }),
    ...(service_tier === undefined ? {} : { service_tier }),
  }
  addOnce(rollout.piece.facts.cwds, textOf(cwd))
  if (rollout.request?.step.billed) rollout.request = undefined
  return switched ? "captured" : "converted"
}

/** The record of a compaction repeats that of its request's usage, which may be missing. */
export const readCompaction = (rollout: Rollout, payload: JsonObject): Fate => {
  const usage = objectOf(payload.latest_token_usage_record)
  if (usage.response_id === payload.compaction_response_id) {
    const own = rollout.uuid
    rollout.uuid = `${usage.response_id}@${rollout.thread}`
    billRecord(rollout, usage)
    rollout.uuid = own
  }
  const step = beginStep(rollout, "system")
  step.message = textOf(payload.message) ?? ""
  step.isCompactSummary = true
  capture(rollout, "compacted", payload, null)
  return "converted"
}
