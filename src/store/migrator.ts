import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { StoreNewer, StoreUnusable } from "../contract/mod.ts"
import { findColumn, findValue, type Query, Text } from "./rows.ts"

/** Once released, a migration never changes: a later one amends it. */
export interface Migration {
  readonly name: string
  /** Each is written once, with SQLite's column types, or else for each dialect that needs it. */
  readonly statements: ReadonlyArray<string | { readonly sqlite?: string; readonly pg?: string }>
  /** Tables that only index others. A restore does not copy them, but builds them again. */
  readonly indexTables?: ReadonlyArray<string>
}

/** Orlop's tables keep apart from whatever else a PostgreSQL database holds. */
export const POSTGRES_SCHEMA = "orlop"

/** The types that hold and sort as SQLite's do: 64-bit numbers, and text in the order of its bytes. */
const POSTGRES_TYPES: Readonly<Record<string, string>> = {
  text: 'text collate "C"',
  integer: "bigint",
  real: "double precision",
  blob: "bytea",
}

const COLUMN_TYPE = /(?<=(?:[(,]|add column)\s*\w+\s+)(?:text|integer|real|blob)(?=[\s,)]|$)/g

const inDialect = (sql: SqlClient, statement: Migration["statements"][number]): string | undefined =>
  sql.onDialectOrElse({
    pg: () =>
      (typeof statement === "string" ? statement : statement.pg)?.replace(
        COLUMN_TYPE,
        (type) => POSTGRES_TYPES[type] ?? type,
      ),
    orElse: () => (typeof statement === "string" ? statement : statement.sqlite),
  })

const preparePostgres = (sql: SqlClient): Query<void, StoreUnusable> =>
  Effect.gen(function* () {
    const encoding = yield* findValue(Text)`select current_setting('server_encoding')`
    if (encoding !== "UTF8") {
      return yield* new StoreUnusable({
        message: `the database's encoding is ${encoding}, which cannot hold all text; create one with ENCODING 'UTF8'`,
      })
    }
    // Creating a schema takes a right that the owner of one made for it need not have.
    const found = yield* sql`select 1 from pg_namespace where nspname = ${POSTGRES_SCHEMA}`
    if (found.length === 0) yield* sql`create schema ${sql(POSTGRES_SCHEMA)}`
  })

export const MIGRATIONS_TABLE = "create table if not exists migrations (name text primary key)"

type Migrating<A> = Effect.Effect<A, SqlError | StoreNewer | StoreUnusable, SqlClient>

export const pendingMigrations = (known: ReadonlyArray<Migration>): Migrating<ReadonlyArray<Migration>> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const table = yield* sql.onDialectOrElse({
      pg: () => sql`select 1 from pg_tables where schemaname = ${POSTGRES_SCHEMA} and tablename = 'migrations'`,
      orElse: () => sql`select 1 from sqlite_master where name = 'migrations'`,
    })
    if (table.length === 0) return known
    const applied = yield* findColumn(Text)`select name from migrations`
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
    yield* sql.onDialectOrElse({ pg: () => preparePostgres(sql), orElse: () => Effect.void })
    yield* sql.unsafe(MIGRATIONS_TABLE)
    for (const { name, statements } of pending) {
      for (const statement of statements.flatMap((each) => inDialect(sql, each) ?? [])) yield* sql.unsafe(statement)
      yield* sql`insert into migrations (name) values (${name})`
    }
    return pending.map(({ name }) => name)
  })
