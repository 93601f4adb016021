import * as Effect from "effect/Effect"
import { Caller, Projects } from "../project/mod.ts"

/** Runs an effect for a caller who is somewhere else. */
export const asCaller = (changes: Partial<Caller["Type"]>) =>
  Effect.updateService(Caller, (caller) => ({ ...caller, ...changes }))

export const inProject = (ref: string) => asCaller({ project: { ref, source: "--project" } })

/** The results of `effect` in each project that is not archived. */
export const inEveryProject = Effect.fnUntraced(function* <A, E, R>(effect: Effect.Effect<A, E, R>) {
  const open = (yield* (yield* Projects).registry).projects.filter(({ archived_at }) => archived_at === null)
  return yield* Effect.forEach(open, ({ id }) => inProject(id)(effect))
})
