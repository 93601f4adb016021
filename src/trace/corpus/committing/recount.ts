// A session's steps are summed from its pieces. Where two of them may hold the same step, the steps are compared.

import * as Effect from "effect/Effect"
import { findColumn, Text } from "../../../store/mod.ts"
import { readCatalog, writeCatalog } from "../corpus.ts"

const COUNTS = "select session_id as id, count(*) as steps from _order group by all"

/** Makes such a session's count of steps that of the `steps` view. The caller holds the writer's lock. */
export const recountSteps = Effect.gen(function* () {
  const sessions = yield* readCatalog(findColumn(Text)`select id from sessions where must_recount`)
  if (sessions.length === 0) return
  const { queryForUpkeep } = yield* Effect.promise(() => import("../../sql/views.ts"))
  const rows = yield* Effect.option(queryForUpkeep<{ id: string; steps: number }>(COUNTS, [], { sessions }))
  // A damaged file must not stop the pass that mends it. The sessions stay due.
  if (rows._tag === "None") return
  const counts = new Map(rows.value.map(({ id, steps }) => [id, steps]))
  yield* writeCatalog(
    (sql) => sql`
        update sessions set steps = value ->> 1, must_recount = 0
        from json_each(${JSON.stringify(sessions.map((id) => [id, counts.get(id) ?? 0]))}) where sessions.id = value ->> 0`,
  )
})
