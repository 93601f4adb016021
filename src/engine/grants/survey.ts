// What an owner's request is checked against: the plugins' manifests, and a fresh look at the world.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import type { Query } from "../../store/mod.ts"
import { Store } from "../../store/mod.ts"
import { NotFresh, OutOfScope, PluginRejected, UnknownId } from "../errors.ts"
import { mutates } from "../plugin/manifest.ts"
import { capabilityOf, type Loaded, loadRegistry, type Registry } from "../plugin/registry.ts"
import { DEFAULT_PRIVACY, type PrivacyClass } from "../rules/fields.ts"
import type { Scope } from "../rules/records.ts"
import { isFresh, select } from "../rules/world.ts"
import { Session, withSession } from "../runtime/session.ts"
import { storedWorld } from "../runtime/watch.ts"
import * as State from "../storage/state.ts"

/** The item that a caller named, or a refusal that names the nearest. */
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

const lastStored = Effect.gen(function* () {
  const registry = yield* loadRegistry
  return { registry, world: yield* (yield* Store).read(storedWorld(registry)) }
})

/** Observes, unless a running engine does; then its latest snapshot serves. */
export const survey = Effect.gen(function* () {
  const { registry, watch } = yield* Session
  return { registry, world: yield* watch.observe() }
}).pipe(
  withSession,
  Effect.catchTag("lease_held", () => lastStored),
  Effect.bind("now", () => Clock.currentTimeMillis),
)

export type Survey = Effect.Effect.Success<typeof survey>

export const byId = ({ id }: { readonly id: string }): string => id
export const inspecting = ({ manifest }: Loaded): string => command`engine plugins inspect ${manifest.id}`

/** The plugin, if every part of the scope is its own, exact, offered and freshly seen. */
export const pluginFor = Effect.fnUntraced(function* (scope: Scope, { registry, world, now }: Survey) {
  const wild = [...scope.target_ids, ...scope.entity_ids, ...scope.families].filter((id) => /[*?]/.test(id))
  if (wild.length > 0) return yield* new OutOfScope({ message: `a grant needs exact ids, not ${wild.join(", ")}` })
  const broken = registry.failures.find(({ plugin }) => plugin === scope.plugin_id)
  if (broken) return yield* new PluginRejected({ message: `${broken.plugin} did not load: ${broken.reason}` })
  const listing = command`engine plugins list`
  const plugin = yield* pick("plugin", scope.plugin_id, registry.plugins, (each) => each.manifest.id, listing)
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
export const privacyFrom = (asked: ReadonlyArray<PrivacyClass>): ReadonlyArray<PrivacyClass> =>
  asked.length > 0 && asked.every((each) => each === "public")
    ? ["public"]
    : [...new Set([...DEFAULT_PRIVACY, ...asked])]

/** A running engine may have other plugins loaded than its caller, whose manifests later commands rely on. */
export const rememberManifests = ({ plugins }: Registry): Query =>
  State.manifests.set(plugins.map(({ manifest }) => manifest))
