// Tasks and memory as a fetch handler, for any runtime. Nothing here may import `node:*`.
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { Feedback, NeedsOperator, type Problem, type ServedOn } from "../../contract/mod.ts"
import * as Graph from "../../graph/mod.ts"
import {
  contextShow,
  LearnOperations,
  layerProjectCounts,
  layerTaskMemoryLoaded,
  nudge,
  prime,
} from "../../loop/mod.ts"
import { type Environment, Redactor } from "../../platform/mod.ts"
import {
  BindingOperations,
  type Caller,
  type ProjectCounts,
  ProjectOperations,
  Projects,
  Settings,
  SourceOperations,
} from "../../project/mod.ts"
import { Ids, type Store } from "../../store/mod.ts"
import { SyncSteps, TaskOperations } from "../../task/mod.ts"
import { CloudOperations, keyCreate, keyList, keyRm, LedgerOperations, whoami } from "../../team/mod.ts"
import { type Handler, type HandlerOptions, makeHandler } from "./handler.ts"
import { refusalOf, responseOf } from "./messages.ts"

/** What a deployment brings: its database, and that database's full-text search. */
export type Storage = Store | Graph.SearchIndex

export type WorkerServices = Storage | Ids | Projects | ProjectCounts | Redactor | Settings | Feedback

const { sync: _sync, syncAccept: _syncAccept, criteriaTrust: _trust, cost: _cost, ...taskOperations } = TaskOperations
const { learnReview: _review, learnRecurrences: _recurrences, ...learnOperations } = LearnOperations
const { status: _status, use: _use, disconnect: _disconnect, ...ledgerOperations } = LedgerOperations

/** Every operation that needs a store and no machine. A test keeps it in step with the command tree. */
export const workerOperations: ReadonlyArray<ServedOn<WorkerServices | Caller>> = [
  prime,
  contextShow,
  whoami,
  keyCreate,
  keyList,
  keyRm,
  CloudOperations.push,
  ...Object.values(ledgerOperations),
  ...Object.values(ProjectOperations),
  ...Object.values(BindingOperations),
  ...Object.values(SourceOperations),
  ...Object.values(taskOperations),
  ...Object.values(SyncSteps),
  ...Object.values(Graph.CatalogOperations),
  ...Object.values(Graph.ExploreOperations),
  ...Object.values(Graph.InboxOperations),
  ...Object.values(Graph.QualityOperations),
  ...Object.values(Graph.QueryOperations),
  ...Object.values(Graph.ReadOperations),
  ...Object.values(Graph.RecordOperations),
  ...Object.values(Graph.RuleOperations),
  ...Object.values(Graph.SnapshotOperations),
  ...Object.values(Graph.UpkeepOperations),
  ...Object.values(Graph.WriteOperations),
  ...Object.values(learnOperations),
  Graph.bulkApply,
  Graph.history,
  nudge,
  Graph.projectReset,
]

/** The services around a store. Settings come from `ORLOP_*` variables alone, and faults go to the console. */
export const layerWorker = (env: Environment = {}): Layer.Layer<Exclude<WorkerServices, Storage>, never, Storage> =>
  Layer.mergeAll(
    Layer.provideMerge(Projects.layer, Ids.layerRandom),
    layerProjectCounts,
    layerTaskMemoryLoaded,
    Redactor.layer,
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
        Effect.catchAll(makeHandler({ ...options, operations: workerOperations }), refusing),
      )
      return (await handler)(request)
    },
    dispose: () => runtime.dispose(),
  }
}
