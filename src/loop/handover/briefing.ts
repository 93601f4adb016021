// What a session that starts in a task's worktree is told beside the usual briefing.
import * as Effect from "effect/Effect"
import { Machine, slashed } from "../../platform/mod.ts"
import { callerRepository } from "../../project/mod.ts"
import { tokensInAll } from "../nudges/fitting.ts"
import { withinTime } from "./time-limit.ts"

const PATIENCE_MS = 2000

/** Orlop claims and finishes the task of an agent that it has started, and gives it that task itself. */
export const isUnattended: Effect.Effect<boolean, never, Machine> = Effect.map(Machine, ({ env }) =>
  Boolean(env.ORLOP_ENGINE_RUN),
)

/** Adds the handover to a briefing, as far as `ceiling` has room. Whatever goes wrong, the briefing is left. */
export const withHandover = Effect.fnUntraced(function* (briefing: string, ceiling = Number.POSITIVE_INFINITY) {
  const repository = yield* callerRepository
  // A task's worktree is never the main checkout, where most sessions start.
  if (!repository || slashed(repository.git_dir) === `${slashed(repository.root)}/.git`) return briefing
  if (yield* isUnattended) return briefing
  const lines = yield* Effect.promise(() => import("./gather.ts")).pipe(
    Effect.flatMap(({ linesForWorktree }) => linesForWorktree(repository.root)),
    withinTime(PATIENCE_MS, []),
  )
  const fitting = lines.filter((_, at) => tokensInAll([briefing, "", ...lines.slice(0, at + 1)]) <= ceiling)
  return fitting.length === 0 ? briefing : [briefing, "", ...fitting].join("\n")
})
