// What a key allows. Pure rules.

import * as Context from "effect/Context"
import * as Schema from "effect/Schema"
import { accessOf, type Description, Forbidden, mapMarked, roles } from "../contract/mod.ts"
import { StringOrNull, Strings } from "../platform/mod.ts"

export const Key = Schema.Struct({
  id: Schema.String,
  /** The actor and approver that its requests are recorded under. */
  name: Schema.String,
  role: Schema.Literal(...roles),
  /** The ids of the projects that it is limited to; null for all, present and future. */
  projects: Schema.NullOr(Strings),
  transcripts: Schema.Boolean,
  any_actor: Schema.Boolean,
  /** Each key has its own active project, so one person's `use` moves nobody else. */
  active_project: StringOrNull,
  created_at: Schema.String,
  expires_at: StringOrNull,
})
export type Key = typeof Key.Type

/** The key that a served call came with. */
export class CurrentKey extends Context.Tag("orlop/CurrentKey")<CurrentKey, Key>() {}

export const covers = ({ projects }: Key, projectId: string): boolean => projects?.includes(projectId) ?? true

export const readsTranscripts = (key: Key): boolean =>
  key.transcripts || (key.role === "admin" && key.projects === null)

/** Why a key may not call an operation, if it may not. */
export const denialOf = (key: Key, operation: Description): Forbidden | undefined => {
  const { role, reach } = accessOf(operation)
  const missing = [
    roles.indexOf(key.role) < roles.indexOf(role) && `the ${role} role`,
    reach === "store" && key.projects !== null && "access to all projects",
    reach === "transcripts" && !readsTranscripts(key) && "the transcript grant",
  ].filter((need) => need !== false)
  return missing.length === 0
    ? undefined
    : new Forbidden({ message: `the ${key.role} key ${key.name} may not run ${operation.path}`, missing })
}

/** Agents that share a key keep their names apart beneath its own, `ada/agent-2`, and so cannot pose as others. */
export const actorUnder = (key: Key, wanted: string | undefined): string => {
  const name = wanted?.trim() || key.name
  return key.any_actor || name === key.name || name.startsWith(`${key.name}/`) ? name : `${key.name}/${name}`
}

/** An operation's input, with the key's name on every field that says who acts or approves. */
export const signedBy = (key: Key, { input: schema }: Description, input: unknown): unknown => {
  if (key.any_actor) return input
  const sign = (nameFor: (given: string) => string) => (given: unknown) =>
    typeof given === "string" && given.trim() !== "" ? nameFor(given) : given
  const [asActor, asApprover] = [sign((given) => actorUnder(key, given)), sign(() => key.name)]
  return mapMarked(schema, "approval", mapMarked(schema, "actor", input, asActor), asApprover)
}

/** A key that is not stored: it reaches every project and the transcripts, and never expires. */
export const builtInKey = (name: string, role: Key["role"]): Key => ({
  id: `key_${name}`,
  name,
  role,
  projects: null,
  transcripts: true,
  any_actor: false,
  active_project: null,
  created_at: "1970-01-01T00:00:00.000Z",
  expires_at: null,
})
