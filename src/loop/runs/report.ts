// What `orlop run` reports, which the digest shows too.

import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NumberOrNull, StringOrNull, Strings } from "../../platform/mod.ts"
import { Diffstat } from "../../task/mod.ts"

export const Outcome = Schema.Literal("verified", "unverified", "failed", "stopped", "not_started")
export type Outcome = typeof Outcome.Type

const TaskReport = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  /** Null while it is under way, or may yet be begun. */
  outcome: Schema.NullOr(Outcome),
  reason: Schema.String,
  branch: StringOrNull,
  commit: StringOrNull,
  diffstat: Schema.NullOr(Diffstat),
  /** Changes to look at before you trust the outcome. */
  flags: Strings,
  attempts: Schema.Int,
  /** Null if an agent ran and its spending was not seen. */
  cost_usd: NumberOrNull,
  tokens: Schema.Number,
  sessions: Strings,
})

export const RunReport = Schema.Struct({
  /** Null if there was no task to run. */
  id: StringOrNull,
  agent: Schema.String,
  started_at: Schema.String,
  ended_at: StringOrNull,
  max_usd: NumberOrNull,
  max_tokens: NumberOrNull,
  tasks: Schema.Array(TaskReport),
  cost_usd: Schema.Number,
  tokens: Schema.Number,
  /** Null while it goes on. */
  stopped: Schema.NullOr(Schema.Literal("finished", "budget", "deadline", "interrupted")),
  reason: StringOrNull,
})
export type RunReport = typeof RunReport.Type

/** Runs are made further down, so the host provides this. It gives nothing if the caller's project has had none. */
export class LatestRun extends Context.Tag("orlop/LatestRun")<
  LatestRun,
  { readonly report: Effect.Effect<RunReport | undefined> }
>() {}
