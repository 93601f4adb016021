import * as Effect from "effect/Effect"
import { TaskService } from "../../task/mod.ts"
import { asEngineIn } from "../as-engine.ts"
import type { Plan, Run } from "./records.ts"
import { deal } from "./rules.ts"

/** Runs `body` in a run's repository, as the run. */
export const asRun = <A, E, R>(
  { id, plan }: { readonly id: string; readonly plan: Pick<Plan, "project" | "root"> },
  body: Effect.Effect<A, E, R>,
) => asEngineIn(plan, body, id)

/** The task of each of a run's slots, as things stand. */
export const offersOf = (run: Run) =>
  Effect.map(asRun(run, TaskService.ready()), ({ tasks }) => deal(run, new Set(tasks.map(({ id }) => id))))
