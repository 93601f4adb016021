// DuckDB seldom says which Parquet file it could not read, and never what was in it.
import { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, counted } from "../../contract/mod.ts"
import type { Database, StoreError } from "../../store/mod.ts"
import { tableNames } from "../convert/rows.ts"
import { CorpusDamaged } from "../errors.ts"
import { parquetFiles, Warehouse } from "../sql/warehouse.ts"
import { segmentPath } from "./job.ts"

const PROBE_MEMORY_MB = 1000

/** Whether DuckDB's message may tell of a Parquet file that is damaged or gone. */
export const mayBeDamage = (message: string): boolean =>
  /\.parquet\b|Parquet|TProtocol|don't know what type|decompression|Invalid (Page|string encoding)|Out of buffer/.test(
    message,
  )

/** Reads every file of a corpus, and fails with those that are damaged and the way to mend them. */
export const requireWhole = (root: string, catalog: Database): Effect.Effect<void, CorpusDamaged | StoreError, Path> =>
  Effect.gen(function* () {
    const warehouse = yield* Effect.serviceOption(Warehouse)
    if (Option.isNone(warehouse)) return
    const { join } = yield* Path
    const live = yield* catalog.read(
      Effect.flatMap(
        SqlClient,
        (sql) => sql<{ name: string; tables: string }>`
          select name, tables from segments where name in (select segment from pieces)`,
      ),
    )
    const files = live.flatMap(({ name, tables }) =>
      tableNames
        .filter((table) => tables.split(",").includes(table))
        .map((table) => ({ segment: name, path: join(root, segmentPath(name, table)) })),
    )
    const connection = yield* warehouse.value.connect(PROBE_MEMORY_MB)
    const damaged = yield* Effect.filter(files, ({ path }) =>
      Effect.match(connection.run(`select max(hash(columns(*))) from ${parquetFiles([path])}`), {
        onSuccess: () => false,
        onFailure: ({ message }) => !/Out of Memory|Permission denied/.test(message),
      }),
    )
    const sessions = yield* catalog.read(
      Effect.flatMap(
        SqlClient,
        (sql) => sql<{ id: string; has_source: number }>`
          select session_id as id, max(not is_gone and not is_imported) as has_source
          from sources join pieces on source_id = sources.id
          where segment in (select value from json_each(${JSON.stringify(damaged.map(({ segment }) => segment))}))
          group by session_id order by session_id`,
      ),
    )
    if (sessions.length === 0) return
    const cause = `${damaged[0]?.path} is damaged or gone`
    const ids = sessions.map(({ id }) => id)
    return yield* sessions.some(({ has_source }) => has_source)
      ? new CorpusDamaged({ message: `${cause}; read the transcripts again`, hint: command`trace materialize --force` })
      : new CorpusDamaged({
          message: `${cause}, and no transcript is left of the ${counted(ids.length, "session")} in it; restore a backup, or give them up`,
          hint: command`trace forget ${ids} --force -m ${"its file was damaged"}`,
        })
  }).pipe(Effect.scoped)
