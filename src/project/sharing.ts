// What the systems know of sharing a project through git. `team/sync/` does the work, and is loaded only for a project
// that is shared.

import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type Fault, type Feedback, NeedsOperator, Unavailable } from "../contract/mod.ts"
import { counted, StringOrNull } from "../platform/mod.ts"
import { findAll, findValue, hasRows, json, type Query, query, Store, Text } from "../store/mod.ts"
import type { Caller } from "./caller.ts"
import type { ProjectError } from "./errors.ts"
import type { Projects } from "./projects.ts"
import type { Settings } from "./settings.ts"

/** The remote gave no answer, or others kept it busy. */
export class RemoteUnreachable extends Unavailable("remote_unreachable") {}
/** The remote answered, and trying again would not help. */
export class RemoteUnusable extends NeedsOperator("remote_unusable") {}

export const remoteErrors = [RemoteUnreachable, RemoteUnusable] as const

/** The changes that a clone has made and the remote has yet to take. */
export const Unsent = Schema.Struct({ tasks: Schema.Int, memory: Schema.Int, erasures: Schema.Int })
export type Unsent = typeof Unsent.Type

/** "2 tasks and 1 erasure", or "nothing". */
export const changesText = ({ tasks, memory, erasures }: Unsent): string =>
  [
    tasks > 0 && counted(tasks, "task"),
    memory > 0 && `${counted(memory, "change")} to memory`,
    erasures > 0 && counted(erasures, "erasure"),
  ]
    .filter(Boolean)
    .join(", ")
    .replace(/, (?=[^,]*$)/, " and ") || "nothing"

export const SharingStatus = Schema.Struct({
  remote: Schema.String,
  ref: Schema.String,
  synced_at: StringOrNull,
  unsent: Unsent,
  /** How many things a sync in the background found, which `orlop sync` will name. */
  untold: Schema.Int,
})
export type SharingStatus = typeof SharingStatus.Type

/** A change that has been decided and not yet stored. */
export interface Proposal<A> {
  readonly records: ReadonlyArray<object>
  /** Stores it, once the remote has taken it. */
  readonly keep: Query<A, never, Caller>
}

export interface CatchingUp {
  /** After this long it gives up, and nothing is lost. */
  readonly limit: Duration.DurationInput
  /** Even if the last sync was a moment ago. */
  readonly always?: boolean
  /** Also works out what this machine's agents cost, which reads the corpus. */
  readonly withTotals?: boolean
}

type Needs = Caller | Feedback | Projects | Settings | Store

/** Each acts on the caller's project. A host that cannot run git provides none. */
export class Sharing extends Context.Tag("orlop/Sharing")<
  Sharing,
  {
    readonly catchUp: (how: CatchingUp) => Effect.Effect<void, never, Needs>
    readonly status: Effect.Effect<SharingStatus | null, Fault | ProjectError, Needs>
    /** Proposes a change to the latest that the remote has, and again whenever another clone gets there first. */
    readonly onceTaken: <A, E, R>(
      propose: Effect.Effect<Proposal<A>, E, R>,
    ) => Effect.Effect<A, E | Fault | ProjectError | RemoteUnreachable | RemoteUnusable, R | Needs>
  }
>() {}

const sharing = Effect.map(Effect.serviceOption(Sharing), Option.getOrUndefined)

/** Syncs the caller's project, if it is shared and a sync is due. Trouble is only worth a warning. */
export const catchUp = (how: CatchingUp): Effect.Effect<void, never, Needs> =>
  Effect.flatMap(sharing, (service) => service?.catchUp(how) ?? Effect.void)

/** Null if the caller's project is not shared. */
export const sharingStatus: Sharing["Type"]["status"] = Effect.flatMap(
  sharing,
  (service) => service?.status ?? Effect.succeed(null),
)

/** What tells this clone of a project from the others, if it is shared. */
export const machineIn = (project: string): Query<string | undefined> =>
  findValue(Text)`select machine from project_sharing where project_id = ${project}`

/** After an erasure, the next sync compares everything. What the last one had to report may quote the erased text. */
export const startSharingAfresh = (project: string): Query =>
  query((sql) => sql`update project_sharing set head = null, untold = '[]' where project_id = ${project}`)

/** A clone's name, what a task cost on it, and its use of one model on one day. */
export const FactKind = Schema.Literal("machine", "task_cost", "day_usage")
export type FactKind = typeof FactKind.Type

/** What the clones of a project have said of themselves, this one included. */
export const sharedFacts = <A, I>(project: string, kind: FactKind, body: Schema.Schema<A, I>, subject?: string) =>
  query(
    (sql) => findAll({ machine: Text, subject: Text, body: json(body) })`select machine, subject, body from shared_facts
      where project_id = ${project} and kind = ${kind} ${subject === undefined ? sql`` : sql`and subject = ${subject}`}
      order by subject, machine`,
  )

const namesIn = (project: string) =>
  Effect.map(
    sharedFacts(project, "machine", Schema.Struct({ name: Schema.String })),
    (facts) => new Map(facts.map(({ machine, body }) => [machine, body.name])),
  )

/** What the other clones call this one, if the project is shared. */
export const machineName = (project: string): Query<string | undefined> =>
  Effect.zipWith(machineIn(project), namesIn(project), (own, names) => own && (names.get(own) ?? own))

/** As `sharedFacts`, without this clone's, and with the name of each. */
export const factsOfOthers = Effect.fnUntraced(function* <A, I>(
  project: string,
  kind: FactKind,
  body: Schema.Schema<A, I>,
  subject?: string,
) {
  const own = yield* machineIn(project)
  if (own === undefined) return []
  const [facts, names] = [yield* sharedFacts(project, kind, body, subject), yield* namesIn(project)]
  return facts.flatMap((fact) =>
    fact.machine === own ? [] : [{ ...fact, name: names.get(fact.machine) ?? fact.machine }],
  )
})

export const isAnyShared: Effect.Effect<boolean, Fault, Store> = Effect.flatMap(Store, ({ read }) =>
  read(hasRows`select 1 from project_sharing limit 1`),
)
