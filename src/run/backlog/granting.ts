import * as Effect from "effect/Effect"
import { type GoalSpec, granting } from "../../engine/mod.ts"
import { capOf } from "../../loop/mod.ts"
import { DAY_MS } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { trustForLanding } from "../../task/mod.ts"
import { PLUGIN, TARGET, WORK_TASK } from "./manifest.ts"
import type { Plan, Run } from "./records.ts"
import { slotIdsOf } from "./rules.ts"
import { addRun } from "./storage.ts"

const holds = (property: string) => ({ op: "eq", path: `observation:${property}`, value: true }) as const

/** A slot works until its run is over, whenever it has a task. */
const goalFor = ({ id, plan }: Run, slot: string, at: number): GoalSpec => ({
  intent: `${id}, slot ${at + 1}: have ${plan.agent.name} work on the approved tasks, within ${capOf(plan)}`,
  mode: "achieve",
  priority: 0,
  preferences: {},
  constraints: [holds("has_task")],
  stop_conditions: [],
  desired_effects: [
    { id: "over", family: WORK_TASK, selector: { entity_ids: [slot] }, condition: holds("is_over"), parameters: {} },
  ],
})

/** Stores an approved plan, with the engine's grant for it. */
export const grantRun = Effect.fnUntraced(function* (plan: Plan) {
  const [grant, { actor }] = [yield* granting(PLUGIN), yield* Caller]
  const grantFor = (run: Run) =>
    grant({
      goals: slotIdsOf(run).map((slot, at) => ({
        spec: goalFor(run, slot, at),
        scope: { plugin_id: PLUGIN, target_ids: [TARGET], entity_ids: [slot], families: [WORK_TASK] },
      })),
      by: actor.name,
      // The run keeps its own deadline, and must then still be able to wind down.
      expiresAt: plan.deadline + DAY_MS,
      actionsPerHour: 2 * plan.tasks.length + 10,
    })
  for (const { id, checks } of plan.tasks)
    for (const command of checks) yield* trustForLanding({ project: plan.project, task: id, command })
  return yield* (yield* Store).write(Effect.tap(addRun(plan), grantFor))
})
