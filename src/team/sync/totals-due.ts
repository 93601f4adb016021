// When to sum costs anew. Most syncs do not, and so never load the code that reads transcripts.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { MINUTE_MS } from "../../platform/mod.ts"
import type { Project } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import type { State } from "./state.ts"
import { onTasks } from "./transactions.ts"

const EVERY_MS = 5 * MINUTE_MS

/** Every few minutes, and as soon as the work on a task has ended. */
export const areTotalsDue = Effect.fnUntraced(function* (project: Project, { totalled_at, progress }: State) {
  if (Math.abs((yield* Clock.currentTimeMillis) - Date.parse(totalled_at ?? "1970")) >= EVERY_MS) return true
  const unsent = yield* (yield* Store).read(onTasks(project, SharedTasks.unsentEvents(progress.tasks)))
  return unsent.some(({ data }) => data.old.status === "in_progress")
})

export const gatherTotals = (project: Project) =>
  Effect.flatMap(
    Effect.promise(() => import("./totals.ts")),
    ({ saveTotals }) => saveTotals(project),
  )
