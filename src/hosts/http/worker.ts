// Tasks and memory as a fetch handler, for any runtime. Nothing here may import `node:*`.

import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { steps } from "../../catalogue.ts"
import { Feedback, loadAll, NeedsOperator, type Problem, Redactor, type ServedOn } from "../../contract/mod.ts"
import { Graph, type SearchIndex } from "../../graph/mod.ts"
import { Loop, layerProjectCounts, layerTaskMemoryLoaded, ProjectService } from "../../loop/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { redactor } from "../../platform/mod.ts"
import { type Caller, type ProjectCounts, Projects, Settings } from "../../project/mod.ts"
import { Ids, type Store } from "../../store/mod.ts"
import { type TaskMemory, TaskService, TaskTranscripts } from "../../task/mod.ts"
import { Team } from "../../team/mod.ts"
import { type Handler, type HandlerOptions, makeHandler } from "./handler.ts"
import { refusalOf, responseOf } from "./messages.ts"

/** What a deployment brings: its database, and that database's full-text search. */
export type Storage = Store | SearchIndex

export type WorkerServices =
  Storage | Ids | Projects | ProjectCounts | Redactor | Settings | Feedback | TaskMemory | TaskTranscripts

// A worker has no folder of skills to offer.
const { "cloud skills list": _, ...listing } = {
  ...TaskService.derived.operations,
  ...Graph.derived.operations,
  ...ProjectService.derived.operations,
  ...Loop.derived.operations,
  ...Team.derived.operations,
  ...steps,
}

/** Every operation of those services that needs a store and no machine. */
export const workerOperations: Effect.Effect<ReadonlyArray<ServedOn<WorkerServices | Caller>>> = Effect.map(
  loadAll(listing),
  (all) => all.filter((operation) => operation.staysHere === false),
)

/** The services around a store. Settings come from `ORLOP_*` variables alone, and faults go to the console. */
export const layerWorker = (env: Environment = {}): Layer.Layer<Exclude<WorkerServices, Storage>, never, Storage> =>
  Layer.mergeAll(
    Layer.provideMerge(Projects.layer, Layer.succeed(Ids, Ids.random)),
    layerProjectCounts,
    layerTaskMemoryLoaded,
    // A worker has no transcripts.
    Layer.succeed(TaskTranscripts, {
      refresh: () => Effect.succeed({}),
      claims: Effect.succeed([]),
      haveEnded: () => Effect.succeed(false),
      costOf: () => Effect.succeed(null),
    }),
    Layer.succeed(Redactor, redactor),
    Layer.succeed(Settings, Settings.make(env, "the environment", Effect.succeed({ text: "", document: {} }))),
    Layer.succeed(Feedback, { ...Feedback.silent, warn: Console.error }),
  )

export interface WorkerOptions extends Omit<HandlerOptions<never, WorkerServices>, "operations"> {
  readonly storage: Layer.Layer<Storage>
  readonly env?: Environment
}

export interface Worker {
  readonly fetch: Handler
  readonly dispose: () => Promise<void>
}

class NotSetUp extends NeedsOperator("worker_not_set_up") {}

/** A worker has no start at which to fail. Its log gets the cause, since no caller's key can be checked. */
const refusing = ({ message }: Problem): Effect.Effect<Handler> =>
  Effect.as(Console.error(message), async () =>
    responseOf(refusalOf(new NotSetUp({ message: "one of this server's settings is not valid; its log says which" }))),
  )

/** A server that starts on its first request. */
export const createWorker = ({ storage, env, ...options }: WorkerOptions): Worker => {
  const runtime = ManagedRuntime.make(Layer.provideMerge(layerWorker(env), storage))
  let handler: Promise<Handler> | undefined
  return {
    fetch: async (request) => {
      handler ??= runtime.runPromise(
        Effect.catchAll(
          Effect.flatMap(workerOperations, (operations) => makeHandler({ ...options, operations })),
          refusing,
        ),
      )
      return (await handler)(request)
    },
    dispose: () => runtime.dispose(),
  }
}
