import * as Effect from "effect/Effect"
import { relativeTo, type Scope } from "../../graph/mod.ts"
import { type Caller, callerRepository } from "../../project/mod.ts"

/** The caller's repository as memory names it, and a path from the top of that. */
export const scopeOfCaller = (path?: string): Effect.Effect<Scope, never, Caller> =>
  Effect.map(callerRepository, (repository) => ({
    ...(repository && { repo: repository.remote ?? repository.name }),
    ...(path !== undefined && { path: relativeTo(repository?.root ?? "", path) }),
  }))
