// Turns what an owner asks for into a goal or an enrollment, checked against the manifest and a fresh look at the world.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { command, didYouMean, HOUR_MS, isoTime, nearMatches } from "../../contract/mod.ts"
import { InvalidParameters, NotFresh, OutOfScope, Overlap, PluginRejected, UnknownId } from "../errors.ts"
import { compileTemplate, confine } from "../plugin/compile.ts"
import { mutates } from "../plugin/manifest.ts"
import {
  capabilityOf,
  fingerprintsFor,
  type Loaded,
  loadRegistry,
  type Registry,
  resourcesIn,
} from "../plugin/registry.ts"
import { isAboveLow, Limits, type PrivacyClass, reasons, type Values } from "../rules/fields.ts"
import { same } from "../rules/fingerprint.ts"
import { assess } from "../rules/goal.ts"
import { limitBreaches } from "../rules/policy.ts"
import { project, withNeighbours } from "../rules/projection.ts"
import type { Budget, Enrollment, Goal, GoalSpec, Scope } from "../rules/records.ts"
import { isFresh, select, type World } from "../rules/world.ts"
import {
  aYearFrom,
  endGoal,
  grantGoal,
  LEARNING_PERMISSION,
  overlaps,
  requireUnenrolled,
  type Terms,
} from "../storage/authority.ts"
import * as State from "../storage/state.ts"
import type { Sql } from "../storage/table.ts"
import { Enrollments, liveGoals, log, Mandates } from "../storage/tables.ts"
import { enrollmentFingerprints } from "./enrollments.ts"
import { ModelBrain } from "./model-brain.ts"
import { DEFAULT_PRIVACY } from "./routines.ts"
import { Session, withSession } from "./session.ts"
import { storedWorld } from "./watch.ts"

export interface Survey {
  readonly registry: Registry
  readonly world: World
  readonly now: number
}

/** Observes, unless a running engine does; then its latest snapshot serves. */
export const survey = Effect.gen(function* () {
  const observed = Effect.flatMap(Session, ({ registry, watch }) =>
    Effect.map(watch.observe(), (world) => ({ registry, world })),
  )
  const seen = yield* Effect.catchIf(
    withSession(observed),
    ({ _tag }) => _tag === "lease_held",
    () =>
      Effect.flatMap(loadRegistry, (registry) => Effect.map(storedWorld(registry), (world) => ({ registry, world }))),
  )
  const result: Survey = { ...seen, now: yield* Clock.currentTimeMillis }
  return result
})

export const pick = <A>(
  what: string,
  id: string,
  items: ReadonlyArray<A>,
  idOf: (item: A) => string,
  hint: string,
): Either.Either<A, UnknownId> =>
  Either.fromNullable(
    items.find((item) => idOf(item) === id),
    () => new UnknownId({ message: `there is no ${what} ${id}${didYouMean(nearMatches(id, items.map(idOf)))}`, hint }),
  )

const byId = ({ id }: { readonly id: string }): string => id
const inspecting = ({ manifest }: Loaded): string => command`engine plugins inspect ${manifest.id}`

/** The plugin, if every part of the scope is its own, exact, offered and freshly seen. */
const pluginFor = (scope: Scope, { registry, world, now }: Survey) =>
  Effect.gen(function* () {
    const wild = [...scope.target_ids, ...scope.entity_ids, ...scope.families].filter((id) => /[*?]/.test(id))
    if (wild.length > 0) return yield* new OutOfScope({ message: `a grant needs exact ids, not ${wild.join(", ")}` })
    const broken = registry.failures.find(({ plugin }) => plugin === scope.plugin_id)
    if (broken) return yield* new PluginRejected({ message: `${broken.plugin} did not load: ${broken.reason}` })
    const plugin = yield* pick(
      "plugin",
      scope.plugin_id,
      registry.plugins,
      (each) => each.manifest.id,
      command`engine plugins list`,
    )
    const observe = command`engine world observe`
    const own = [...world.targets.values()]
      .map(({ target }) => target)
      .filter(({ plugin_id }) => plugin_id === scope.plugin_id)
    const targets = yield* Either.all(
      scope.target_ids.map((id) => pick(`target of ${scope.plugin_id} named`, id, own, byId, observe)),
    )
    const stale = targets.find(({ id }) => !isFresh(world, id, now))
    if (stale)
      return yield* new NotFresh({
        message: `${stale.id} is not fresh: ${stale.reason ?? "it is overdue"}`,
        hint: observe,
      })
    const entities = select(world, { target_ids: scope.target_ids })
    yield* Either.all(scope.entity_ids.map((id) => pick("entity", id, entities, byId, observe)))
    const offered = targets.flatMap(({ families }) => families)
    for (const family of scope.families) {
      yield* pick("capability", family, offered, String, inspecting(plugin))
      const capability = capabilityOf(plugin, family)
      if (!capability || !mutates(capability)) {
        const message = `${family} is ${capability ? "read-only" : "opaque: its manifest does not declare it"}`
        return yield* new OutOfScope({ message, hint: inspecting(plugin) })
      }
    }
    return plugin
  })

/** Public and local observations come with any wider grant. */
const privacyFrom = (asked: ReadonlyArray<PrivacyClass>): ReadonlyArray<PrivacyClass> =>
  asked.length > 0 && asked.every((each) => each === "public")
    ? ["public"]
    : [...new Set([...DEFAULT_PRIVACY, ...asked])]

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

export interface GoalOffer {
  readonly spec: GoalSpec
  readonly scope: Scope
  readonly origin: Pick<Goal, "resources" | "budget" | "template" | "enrollment_id" | "routine_id">
  readonly terms: Terms
  /** What the goal would find if it ran now. */
  readonly finding: string
}

export const offerGoal = (asked: GoalAsk, seen: Survey, by: string) =>
  Effect.gen(function* () {
    const { plugin_id, target_id, entity_id, family, from, intent, learning } = asked
    const scope = { plugin_id, target_ids: [target_id], entity_ids: [entity_id], families: [family] }
    const plugin = yield* pluginFor(scope, seen)
    const { manifest } = plugin
    const capability = yield* pick(
      "capability",
      family,
      manifest.capabilities,
      (each) => each.family,
      inspecting(plugin),
    )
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
      const { value } = yield* (yield* ModelBrain).compile({
        intent: intent ?? "",
        entity_id,
        capability,
        preference,
        world,
      })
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
    const offer: GoalOffer = {
      spec,
      scope,
      finding: reason,
      origin: {
        resources: resourcesIn(plugin, scope),
        budget: asked.budget,
        template: from ? { id: from.template, parameters: from.parameters } : null,
        enrollment_id: null,
        routine_id: null,
      },
      terms: {
        limits: capability.limits,
        privacy,
        permissions: preference ? [LEARNING_PERMISSION] : [],
        expires_at: aYearFrom(seen.now),
        fingerprints: fingerprintsFor(plugin, scope),
        enrollment_id: null,
        granted_by: by,
      },
    }
    return offer
  })

/** A running engine may have other plugins loaded than its caller, whose manifests later commands rely on. */
export const rememberManifests = ({ plugins }: Registry): Sql<void> =>
  State.manifests.set(plugins.map(({ manifest }) => manifest))

/** Setting the same template up again replaces the earlier goal, unless nothing at all differs. */
export const acceptGoal = ({ spec, scope, origin, terms }: GoalOffer): Sql<Goal, Overlap> =>
  Effect.gen(function* () {
    yield* requireUnenrolled(origin.resources)
    const now = yield* Clock.currentTimeMillis
    for (const earlier of (yield* liveGoals).filter(overlaps(origin.resources))) {
      if (earlier.routine_id !== null || earlier.template?.id !== origin.template?.id) continue
      if (!origin.template && earlier.intent !== spec.intent) continue
      const mandate = yield* Mandates.load(earlier.mandate_id)
      const isSame =
        same({ ...earlier, ...spec, ...origin }, earlier) &&
        same({ ...mandate, ...terms, expires_at: mandate.expires_at }, mandate) &&
        now - Date.parse(mandate.valid_from) < HOUR_MS
      if (isSame) return earlier
      yield* endGoal(earlier.id, "abandoned", "it was set up anew")
    }
    return yield* grantGoal(spec, scope, origin, terms)
  })

export interface EnrollmentAsk
  extends Scope,
    Pick<
      Enrollment,
      | "strategy_id"
      | "template_ids"
      | "context_plugin_ids"
      | "privacy"
      | "limits"
      | "budget"
      | "control_existing_goals"
      | "instantiate_goal_templates"
      | "promote_proven_routines"
    > {
  readonly cognition_route: Enrollment["cognition_route"] | undefined
  readonly hours: number
}

export type EnrollmentOffer = Omit<Enrollment, "id" | "created_at">

const isRange = Schema.is(Limits.value, { onExcessProperty: "error" })

/** A limit that could bind nothing is a mistake, and one that fails silently. */
const limitFaults = (plugin: Loaded, { families, limits }: EnrollmentAsk): ReadonlyArray<string> => {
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

export const offerEnrollment = ({ hours, ...asked }: EnrollmentAsk, seen: Survey, by: string) =>
  Effect.gen(function* () {
    const plugin = yield* pluginFor(asked, seen)
    const { manifest } = plugin
    const strategy = yield* pick(
      "strategy",
      asked.strategy_id,
      manifest.strategies,
      byId,
      command`engine autonomy strategies list`,
    )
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
    const faults = limitFaults(plugin, { ...asked, hours })
    if (faults.length > 0) return yield* new InvalidParameters({ message: "the limits are not valid", missing: faults })

    const offer: EnrollmentOffer = {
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
    }
    return offer
  })

export const acceptEnrollment = (offer: EnrollmentOffer): Sql<Enrollment, Overlap> =>
  Effect.gen(function* () {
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
