// Reading back what machines have published.
import * as Effect from "effect/Effect"
import { groupBy } from "../../platform/mod.ts"
import { type Parameters, parquetFiles, sqlText } from "../sql/duckdb.ts"
import { connect, viewsOn } from "../sql/views.ts"
import type { Folder } from "./folder.ts"

/** Takes a JSON list as its parameter. */
export const LISTED = `(select unnest(from_json(?, '["VARCHAR"]')))`
export const OF_SESSIONS = `session_id in ${LISTED}`

/** Queries some machines' files of a table, which get the column `machine`. With no files there are no rows. */
export const readPublished = <Row>(
  folder: Folder,
  table: string,
  select: (files: string) => string,
  parameters: Parameters,
  isWanted: (machine: string) => boolean,
) =>
  Effect.gen(function* () {
    const files = (yield* folder.everyFile(table)).filter(({ machine }) => isWanted(machine))
    const parts = Array.from(
      groupBy(files, ({ machine }) => machine),
      ([machine, own]) => `select ${sqlText(machine)} as machine, * from ${parquetFiles(own.map(({ path }) => path))}`,
    )
    if (parts.length === 0) return []
    return yield* viewsOn(yield* connect).rows<Row>(select(`(${parts.join(" union all by name ")})`), parameters)
  }).pipe(Effect.scoped)
