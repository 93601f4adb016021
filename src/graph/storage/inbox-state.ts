import * as Effect from "effect/Effect"
import { findAll, Num, type Query, Text } from "../../store/mod.ts"

/** How many items of a kind are open, and a text that changes when one is added, settled or grows. None is decoded. */
export const inboxState = (project: string, kind: string): Query<{ readonly open: number; readonly state: string }> =>
  findAll({ id: Text, status: Text, size: Num })`
      select id, status, length(body) as size from graph_inbox
      where project_id = ${project} and replace(body, ${`"kind":${JSON.stringify(kind)},"summary"`}, '') <> body order by id`.pipe(
    Effect.map((rows) => ({
      open: rows.filter(({ status }) => status === "pending" || status === "claimed").length,
      state: rows.map(({ id, status, size }) => `${id.slice(-6)} ${status} ${size}`).join(),
    })),
  )
