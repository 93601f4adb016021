// A rollout's tool calls and their results, which are spread over items and events.

import { type JsonObject, objectOf, present, textOf } from "../../../platform/mod.ts"
import { scopeOf } from "../../convert/agent.ts"
import type { Fate } from "../../convert/piece.ts"
import { argumentsOf, nestedCall, outcomeOf } from "./content.ts"
import { outputStep, type Rollout } from "./rollout.ts"

const ENDED_AS = new Map([
  ["patch_apply_end", "FileChange"],
  ["exec_command_end", "CommandExecution"],
])

const inputOf = (item: JsonObject): JsonObject => {
  if (item.type !== "web_search_call") return argumentsOf(item.arguments ?? item.input ?? item.action)
  const { type: action_type, query, queries, url } = objectOf(item.action)
  return present({ action_type, query, queries, url }) ?? {}
}

/** A call in a replay was made by the parent. */
const scopeOfCall = ({ isReplay, parent, thread }: Rollout, id: string) =>
  scopeOf(id, isReplay ? (parent ?? thread) : thread)

/** What completes while a script runs, under an id that no call of the model's has, was called by the script. */
const isScripted = ({ piece, tools }: Rollout, id: string): boolean =>
  !piece.openCall(id) && !tools.seen.has(id) && (tools.waiting !== undefined || id.startsWith("exec-"))

export const addCall = (rollout: Rollout, item: JsonObject): Fate => {
  const { piece, tools } = rollout
  const id = textOf(item.call_id) ?? rollout.uuid
  if (tools.seen.has(id)) return "dropped"
  tools.seen.add(id)
  const [step, tool, input] = [outputStep(rollout), textOf(item.name) ?? String(item.type), inputOf(item)]
  piece.call(step, { id, scope: scopeOfCall(rollout, id), tool, input })
  // Opening a page, or looking in one, is free.
  if (tool === "web_search_call" && (input.action_type ?? "search") === "search" && item.status !== "failed")
    step.searches = (step.searches ?? 0) + 1
  if (tool === "exec" || (tool === "wait" && "cell_id" in input)) {
    tools.script = tool === "exec" ? { id, step } : (tools.script ?? { id, step })
    tools.waiting = id
  }
  if (tool === "write_stdin") tools.polled.set(id, String(input.session_id))
  return "converted"
}

export const addAnswer = (rollout: Rollout, item: JsonObject): Fate => {
  const { piece, tools, request } = rollout
  const id = textOf(item.call_id) ?? rollout.uuid
  const asked = piece.openCall(id)
  if (!asked && tools.seen.has(id)) return "dropped"
  tools.seen.add(id)
  const outcome = outcomeOf(piece, item.output ?? item.tools, tools.reports.get(id), rollout.ts)
  const command = asked?.command ?? textOf(tools.running.get(tools.polled.get(id) ?? ""))
  if (outcome.runningAs !== undefined) tools.running.set(outcome.runningAs, command)
  const named = asked?.tool === "spawn_agent" ? textOf(argumentsOf(outcome.content).agent_id) : null
  piece.result(
    { id, scope: scopeOfCall(rollout, id), ...asked, command },
    { ...outcome, agentId: tools.spawned.get(id) ?? named, isForeign: rollout.isReplay },
  )
  if (tools.waiting === id) tools.waiting = undefined
  if (request) Object.assign(request, { isAnswered: true, isOver: request.isOver || rollout.isBare })
  return "converted"
}

export const completedCall = (rollout: Rollout, item: JsonObject): Fate => {
  const { piece, tools } = rollout
  const id = textOf(item.id) ?? rollout.uuid
  if (item.kind === "started" && typeof item.agent_thread_id === "string") tools.spawned.set(id, item.agent_thread_id)
  const nested = nestedCall(item)
  if (!nested) return "dropped"
  if (tools.script && isScripted(rollout, id)) {
    tools.seen.add(id)
    const scope = scopeOfCall(rollout, id)
    const made = piece.call(tools.script.step, { ...nested, id, scope, extra: { nested_in: tools.script.id } })
    piece.result(made, { ...outcomeOf(piece, nested.output, item, rollout.ts), isForeign: rollout.isReplay })
  } else tools.reports.set(id, item)
  return "converted"
}

/** Older versions report the end of a call in an event of its own kind. */
export const endedCall = (rollout: Rollout, id: string, event: JsonObject): Fate => {
  if (typeof event.new_thread_id === "string") rollout.tools.spawned.set(id, event.new_thread_id)
  const type = ENDED_AS.get(String(event.type))
  if (type && isScripted(rollout, id)) return completedCall(rollout, { ...event, type, id })
  rollout.tools.reports.set(id, event)
  return "dropped"
}
