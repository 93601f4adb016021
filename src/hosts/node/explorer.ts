import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Services } from "../../catalogue.ts"
import { loadAll } from "../../contract/mod.ts"
import { type Address, type AwaitNews, explorerReads } from "../../daemon/mod.ts"
import { onOwnStore } from "../../store/mod.ts"
import { makeExplorer } from "../http/explorer/mod.ts"
import type { Core } from "./core.ts"
import * as Trace from "./layers/trace.ts"
import { startServer } from "./server.ts"

/** As `startServer`, with the explorer's page and its reads. */
export const startServerWithExplorer = Effect.fnUntraced(function* (address: Address, awaitNews: AwaitNews) {
  const explorer = yield* makeExplorer<Core | Services | Layer.Layer.Success<typeof Trace.layer>>(
    yield* loadAll(explorerReads),
    awaitNews,
  )
  return yield* Effect.provide(startServer(address, explorer), yield* onOwnStore(Layer.build(Trace.layer)))
})
