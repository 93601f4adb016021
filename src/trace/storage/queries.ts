import type { SqlClient } from "@effect/sql/SqlClient"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../contract/mod.ts"
import { jsonText } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"
import { Corpus } from "../corpus/corpus.ts"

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

/** Reads the catalog, in a transaction of its own. */
export const readCatalog = <A>(build: (sql: SqlClient) => Query<A>): Effect.Effect<A, StoreError, Corpus> =>
  Effect.flatMap(Corpus, ({ catalog }) => catalog.read(query(build)))

/** Changes the catalog, in a transaction of its own. */
export const writeCatalog = <A>(build: (sql: SqlClient) => Query<A>): Effect.Effect<A, StoreError, Corpus> =>
  Effect.flatMap(Corpus, ({ catalog }) => catalog.write(query(build)))
