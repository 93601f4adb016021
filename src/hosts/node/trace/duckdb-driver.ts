// DuckDB behind plain promises. A query's process loads this too, and starts sooner without Effect.
import type * as DuckDb from "@duckdb/node-api"
import type { Parameters } from "../../../trace/sql/duckdb.ts"

/** One connection to an empty database, in this process or in another. */
export interface Driver {
  readonly run: (sql: string, parameters: Parameters) => Promise<void>
  /** Starts a query, and gives its columns' names. */
  readonly start: (sql: string, parameters: Parameters) => Promise<ReadonlyArray<string>>
  /** The next rows of the query last started. There are none once it has ended. */
  readonly next: () => Promise<ReadonlyArray<ReadonlyArray<unknown>>>
  /** Makes the call under way fail. */
  readonly interrupt: () => void
}

export interface OpenDriver extends Driver {
  readonly close: () => void
}

/** Plain JSON, with integers as numbers wherever a number holds them exactly, and times in ISO 8601. */
const jsonConverter = (duck: typeof DuckDb): DuckDb.DuckDBValueConverter<DuckDb.Json> => {
  const { TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMP_NS, TIMESTAMP_TZ, INTERVAL } = duck.DuckDBTypeId
  const times = new Set([TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMP_NS, TIMESTAMP_TZ])
  return (value, type, nested) => {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
    if (value instanceof duck.DuckDBDecimalValue) return value.toDouble()
    if (type.typeId === INTERVAL) return String(value)
    if (!times.has(type.typeId) || /infinity$/.test(String(value)))
      return duck.JsonDuckDBValueConverter(value, type, nested)
    const instant = duck.JSDuckDBValueConverter(value, type, duck.JSDuckDBValueConverter)
    return instant instanceof Date ? instant.toJSON() : String(value)
  }
}

const bound = (parameters: Parameters) => (parameters.length > 0 ? [...parameters] : undefined)

/** Loaded on demand, since most commands never need it. */
export const loadDuckDb = (): Promise<typeof DuckDb> => import("@duckdb/node-api")

export const openDriver = async (
  memoryMb: number,
  define?: (duck: typeof DuckDb, connection: DuckDb.DuckDBConnection) => void,
): Promise<OpenDriver> => {
  const duck = await loadDuckDb()
  const converter = jsonConverter(duck)
  const instance = await duck.DuckDBInstance.create(":memory:", {
    memory_limit: `${memoryMb}MB`,
    temp_directory: "",
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
  })
  const connection = await instance.connect()
  define?.(duck, connection)
  let result: DuckDb.DuckDBResult | undefined
  return {
    run: async (sql, parameters) => void (await connection.run(sql, bound(parameters))),
    start: async (sql, parameters) => {
      result = await connection.stream(sql, bound(parameters))
      return result.deduplicatedColumnNames()
    },
    next: async () => (await result?.fetchChunk())?.convertRows(converter) ?? [],
    interrupt: () => connection.interrupt(),
    close: () => {
      connection.closeSync()
      instance.closeSync()
    },
  }
}
