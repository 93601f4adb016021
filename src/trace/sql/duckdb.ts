import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { EngineFailed, QueriesBusy } from "../errors.ts"

export type Parameters = ReadonlyArray<string | number | null>

export interface Connection {
  readonly run: (sql: string, parameters?: Parameters) => Effect.Effect<void, EngineFailed>
  /** Hands over a query's rows, as JSON values, some two thousand at a time. Gives the columns' names. */
  readonly stream: <E, R>(
    sql: string,
    parameters: Parameters,
    each: (rows: ReadonlyArray<ReadonlyArray<unknown>>, columns: ReadonlyArray<string>) => Effect.Effect<unknown, E, R>,
  ) => Effect.Effect<ReadonlyArray<string>, EngineFailed | E, R>
}

export interface ConnectionApart extends Connection {
  /** Redacting a large answer can take longer than finding it, so that too is done where it can be stopped. */
  readonly streamRedacted: Connection["stream"]
}

/** DuckDB, in memory. It holds no data of its own: each connection starts empty and reads Parquet files. */
export class DuckDb extends Context.Tag("orlop/DuckDb")<
  DuckDb,
  {
    /** For Orlop's own SQL. */
    readonly connect: (memoryMb: number) => Effect.Effect<Connection, never, Scope.Scope>
    /**
     * For a user's SQL: in a process of its own, which is killed when it is interrupted or passes `memoryMb`.
     * Only a few run at once, and another waits up to `patienceMs` for its turn.
     */
    readonly connectApart: (
      memoryMb: number,
      patienceMs: number,
    ) => Effect.Effect<ConnectionApart, QueriesBusy | EngineFailed, Scope.Scope>
    /** Starts the process for a `connectApart` that is about to come, so that it loads while other work is done. */
    readonly prepareApart: Effect.Effect<void>
  }
>() {}

const UPKEEP_MEMORY_MB = 1000

/** For work on the corpus's own files, which must not fail because a user allows queries little. */
export const connectForUpkeep = Effect.flatMap(DuckDb, ({ connect }) => connect(UPKEEP_MEMORY_MB))

/** All of a query's rows. */
export const rowsOf = (connection: Connection, sql: string, parameters: Parameters = []) =>
  Effect.suspend(() => {
    const found: Array<ReadonlyArray<unknown>> = []
    const keep = (rows: Readonly<typeof found>) => Effect.sync(() => found.push(...rows))
    return Effect.as(connection.stream(sql, parameters, keep), found)
  })

/** A string literal, for the places where DuckDB takes no parameter. */
export const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`

export const parquetFiles = (paths: ReadonlyArray<string>): string =>
  `read_parquet([${paths.map(sqlText).join(", ")}], hive_partitioning = false)`

/** These take a JSON list as their parameter. */
export const LISTED = `(select unnest(from_json(?, '["VARCHAR"]')))`
export const OF_SESSIONS = `session_id in ${LISTED}`
