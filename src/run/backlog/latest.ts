import * as Effect from "effect/Effect"
import { currentProject } from "../../project/mod.ts"
import { isOnServer, Store } from "../../store/mod.ts"
import { latestRun } from "./storage.ts"

export const latestOfCaller = Effect.gen(function* () {
  const project = yield* currentProject
  return project && (yield* (yield* Store).read(latestRun(project.id)))
})

/** For the digest, which goes on without it. A server has no runs. */
export const latestReport = Effect.gen(function* () {
  const run = (yield* isOnServer) ? undefined : yield* latestOfCaller
  if (!run) return undefined
  return yield* (yield* Effect.promise(() => import("./report.ts"))).reportOf(run)
}).pipe(Effect.orElseSucceed(() => undefined))
