import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { hasMemory, SearchIndex } from "../../graph/mod.ts"
import { currentProject } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { TaskMemory } from "../../task/mod.ts"
import type * as Briefing from "../nudges/briefing.ts"

const loadBriefing = Effect.promise(() => import("../nudges/briefing.ts"))

/** Reads the caller's memory. Loading search adds a tenth to a command's time, so a project with none is spared it. */
export const fromMemory = Effect.fnUntraced(function* <A, E, R>(
  read: (lookups: typeof Briefing, project: string) => Effect.Effect<A, E, R>,
  load: Effect.Effect<typeof Briefing> = loadBriefing,
) {
  const store = yield* Store
  const project = (yield* currentProject)?.id
  if (project === undefined || !(yield* store.read(hasMemory(project)))) return undefined
  return yield* store.read(read(yield* load, project))
})

const taskMemory = (load: Effect.Effect<typeof Briefing>): Effect.Effect<TaskMemory["Type"], never, SearchIndex> =>
  Effect.map(SearchIndex, (index) => ({
    about: (title) =>
      fromMemory(({ memoryForTask }, project) => memoryForTask(project, title), load).pipe(
        Effect.provideService(SearchIndex, index),
      ),
    importer: Effect.map(
      Effect.promise(() => import("./imported-memory.ts")),
      ({ importMemories }) =>
        (project, tool, memories) =>
          Effect.provideService(importMemories(project, tool, memories), SearchIndex, index),
    ),
  }))

export const makeTaskMemory: ReturnType<typeof taskMemory> = taskMemory(loadBriefing)

/** For a worker, whose claims run in one transaction that cannot wait for code to load. */
export const layerTaskMemoryLoaded: Layer.Layer<TaskMemory, never, SearchIndex> = Layer.effect(
  TaskMemory,
  Effect.flatMap(loadBriefing, (briefing) => taskMemory(Effect.succeed(briefing))),
)
