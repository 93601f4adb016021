// Costs, folders and what was forgotten are in the catalog and in no Parquet file. So the segments' folder holds a
// spare copy of those rows, which only a writer opens, and from which a lost catalog is rebuilt.

import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { command, ioFailed } from "../../../contract/mod.ts"
import { mayExist } from "../../../platform/mod.ts"
import {
  Flag,
  findColumn,
  findOne,
  findValue,
  hasRows,
  LocalDatabases,
  Num,
  type Query,
  query,
  removeDatabase,
  Text,
} from "../../../store/mod.ts"
import type { CorpusFault } from "../../errors.ts"
import { catalogMigrations } from "../../storage/migrations/mod.ts"
import { attach, copyRows, differInPieces, differingTables } from "../../storage/mirror.ts"
import { type CatalogVersion, catalogLost, IS_OLDER, markName, segmentFolder, versionIn } from "../catalog-version.ts"
import { Corpus, readCatalog, writeCatalog } from "../corpus.ts"
import { SEGMENTS_FOLDER } from "../job.ts"

const SPARE_REMEDY = "it is only a spare copy of the catalog, so delete it"

export const spareFile: Effect.Effect<string, never, Corpus | Path> = Effect.map(Corpus, ({ pathOf }) =>
  pathOf(SEGMENTS_FOLDER, "contents.sqlite"),
)

const hasSpare = Effect.flatMap(spareFile, mayExist)

const openSpare = Effect.flatMap(Effect.all([LocalDatabases, spareFile]), ([{ open }, file]) =>
  open(file, catalogMigrations, SPARE_REMEDY),
)

export const isSpareBehind: Effect.Effect<boolean, CorpusFault, Corpus | Path | FileSystem> = Effect.gen(function* () {
  const state = yield* readCatalog(
    findOne({ saves: Num, is_changed: Flag })`select saves, exists (select 1 from unsaved) as is_changed from state`,
  )
  return state !== undefined && (state.is_changed || (state.saves > 0 && !(yield* hasSpare)))
})

/** The spare has the catalog's migrations, and so its tables. It is only copied to and from, so it needs no triggers. */
const dropTriggersAndIndex: Query = Effect.gen(function* () {
  const sql = yield* SqlClient
  const triggers = yield* findColumn(Text)`select name from sqlite_master where type = 'trigger'`
  for (const name of triggers) yield* sql`drop trigger main.${sql(name)}`
  yield* sql`drop index if exists main.responses_by_key`
})

/** Runs while the catalog is locked, and sees it as last committed. A crash after it leaves the spare one save ahead. */
const updateSpare = Effect.fnUntraced(function* (version: CatalogVersion) {
  const { location } = (yield* Corpus).catalog
  yield* (yield* openSpare).write(
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const { saves = 0, corpus_id } = (yield* versionIn) ?? {}
      const isOurs = corpus_id === version.corpus_id
      if (saves > (isOurs ? version.saves + 1 : 0)) return yield* catalogLost(location, IS_OLDER)
      yield* dropTriggersAndIndex
      yield* attach(location)
      const isCurrent = isOurs && saves >= version.saves
      if (isCurrent && (yield* differInPieces)) return yield* catalogLost(location, "has lost some of its rows")
      yield* copyRows(isCurrent ? "unsaved" : "all")
      yield* sql`update main.state set saves = ${version.saves + 1}`
    }),
  )
}, Effect.scoped)

const leaveMark = Effect.fnUntraced(function* (version: CatalogVersion) {
  const [fs, { root, pathOf }] = [yield* FileSystem, yield* Corpus]
  const inFolder = (name: string) => pathOf(SEGMENTS_FOLDER, name)
  const { marks } = yield* segmentFolder(root)
  yield* Effect.zipRight(
    fs.writeFileString(inFolder(markName(version)), "", { mode: 0o600 }),
    Effect.forEach(marks, ({ name }) => (name === markName(version) ? Effect.void : fs.remove(inFolder(name)))),
  ).pipe(Effect.mapError(ioFailed(`write in ${inFolder("")}`)))
})

const removeSpare = Effect.flatMap(spareFile, removeDatabase)

/** Brings the spare up to date, or fails if it knows more than the catalog. The caller holds the writer's lock. */
export const saveSpare = Effect.gen(function* () {
  const { catalog, check } = yield* Corpus
  yield* check
  const saved = yield* writeCatalog(
    Effect.gen(function* () {
      const version = yield* versionIn
      if (!version) return yield* catalogLost(catalog.location, "is empty")
      yield* Effect.catchIf(
        updateSpare(version),
        ({ message }) => message.endsWith(SPARE_REMEDY),
        () => Effect.andThen(requireSound, Effect.zipRight(removeSpare, updateSpare(version))),
      )
      yield* query((sql) => Effect.zipRight(sql`delete from unsaved`, sql`update state set saves = saves + 1`))
      return { ...version, saves: version.saves + 1 }
    }),
  )
  yield* leaveMark(saved)
})

/** For damage that shows only when the whole catalog is read. An ordinary pass would miss it, so the hint forces one. */
const foundByReading = (file: string, how: string) =>
  Object.assign(catalogLost(file, how), { hint: command`trace materialize --force` })

/** SQLite does not say which of two attached files is damaged, and the spare must not go for the catalog's fault. */
const requireSound = Effect.gen(function* () {
  const verdict = yield* readCatalog(findValue(Text)`pragma quick_check(1)`)
  if (verdict !== "ok") yield* foundByReading((yield* Corpus).catalog.location, "is damaged")
})

export const saveSpareIfBehind = Effect.asVoid(Effect.whenEffect(saveSpare, isSpareBehind))

/** Removes the bytes of deleted rows from the spare. */
export const scrubSpare = Effect.zipRight(saveSpare, Effect.scoped(Effect.flatMap(openSpare, ({ scrub }) => scrub)))

/** Reads all of the catalog and of its spare, and fails if the catalog is damaged or the two differ. */
export const requireAgreement = Effect.gen(function* () {
  const { catalog, exists } = yield* Corpus
  if (!exists) return
  yield* requireSound
  if (!(yield* hasSpare)) return
  const differing = yield* (yield* openSpare)
    .read(
      Effect.gen(function* () {
        yield* attach(catalog.location)
        const alike = yield* hasRows`select 1 from main.state join other.state using (corpus_id, saves)`
        return alike ? yield* differingTables : []
      }),
    )
    .pipe(Effect.catchTag("store_damaged", () => Effect.succeed(["its pages"])))
  if (differing.length > 0)
    yield* foundByReading(catalog.location, `differs from its spare copy in ${differing.join(", ")}`)
}).pipe(Effect.scoped)
