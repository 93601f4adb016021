import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { type JsonObject, jsonText } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"

/** A long transcript has hundreds of thousands of responses, and SQLite copies a parameter several times over. */
const ROWS_PER_STATEMENT = 5000

/** An object with a field for each column, or the cells in order, which is several times faster to make. */
type Row = JsonObject | Array<unknown>

/** Rows travel as JSON, so one statement takes more of them than it could bind, and booleans too. */
export const bulkInsert = (into: string, columns: string, rows: ReadonlyArray<Row>, onConflict = ""): Query => {
  const names = columns.split(/,\s*/)
  const values = names.map((_, at) => `value ->> ${at}`)
  const statement = `insert into ${into} (${columns}) select ${values.join(", ")} from jsonb_each(?) where true ${onConflict}`
  const cellsOf = (row: Row) => (Array.isArray(row) ? row : names.map((name) => row[name]))
  return query((sql) =>
    Effect.forEach(Arr.chunksOf(rows, ROWS_PER_STATEMENT), (some) =>
      sql.unsafe(statement, [jsonText(some.map(cellsOf))]),
    ),
  )
}
