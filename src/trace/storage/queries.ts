import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../store/mod.ts"
import { query } from "../../store/mod.ts"
import { Corpus } from "../corpus/corpus.ts"

/** One statement on the catalog, in a transaction of its own. */
export const readCatalog = <A>(
  build: (sql: SqlClient) => Effect.Effect<A, SqlError>,
): Effect.Effect<A, StoreError, Corpus> => Effect.flatMap(Corpus, ({ catalog }) => catalog.read(query(build)))
