import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { GitHub } from "./github.ts"

/** GitHub's REST API. The client's code is loaded only by a command that connects. */
export const layerGitHub: Layer.Layer<GitHub> = Layer.succeed(GitHub, {
  connect: (api, token) => Effect.promise(async () => (await import("./client.ts")).makeClient(api, token)),
})
