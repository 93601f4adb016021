import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerDuckDb } from "../../src/hosts/node/trace/duckdb.ts"
import { DuckDb } from "../../src/trace/mod.ts"
import { cellSize } from "../../src/trace/sql/limits.ts"
import { answer, orlop } from "../support/cli.ts"
import { jsonServer } from "../support/json-server.ts"
import { onMachine } from "./fixtures.ts"

it.effect(
  "a query on Trino that passes its time is cancelled there",
  onMachine(function* () {
    const trino = yield* Effect.promise(() => jsonServer(({ url }) => [200, { nextUri: `${url.origin}/page` }]))
    yield* answer(["config", "set", "trino.url", trino.url])
    yield* answer(["config", "set", "trace.query_seconds", "1"])
    expect(yield* orlop(["trace", "query", "--engine", "trino", "select 1"])).toMatchObject({
      exitCode: 65,
      json: { error: "query_too_slow" },
    })
    expect(trino.requests.filter(({ method }) => method === "DELETE")).toHaveLength(1)
  }),
)

it.effect(
  "an answer of empty cells is too large if its columns' names make it so",
  onMachine(function* () {
    const query = `select '' as ${"n".repeat(100_000)} from range(10000)`
    expect(yield* orlop(["trace", "query", query])).toMatchObject({ exitCode: 65, json: { error: "query_too_large" } })
  }),
)

it("a cell of many empty items counts for the memory that they take", () => {
  expect(cellSize(Array.from({ length: 1000 }, () => []))).toBeGreaterThan(32_000)
  expect(cellSize({ list: ["x".repeat(5000)] })).toBeGreaterThan(5000)
})

it.effect(
  "a secret that a query puts together is redacted, whichever engine answers",
  onMachine(function* () {
    const secret = `ghp_${"a1B2".repeat(9)}`
    const page = { columns: [{ name: "made", type: "varchar" }], data: [[secret]] }
    const trino = yield* Effect.promise(() => jsonServer(() => [200, page]))
    yield* answer(["config", "set", "trino.url", trino.url])
    for (const engine of ["duckdb", "trino"]) {
      const asking = ["trace", "query", "--engine", engine, "select 'ghp_' || repeat('a1B2', 9) as made"]
      expect(yield* answer(asking)).toEqual([{ made: "[redacted]" }])
      expect(yield* answer([...asking, "--raw"])).toEqual([{ made: secret }])
    }
  }),
)

it.scoped("an answer is redacted in the query's own process, which its limits can stop", () =>
  Effect.gen(function* () {
    const { streamRedacted } = yield* (yield* DuckDb).connectApart(64, 60_000)
    const rows: Array<unknown> = []
    yield* streamRedacted("select ['password=' || 'hunter2Abc9']", [], (batch) => Effect.succeed(rows.push(...batch)))
    expect(rows).toEqual([[["password=[redacted]"]]])
  }).pipe(Effect.provide(layerDuckDb)),
)

it.scoped("a fifth query waits for its turn, and no longer than its patience", () =>
  Effect.gen(function* () {
    const { connectApart } = yield* DuckDb
    const four = Effect.replicateEffect(connectApart(64, 60_000), 4, { concurrency: 4 })
    const refusal = yield* Effect.scoped(Effect.zipRight(four, Effect.flip(Effect.scoped(connectApart(64, 10)))))
    expect(refusal).toMatchObject({ _tag: "queries_busy", errorClass: "unavailable" })
    yield* (yield* connectApart(64, 60_000)).run("select 1")
  }).pipe(Effect.provide(layerDuckDb)),
)
