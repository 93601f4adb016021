import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../../contract/mod.ts"
import { jsonText, type Machine, unique } from "../../../platform/mod.ts"
import { findAll, findColumn, jsonList, Num, type Query, replacing, Text } from "../../../store/mod.ts"
import { loadAgents } from "../../agents/mod.ts"
import { placeOf } from "../../places/settle.ts"
import { bulkInsert } from "../../storage/bulk-insert.ts"
import type { Place } from "../../storage/selection.ts"
import { type Corpus, writeCatalog } from "../corpus.ts"
import type { JobResult, ReadFile, Segment } from "../job.ts"
import { READER_EDITION } from "../planning/reader-edition.ts"
import { keepEarlierVersions } from "./earlier-versions.ts"
import { contestedKeys, settleOwnership } from "./ownership.ts"
import { saveSessions } from "./session-rows.ts"
import { withUndoneResponses } from "./undone-responses.ts"

export const addSegments = (segments: ReadonlyArray<Segment>): Query =>
  bulkInsert(
    "segments",
    "name, tables, checksums, bytes, pieces, source_bytes",
    segments.map((each) => ({
      ...each,
      tables: each.tables.join(),
      checksums: each.checksums && jsonText(each.checksums),
    })),
  )

const SOURCE_COLUMNS = "agent, role, session_id, subagent, path, name, size, mtime, resume, meta, is_imported, edition"

/** Stores the files, and gives each one's id by its key. */
const saveSources = Effect.fnUntraced(function* (files: ReadonlyArray<ReadFile>) {
  const rows = files.map(({ file, resume, meta }) => ({
    ...file,
    session_id: file.session,
    resume: resume && jsonText(resume),
    meta,
    is_imported: file.isImported,
    edition: READER_EDITION,
  }))
  const update = `${replacing("key", SOURCE_COLUMNS.split(", "))}, is_gone = 0, expired_at = null`
  yield* bulkInsert("sources", `key, ${SOURCE_COLUMNS}`, rows, update)
  const saved = yield* findAll({ id: Num, key: Text })`
      select id, key from sources where key in (select value from json_each(${jsonText(rows.map(({ key }) => key))}))`
  return new Map(saved.map(({ id, key }) => [key, id]))
})

const replacePieces = Effect.fnUntraced(function* (files: ReadonlyArray<ReadFile>, ids: ReadonlyMap<string, number>) {
  const sql = yield* SqlClient
  const firstNew = files.flatMap(({ file, pieces, blobs }) =>
    pieces.length + blobs.length > 0 ? [[ids.get(file.key), pieces[0]?.ordinal ?? 0]] : [],
  )
  const replaced = sql`json_each(${jsonText(firstNew)}) cross join pieces on source_id = value ->> 0 and ordinal >= value ->> 1`
  yield* sql`delete from pieces where id in (select pieces.id from ${replaced})`
  yield* sql`delete from blobs where (source_id, ordinal) in (
      select source_id, ordinal from json_each(${jsonText(firstNew)})
      cross join blobs on source_id = value ->> 0 and ordinal >= value ->> 1)`

  const pieces = files.flatMap(({ file, pieces }) =>
    pieces.map((piece) => ({ ...piece, source_id: ids.get(file.key), session_id: file.session })),
  )
  yield* bulkInsert(
    "pieces",
    "id, source_id, ordinal, segment, bytes, facts",
    pieces.map((piece) => ({ ...piece, facts: jsonText({ ...piece.facts, cost_states: undefined }) })),
  )
  const outlines = pieces.flatMap(({ id, outline }) => (outline === undefined ? [] : [[id, outline]]))
  yield* bulkInsert("outlines", "piece, entries", outlines)
  const states = pieces.flatMap(({ id: piece, session_id, facts }) =>
    (facts.cost_states ?? []).map(({ opening, totals, ...times }, n) => ({
      piece,
      n,
      session_id,
      ...times,
      opening: jsonText(opening),
      totals: jsonText(totals),
    })),
  )
  yield* bulkInsert("cost_states", "piece, n, session_id, started, at, until, opening, totals", states)
  const blobs = files.flatMap(({ file, blobs }) => blobs.map((blob) => ({ ...blob, source_id: ids.get(file.key) })))
  yield* bulkInsert("blobs", "source_id, ordinal, path", blobs, "on conflict do nothing")
  yield* bulkInsert(
    "responses",
    `piece, seq, session_id, key, parent_key, ts, model, tier, input, output, cache_read, cache_creation,
        cache_creation_1h, searches, region, recorded_usd, is_foreign, is_sidechain, is_inherited,
        instance, is_key_reused, caveats`,
    pieces.flatMap(({ id, session_id, responses }) =>
      responses.map((each) => [
        ...[id, each.seq, session_id, each.key, each.parent_key, each.ts, each.model, each.tier],
        ...[each.input, each.output, each.cache_read, each.cache_creation, each.cache_creation_1h],
        ...[each.searches, each.region, each.recorded_usd],
        ...[each.is_foreign, each.is_sidechain, each.is_inherited, each.instance, each.is_key_reused, each.caveats],
      ]),
    ),
  )
  yield* sql`
      update sources set (first_ts, last_ts, forked_from) = (
        select min(facts ->> 'first_ts'), max(facts ->> 'last_ts'), max(facts ->> 'forked_from')
        from pieces where source_id = sources.id)
      where id in (select value from json_each(${jsonText([...ids.values()])}))`
})

/** Runs a change to these sessions' rows, which names the pieces that it added or altered, and settles what counts. */
export const resettle = Effect.fnUntraced(function* (
  sessions: ReadonlyArray<string>,
  change: Query<ReadonlyArray<number>>,
  places?: ReadonlyMap<string, Place>,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const contested = yield* contestedKeys(sessions)
  const newPieces = yield* change
  yield* saveSessions(sessions, places)
  yield* settleOwnership({ sessions, contested, newPieces })
})

/** The files stay listed, so that they are read again only if they change, and then from their start. */
export const dropRowsOf = Effect.fnUntraced(function* (
  sources: ReadonlyArray<number>,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const sessions = yield* findColumn(Text)`
      update sources set resume = null, first_ts = null, last_ts = null where id in ${jsonList(sql, sources)}
      returning session_id`
  yield* resettle(unique(sessions), Effect.as(sql`delete from pieces where source_id in ${jsonList(sql, sources)}`, []))
})

/** Gives the function that makes a job's sessions visible, all at once. */
export const committer = (): ((
  result: Pick<JobResult, "segments" | "files">,
) => Effect.Effect<void, StoreError, Corpus | FileSystem | Path | Machine>) => {
  const places = new Map<string, Place>()
  return ({ segments, files }) =>
    Effect.gen(function* () {
      const pieces = files.flatMap((file) => file.pieces)
      for (const folder of pieces.flatMap(({ facts }) => facts.cwds.slice(0, 1))) {
        if (!places.has(folder)) places.set(folder, yield* placeOf(folder))
      }
      const agents = yield* Effect.promise(() => loadAgents(files.map(({ file }) => file.agent)))
      yield* writeCatalog(
        Effect.fnUntraced(function* (sql) {
          // A file that was rewritten may name another session than before.
          const before = yield* findColumn(Text)`
            select session_id from sources
            where key in (select value from json_each(${jsonText(files.map(({ file }) => file.key))}))`
          const current = files.map(({ file }) => file.session)
          const sessions = unique([...current, ...before])
          const change = Effect.gen(function* () {
            yield* addSegments(segments)
            yield* keepEarlierVersions(files, agents)
            const ids = yield* saveSources(files)
            yield* replacePieces(yield* withUndoneResponses(files, agents), ids)
            return pieces.map((piece) => piece.id)
          })
          yield* resettle(sessions, change, places)
          yield* sql`delete from forgotten where session_id in (select value from json_each(${jsonText(current)}))`
        }),
      )
    })
}
