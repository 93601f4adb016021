// What is known of a rollout while its records are read, and what one piece of it hands to the next.

import { integerOf, type JsonObject, listOf, objectOf, present, textOf } from "../../../platform/mod.ts"
import type { Origin } from "../../convert/agent.ts"
import type { Draft, Piece } from "../../convert/piece.ts"
import { MOST_REMEMBERED, recordNamer } from "./records.ts"

/** The two ways in which a response's tokens are reported. */
export type Report = "record" | "event"

interface Meter {
  /** The running total as the last event left it. */
  totals: JsonObject
  /** How often the counter has started again, since totals may then repeat. */
  restarts: number
  /** A fork that replays nothing may still repeat its parent's last event, before any request of its own. */
  isParentsTotal: boolean
  readonly seenRecords: Set<unknown>
  /** The latest response, if only one kind of report has told of it so far. */
  reported: { readonly step: Draft; readonly counts: string; readonly from: Report } | undefined
}

interface Tools {
  /** The commands that are still running, by the id under which `write_stdin` asks after them. */
  readonly running: Map<string, unknown>
  readonly polled: Map<string, string>
  /** What events said of calls whose output is still to come. */
  readonly reports: Map<string, JsonObject>
  readonly seen: Set<string>
  /** The subagents that calls started. */
  readonly spawned: Map<string, string>
  /** The latest `exec` call. Its script may go on after the call has been answered. */
  script?: { readonly id: string; readonly step: Draft }
  /** The call that is waiting for that script. */
  waiting?: string
}

export interface Rollout {
  readonly piece: Piece
  readonly thread: string
  readonly subagent: string | null
  readonly idOf: ReturnType<typeof recordNamer>
  readonly meter: Meter
  readonly tools: Tools
  hasHeader: boolean
  /** The thread that this one was forked from. */
  parent: string | null
  /** A fork begins by replaying its parent. */
  isReplay: boolean
  context: JsonObject
  requests: number
  /** The id and the time of the record being read. */
  uuid: string
  ts: number | null
  /** That record has no envelope, so it is of a version that never counts tokens. */
  isBare: boolean
  /** The model request that output is being added to. One that is over, and was never billed, takes no more. */
  request: { readonly step: Draft; isAnswered: boolean; isOver: boolean } | undefined
  /** Prompts written once so far, of the two times that a prompt may be. */
  halfSeen: ReadonlyArray<{ readonly step: Draft; readonly fromEvent: boolean }>
}

export const resume = (piece: Piece, { session, subagent }: Origin, remembered: JsonObject): Rollout => {
  const meter = objectOf(remembered.meter)
  const running = new Map(Object.entries(objectOf(remembered.running)))
  return {
    piece,
    thread: subagent ?? session,
    subagent,
    idOf: recordNamer(subagent ?? session),
    meter: {
      totals: objectOf(meter.totals),
      restarts: integerOf(meter.restarts) ?? 0,
      isParentsTotal: meter.isParentsTotal === true,
      seenRecords: new Set(listOf(meter.seenRecords)),
      reported: undefined,
    },
    tools: { running, polled: new Map(), reports: new Map(), seen: new Set(), spawned: new Map() },
    hasHeader: remembered.hasHeader === true,
    parent: textOf(remembered.parent),
    isReplay: remembered.isReplay === true,
    context: objectOf(remembered.context),
    requests: integerOf(remembered.requests) ?? 0,
    uuid: "",
    ts: integerOf(remembered.ts),
    isBare: false,
    request: undefined,
    halfSeen: [],
  }
}

export const remember = ({ meter, tools, hasHeader, parent, isReplay, context, ts, requests }: Rollout): JsonObject => {
  const { totals, restarts, isParentsTotal } = meter
  const seenRecords = [...meter.seenRecords].slice(-MOST_REMEMBERED)
  const running = Object.fromEntries([...tools.running].slice(-MOST_REMEMBERED))
  return {
    meter: { totals, restarts, isParentsTotal, seenRecords },
    hasHeader,
    parent,
    isReplay,
    context,
    ts,
    requests,
    running,
  }
}

export const beginStep = (rollout: Rollout, source: Draft["source"]): Draft => {
  const { piece, context, subagent } = rollout
  const step = piece.step(source, rollout.uuid, rollout.ts)
  step.isInherited = rollout.isReplay
  step.isSidechain = subagent !== null
  step.agentId = subagent
  rollout.request = undefined
  if (source !== "agent") return step
  step.model = textOf(context.model)
  step.llmCalls = 1
  step.extra = { api_call_id: `api_call_${++rollout.requests}`, codex_turn_id: context.turn_id }
  step.detail = present({ reasoning_effort: textOf(context.effort) })
  rollout.halfSeen = []
  return step
}

/** The step that takes the model's output. Some versions count its tokens before it, some after, the oldest never. */
export const outputStep = (rollout: Rollout): Draft => {
  if (rollout.request && !rollout.request.isOver) rollout.request.step.uuids.push(rollout.uuid)
  else {
    rollout.request = { step: beginStep(rollout, "agent"), isAnswered: false, isOver: false }
    rollout.meter.reported = undefined
    rollout.meter.isParentsTotal = false
  }
  return rollout.request.step
}
