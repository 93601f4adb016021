// How every system reads rows: a statement is tagged with the Schemas of its columns, and each cell is decoded.

import { SqlClient } from "@effect/sql/SqlClient"
import type { Connection } from "@effect/sql/SqlConnection"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { StoreDamaged } from "../contract/mod.ts"

/** SQL that is still to be run in a transaction. */
export type Query<A = void, E = never, R = never> = Effect.Effect<A, E | SqlError, SqlClient | R>

/** For a write, or for a read that needs the client to build a fragment. */
export const query = <A, E, R>(build: (sql: SqlClient) => Effect.Effect<A, E, R>): Effect.Effect<A, E, R | SqlClient> =>
  Effect.flatMap(SqlClient, build)

export const Text = Schema.String
export const TextOrNull = Schema.NullOr(Text)
/** PostgreSQL sends its widest numbers, such as a sum of bigints, as text. */
export const Num = Schema.Union(Schema.Number, Schema.NumberFromString)
export const NumOrNull = Schema.NullOr(Num)
export const Flag = Schema.transform(Num, Schema.Boolean, { decode: Boolean, encode: Number })
export const Bytes = Schema.Uint8ArrayFromSelf

const JsonText = Schema.parseJson()

export const json = <A, I>(schema: Schema.Schema<A, I>): Schema.Schema<A, string> => Schema.compose(JsonText, schema)

/** Checks nothing. Only for what Orlop wrote itself and reads on a hot or bulk path: `json(trusted<Task>())`. */
export const trusted = <A>(): Schema.Schema<A> => Schema.Any

/** The fields of a Struct, without the Struct: a plain object costs nothing at start-up. */
type Columns = Readonly<Record<string, Schema.Schema.AnyNoContext>>

export type RowOf<C extends Columns> = { readonly [Name in keyof C]: Schema.Schema.Type<C[Name]> }

/** The cause of an `SqlError` that a transaction reports as `store_damaged`. It never quotes the cell. */
export class DamagedRow extends Error {
  in(location: string, remedy: string): StoreDamaged {
    return new StoreDamaged({ message: `${location} is damaged (${this.message}); ${remedy}` })
  }
}

/** Decodes a cell, or throws a `DamagedRow` that says where it is. */
export const cellReader = <A, I>(schema: Schema.Schema<A, I>, where: () => string): ((cell: unknown) => A) => {
  const decode = ParseResult.decodeUnknownEither(schema)
  const damaged = () => new DamagedRow(`${where()} cannot be read`)
  return (cell) => Either.getOrThrowWith(decode(cell), damaged)
}

/** Runs code that uses a `cellReader`. */
export const decoding = <A>(read: () => A): Effect.Effect<A, SqlError> =>
  Effect.try({ try: read, catch: (cause) => new SqlError({ cause }) })

const tableOf = (text: string): string => /\b(?:from|into|update)\s+"?(\w+)/.exec(text)?.[1] ?? "the database"

/** A tag for a statement, as `sql` is. */
type Find<A> = (strings: TemplateStringsArray, ...values: ReadonlyArray<unknown>) => Query<A>

/** The one connection of each of the store's clients. */
export const connections = new WeakMap<SqlClient, Connection>()

/** Reads go straight to the connection: the client's span and scope for each cost more than the read does. */
const finding =
  <A>(
    read: (connection: Connection, text: string, parameters: ReadonlyArray<unknown>) => Effect.Effect<A, SqlError>,
  ): Find<A> =>
  (strings, ...values) =>
    query((sql) => {
      const connection = connections.get(sql)
      return connection
        ? read(connection, ...sql(strings, ...values).compile())
        : Effect.dieMessage("not a store's client")
    })

const mapping =
  <A, B>(find: Find<A>, transform: (found: A) => B): Find<B> =>
  (...statement) =>
    Effect.map(find(...statement), transform)

/** Every row, with the columns named here and no others. */
export const findAll = <C extends Columns>(columns: C): Find<ReadonlyArray<RowOf<C>>> =>
  finding((connection, text, parameters) => {
    const readers = Object.entries(columns).map(([name, schema]) => ({
      name,
      read: cellReader(schema, () => `${name} in ${tableOf(text)}`),
    }))
    const decode = (stored: Readonly<Record<string, unknown>>) => {
      const row: Record<string, unknown> = {}
      for (const { name, read } of readers) row[name] = read(stored[name])
      return row as RowOf<C>
    }
    return Effect.flatMap(connection.execute(text, parameters, undefined), (rows) => decoding(() => rows.map(decode)))
  })

export const findOne = <C extends Columns>(columns: C): Find<RowOf<C> | undefined> =>
  mapping(findAll(columns), ([row]) => row)

/** The first column of every row. */
export const findColumn = <A, I>(schema: Schema.Schema<A, I>): Find<ReadonlyArray<A>> =>
  finding((connection, text, parameters) => {
    const read = cellReader(schema, () => `a row of ${tableOf(text)}`)
    return Effect.flatMap(connection.executeValues(text, parameters), (rows) =>
      decoding(() => rows.map(([cell]) => read(cell))),
    )
  })

export const findValue = <A, I>(schema: Schema.Schema<A, I>): Find<A | undefined> =>
  mapping(findColumn(schema), ([value]) => value)

/** A count, a sum or a maximum, which is 0 where there is none. */
export const findNumber: Find<number> = mapping(findValue(NumOrNull), (value) => value ?? 0)

export const hasRows: Find<boolean> = finding((connection, text, parameters) =>
  Effect.map(connection.execute(text, parameters, undefined), ({ length }) => length > 0),
)
