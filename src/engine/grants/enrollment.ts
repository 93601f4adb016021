import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { HOUR_MS, isoTime } from "../../platform/mod.ts"
import { InvalidParameters, OutOfScope, Overlap } from "../errors.ts"
import { capabilityOf, type Loaded, resourcesIn } from "../plugin/registry.ts"
import { isAboveLow, Limits, reasons } from "../rules/fields.ts"
import { limitBreaches } from "../rules/policy.ts"
import type { Enrollment, Goal, Scope } from "../rules/records.ts"
import { enrollmentFingerprints } from "../runtime/enrollments.ts"
import { overlaps, requireUnenrolled } from "../storage/authority.ts"
import { Enrollments, liveGoals, log } from "../storage/tables.ts"
import { byId, inspecting, pick, pluginFor, privacyFrom, type Survey } from "./survey.ts"

type Privilege = "control_existing_goals" | "instantiate_goal_templates" | "promote_proven_routines"
type Extent = "strategy_id" | "template_ids" | "context_plugin_ids" | "privacy" | "limits" | "budget"

export interface EnrollmentAsk extends Scope, Pick<Enrollment, Privilege | Extent> {
  readonly cognition_route: Enrollment["cognition_route"] | undefined
  readonly hours: number
}

type EnrollmentOffer = Omit<Enrollment, "id" | "created_at">

const isRange = Schema.is(Limits.value, { onExcessProperty: "error" })

/** A limit that could bind nothing is a mistake, and one that fails silently. */
const limitFaults = (plugin: Loaded, { families, limits }: Omit<EnrollmentAsk, "hours">): ReadonlyArray<string> => {
  const parameters = families
    .flatMap((family) => capabilityOf(plugin, family) ?? [])
    .flatMap(({ effect_schema, input_schema }) => [effect_schema.properties, input_schema.properties])
    .flatMap((properties) => (Predicate.isRecord(properties) ? Object.keys(properties) : []))
  return Object.entries(limits).flatMap(([name, limit]) =>
    parameters.includes(name)
      ? isRange(limit)
        ? limitBreaches({ [name]: limit }, limit.min === undefined ? {} : { [name]: limit.min })
        : [`${name} is a parameter, so its limit is a range such as {"max":3}`]
      : reasons(
          Predicate.isRecord(limit) &&
            ("min" in limit || "max" in limit) &&
            `${name} is not one of ${parameters.join(", ")}`,
        ),
  )
}

export const offerEnrollment = Effect.fnUntraced(function* (
  { hours, ...asked }: EnrollmentAsk,
  seen: Survey,
  by: string,
) {
  const plugin = yield* pluginFor(asked, seen)
  const { manifest } = plugin
  const listing = command`engine autonomy strategies list`
  const strategy = yield* pick("strategy", asked.strategy_id, manifest.strategies, byId, listing)
  yield* Either.all(
    asked.template_ids.map((id) => pick("template", id, manifest.goal_templates, byId, inspecting(plugin))),
  )
  const template_ids =
    asked.template_ids.length === 0 && asked.instantiate_goal_templates ? strategy.templates : asked.template_ids
  const beyond = (what: string, wanted: ReadonlyArray<string>, declared: ReadonlyArray<string>) =>
    wanted.filter((id) => !declared.includes(id)).map((id) => `${strategy.id} does not declare the ${what} ${id}`)
  const risky = [
    ...manifest.capabilities.filter(({ family }) => asked.families.includes(family)),
    ...manifest.goal_templates.filter(({ id }) => template_ids.includes(id)),
  ].filter(({ risk_class }) => isAboveLow(risk_class))
  const missing = [
    ...risky.map(({ id, risk_class }) => `${id} is ${risk_class} risk, and only low risk can be enrolled`),
    ...beyond("capability", asked.families, strategy.families),
    ...beyond("template", template_ids, strategy.templates),
    ...beyond("context plugin", asked.context_plugin_ids, strategy.context_plugins),
    ...beyond("privacy class", asked.privacy, strategy.privacy_classes),
    ...beyond("route", asked.cognition_route ? [asked.cognition_route] : [], [strategy.cognition_route]),
    ...reasons(
      !(asked.control_existing_goals || asked.instantiate_goal_templates || asked.promote_proven_routines) &&
        "a privilege: --instantiate-goal-templates, --control-existing-goals or --promote-proven-routines",
    ),
  ]
  if (missing.length > 0) {
    const hint = command`engine autonomy strategies inspect ${strategy.id}`
    return yield* new OutOfScope({ message: `${strategy.id} cannot be enrolled like this`, missing, hint })
  }
  const faults = limitFaults(plugin, asked)
  if (faults.length > 0) return yield* new InvalidParameters({ message: "the limits are not valid", missing: faults })

  return {
    ...asked,
    template_ids,
    privacy: privacyFrom(asked.privacy).filter((each) => strategy.privacy_classes.includes(each)),
    cognition_route: strategy.cognition_route,
    state: "enabled",
    reason: "not yet asked",
    resources: resourcesIn(plugin, asked),
    fingerprints: enrollmentFingerprints(plugin, { ...asked, template_ids }),
    granted_by: by,
    expires_at: isoTime(seen.now + hours * HOUR_MS),
    considered: null,
    wake_at: null,
    directive: null,
  } satisfies EnrollmentOffer
})

export const acceptEnrollment = Effect.fnUntraced(function* (offer: EnrollmentOffer) {
  yield* requireUnenrolled(offer.resources)
  const isTakenOver = ({ routine_id, resources }: Goal) =>
    offer.control_existing_goals && routine_id === null && resources.every((each) => offer.resources.includes(each))
  const rival = (yield* liveGoals).filter(overlaps(offer.resources)).find((goal) => !isTakenOver(goal))
  if (rival) {
    const hint = command`engine goals abandon ${rival.id}`
    return yield* new Overlap({
      message: `${rival.id} already looks after ${rival.scope.entity_ids.join(", ")}`,
      hint,
    })
  }
  const enrollment = yield* Enrollments.add(offer)
  yield* log("enrolled", enrollment.id, `${offer.granted_by} enrolled ${offer.strategy_id}`, { enrollment })
  return enrollment
})
