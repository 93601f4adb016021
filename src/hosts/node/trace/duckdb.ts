import { createRequire } from "node:module"
import type * as DuckDb from "@duckdb/node-api"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { messageOf } from "../../../contract/mod.ts"
import { type Connection, EngineFailed, type Parameters, Warehouse } from "../../../trace/sql/warehouse.ts"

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

const connectionOn = (duck: typeof DuckDb, connection: DuckDb.DuckDBConnection): Connection => {
  const converter = jsonConverter(duck)
  const attempt = <A>(work: () => Promise<A>): Effect.Effect<A, EngineFailed> =>
    Effect.async((resume) => {
      const settled = work().then(
        (value) => resume(Effect.succeed(value)),
        (cause) => resume(new EngineFailed({ message: messageOf(cause) })),
      )
      return Effect.promise(() => {
        connection.interrupt()
        return settled
      })
    })
  const bound = (parameters: Parameters) => (parameters.length > 0 ? [...parameters] : undefined)
  const run: Connection["run"] = (sql, parameters = []) =>
    Effect.asVoid(attempt(() => connection.run(sql, bound(parameters))))
  return {
    run,
    stream: (sql, parameters, each) =>
      Effect.gen(function* () {
        yield* run("begin")
        const result = yield* attempt(() => connection.stream(sql, bound(parameters)))
        const columns = result.deduplicatedColumnNames()
        for (;;) {
          const chunk = yield* attempt(() => result.fetchChunk())
          if (!chunk || chunk.rowCount === 0) break
          yield* each(chunk.convertRows(converter), columns)
        }
        // A stream that fails part-way just ends. Only its aborted transaction tells, and only a plain run says why.
        yield* Effect.tapError(run("select 1"), () => Effect.zipRight(run("rollback"), run(sql, parameters)))
        return columns
      }).pipe(Effect.ensuring(Effect.ignore(run("rollback")))),
  }
}

export const layerWarehouse: Layer.Layer<Warehouse> = Layer.succeed(Warehouse, {
  connect: (memoryMb) =>
    Effect.gen(function* () {
      // Loaded here, and not by `import`: it takes longer than a whole short command.
      const duck: typeof DuckDb = createRequire(import.meta.url)("@duckdb/node-api")
      const instance = yield* Effect.acquireRelease(
        Effect.promise(() =>
          duck.DuckDBInstance.create(":memory:", {
            memory_limit: `${memoryMb}MB`,
            temp_directory: "",
            autoinstall_known_extensions: "false",
            autoload_known_extensions: "false",
          }),
        ),
        (opened) => Effect.sync(() => opened.closeSync()),
      )
      const connection = yield* Effect.acquireRelease(
        Effect.promise(() => instance.connect()),
        (opened) => Effect.sync(() => opened.closeSync()),
      )
      return connectionOn(duck, connection)
    }),
})
