import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { didYouMean, nearMatches } from "../../contract/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { limitTo } from "../../store/mod.ts"
import { UnknownId } from "../errors.ts"

export type Sql<A, E = never> = Effect.Effect<A, E | SqlError, SqlClient>

export interface Row {
  readonly data: string
}

export const reader = <A>(schema: Schema.Schema<A>): ((row: Row) => A) => {
  const decode = Schema.decodeUnknownSync(schema)
  return ({ data }) => decode(JSON.parse(data))
}

const MOST_REMEMBERED = 1000

/** As `reader`, for small records that are read every cycle and seldom change. */
export const cachingReader = <A>(schema: Schema.Schema<A>): ((row: Row) => A) => {
  const read = reader(schema)
  const known = new Map<string, A>()
  return (row) => {
    if (known.size > MOST_REMEMBERED) known.clear()
    const record = known.get(row.data) ?? read(row)
    known.set(row.data, record)
    return record
  }
}

interface Filter {
  readonly states?: ReadonlyArray<string> | undefined
  readonly subjects?: ReadonlyArray<string>
  /** Created at this instant or later. */
  readonly since?: number
  /** Only the newest so many. */
  readonly last?: number
}

/** Records whose ids count up: `goal-1`, `goal-2`. Lists are oldest first. */
export interface Table<A> {
  readonly name: string
  readonly read: (row: Row) => A
  readonly add: (fields: Omit<A, "id" | "created_at">) => Sql<A>
  readonly save: (record: A) => Sql<A>
  readonly find: (id: string | null) => Sql<A | undefined>
  /** For an id that a caller gave. */
  readonly get: (id: string) => Sql<A, UnknownId>
  /** For an id that another record holds. Records are never deleted, so its absence is a defect. */
  readonly load: (id: string) => Sql<A>
  readonly list: (filter?: Filter) => Sql<ReadonlyArray<A>>
  readonly after: (id: string | null, limit: number) => Sql<ReadonlyArray<A>>
}

export const table = <A extends { readonly id: string; readonly created_at: string }>(definition: {
  readonly name: string
  readonly prefix: string
  readonly schema: Schema.Schema<A>
  readonly keys: (record: A) => readonly [state: string, subject: string]
  readonly listing: string
}): Table<A> => {
  const { name, prefix, schema, keys } = definition
  const read = cachingReader(schema)
  const decode = Schema.decodeUnknownSync(schema)
  const idPattern = new RegExp(`^${prefix}-(\\d{1,9})$`, "i")
  const numberOf = (id: string | null) => Number(idPattern.exec(id?.trim() ?? "")?.[1] ?? 0)

  const save = (record: A) =>
    Effect.flatMap(SqlClient, (sql) => {
      const [state, subject] = keys(record)
      return sql`insert into ${sql(name)} (seq, state, subject, created_at, data)
        values (${numberOf(record.id)}, ${state}, ${subject}, ${record.created_at}, ${JSON.stringify(record)})
        on conflict (seq) do update set state = excluded.state, data = excluded.data`
    }).pipe(Effect.as(record))

  const where = (build: (sql: SqlClient) => Sql<ReadonlyArray<Row>>) =>
    Effect.map(Effect.flatMap(SqlClient, build), (rows) => rows.map(read))

  const find = (id: string | null) =>
    id === null
      ? Effect.succeed(undefined)
      : Effect.map(
          where((sql) => sql<Row>`select data from ${sql(name)} where seq = ${numberOf(id)}`),
          ([record]) => record,
        )

  const list = ({ states, subjects, since, last }: Filter = {}) =>
    where((sql) => {
      const conditions = sql.and([
        ...(states ? [sql.in("state", states)] : []),
        ...(subjects ? [sql.in("subject", subjects)] : []),
        ...(since === undefined ? [] : [sql`created_at >= ${isoTime(since)}`]),
      ])

      return sql<Row>`select data from ${sql(name)} where ${conditions} order by seq desc ${limitTo(sql, last)}`
    }).pipe(Effect.map((records) => records.reverse()))

  const get = (id: string) =>
    Effect.gen(function* () {
      const record = yield* find(id)
      if (record) return record
      const recent = (yield* list({ last: 50 })).map((each) => each.id).reverse()
      return yield* new UnknownId({
        message: `there is no ${prefix} ${id}${didYouMean(nearMatches(id, recent))}`,
        hint: definition.listing,
      })
    })

  return {
    name,
    read,
    find,
    get,
    list,
    load: (id) => Effect.catchTag(get(id), "unknown_id", Effect.die),
    save,
    after: (id, limit) =>
      where((sql) => sql<Row>`select data from ${sql(name)} where seq > ${numberOf(id)} order by seq limit ${limit}`),
    add: (fields) =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        const [last] = yield* sql<{ seq: number | null }>`select max(seq) as seq from ${sql(name)}`
        const id = `${prefix}-${(last?.seq ?? 0) + 1}`
        return yield* save(decode({ ...fields, id, created_at: isoTime(yield* Clock.currentTimeMillis) }))
      }),
  }
}
