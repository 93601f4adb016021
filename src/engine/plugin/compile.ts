import * as Effect from "effect/Effect"
import { InvalidParameters, OutOfScope, RoleFailed } from "../errors.ts"
import { resolveAll } from "../rules/condition.ts"
import { misfits } from "../rules/decoding.ts"
import type { Values } from "../rules/fields.ts"
import { escapes } from "../rules/goal.ts"
import type { GoalSpec, Scope } from "../rules/records.ts"
import { ask } from "./call.ts"
import type { GoalTemplate, Manifest } from "./manifest.ts"
import { GoalDraft } from "./protocol.ts"
import type { Loaded } from "./registry.ts"

export const preferenceMisfits = (
  manifest: Manifest | undefined,
  id: string,
  value: unknown,
): ReadonlyArray<string> => {
  const declared = manifest?.preferences.find((each) => each.id === id)
  return declared ? misfits(declared.value_schema, value) : [`${id} is not a declared preference`]
}

/** Passes a compiled goal only if it stays within the scope and fits the manifest's schemas. */
export const confine = (
  spec: GoalSpec,
  scope: Scope,
  { manifest }: Loaded,
): Effect.Effect<GoalSpec, OutOfScope | InvalidParameters> => {
  const outside = escapes(spec, scope)
  if (outside.length > 0) return new OutOfScope({ message: "the goal reaches past what was asked", missing: outside })
  const faults = [
    ...Object.entries(spec.preferences).flatMap(([id, value]) => preferenceMisfits(manifest, id, value)),
    ...spec.desired_effects.flatMap(({ family, parameters }) =>
      misfits(
        manifest.capabilities.find((each) => each.family === family)?.effect_schema ?? {},
        resolveAll(parameters, spec.preferences),
      ),
    ),
  ]
  return faults.length > 0
    ? new InvalidParameters({ message: "the goal does not fit the plugin's schemas", missing: faults })
    : Effect.succeed(spec)
}

export const compileTemplate = Effect.fnUntraced(function* (
  plugin: Loaded,
  template: GoalTemplate,
  entity_id: string,
  parameters: Values,
  scope: Scope,
): Effect.fn.Return<GoalSpec, RoleFailed | OutOfScope | InvalidParameters> {
  const faults = misfits(template.parameter_schema, parameters)
  if (faults.length > 0) {
    return yield* new InvalidParameters({ message: `the parameters do not fit ${template.id}`, missing: faults })
  }
  const compiler = plugin.roles.goal_compilers?.find(({ templates }) => templates.includes(template.id))
  if (!compiler) return yield* new RoleFailed({ message: `no compiler serves ${template.id}` })
  const input = { template: template.id, entity_id, parameters }
  const draft = yield* ask(compiler, input, (copy) => compiler.compile(copy), GoalDraft)
  const families = scope.families.filter((family) => template.families.includes(family))
  return yield* confine({ ...draft, mode: template.mode }, { ...scope, families }, plugin)
})
