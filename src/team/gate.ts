// From a secret and a request to an operation's answer: what every way into a server has in common.

import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Redactor } from "../contract/mod.ts"
import {
  CallerIsAgent,
  type Description,
  Forbidden,
  givenMarked,
  type Problem,
  problemJson,
  type ServedOn,
  type StoreError,
  Unauthenticated,
} from "../contract/mod.ts"
import { CallerZone, isoTime, sha256 } from "../platform/mod.ts"
import {
  Caller,
  type Focus,
  findProject,
  focusOfCaller,
  joinFocus,
  ProjectNotFound,
  Projects,
  type Registry,
  Repository,
} from "../project/mod.ts"
import { Store } from "../store/mod.ts"
import { batchingCalls } from "./batches.ts"
import { actorUnder, CurrentKey, denialOf, type Key, signedBy } from "./key.ts"
import { keyedProjects } from "./keyed-projects.ts"
import * as Keys from "./keys.ts"
import { belongsToOthers, focusOfKey, outOfReach, rebindsOthers, registryFor } from "./view.ts"
import type { Claims } from "./wire.ts"

/** A key, and the part of the registry that bears on its request, as it was when the key was checked. */
export interface Pass {
  readonly key: Key
  readonly registry: Registry
}

interface Asking {
  /** A secret's hash, or a key that is not a stored one. */
  readonly by: string | Key
  readonly focus: Focus
}

/** More than one, so that a connection that hangs does not hold up every request. */
const LOOK_UPS_AT_ONCE = 3

/**
 * Checks a secret, or takes a key that is not a stored one. Nothing is cached, so a revoked key stops at once.
 * Requests that arrive together share one look-up: without that, a server cannot keep up with its target load.
 */
export const makeGate: Effect.Effect<
  (credential: string | Key, focus?: Focus) => Effect.Effect<Pass, Unauthenticated | StoreError>,
  never,
  Store | Projects
> = Effect.map(Effect.zip(Store, Projects), ([store, projects]) => {
  const readAll = Effect.fnUntraced(function* (batch: ReadonlyArray<Asking>) {
    const keys = yield* Keys.withHashes(new Set(batch.flatMap(({ by }) => (typeof by === "string" ? by : []))))
    const parts = batch.flatMap(({ by, focus }) => {
      const key = typeof by === "string" ? keys.get(by) : by
      return key ? [focus, focusOfKey(key)] : []
    })
    return { keys, registry: yield* projects.about(joinFocus(parts)) }
  }, store.read)
  const lookUp = batchingCalls(readAll, Effect.unsafeMakeSemaphore(LOOK_UPS_AT_ONCE))
  return Effect.fnUntraced(function* (credential, focus = {}) {
    if (typeof credential !== "string")
      return { key: credential, registry: (yield* lookUp({ by: credential, focus })).registry }
    const hash = sha256(credential)
    const { keys, registry } = yield* lookUp({ by: hash, focus })
    const key = keys.get(hash)
    if (!key)
      return yield* new Unauthenticated({ message: "the server does not know this key; it may have been revoked" })
    if (key.expires_at === null || key.expires_at > isoTime(yield* Clock.currentTimeMillis)) return { key, registry }
    return yield* new Unauthenticated({ message: `the key ${key.name} expired at ${key.expires_at}` })
  })
})

/** Who asks, and about which project. Its pass must be for the `focusOfCaller` of that project and its repository. */
export interface Visitor extends Claims, Pass {
  readonly project: string | undefined
}

/** Not exported, so no other file can write an `Admission` of its own. */
const ADMITTED = Symbol("admitted")

/** A visitor who may call one operation. Only `admit` makes one, and no operation is served without it. */
export interface Admission<Operation> {
  readonly [ADMITTED]: true
  readonly operation: Operation
  readonly visitor: Visitor
}

/** A limited key gets the same answer whether or not the project exists, so it learns no names. */
const trespassOf = ({ key, registry, project, repository }: Visitor, { access }: Description) => {
  if (key.projects === null) return undefined
  if (project !== undefined) {
    const found = findProject(registryFor(key, registry, undefined).projects, project)
    return Either.isLeft(found) ? outOfReach(key, project) : undefined
  }
  return repository && !access?.anyRepository && belongsToOthers(key, registry, repository)
    ? outOfReach(key, `the project of the repository ${repository.name}`)
    : undefined
}

export const admit = <Operation extends Description>(
  visitor: Visitor,
  operation: Operation,
): Either.Either<Admission<Operation>, Forbidden> => {
  const refusal = denialOf(visitor.key, operation) ?? trespassOf(visitor, operation)
  return refusal ? Either.left(refusal) : Either.right({ [ADMITTED]: true, operation, visitor })
}

const callerOf = ({
  key,
  project,
  project_source,
  repository,
  actor,
  shared,
  session,
  via,
}: Visitor): Caller["Type"] => ({
  project: project === undefined ? undefined : { ref: project, source: project_source ?? "the request" },
  repository: Effect.succeed(Option.fromNullable(repository)),
  actor: { name: actorUnder(key, actor), named: true, shared, source: "API key" },
  session,
  via: via ?? "http",
})

const isRepository = Schema.is(Repository)

const overreachIn = Effect.fnUntraced(function* (
  { operation, visitor: { key } }: Admission<Description>,
  input: Readonly<Record<string, unknown>>,
) {
  const [folder] = givenMarked(operation.input, input, "folder")
  if (folder)
    return new Forbidden({ message: `${folder.field} names a folder on the server, which no request may choose` })
  const [raw] = givenMarked(operation.input, input, "secrets")
  if (raw) return new Forbidden({ message: `${raw.field} shows secrets, so no server allows it; use its command line` })
  const repositories = (operation.effect === "reads" ? [] : givenMarked(operation.input, input, "repository"))
    .map(({ value }) => value)
    .filter((value) => isRepository(value))
  if (repositories.length === 0) return undefined
  const registry = yield* (yield* Projects).about({ repositories })
  const rebound = repositories.find((repository) => rebindsOthers(key, registry, repository))
  return rebound && outOfReach(key, `the project of the repository ${rebound.name}`)
})

/** Runs an operation's portable part under the key's name, where only the key's projects exist. */
export const serveAdmitted = Effect.fnUntraced(function* <R>(
  admission: Admission<ServedOn<R>>,
  input: Readonly<Record<string, unknown>>,
): Effect.fn.Return<unknown, Problem, Exclude<R, Caller | Projects | CurrentKey> | Projects | Store | Redactor> {
  const { operation, visitor } = admission
  const { key, registry, project, repository } = visitor
  const overreach = yield* overreachIn(admission, input)
  if (overreach) return yield* overreach
  const seen = operation.effect === "reads" ? { focus: focusOfCaller(project, repository), registry } : undefined
  const services: Context.Context<Caller | CurrentKey | Projects> = Context.make(Caller, callerOf(visitor)).pipe(
    Context.add(CurrentKey, key),
    Context.add(CallerZone, visitor.time_zone),
    Context.add(CallerIsAgent, visitor.agent === true || visitor.via === "mcp" || visitor.session !== undefined),
    Context.add(Projects, keyedProjects(yield* Projects, yield* Store, { key, repository, seen })),
  )
  return yield* operation.serve(signedBy(key, operation, input)).pipe(
    Effect.provide(services),
    Effect.mapError((problem) =>
      problem._tag === ProjectNotFound.code && key.projects !== null ? new Forbidden(problemJson(problem)) : problem,
    ),
  )
})
