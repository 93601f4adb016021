import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { isoTime, provideAll } from "../../../contract/mod.ts"
import { countMemory, projectReset } from "../../../graph/mod.ts"
import { BindingOperations, Holdings, ProjectOperations, SourceOperations } from "../../../project/mod.ts"
import { Store, StoreOperations } from "../../../store/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"

export const layer: Layer.Layer<Holdings, never, Core> = Layer.effect(
  Holdings,
  Effect.map(Store, (store) => ({
    count: ({ id }) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) => store.read(countMemory(id, isoTime(now)))).pipe(
        Effect.map(({ entities, claims, inbox }) => ({ entities, claims, inbox })),
      ),
  })),
)

export const commands: ReadonlyArray<Command> = provideAll(layer, [
  ...Object.values(ProjectOperations),
  ...Object.values(BindingOperations),
  ...Object.values(SourceOperations),
  ...Object.values(StoreOperations),
  projectReset,
])
