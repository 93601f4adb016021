// Every operation that the page calls. Its credential opens these and nothing else.
import type * as Effect from "effect/Effect"
import type { CommandPath, OperationAt } from "../../../catalogue.ts"

export const READ_PATHS = [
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
] as const satisfies ReadonlyArray<CommandPath>

export type ReadPath = (typeof READ_PATHS)[number]
export type Input<Path extends ReadPath> = Parameters<OperationAt<Path>["call"]>[0]
export type Output<Path extends ReadPath> = Effect.Effect.Success<ReturnType<OperationAt<Path>["call"]>>
