import type { Briefing } from "../plugin/api.ts"
import type { Capability } from "../plugin/manifest.ts"
import type { Loaded } from "../plugin/registry.ts"
import { resolveAll, type Situation } from "../rules/condition.ts"
import type { Unmet } from "../rules/goal.ts"
import { project, withNeighbours } from "../rules/projection.ts"
import type { Enrollment, Goal } from "../rules/records.ts"

/** A goal's chance to act on its first unmet effect. */
export interface Turn {
  readonly goal: Goal
  readonly assessment: Unmet
  readonly situation: Situation
  readonly plugin: Loaded
  readonly capability: Capability
  readonly fingerprint: string
  readonly resource: string
  /** The enrollment that it acts under, whose limits and budget bind as well. */
  readonly enrollment: Enrollment | undefined
  /** A plan is reused only while this is unchanged. */
  readonly planKey: string
}

/** How a turn left its goal. */
export interface Outcome {
  readonly state: Goal["state"]
  readonly reason: string
  readonly wakeAt?: number
}

export const waiting = (reason: string, wakeAt?: number): Outcome => ({ state: "waiting", reason, wakeAt })

export const payerOf = ({ enrollment, goal }: Pick<Turn, "enrollment" | "goal">): string => enrollment?.id ?? goal.id

export const briefingFor = (
  { goal, assessment, situation, capability }: Turn,
  first: ReadonlyArray<string> = [],
): Briefing => {
  const { effect } = assessment.unmet
  const { id, version, intent, mode, preferences } = goal
  const { family, description, effect_schema, limits, risk_class } = capability
  return {
    goal: { id, version, intent, mode, preferences },
    effect: { ...effect, parameters: resolveAll(effect.parameters, preferences) },
    entity_id: assessment.entity.id,
    results: assessment.results.map(({ effect, truth, reason, evidence }) => ({
      effect_id: effect.id,
      truth,
      reason,
      evidence,
    })),
    capability: { family, description, effect_schema, limits, risk_class },
    world: project(withNeighbours(goal.scope.entity_ids, situation, [assessment.entity.id, ...first]), situation),
  }
}
