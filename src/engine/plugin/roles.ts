import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { Strings } from "../../platform/mod.ts"
import { issuesOf } from "../rules/decoding.ts"
import { Id, reasons } from "../rules/fields.ts"
import type { Plugin } from "./api.ts"
import { type Manifest, mutates, type RoleKind } from "./manifest.ts"

const Method = Schema.Unknown.pipe(Schema.filter((value) => Predicate.isFunction(value) || "must be a function"))
const Seconds = Schema.Number.pipe(Schema.between(0.1, 366 * 86_400))

const rolesWith = <Fields extends Record<string, Schema.Schema.AnyNoContext>>(fields: Fields) =>
  Schema.optional(Schema.Array(Schema.Struct({ id: Id, ...fields })))

const SHAPES = {
  providers: rolesWith({
    target_id: Id,
    poll_seconds: Seconds,
    freshness_seconds: Seconds,
    discover: Method,
    observe: Method,
  }),
  controllers: rolesWith({ families: Strings, concretize: Method }),
  executors: rolesWith({ families: Strings, dispatch: Method, poll: Method, cancel: Method }),
  oracles: rolesWith({ families: Strings, reconcile: Method }),
  specialists: rolesWith({ families: Strings, advise: Method }),
  strategies: rolesWith({ evaluate: Method }),
  goal_compilers: rolesWith({ templates: Strings, compile: Method }),
  routine_compilers: rolesWith({ templates: Strings, compile: Method }),
  experience_providers: rolesWith({ read: Method }),
  lifecycle_observers: rolesWith({ notify: Method }),
} satisfies Record<RoleKind, unknown>

const checkShapes = Schema.validateEither(Schema.Struct(SHAPES))

/** How the roles that a factory made differ from those that its manifest declares. */
export const mismatches = (manifest: Manifest, plugin: Plugin): ReadonlyArray<string> => {
  const shaped = checkShapes(plugin)
  if (Either.isLeft(shaped)) return issuesOf(shaped.left)
  const servedOnce = (kind: string, id: string, lists: ReadonlyArray<ReadonlyArray<string>> = []) =>
    reasons(lists.filter((list) => list.includes(id)).length !== 1 && `${id} needs exactly one of the ${kind}`)
  const families = (kind: "controllers" | "executors" | "oracles") => plugin[kind]?.map((role) => role.families)
  const templates = (kind: "goal_compilers" | "routine_compilers") => plugin[kind]?.map((role) => role.templates)
  return [
    ...Record.keys(SHAPES).flatMap((kind) => {
      const declared = manifest.declarations[kind].toSorted().join(", ")
      const loaded = (plugin[kind] ?? [])
        .map(({ id }) => id)
        .sort()
        .join(", ")
      return reasons(declared !== loaded && `its ${kind} are [${loaded}], but its manifest declares [${declared}]`)
    }),
    ...manifest.capabilities
      .filter(mutates)
      .flatMap(({ family }) =>
        (["controllers", "executors", "oracles"] as const).flatMap((kind) => servedOnce(kind, family, families(kind))),
      ),
    ...manifest.goal_templates.flatMap(({ id }) => servedOnce("goal_compilers", id, templates("goal_compilers"))),
    ...manifest.routines.flatMap(({ id }) => servedOnce("routine_compilers", id, templates("routine_compilers"))),
    ...(plugin.providers ?? []).flatMap(({ id, poll_seconds, freshness_seconds }) =>
      reasons(freshness_seconds <= poll_seconds && `${id} must stay fresh for longer than it waits between polls`),
    ),
  ]
}
