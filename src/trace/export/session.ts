import { groupBy, type JsonObject } from "../../platform/mod.ts"
import type { Facts } from "../convert/facts.ts"
import type { CallRow, EdgeRow, EventRow, ResultRow, StepRow } from "../convert/rows.ts"
import type { BilledResponse, WholeStep } from "./step.ts"

/** A row, with the file that it came from. */
export type From<Row> = Row & { readonly source_id: number }

export interface SourceInfo {
  readonly id: number
  readonly name: string
  readonly role: string
  readonly subagent: string | null
  /** What a subagent's `.meta.json` says. */
  readonly meta: JsonObject
  readonly hasSteps: boolean
}

/** All of one session, from its files or from the corpus. */
export interface WholeSession {
  readonly id: string
  readonly agent: string
  readonly facts: Facts
  readonly sources: ReadonlyArray<SourceInfo>
  readonly steps: ReadonlyArray<WholeStep>
  /** Billed requests that have no step: those that only the agent's saved totals tell of, and those that it deleted. */
  readonly stepless: ReadonlyArray<BilledResponse>
  readonly edges: ReadonlyArray<From<EdgeRow>>
  readonly events: ReadonlyArray<From<EventRow>>
}

const stepSeq = ({ step_seq }: CallRow | ResultRow): number | null => step_seq

const byStep = <Row extends From<object>>(rows: ReadonlyArray<Row>, seqOf: (row: Row) => number | null) => {
  const groups = groupBy(rows, (row) => `${row.source_id} ${seqOf(row)}`)
  return ({ source_id, seq }: From<StepRow>): ReadonlyArray<Row> => groups.get(`${source_id} ${seq}`) ?? []
}

export type PlacedStep = From<Omit<WholeStep, "response" | "calls" | "results">>

export const withTools = (
  steps: ReadonlyArray<PlacedStep>,
  calls: ReadonlyArray<From<CallRow>>,
  results: ReadonlyArray<From<ResultRow>>,
  responses: ReadonlyArray<From<BilledResponse>>,
): ReadonlyArray<WholeStep> => {
  const [callsOf, resultsOf] = [byStep(calls, stepSeq), byStep(results, stepSeq)]
  const responsesOf = byStep(responses, ({ seq }) => seq)
  // In place, since copying so many fields takes as long as fetching them.
  return steps.map((step) =>
    Object.assign(step, { response: responsesOf(step)[0] ?? null, calls: callsOf(step), results: resultsOf(step) }),
  )
}

/** Orders the steps of files that were read alone, as `_order` does in the corpus. Sources are numbered by name. */
export const placeSteps = (
  steps: ReadonlyArray<From<StepRow>>,
  sources: ReadonlyArray<SourceInfo>,
): ReadonlyArray<PlacedStep> => {
  const withFiles = new Set(sources.flatMap(({ subagent, hasSteps }) => (hasSteps ? (subagent ?? []) : [])))
  const isRelayedCopy = ({ source_id, is_foreign, agent_id }: From<StepRow>) =>
    is_foreign && withFiles.has(agent_id ?? "") && sources[source_id]?.subagent === null
  const seen = new Set<string>()
  const once = steps.filter((step) => !isRelayedCopy(step) && !seen.has(step.uuid) && seen.add(step.uuid))
  const lastPrompts = new Map<string, number>()
  const rewinds = once.flatMap(({ source, is_sidechain, parent_uuid, source_id, seq }) => {
    if (source !== "user" || is_sidechain || parent_uuid === null) return []
    const takenBack = lastPrompts.get(`${source_id} ${parent_uuid}`)
    lastPrompts.set(`${source_id} ${parent_uuid}`, seq)
    return takenBack === undefined ? [] : [{ source_id, takenBack, retried: seq }]
  })
  return once
    .sort((a, b) => a.position - b.position || a.source_id - b.source_id || a.seq - b.seq)
    .map((step, at) => ({
      ...step,
      step_id: at + 1,
      is_copy: step.is_inherited === true,
      is_abandoned:
        !step.is_sidechain &&
        rewinds.some(
          ({ source_id, takenBack, retried }) =>
            source_id === step.source_id && step.seq >= takenBack && step.seq < retried,
        ),
    }))
}
