import * as Effect from "effect/Effect"

/** What a task itself changed in the caller's repository, committed or not, before or after it lands. */
export const taskChanges = (id: string) =>
  // Loaded when it is called, since most commands import this folder and few compare branches.
  Effect.flatMap(
    Effect.promise(() => import("./own-change.ts")),
    ({ ownChange }) => Effect.map(ownChange(id, { wantsPatch: false }), ({ diffstat, files }) => ({ diffstat, files })),
  )
