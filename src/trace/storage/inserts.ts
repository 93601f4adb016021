import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { jsonText } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"

/** A long transcript has hundreds of thousands of responses, and SQLite copies a parameter several times over. */
const ROWS_PER_STATEMENT = 5000

/** Inserts rows, given as lists of values. */
export const insertAll = (
  into: string,
  columns: string,
  rows: ReadonlyArray<ReadonlyArray<unknown>>,
  onConflict = "",
): Query => {
  const values = columns.split(",").map((_, at) => `value ->> ${at}`)
  const statement = `insert into ${into} (${columns}) select ${values.join(", ")} from jsonb_each(?) where true ${onConflict}`
  return query((sql) =>
    Effect.forEach(Arr.chunksOf(rows, ROWS_PER_STATEMENT), (some) => sql.unsafe(statement, [jsonText(some)]), {
      discard: true,
    }),
  )
}
