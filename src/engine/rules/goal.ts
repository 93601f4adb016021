import { allOf, judge, type Situation, type Verdict } from "./condition.ts"
import { reasons } from "./fields.ts"
import type { DesiredEffect, GoalSpec, Scope } from "./records.ts"
import { select } from "./world.ts"
import type { Entity } from "./world-records.ts"

interface EffectResult extends Verdict {
  readonly effect: DesiredEffect
}

type Assessment = { readonly reason: string; readonly results: ReadonlyArray<EffectResult> } & (
  | { readonly state: "abandoned" | "completed" | "monitoring" | "uncertain" | "waiting" }
  | { readonly state: "active"; readonly unmet: EffectResult; readonly entity: Entity }
)

export type Unmet = Extract<Assessment, { readonly state: "active" }>

/** Where a goal stands. Only `active` may lead to an action. */
export const assess = (goal: GoalSpec & { readonly scope: Scope }, situation: Situation): Assessment => {
  const inScope = { entity_ids: goal.scope.entity_ids }
  const results = goal.desired_effects.map((effect) => ({
    effect,
    ...judge(effect.condition, effect.selector, situation),
  }))
  const stop = goal.stop_conditions.map((each) => judge(each, inScope, situation)).find(({ truth }) => truth)
  if (stop) return { state: "abandoned", reason: `a stop condition holds: ${stop.reason}`, results }
  const doubt = results.find(({ truth }) => truth === null)
  if (doubt) return { state: "uncertain", reason: doubt.reason, results }
  const unmet = results.find(({ truth }) => truth === false)
  if (!unmet) {
    return { state: goal.mode === "achieve" ? "completed" : "monitoring", reason: allOf(results).reason, results }
  }
  const constraints = allOf(goal.constraints.map((each) => judge(each, inScope, situation)))
  if (constraints.truth !== true) {
    return { state: "waiting", reason: `a constraint is not met: ${constraints.reason}`, results }
  }
  const { condition, selector } = unmet.effect
  const entity = select(situation.world, selector).find(
    ({ id }) => goal.scope.entity_ids.includes(id) && judge(condition, { entity_ids: [id] }, situation).truth === false,
  )
  return entity
    ? { state: "active", reason: unmet.reason, results, unmet, entity }
    : { state: "waiting", reason: `no entity in its scope can change this: ${unmet.reason}`, results }
}

/** How a goal that a plugin or a model compiled reaches past the scope that it was asked for. */
export const escapes = ({ desired_effects }: GoalSpec, scope: Scope): ReadonlyArray<string> => [
  ...reasons(desired_effects.length === 0 && "it has no effect"),
  ...desired_effects.flatMap(({ id, family, selector: { entity_ids = [] } }) =>
    reasons(
      !scope.families.includes(family) && `effect ${id} uses ${family}`,
      entity_ids.length === 0 && `effect ${id} names no entity`,
      ...entity_ids.map((entity) => !scope.entity_ids.includes(entity) && `effect ${id} selects ${entity}`),
    ),
  ),
]

export const resourceOf = (target: string, entity: string, conflictDomain: string | undefined): string =>
  `${target} ${entity} ${conflictDomain}`
