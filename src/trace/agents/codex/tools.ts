// A rollout's tool calls and their results, which are spread over items and events.

import { type JsonObject, objectOf, present, textOf } from "../../../platform/mod.ts"
import { scopeOf } from "../../convert/agent.ts"
import type { Draft, Fate, Piece } from "../../convert/piece.ts"
import { argumentsOf, nestedCall, outcomeOf } from "./content.ts"
import { latest } from "./records.ts"

/** Where the converter stands as it reads a record. */
interface Position {
  uuid(): string
  ts(): number | null
  isReplay(): boolean
  /** The session that made the call, which in a replay is the parent. */
  owner(): string
  /** The step that the model's output is being added to. */
  output(): Draft
}

const ENDED_AS = new Map([
  ["patch_apply_end", "FileChange"],
  ["exec_command_end", "CommandExecution"],
])

const inputOf = (item: JsonObject): JsonObject => {
  if (item.type !== "web_search_call") return argumentsOf(item.arguments ?? item.input ?? item.action)
  const { type: action_type, query, queries, url } = objectOf(item.action)
  return present({ action_type, query, queries, url }) ?? {}
}

export const toolReader = (piece: Piece, stillRunning: JsonObject, at: Position) => {
  /** The commands that are still running, by the id under which `write_stdin` asks after them. */
  const running = new Map(Object.entries(stillRunning))
  const polled = new Map<string, string>()
  /** What events said of calls whose output is still to come. */
  const reports = new Map<string, JsonObject>()
  const seen = new Set<string>()
  /** The subagents that calls started. */
  const spawned = new Map<string, string>()
  /** The latest `exec` call. Its script may go on after the call has been answered. */
  let script: { readonly id: string; readonly step: Draft } | undefined
  /** The call that is waiting for that script. */
  let waiting: string | undefined

  /** What completes while a script runs, under an id that no call of the model's has, was called by the script. */
  const isScripted = (id: string): boolean =>
    !piece.openCall(id) && !seen.has(id) && (waiting !== undefined || id.startsWith("exec-"))

  const completed = (item: JsonObject): Fate => {
    const id = textOf(item.id) ?? at.uuid()
    if (item.kind === "started" && typeof item.agent_thread_id === "string") spawned.set(id, item.agent_thread_id)
    const nested = nestedCall(item)
    if (!nested) return "dropped"
    if (script && isScripted(id)) {
      seen.add(id)
      const scope = scopeOf(id, at.owner())
      const made = piece.call(script.step, { ...nested, id, scope, extra: { nested_in: script.id } })
      piece.result(made, { ...outcomeOf(piece, nested.output, item, at.ts()), isForeign: at.isReplay() })
    } else reports.set(id, item)
    return "converted"
  }

  return {
    call: (item: JsonObject): Fate => {
      const id = textOf(item.call_id) ?? at.uuid()
      if (seen.has(id)) return "dropped"
      seen.add(id)
      const [step, tool, input] = [at.output(), textOf(item.name) ?? String(item.type), inputOf(item)]
      piece.call(step, { id, scope: scopeOf(id, at.owner()), tool, input })
      // Opening a page, or looking in one, is free.
      if (tool === "web_search_call" && (input.action_type ?? "search") === "search" && item.status !== "failed")
        step.searches = (step.searches ?? 0) + 1
      if (tool === "exec" || (tool === "wait" && "cell_id" in input)) {
        script = tool === "exec" ? { id, step } : (script ?? { id, step })
        waiting = id
      }
      if (tool === "write_stdin") polled.set(id, String(input.session_id))
      return "converted"
    },

    answer: (item: JsonObject): Fate => {
      const id = textOf(item.call_id) ?? at.uuid()
      const asked = piece.openCall(id)
      if (!asked && seen.has(id)) return "dropped"
      seen.add(id)
      const outcome = outcomeOf(piece, item.output ?? item.tools, reports.get(id), at.ts())
      const command = asked?.command ?? textOf(running.get(polled.get(id) ?? ""))
      if (outcome.runningAs !== undefined) running.set(outcome.runningAs, command)
      const named = asked?.tool === "spawn_agent" ? textOf(argumentsOf(outcome.content).agent_id) : null
      piece.result(
        { id, scope: scopeOf(id, at.owner()), ...asked, command },
        { ...outcome, agentId: spawned.get(id) ?? named, isForeign: at.isReplay() },
      )
      if (waiting === id) waiting = undefined
      return "converted"
    },

    completed,

    /** Older versions report the end of a call in an event of its own kind. */
    ended: (id: string, event: JsonObject): Fate => {
      if (typeof event.new_thread_id === "string") spawned.set(id, event.new_thread_id)
      const type = ENDED_AS.get(String(event.type))
      if (type && isScripted(id)) return completed({ ...event, type, id })
      reports.set(id, event)
      return "dropped"
    },

    isInScript: (): boolean => waiting !== undefined,
    running: (): JsonObject => latest(running),
  }
}
