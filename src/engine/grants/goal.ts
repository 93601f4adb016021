// A goal that an owner asks for: offered for a preview, then accepted.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { HOUR_MS, same } from "../../platform/mod.ts"
import { InvalidParameters, OutOfScope, PluginRejected } from "../errors.ts"
import { compileTemplate, confine } from "../plugin/compile.ts"
import { fingerprintsFor, resourcesIn } from "../plugin/registry.ts"
import type { PrivacyClass, Values } from "../rules/fields.ts"
import { assess } from "../rules/goal.ts"
import { project, withNeighbours } from "../rules/projection.ts"
import type { Budget } from "../rules/records.ts"
import { isRecent } from "../rules/timing.ts"
import { ModelBrain } from "../runtime/model-brain.ts"
import {
  endGoal,
  grantGoal,
  LEARNING_PERMISSION,
  overlaps,
  personalTerms,
  requireUnenrolled,
} from "../storage/authority.ts"
import { liveGoals, Mandates } from "../storage/tables.ts"
import { byId, inspecting, pick, pluginFor, privacyFrom, type Survey } from "./survey.ts"

export interface GoalAsk {
  readonly plugin_id: string
  readonly target_id: string
  readonly entity_id: string
  readonly family: string
  readonly from: { readonly template: string; readonly parameters: Values } | undefined
  readonly intent: string | undefined
  readonly learning: string | undefined
  readonly privacy: ReadonlyArray<PrivacyClass>
  readonly budget: Budget
}

type GoalOffer = Effect.Effect.Success<ReturnType<typeof offerGoal>>

export const offerGoal = Effect.fnUntraced(function* (asked: GoalAsk, seen: Survey, by: string) {
  const { plugin_id, target_id, entity_id, family, from, intent, learning } = asked
  const scope = { plugin_id, target_ids: [target_id], entity_ids: [entity_id], families: [family] }
  const plugin = yield* pluginFor(scope, seen)
  const { manifest } = plugin
  const capability = yield* pick("capability", family, manifest.capabilities, (each) => each.family, inspecting(plugin))
  const bound = manifest.preferences.filter((each) => each.family === family)
  const preference =
    learning === undefined ? undefined : yield* pick("preference", learning, bound, byId, inspecting(plugin))
  const privacy = privacyFrom(asked.privacy)
  const situation = { world: seen.world, previous: seen.world, now: seen.now, privacy, preferences: {} }

  const compile = Effect.gen(function* () {
    if (from) {
      const template = yield* pick("template", from.template, manifest.goal_templates, byId, inspecting(plugin))
      return yield* compileTemplate(plugin, template, entity_id, from.parameters, scope)
    }
    const world = project(withNeighbours([entity_id], situation), situation)
    const wish = { intent: intent ?? "", entity_id, capability, preference, world }
    const { value } = yield* (yield* ModelBrain).compile(wish)
    return yield* confine(value, scope, plugin)
  })
  const compiled = yield* Effect.catchTag(compile, "RoleFailed", ({ message }) => new PluginRejected({ message }))
  const spec = { ...compiled, intent: intent ?? compiled.intent }
  if (preference && !Object.hasOwn(spec.preferences, preference.id)) {
    return yield* new OutOfScope({ message: `the goal does not use ${preference.id}, so there is nothing to learn` })
  }
  const { state, reason } = assess({ ...spec, scope }, { ...situation, preferences: spec.preferences })
  if (state === "uncertain" && !from) {
    return yield* new InvalidParameters({ message: `the model's goal cannot be observed: ${reason}` })
  }
  return {
    spec,
    scope,
    /** What the goal would find if it ran now. */
    finding: reason,
    origin: {
      resources: resourcesIn(plugin, scope),
      budget: asked.budget,
      template: from ? { id: from.template, parameters: from.parameters } : null,
      enrollment_id: null,
      routine_id: null,
    },
    terms: {
      ...personalTerms(by, fingerprintsFor(plugin, scope), seen.now),
      limits: capability.limits,
      privacy,
      permissions: preference ? [LEARNING_PERMISSION] : [],
    },
  }
})

/** Setting the same template up again replaces the earlier goal, unless nothing at all differs. */
export const acceptGoal = Effect.fnUntraced(function* ({ spec, scope, origin, terms }: GoalOffer) {
  yield* requireUnenrolled(origin.resources)
  const now = yield* Clock.currentTimeMillis
  for (const earlier of (yield* liveGoals).filter(overlaps(origin.resources))) {
    if (earlier.routine_id !== null || earlier.template?.id !== origin.template?.id) continue
    if (!origin.template && earlier.intent !== spec.intent) continue
    const mandate = yield* Mandates.load(earlier.mandate_id)
    const isSame =
      same({ ...earlier, ...spec, ...origin }, earlier) &&
      same({ ...mandate, ...terms, expires_at: mandate.expires_at }, mandate) &&
      isRecent(Date.parse(mandate.valid_from), now, HOUR_MS)
    if (isSame) return earlier
    yield* endGoal(earlier.id, "abandoned", "it was set up anew")
  }
  return yield* grantGoal(spec, scope, origin, terms)
})
