import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Issues, Viewer } from "./github.ts"

export class GitHub extends Context.Tag("orlop/task/GitHub")<
  GitHub,
  {
    /** Sends nothing yet. */
    readonly connect: (api: string, token: string) => Effect.Effect<Issues & Viewer>
  }
>() {
  /** The client's code is loaded only by a command that connects. */
  static readonly overHttp: GitHub["Type"] = {
    connect: (api, token) => Effect.promise(async () => (await import("./client.ts")).makeClient(api, token)),
  }
}
