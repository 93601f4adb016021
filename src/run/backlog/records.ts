// What is stored of a run: the plan that a person approved, and how far each of its tasks has come.

import * as Schema from "effect/Schema"
import { Outcome } from "../../loop/mod.ts"
import { NumberOrNull, recordOf, StringOrNull, Strings } from "../../platform/mod.ts"
import { Diffstat } from "../../task/mod.ts"

export const PlannedTask = Schema.Struct({
  id: Schema.String,
  /** Of all that it asks for. Once that changes, the approval no longer covers it. */
  version: Schema.String,
  /** The tasks whose work it builds on. */
  after: Strings,
  checks: Strings,
  /** Those of them that the agent's permissions cannot name. */
  beyond_agent: Strings,
  /** The criteria that were ticked already. Any other needs a command or a person. */
  ticked: Schema.Array(Schema.Int),
  command: Strings,
  settings: recordOf(Schema.String),
})
export type PlannedTask = typeof PlannedTask.Type

export const Plan = Schema.Struct({
  project: Schema.String,
  root: Schema.String,
  base: Schema.String,
  agent: Schema.Struct({
    name: Schema.String,
    allows: Schema.String,
    passes: Strings,
    timeout_ms: Schema.Number,
    stall_ms: Schema.Number,
  }),
  parallel: Schema.Int,
  attempts: Schema.Int,
  max_usd: NumberOrNull,
  max_tokens: NumberOrNull,
  made_at: Schema.Number,
  deadline: Schema.Number,
  /** The most urgent first. */
  tasks: Schema.Array(PlannedTask),
})
export type Plan = typeof Plan.Type

export const Progress = Schema.Struct({
  slot: Schema.Int,
  started_at: Schema.Number,
  /** What it does next. Each step may be taken again after a crash, and none then repeats an agent's work. */
  step: Schema.Literal("prepare", "work", "judge", "wait", "ended"),
  /** Agents that were started, and those of them that count as a try: one that met a usage limit does not. */
  starts: Schema.Int,
  attempts: Schema.Int,
  place: Schema.optional(Schema.Struct({ workspace: Schema.String, branch: Schema.String, from: Schema.String })),
  /** How the last agent ended, and what it said last. */
  ending: Schema.optional(Schema.String),
  said: Schema.optional(Schema.String),
  /** Why the last try failed, for the next. */
  feedback: Schema.optional(Schema.String),
  wait_until: Schema.optional(Schema.Number),
  commit: Schema.optional(StringOrNull),
  diffstat: Schema.optional(Diffstat),
  flags: Schema.optional(Strings),
  outcome: Schema.optional(Outcome),
  reason: Schema.optional(Schema.String),
})
export type Progress = typeof Progress.Type

export const Spending = Schema.Struct({
  usd: Schema.Number,
  tokens: Schema.Number,
  responses: Schema.Number,
  sessions: Strings,
})
export type Spending = typeof Spending.Type

/** Why nothing more may start. */
export const Halt = Schema.Struct({ why: Schema.Literal("budget", "deadline", "interrupted"), reason: Schema.String })
export type Halt = typeof Halt.Type

/** With the reason for each task that was never begun, as it was then. */
export const Ending = Schema.Struct({ at: Schema.Number, reasons: recordOf(Schema.String) })
export type Ending = typeof Ending.Type

export interface Run {
  readonly number: number
  /** Also the actor that claims its tasks. */
  readonly id: string
  readonly plan: Plan
  /** The plan's fingerprint. The engine's grant is for entities that are named after it, and so covers no other plan. */
  readonly seal: string
  readonly progress: ReadonlyMap<string, Progress>
  readonly spending: ReadonlyMap<string, Spending>
  readonly halt: Halt | undefined
  readonly ending: Ending | undefined
}
