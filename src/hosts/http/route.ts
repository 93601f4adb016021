import type * as Effect from "effect/Effect"
import type { Problem } from "../../contract/mod.ts"
import type { Focus } from "../../project/mod.ts"
import type { Key, Pass } from "../../team/mod.ts"

export interface Visit {
  readonly request: Request
  readonly url: URL
  /** The request's key, counted against its rate. A route that never runs this must check its caller itself. */
  readonly key: Effect.Effect<Key, Problem>
  /** In place of `key`, for a route that needs a part of the registry too. */
  readonly pass: (focus: Focus) => Effect.Effect<Pass, Problem>
}

/** One thing that a server answers. Host and Origin are checked before it is asked, and a problem becomes a response. */
export interface Route<R = never> {
  readonly method: "GET" | "POST" | "PUT" | "DELETE"
  /** A whole path, or the start of one followed by `*`. */
  readonly path: string
  readonly handle: (visit: Visit) => Effect.Effect<Response, Problem, R>
}
