// Every operation that the page calls. Its credential opens these and nothing else.
import type * as Effect from "effect/Effect"
import type { GoalOperations, StatusOperations } from "../../../engine/mod.ts"
import type {
  CatalogOperations,
  ExploreOperations,
  history,
  InboxOperations,
  QualityOperations,
} from "../../../graph/mod.ts"
import type { LearnOperations } from "../../../loop/mod.ts"
import type { ProjectOperations } from "../../../project/mod.ts"
import type { TaskOperations } from "../../../task/mod.ts"
import type { TraceOperations } from "../../../trace/mod.ts"

interface Reads {
  "project list": typeof ProjectOperations.list
  "trace usage": typeof TraceOperations.usage
  "trace failures": typeof TraceOperations.failures
  "trace list": typeof TraceOperations.list
  "trace search": typeof TraceOperations.search
  "trace show": typeof TraceOperations.show
  "task board": typeof TaskOperations.board
  "task list": typeof TaskOperations.list
  "task graph": typeof TaskOperations.graph
  "task show": typeof TaskOperations.show
  "task cost": typeof TaskOperations.cost
  "task log": typeof TaskOperations.log
  "graph status": typeof CatalogOperations.status
  "graph search-entities": typeof ExploreOperations.entitySearch
  "graph neighborhood": typeof ExploreOperations.neighborhood
  "graph history": typeof history
  "graph inbox list": typeof InboxOperations.list
  "graph quality summary": typeof QualityOperations.summary
  "learn list": typeof LearnOperations.learnList
  "learn stats": typeof LearnOperations.learnStats
  "learn recurrences": typeof LearnOperations.learnRecurrences
  "engine status": typeof StatusOperations.status
  "engine log": typeof StatusOperations.log
  "engine goals list": typeof GoalOperations.list
}

export type ReadPath = keyof Reads
export type Input<Path extends ReadPath> = Parameters<Reads[Path]["call"]>[0]
export type Output<Path extends ReadPath> = Effect.Effect.Success<ReturnType<Reads[Path]["call"]>>

export const READ_PATHS: ReadonlyArray<ReadPath> = [
  "project list",
  "trace usage",
  "trace failures",
  "trace list",
  "trace search",
  "trace show",
  "task board",
  "task list",
  "task graph",
  "task show",
  "task cost",
  "task log",
  "graph status",
  "graph search-entities",
  "graph neighborhood",
  "graph history",
  "graph inbox list",
  "graph quality summary",
  "learn list",
  "learn stats",
  "learn recurrences",
  "engine status",
  "engine log",
  "engine goals list",
]
