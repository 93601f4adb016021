import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { RoleFailed } from "../errors.ts"
import { fingerprint } from "../rules/fields.ts"
import { resourceOf } from "../rules/goal.ts"
import type { PluginFailure, Scope } from "../rules/records.ts"
import type { FamilyRole, Plugin, PluginStore } from "./api.ts"
import { invoke } from "./call.ts"
import type { Capability, Manifest } from "./manifest.ts"
import { mismatches } from "./roles.ts"
import { describeProblem, type Installed, installedPlugins } from "./sources.ts"
import { pluginStore } from "./store.ts"

export interface Loaded {
  readonly manifest: Manifest
  readonly roles: Plugin
  /** By family: of the manifest, and of the settings that the plugin ties to that family. */
  readonly fingerprints: Readonly<Record<string, string>>
}

export interface Registry {
  readonly plugins: ReadonlyArray<Loaded>
  readonly failures: ReadonlyArray<PluginFailure>
}

export const loadPlugin = Effect.fnUntraced(function* (
  { manifest, factory }: Installed,
  store: PluginStore,
): Effect.fn.Return<Loaded, RoleFailed> {
  const make = yield* Effect.mapError(factory, (problem) => new RoleFailed({ message: describeProblem(problem) }))
  const roles = yield* invoke({ id: "its factory" }, () => make({ store }))
  const faults = yield* invoke({ id: "its roles" }, () => mismatches(manifest, roles))
  if (faults.length > 0) return yield* new RoleFailed({ message: faults.join("; ") })
  const whole = fingerprint(manifest)
  const fingerprints = yield* invoke({ id: "its configuration" }, () =>
    Object.fromEntries(
      manifest.capabilities.map(({ family }) => [family, fingerprint([whole, roles.configuration?.[family]])]),
    ),
  )
  return { manifest, roles, fingerprints } satisfies Loaded
})

const targetsOf = ({ roles }: Loaded): ReadonlyArray<string> =>
  (roles.providers ?? []).map(({ target_id }) => target_id)

/** Runs the factory of one installed plugin, or of every one. */
export const loadRegistryOf = Effect.fnUntraced(function* (only: string | undefined) {
  const { plugins: installed, failures } = yield* installedPlugins
  const plugins: Array<Loaded> = []
  for (const each of installed.filter(({ manifest }) => (only ?? manifest.id) === manifest.id)) {
    const loaded = yield* Effect.either(loadPlugin(each, yield* pluginStore(each.manifest)))
    const targets = Either.isRight(loaded) ? [...plugins, loaded.right].flatMap(targetsOf) : []
    const taken = targets.find((id, at) => targets.indexOf(id) !== at)
    if (Either.isLeft(loaded)) failures.push({ plugin: each.manifest.id, reason: loaded.left.message })
    else if (taken) failures.push({ plugin: each.manifest.id, reason: `another provider has the target ${taken}` })
    else plugins.push(loaded.right)
  }
  return { plugins, failures } satisfies Registry
})

export const loadRegistry = loadRegistryOf(undefined)

export const findPlugin = ({ plugins }: Registry, id: string): Loaded | undefined =>
  plugins.find(({ manifest }) => manifest.id === id)

export const capabilityOf = (plugin: Loaded | undefined, family: string): Capability | undefined =>
  plugin?.manifest.capabilities.find((each) => each.family === family)

export const serving = <R extends FamilyRole>(
  roles: ReadonlyArray<R> | undefined,
  family: string,
): Effect.Effect<R, RoleFailed> => {
  const role = roles?.find(({ families }) => families.includes(family))
  return role ? Effect.succeed(role) : Effect.fail(new RoleFailed({ message: `no loaded plugin serves ${family}` }))
}

export const fingerprintsFor = (plugin: Loaded, { families }: Pick<Scope, "families">): Loaded["fingerprints"] =>
  Object.fromEntries(Object.entries(plugin.fingerprints).filter(([family]) => families.includes(family)))

export const resourcesIn = (plugin: Loaded, { target_ids, entity_ids, families }: Scope): ReadonlyArray<string> => [
  ...new Set(
    target_ids.flatMap((target) =>
      entity_ids.flatMap((entity) =>
        families.map((family) => resourceOf(target, entity, capabilityOf(plugin, family)?.conflict_domain)),
      ),
    ),
  ),
]
