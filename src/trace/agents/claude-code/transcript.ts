// What is known of a transcript while its records are read, and what one piece of it hands to the next.

import { type JsonObject, objectOf, textOf } from "../../../platform/mod.ts"
import type { Origin } from "../../convert/agent.ts"
import type { Draft, Outcome, Piece } from "../../convert/piece.ts"
import { costStateReader } from "./cost-states.ts"
import { copiedFrom } from "./records.ts"
import { type Response, responseReader } from "./responses.ts"
import { shapeReader } from "./shapes.ts"
import { inlineSubagents } from "./subagents.ts"

export interface Transcript {
  readonly piece: Piece
  readonly origin: Origin
  readonly responses: ReturnType<typeof responseReader>
  readonly subagents: ReturnType<typeof inlineSubagents>
  readonly costStates: ReturnType<typeof costStateReader>
  readonly shapes: ReturnType<typeof shapeReader>
  readonly responseOfLine: Map<string, Response>
  /** The steps that have called a tool. */
  readonly callers: Set<Draft>
  /** The prompts since the last record that was copied from another session. */
  readonly prompts: Array<Draft>
  /** The steps that called `WebSearch`, by the call's id. */
  readonly searching: Map<string, Draft>
  readonly seen: Readonly<Record<"records" | "calls" | "results", Set<string>>>
  /** Results that came before their call, or without one. */
  readonly early: Map<string, { readonly block: JsonObject; readonly record: JsonObject; readonly outcome: Outcome }>
  isNamedByUser: boolean
  /** The subagent of the record being read, if that has no `agentId`. */
  unnamed: string | null
  /** The record being read is a subagent's, inside a `progress` record. */
  isRelaying: boolean
}

export const resume = (piece: Piece, origin: Origin, remembered: JsonObject): Transcript => ({
  piece,
  origin,
  responses: responseReader(piece),
  subagents: inlineSubagents(objectOf(remembered.subagents)),
  costStates: costStateReader(piece, objectOf(remembered.costStates)),
  shapes: shapeReader(piece, objectOf(remembered.shapes)),
  responseOfLine: new Map(),
  callers: new Set(),
  prompts: [],
  searching: new Map(),
  seen: { records: new Set(), calls: new Set(), results: new Set() },
  early: new Map(),
  isNamedByUser: remembered.isNamedByUser === true,
  unnamed: null,
  isRelaying: false,
})

export const remember = ({ isNamedByUser, subagents, costStates, shapes }: Transcript): JsonObject => ({
  isNamedByUser,
  subagents: subagents.remembered(),
  costStates: costStates.remembered(),
  shapes: shapes.remembered(),
})

/** Notes the record as seen, and says whether it was already. */
export const isRepeat = ({ seen }: Transcript, { uuid }: JsonObject): boolean =>
  typeof uuid === "string" && uuid !== "" && seen.records.size === seen.records.add(uuid).size

export const isSidechain = ({ origin }: Transcript, record: JsonObject): boolean =>
  record.isSidechain === true || origin.subagent !== null

/** Whether the record is a copy of one in another file. */
export const isForeign = ({ isRelaying, origin }: Transcript, record: JsonObject): boolean =>
  isRelaying || (copiedFrom(record) ?? textOf(record.sessionId) ?? origin.session) !== origin.session

export const agentOf = ({ origin, unnamed }: Transcript, record: JsonObject): string | null =>
  textOf(record.agentId) ?? origin.subagent ?? (record.isSidechain === true ? unnamed : null)

export const uuidOf = ({ piece, origin }: Transcript, record: JsonObject): string =>
  textOf(record.uuid) ?? `L${piece.line}@${origin.subagent ?? origin.session}`

export const beginStep = (file: Transcript, source: Draft["source"], record: JsonObject, ts: number | null): Draft => {
  const step = file.piece.step(source, uuidOf(file, record), ts, false)
  step.parent = textOf(record.parentUuid)
  step.isSidechain = isSidechain(file, record)
  step.agentId = agentOf(file, record)
  step.isRelayed = file.isRelaying
  step.isForeign = isForeign(file, record)
  step.extra = { cwd: record.cwd, is_meta: record.isMeta || undefined }
  return step
}
