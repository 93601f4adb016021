import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { messageOf } from "../../../contract/mod.ts"
import { EngineFailed } from "../../../trace/mod.ts"
import { type Connection, DuckDb } from "../../../trace/sql/duckdb.ts"
import { type Driver, openDriver } from "./duckdb-driver.ts"

const INTERRUPT_EVERY_MS = 20

const connectionOn = (driver: Driver): Connection => {
  const attempt = <A>(work: () => Promise<A>): Effect.Effect<A, EngineFailed> =>
    Effect.async((resume) => {
      const settled = work().then(
        (value) => resume(Effect.succeed(value)),
        (cause) => resume(new EngineFailed({ message: messageOf(cause) })),
      )
      return Effect.promise(() => {
        driver.interrupt()
        // DuckDB forgets an interrupt each time that it begins a statement.
        const again = setInterval(driver.interrupt, INTERRUPT_EVERY_MS)
        return settled.finally(() => clearInterval(again))
      })
    })
  const run: Connection["run"] = (sql, parameters = []) => attempt(() => driver.run(sql, parameters))
  return {
    run,
    stream: (sql, parameters, each) =>
      Effect.gen(function* () {
        yield* run("begin")
        const columns = yield* attempt(() => driver.start(sql, parameters))
        for (let rows = yield* attempt(driver.next); rows.length > 0; rows = yield* attempt(driver.next))
          yield* each(rows, columns)
        // A stream that fails part-way just ends. Only its aborted transaction tells, and only a plain run says why.
        yield* Effect.tapError(run("select 1"), () => Effect.zipRight(run("rollback"), run(sql, parameters)))
        return columns
      }).pipe(
        // A rollback waits for the query's threads, so it must be possible to give up on it too.
        Effect.ensuring(Effect.interruptible(Effect.ignore(run("rollback")))),
      ),
  }
}

const loadPool = Effect.promise(() => import("./query/pool.ts"))

export const layerDuckDb: Layer.Layer<DuckDb> = Layer.succeed(DuckDb, {
  connect: (memoryMb) =>
    Effect.acquireRelease(
      Effect.promise(() => openDriver(memoryMb)),
      ({ close }) => Effect.sync(close),
    ).pipe(Effect.map(connectionOn)),
  prepareApart: Effect.map(loadPool, ({ startSpare }) => startSpare()),
  connectApart: (memoryMb, patienceMs) =>
    loadPool.pipe(
      Effect.flatMap(({ driverApart }) => driverApart(memoryMb, patienceMs)),
      Effect.map((driver) => ({
        ...connectionOn(driver),
        streamRedacted: connectionOn({ ...driver, next: driver.nextRedacted }).stream,
      })),
    ),
})
