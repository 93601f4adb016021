import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Problem } from "../../contract/mod.ts"
import { Caller, currentProject, type Project, Projects, writeOrPreview } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import type { Acting } from "../rules/acting.ts"

/** One transaction on one project's tasks, on behalf of one actor. */
export class TaskTransaction extends Context.Tag("orlop/task/TaskTransaction")<
  TaskTransaction,
  {
    readonly sql: SqlClient
    readonly project: Pick<Project, "id" | "name">
    readonly by: Acting
  }
>() {}

export type InTransaction = TaskTransaction | SqlClient

export type Query<A, E = never> = Effect.Effect<A, E | SqlError, InTransaction>

export type Querying<A, E = never> = Effect.fn.Return<A, E | SqlError, InTransaction>

export const query = <A, E>(
  body: (tx: TaskTransaction["Type"]) => Effect.Effect<A, E, InTransaction>,
): Effect.Effect<A, E, InTransaction> => Effect.flatMap(TaskTransaction, body)

/** The arguments that say who is asking and why. */
export interface Request {
  readonly as?: string
  readonly force?: boolean
  readonly message?: string
  readonly words?: ReadonlyArray<string>
  /** The entry point to log, where that is not the caller's own. */
  readonly source?: string
}

export const actingFor = Effect.fnUntraced(function* ({
  as,
  force = false,
  message,
  words = [],
  source,
}: Request): Effect.fn.Return<Acting, never, Caller> {
  const { actor, session, via } = yield* Caller
  return {
    actor: as?.trim() ?? actor.name,
    named: as !== undefined || actor.named,
    shared: as === undefined && (actor.shared ?? !actor.named),
    as: as === undefined ? [] : ["--as", as],
    now: yield* Clock.currentTimeMillis,
    source: source ?? via,
    session: session ?? null,
    force,
    reason: message?.trim() ? message : undefined,
    words,
  }
})

/** The clock is read inside the transaction, so that time spent waiting for a turn does not count as lease. */
export const inTransaction = Effect.fnUntraced(function* <A, E, R>(
  project: TaskTransaction["Type"]["project"],
  request: Request,
  body: (by: Acting) => Effect.Effect<A, E, R>,
) {
  const by = yield* actingFor(request)
  return yield* Effect.provideService(body(by), TaskTransaction, { sql: yield* SqlClient, project, by })
})

/** No row belongs to it, so every read of it is empty. */
const NO_PROJECT = { id: "", name: "" }

export const reading = Effect.fnUntraced(function* <A, E>(
  request: Request,
  body: (by: Acting) => Effect.Effect<A, E, InTransaction>,
) {
  const project = (yield* currentProject) ?? NO_PROJECT
  return yield* (yield* Store).read(inTransaction(project, request, body))
})

export const writing = <A, E>(request: Request, body: (by: Acting) => Effect.Effect<A, E, InTransaction>) =>
  Effect.flatMap(Projects, (projects) => projects.write((project) => inTransaction(project, request, body)))

/** As `writing`, but a dry run is rolled back. */
export const writingOrPreviewing = <A, E extends Problem | SqlError>(
  dryRun: boolean,
  request: Request,
  body: (by: Acting) => Effect.Effect<A, E, InTransaction>,
) => writeOrPreview(dryRun, (project) => inTransaction(project, request, body))
