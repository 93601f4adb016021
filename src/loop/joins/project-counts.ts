import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { countMemory } from "../../graph/mod.ts"
import { isoNow } from "../../platform/mod.ts"
import { ProjectCounts } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"

export const layerProjectCounts: Layer.Layer<ProjectCounts, never, Store> = Layer.effect(
  ProjectCounts,
  Effect.map(Store, (store) => ({
    count: ({ id }) =>
      Effect.flatMap(isoNow, (now) => store.read(countMemory(id, now))).pipe(
        Effect.map(({ entities, claims, inbox }) => ({ entities, claims, inbox })),
      ),
  })),
)
