import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { type JsonObject, jsonText } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"

/** A long transcript has hundreds of thousands of responses, and SQLite copies a parameter several times over. */
const ROWS_PER_STATEMENT = 5000

/** Inserts the named fields of rows. They travel as JSON, so a statement takes any number, and booleans too. */
export const bulkInsert = (into: string, columns: string, rows: ReadonlyArray<JsonObject>, onConflict = ""): Query => {
  const names = columns.split(/,\s*/)
  const values = names.map((_, at) => `value ->> ${at}`)
  const statement = `insert into ${into} (${columns}) select ${values.join(", ")} from jsonb_each(?) where true ${onConflict}`
  const cellsOf = (row: JsonObject) => names.map((name) => row[name])
  return query((sql) =>
    Effect.forEach(Arr.chunksOf(rows, ROWS_PER_STATEMENT), (some) =>
      sql.unsafe(statement, [jsonText(some.map(cellsOf))]),
    ),
  )
}
