import { SqlClient } from "@effect/sql/SqlClient"
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import * as Effect from "effect/Effect"
import { expect } from "vitest"

/** Writes to `db` inside a transaction of an app's own client, and the other way round. Both have a table `notes`. */
export const keepsApartFromApp = (db, insert, texts) =>
  Effect.gen(function* () {
    const app = yield* SqlClient
    yield* app`create table notes (text text, size integer)`
    const both = (text) =>
      db.write(Effect.zipRight(insert(`Orlop ${text}`), app`insert into notes values (${text}, 0)`))
    yield* Effect.flip(app.withTransaction(Effect.zipRight(both("undone"), Effect.fail("no"))))
    yield* app.withTransaction(both("inside"))
    yield* both("outside")
    expect(yield* db.read(texts)).toEqual(["Orlop inside", "Orlop outside", "Orlop undone"])
    expect(yield* texts).toEqual(["inside", "outside"])
  }).pipe(Effect.provide(SqliteClient.layer({ filename: ":memory:" })))
