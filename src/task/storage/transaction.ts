import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { YieldWrap } from "effect/Utils"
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

/** What a transaction's body may yield. A body is an effect, or a generator of them as `Effect.gen` takes. */
export type Step = YieldWrap<Effect.Effect<unknown, unknown, InTransaction>>

export const query = Effect.fnUntraced(function* <S extends Step, A>(
  body: (tx: TaskTransaction["Type"]) => Iterable<S, A>,
) {
  return yield* body(yield* TaskTransaction)
})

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
  body: Effect.Effect<A, E, R>,
) {
  const by = yield* actingFor(request)
  return yield* Effect.provideService(body, TaskTransaction, { sql: yield* SqlClient, project, by })
})

type Body<S, A> = (by: Acting) => Iterable<S, A>

const asQuery = <S extends Step, A>(body: Body<S, A>) => query(({ by }) => body(by))

/** No row belongs to it, so every read of it is empty. */
const NO_PROJECT = { id: "", name: "" }

export const reading = Effect.fnUntraced(function* <S extends Step, A>(request: Request, body: Body<S, A>) {
  const project = (yield* currentProject) ?? NO_PROJECT
  return yield* (yield* Store).read(inTransaction(project, request, asQuery(body)))
})

export const writing = <S extends Step, A>(request: Request, body: Body<S, A>) =>
  Effect.flatMap(Projects, (projects) => projects.write((project) => inTransaction(project, request, asQuery(body))))

/** As `writing`, but a dry run is rolled back. */
export const writingOrPreviewing = <A, E extends Problem | SqlError>(
  dryRun: boolean,
  request: Request,
  body: Effect.Effect<A, E, InTransaction>,
) => writeOrPreview(dryRun, (project) => inTransaction(project, request, body))
