// What one pass notes for the next, so that it need not open what has not changed. Losing a note only costs time.

import * as Effect from "effect/Effect"
import { findAll, type Query, query, Text } from "../../store/mod.ts"

/** JSON text, by name. */
export type PlanNotes = ReadonlyMap<string, string>

export const loadNotes: Query<PlanNotes> = Effect.map(
  findAll({ name: Text, note: Text })`select name, note from plan_notes`,
  (rows) => new Map(rows.map(({ name, note }) => [name, note])),
)

export const saveNotes = (notes: PlanNotes): Query =>
  query((sql) =>
    Effect.forEach(notes, ([name, note]) => sql`insert or replace into plan_notes values (${name}, ${note})`, {
      discard: true,
    }),
  )
