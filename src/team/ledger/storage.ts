// The ledger's tables. Each function is a transaction's body.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { isoNow } from "../../platform/mod.ts"
import {
  findAll,
  findColumn,
  findNumber,
  findOne,
  Ids,
  insertAll,
  json,
  jsonList,
  Num,
  type Query,
  query,
  type RowOf,
  Text,
  TextOrNull,
  upsert,
} from "../../store/mod.ts"
import { LedgerSourceNotFound } from "../errors.ts"
import { type LedgerEvent, LedgerSource, type NewEvent, type Page, Payload } from "./event.ts"

const StoredSource = {
  ...Struct.pick(LedgerSource.fields, "source_id", "provider", "display_name", "heard_at"),
  project_id: Text,
  /** What GitHub signs with. A signature cannot be checked against a hash of it. */
  secret: TextOrNull,
  /** The commit whose whole history is in the ledger. */
  head: TextOrNull,
}
export type StoredSource = RowOf<typeof StoredSource>

export const sourceWithId = (id: string): Query<StoredSource | undefined> =>
  findOne(StoredSource)`select * from ledger_sources where source_id = ${id}`

const sourcesOf = (project: string) =>
  findAll(StoredSource)`select * from ledger_sources where project_id = ${project} order by display_name, provider`

export const viewOf = ({ source_id, provider, display_name, heard_at }: StoredSource): Query<LedgerSource> =>
  Effect.map(findNumber`select count(*) as events from ledger_events where source_id = ${source_id}`, (events) => ({
    source_id,
    provider,
    display_name,
    connected: heard_at !== null,
    heard_at,
    events,
  }))

export const listSources = (project: string): Query<ReadonlyArray<LedgerSource>> =>
  Effect.flatMap(sourcesOf(project), Effect.forEach(viewOf))

/** By id, or by a name or provider that only one source has. */
export const findSource = (project: string, ref: string): Query<StoredSource, LedgerSourceNotFound> =>
  Effect.flatMap(sourcesOf(project), (sources) => {
    const namesOf = ({ source_id, display_name, provider }: StoredSource) => [source_id, display_name, provider]
    const found = sources.filter((source) => namesOf(source).includes(ref.trim().toLowerCase()))
    if (found[0] && found.length === 1) return Effect.succeed(found[0])
    const near = found.length > 1 ? found.map(({ source_id }) => source_id) : nearMatches(ref, sources.flatMap(namesOf))
    return new LedgerSourceNotFound({
      message: `no one source of the ledger is named ${ref}${didYouMean(near)}`,
      hint: command`ledger sources list`,
    })
  })

export const ensureSource = Effect.fnUntraced(function* (
  project_id: string,
  provider: StoredSource["provider"],
  name: string,
) {
  const display_name = name.trim().toLowerCase()
  const known = (yield* sourcesOf(project_id)).find(
    (each) => each.provider === provider && each.display_name === display_name,
  )
  if (known) return known
  const source_id = `lsrc_${yield* (yield* Ids).hex(12)}`
  const source = { source_id, project_id, provider, display_name, secret: null, head: null, heard_at: null }
  yield* insertAll("ledger_sources", [source])
  return source
})

export const updateSource = (
  { source_id }: StoredSource,
  changes: Partial<Pick<StoredSource, "secret" | "head" | "heard_at">>,
): Query<void> => query((sql) => sql`update ledger_sources set ${sql.update(changes)} where source_id = ${source_id}`)

export const removeSource = Effect.fnUntraced(function* ({
  source_id,
}: Pick<StoredSource, "source_id">): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  for (const table of ["ledger_cursors", "ledger_events", "ledger_sources"])
    yield* sql`delete from ${sql(table)} where source_id = ${source_id}`
})

/** Adds the events that the source does not have, and counts them. The caller holds the project's write lock. */
export const append = Effect.fnUntraced(function* (
  source: StoredSource,
  events: ReadonlyArray<NewEvent>,
): Effect.fn.Return<number, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const { project_id, source_id } = source
  const fresh = new Map(events.map((event) => [event.event_id, event]))
  const known = yield* findColumn(Text)`
      select event_id from ledger_events where source_id = ${source_id} and event_id in ${jsonList(sql, fresh.keys())}`
  for (const event_id of known) fresh.delete(event_id)
  const last = yield* findNumber`select max(seq) from ledger_events where project_id = ${project_id}`
  const rows = Array.from(fresh.values(), (event, at) => ({
    ...{ ...event, project_id, source_id },
    seq: last + at + 1,
    payload: JSON.stringify(event.payload),
  }))
  yield* insertAll("ledger_events", rows)
  yield* updateSource(source, { heard_at: yield* isoNow })
  return rows.length
})

export interface Search {
  readonly source_id: string | null
  readonly after: number
  readonly since?: string | undefined
  readonly until?: string | undefined
  readonly matches: (event: LedgerEvent) => boolean
  readonly limit: number
}

const SCAN = 500
const StoredEvent = {
  seq: Num,
  event_id: Text,
  source_id: Text,
  provider: StoredSource.provider,
  kind: Text,
  occurred_at: Text,
  payload: json(Payload),
}

/** In order of arrival, so that an event which comes late is never behind a cursor. */
export const readPage = Effect.fnUntraced(function* (
  project: string,
  { source_id, since, until, matches, limit, after }: Search,
): Effect.fn.Return<Page, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const conditions = [
    sql`ledger_events.project_id = ${project}`,
    source_id !== null && sql`source_id = ${source_id}`,
    since !== undefined && sql`occurred_at >= ${since}`,
    until !== undefined && sql`occurred_at < ${until}`,
  ].filter((condition) => condition !== false)
  const events: Array<LedgerEvent> = []
  let position = after
  const page = (has_more: boolean): Page => ({
    events,
    next_cursor: { source_id, token: String(position) },
    has_more,
  })
  for (;;) {
    const rows = yield* findAll(StoredEvent)`
        select seq, event_id, source_id, provider, kind, occurred_at, payload
        from ledger_events join ledger_sources using (source_id)
        where ${sql.and(conditions)} and seq > ${position} order by seq limit ${SCAN}`
    for (const { seq, ...event } of rows) {
      if (matches(event)) {
        if (events.length === limit) return page(true)
        events.push(event)
      }
      position = seq
    }
    if (rows.length < SCAN) return page(false)
  }
})

/** Each filter has its own, so that what one pull skips is still there for another. */
export interface CursorName {
  readonly project_id: string
  readonly source_id: string
  readonly terms: string
}

export const cursorAt = ({ project_id, source_id, terms }: CursorName): Query<number> =>
  findNumber`select seq from ledger_cursors where project_id = ${project_id} and source_id = ${source_id} and terms = ${terms}`

export const saveCursor = (name: CursorName, seq: number): Query<void> =>
  upsert("ledger_cursors", "project_id, source_id, terms", { ...name, seq })
