import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { countMemory } from "../graph/mod.ts"
import { isoTime } from "../platform/mod.ts"
import { Holdings } from "../project/mod.ts"
import { Store } from "../store/mod.ts"

export const layerHoldings: Layer.Layer<Holdings, never, Store> = Layer.effect(
  Holdings,
  Effect.map(Store, (store) => ({
    count: ({ id }) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) => store.read(countMemory(id, isoTime(now)))).pipe(
        Effect.map(({ entities, claims, inbox }) => ({ entities, claims, inbox })),
      ),
  })),
)
