// What one pass notes for the next, so that it need not open what has not changed. Losing a note only costs time.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { type Query, query } from "../../store/mod.ts"

/** JSON text, by name. */
export type PlanNotes = ReadonlyMap<string, string>

export const loadNotes: Query<PlanNotes> = Effect.gen(function* () {
  const sql = yield* SqlClient
  const rows = yield* sql<{ name: string; note: string }>`select name, note from plan_notes`
  return new Map(rows.map(({ name, note }) => [name, note]))
})

export const saveNotes = (notes: PlanNotes): Query =>
  query((sql) =>
    Effect.forEach(notes, ([name, note]) => sql`insert or replace into plan_notes values (${name}, ${note})`, {
      discard: true,
    }),
  )
