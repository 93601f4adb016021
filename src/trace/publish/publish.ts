import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../contract/mod.ts"
import { groupBy, grouped, loadRedact } from "../../platform/mod.ts"
import { Corpus, holdLock, readCatalog, SPOOL_FOLDER, WRITER_LOCK } from "../corpus/corpus.ts"
import { requireUnchanged } from "../corpus/recovery/damage.ts"
import { saveSpare } from "../corpus/recovery/spare-catalog.ts"
import { type Connection, OF_SESSIONS, sqlText } from "../sql/duckdb.ts"
import { connect, openViews, type Views } from "../sql/views.ts"
import { loadForgotten } from "../storage/known.ts"
import type { Selection } from "../storage/selection.ts"
import { listSessions } from "../storage/sessions.ts"
import { type Folder, machineName, openFolder } from "./folder.ts"
import { type Candidate, type DayPlan, daysOf, emptyManifest, hashOf, type Manifest, notForgotten } from "./plan.ts"
import { requireNoneLost } from "./reading.ts"
import { type Row, type Share, shareOf } from "./share.ts"
import {
  cellRedactor,
  claimsTable,
  dayFile,
  mayHoldSecret,
  type PublishedTable,
  publishedTables,
  quotedName,
  storedType,
  UNDATED,
  writtenTables,
} from "./tables.ts"

/** A piece never changes, so which of its rows count, and as what, tells the state without reading any text. */
const CANDIDATES = `
  select session_id, coalesce(strftime(started_at, '%Y-%m-%d'), '${UNDATED}') as day, coalesce(step_count, 0) as steps,
    md5(concat(to_json(listed), rows_hash)) as state
  from sessions listed left join (
    select session_id, sum(hashed) as rows_hash from (
      select session_id, hash(piece) as hashed from _pieces join _sources using (source_id)
      union all select session_id, hash(piece, seq, step_id, is_copy, is_abandoned) from _order
      union all select session_id, hash(piece, n, 'call') from _calls
      union all select session_id, hash(piece, n, 'result') from _results
    ) group by all
  ) using (session_id)`

/** Above the longest line that a transcript may have, escaped once more. */
const LONGEST_ROW_BYTES = 128_000_000
const WRITERS = 2

/** Writes one table's files for some days, in one pass over the corpus, and names the days that had rows. */
const writeTable = Effect.fnUntraced(function* (
  views: Views,
  share: Share,
  folder: Folder,
  { name, columns }: PublishedTable,
  days: ReadonlyArray<DayPlan>,
) {
  const fs = yield* FileSystem
  const { join } = yield* Path
  const { progress } = yield* Feedback
  const redact = yield* loadRedact
  const cleaners = columns.map((column) => [column.name, cellRedactor(redact, column)] as const)
  const cleaned = (row: Row) => Object.fromEntries(cleaners.map(([key, clean]) => [key, clean(row[key])]))
  const dayOf = new Map(days.flatMap(({ day, sessions }) => sessions.map((id) => [id, day] as const)))

  // Redacted rows wait on disk, by day, so that memory use does not grow with the corpus.
  const spool = (yield* Corpus).pathOf(SPOOL_FOLDER)
  const failing = Effect.mapError(ioFailed(`write in ${spool}`))
  const clear = fs.remove(spool, { recursive: true, force: true })
  yield* Effect.acquireRelease(failing(Effect.zipRight(clear, fs.makeDirectory(spool, { mode: 0o700 }))), () =>
    Effect.ignore(clear),
  )
  const filled = new Set<string>()
  let count = 0
  const addRows = Effect.fnUntraced(function* (rows: ReadonlyArray<Row>) {
    for (const [day, own] of groupBy(rows, (row) => dayOf.get(row.session_id) ?? UNDATED)) {
      const lines = own.map((row) => `${JSON.stringify(row.is_harmless === true ? row : cleaned(row))}\n`).join("")
      yield* failing(fs.writeFileString(join(spool, day), lines, { flag: "a" }))
      filled.add(day)
    }
    count += rows.length
    yield* progress(`publishing ${name}: ${grouped(count)} rows`)
  })
  if (name === claimsTable.name) yield* addRows(share.claims.filter(({ session_id }) => dayOf.has(session_id)))
  else
    yield* views.batches(
      `select ${columns.map((column) => quotedName(column.name)).join(", ")}, (${mayHoldSecret(columns)}) is not true as is_harmless
        from ${name} where ${OF_SESSIONS}`,
      [JSON.stringify([...dayOf.keys()])],
      (rows: ReadonlyArray<Row>) => addRows(rows.flatMap((row) => share.partOf(name, row) ?? [])),
    )

  const types = columns.map((column) => `${quotedName(column.name)}: '${storedType(column)}'`).join(", ")
  const writeDay = Effect.fnUntraced(function* (writer: Connection, day: string) {
    const size = Number((yield* failing(fs.stat(join(spool, day)))).size)
    yield* folder.put(name, dayFile(day), (draft) =>
      writer.run(`
          copy (
            from read_json(${sqlText(join(spool, day))}, format = 'newline_delimited', columns = {${types}},
              hive_partitioning = false, maximum_object_size = ${Math.min(size + 1024, LONGEST_ROW_BYTES)})
          ) to ${sqlText(draft)} (format parquet, compression zstd, row_group_size 8192, use_tmp_file false)`),
    )
  })
  // DuckDB writes a day on one thread.
  yield* Effect.forEach(
    Arr.split(filled, WRITERS),
    (own) => Effect.flatMap(connect, (writer) => Effect.forEach(own, (day) => writeDay(writer, day))),
    { concurrency: WRITERS },
  )
  return filled
}, Effect.scoped)

/** Makes this machine's part of a folder hold the selected sessions as they now are, and no others. */
export const publish = Effect.fnUntraced(function* (root: string, selection: Selection) {
  // So that a session cannot be forgotten between being read here and being written there.
  yield* holdLock(WRITER_LOCK)
  // It fails if the catalog has lost sessions, which would otherwise be withdrawn.
  if ((yield* Corpus).exists) yield* saveSpare
  const machine = yield* machineName
  const folder = yield* openFolder(root, machine)
  const manifests = yield* folder.manifests
  const before = manifests.get(machine) ?? emptyManifest
  yield* requireNoneLost(before, folder)

  const views = yield* openViews([CANDIDATES, ...publishedTables.map(({ name }) => name)])
  const selected = new Set((yield* listSessions(selection)).map(({ id }) => id))
  const candidates = (yield* views.rows<Candidate>(CANDIDATES)).filter(({ session_id }) => selected.has(session_id))
  const share = yield* shareOf(views, folder, notForgotten(machine, candidates, manifests))
  const days = daysOf(share.sessions)

  const present = new Map<string, ReadonlyArray<string>>()
  for (const { name } of writtenTables) present.set(name, yield* folder.files(name))
  const intact = before.days.filter(
    ({ day, fingerprint, tables }) =>
      days.some((planned) => planned.day === day && planned.fingerprint === fingerprint) &&
      tables.every((table) => present.get(table)?.includes(dayFile(day))),
  )
  const changed = days.filter(({ day }) => !intact.some((kept) => kept.day === day))
  // A changed byte must not spread to the team.
  if (changed.length > 0) yield* requireUnchanged(yield* Corpus)
  const manifest: Manifest = {
    days: intact,
    sessions: Object.fromEntries(share.sessions.map(({ session_id, steps }) => [hashOf(session_id), steps])),
    forgotten: Array.from(yield* readCatalog(loadForgotten), (id) => hashOf(id)),
  }
  // First, so that after a crash no file is trusted that may have been replaced.
  if (intact.length < before.days.length) yield* folder.saveManifest({ ...before, days: intact })

  const written = new Map<string, ReadonlySet<string>>()
  for (const table of writtenTables) {
    const filled = changed.length > 0 ? yield* writeTable(views, share, folder, table, changed) : new Set<string>()
    written.set(table.name, filled)
    const wanted = new Set([...intact.map(({ day }) => day), ...filled].map(dayFile))
    for (const file of present.get(table.name) ?? []) if (!wanted.has(file)) yield* folder.remove(table.name, file)
  }
  const rewritten = changed.map(({ day, fingerprint }) => ({
    day,
    fingerprint,
    tables: [...written].flatMap(([table, filled]) => (filled.has(day) ? [table] : [])),
  }))
  yield* folder.saveManifest({ ...manifest, days: [...intact, ...rewritten] })

  return {
    folder: root,
    machine,
    sessions: share.sessions.length,
    withdrawn: Object.keys(before.sessions).filter((hash) => !(hash in manifest.sessions)).length,
    left_to_others: candidates.length - share.sessions.length,
    days: days.length,
    days_written: changed.length,
  }
}, Effect.scoped)
