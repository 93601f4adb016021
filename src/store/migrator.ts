import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { StoreNewer } from "./errors.ts"

/** Once released, a migration never changes: a later one amends it. */
export interface Migration {
  readonly name: string
  readonly statements: ReadonlyArray<string>
}

type Migrating<A> = Effect.Effect<A, SqlError | StoreNewer, SqlClient>

export const pendingMigrations = (known: ReadonlyArray<Migration>): Migrating<ReadonlyArray<Migration>> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const ledger = yield* sql`select 1 from sqlite_master where name = 'migrations'`
    if (ledger.length === 0) return known
    const applied = (yield* sql<{ name: string }>`select name from migrations`).map(({ name }) => name)
    const unknown = applied.filter((name) => !known.some((migration) => migration.name === name))
    if (unknown.length > 0) {
      return yield* new StoreNewer({
        message: "the database was written by a newer Orlop; upgrade Orlop to open it",
        missing: unknown.map((name) => `migration ${name}`),
      })
    }
    return known.filter(({ name }) => !applied.includes(name))
  })

/** Run it in a write transaction: of several processes that race, the later ones then find nothing to do. */
export const applyMigrations = (known: ReadonlyArray<Migration>): Migrating<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const pending = yield* pendingMigrations(known)
    yield* sql`create table if not exists migrations (name text primary key)`
    for (const { name, statements } of pending) {
      for (const statement of statements) yield* sql.unsafe(statement)
      yield* sql`insert into migrations (name) values (${name})`
    }
    return pending.map(({ name }) => name)
  })
