import { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { didYouMean, nearMatches } from "../../contract/mod.ts"
import { isoNow, isoTime } from "../../platform/mod.ts"
import {
  cellReader,
  decoding,
  findColumn,
  findNumber,
  insertAll,
  json,
  limitTo,
  type Query,
  query,
  replacing,
  Text,
} from "../../store/mod.ts"
import { UnknownId } from "../errors.ts"

const MOST_REMEMBERED = 1000

/** Decodes the small records that are read every cycle and seldom change, each only once. */
export const cachingReader = <A>(table: string, schema: Schema.Schema<A>): ((data: string) => A) => {
  const read = cellReader(json(schema), () => `a row of ${table}`)
  const known = new Map<string, A>()
  return (data) => {
    if (known.size > MOST_REMEMBERED) known.clear()
    const record = known.get(data) ?? read(data)
    known.set(data, record)
    return record
  }
}

interface Filter {
  readonly states?: ReadonlyArray<string>
  readonly subjects?: ReadonlyArray<string>
  /** Created at this instant or later. */
  readonly since?: number
  /** Only the newest so many. */
  readonly last?: number
}

/** Records whose ids count up: `goal-1`, `goal-2` in `engine_goals`. Lists are oldest first. */
export interface Table<A> {
  readonly name: string
  readonly read: (data: string) => A
  readonly add: (fields: Omit<A, "id" | "created_at">) => Query<A>
  readonly save: (record: A) => Query<A>
  readonly find: (id: string | null) => Query<A | undefined>
  /** For an id that a caller gave. */
  readonly get: (id: string) => Query<A, UnknownId>
  /** For an id that another record holds. Records are never deleted, so its absence is a defect. */
  readonly load: (id: string) => Query<A>
  readonly list: (filter?: Filter) => Query<ReadonlyArray<A>>
  readonly after: (id: string | null, limit: number) => Query<ReadonlyArray<A>>
}

export const table = <A extends { readonly id: string; readonly created_at: string }>(definition: {
  readonly name: string
  readonly schema: Schema.Schema<A>
  /** The two indexed columns that `list` filters by. */
  readonly keys: (record: A) => readonly [state: string, subject: string]
  /** The command that an unknown id's error hints at. */
  readonly listing: string
}): Table<A> => {
  const { name, schema, keys } = definition
  const prefix = name.slice(name.lastIndexOf("_") + 1, -1)
  const read = cachingReader(name, schema)
  const decode = Schema.decodeUnknownSync(schema)
  const idPattern = new RegExp(`^${prefix}-(\\d{1,9})$`, "i")
  const numberOf = (id: string | null) => Number(idPattern.exec(id?.trim() ?? "")?.[1] ?? 0)

  const save = (record: A) => {
    const [state, subject] = keys(record)
    const row = {
      seq: numberOf(record.id),
      state,
      subject,
      created_at: record.created_at,
      data: JSON.stringify(record),
    }
    return Effect.as(insertAll(name, [row], replacing("seq", ["state", "data"])), record)
  }

  const where = (build: (sql: SqlClient) => Fragment) =>
    Effect.flatMap(
      query((sql) => findColumn(Text)`select data from ${sql(name)} where ${build(sql)}`),
      (rows) => decoding(() => rows.map(read)),
    )

  const find = (id: string | null) => {
    if (id === null) return Effect.succeed(undefined)
    const found = where((sql) => sql`seq = ${numberOf(id)}`)
    return Effect.map(found, ([record]) => record)
  }

  const list = ({ states, subjects, since, last }: Filter = {}) =>
    where((sql) => {
      const conditions = sql.and([
        ...(states ? [sql.in("state", states)] : []),
        ...(subjects ? [sql.in("subject", subjects)] : []),
        ...(since === undefined ? [] : [sql`created_at >= ${isoTime(since)}`]),
      ])

      return sql`${conditions} order by seq desc ${limitTo(sql, last)}`
    }).pipe(Effect.map((records) => records.reverse()))

  const get = Effect.fnUntraced(function* (id: string) {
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
    after: (id, limit) => where((sql) => sql`seq > ${numberOf(id)} order by seq limit ${limit}`),
    add: Effect.fnUntraced(function* (fields) {
      const sql = yield* SqlClient
      const last = yield* findNumber`select max(seq) from ${sql(name)}`
      const id = `${prefix}-${last + 1}`
      return yield* save(decode({ ...fields, id, created_at: yield* isoNow }))
    }),
  }
}
