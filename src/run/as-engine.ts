// What the chores and the backlog both need to work in a project, on the engine's behalf.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Feedback, Problem, Redactor } from "../contract/mod.ts"
import type { SearchIndex, SemanticRanker } from "../graph/mod.ts"
import type { Loop } from "../loop/mod.ts"
import type { Prices } from "../model/mod.ts"
import type { Machine, Shell } from "../platform/mod.ts"
import { Caller, identifyRepository, type Projects, type Settings } from "../project/mod.ts"
import type { Ids, LocalDatabases, Store } from "../store/mod.ts"
import { TaskService } from "../task/mod.ts"
import type { DuckDb, Transcripts } from "../trace/mod.ts"

export type RunServices =
  | Machine
  | FileSystem
  | Path
  | Ids
  | Store
  | LocalDatabases
  | Projects
  | Redactor
  | Settings
  | Feedback
  | Shell
  | Transcripts
  | DuckDb
  | Prices
  | SearchIndex
  | SemanticRanker
  | TaskService
  | Loop

export type Work<A> = Effect.Effect<A, Problem, RunServices>

export const ACTOR = "engine"

export const taskWithId = (id: string) => TaskService.show({ id, refresh: false })

/** Runs `body` in a project as the actor `engine`, or as another of the engine's. */
export const asEngineIn = <A, E, R>(
  { project, root }: { readonly project: string; readonly root: string | null },
  body: Effect.Effect<A, E, R>,
  actor = ACTOR,
) =>
  Effect.flatMap(root === null ? Effect.succeedNone : identifyRepository(root), (repository) =>
    Effect.provideService(body, Caller, {
      project: { ref: project, source: "the engine" },
      repository: Effect.succeed(repository),
      actor: { name: actor, named: true, source: "the engine" },
      session: undefined,
      via: "engine",
    }),
  )
