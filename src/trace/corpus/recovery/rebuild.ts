// Makes a new catalog from the best that is left: its spare copy, else what it still holds, and then the Parquet
// files that neither knows. It is built apart and put in place in one step, so a rebuild can be killed and run again.

import { FileSystem } from "@effect/platform/FileSystem"
import { unsafeFragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../../contract/mod.ts"
import { counted, statOf } from "../../../platform/mod.ts"
import { databaseFiles, findAll, LocalDatabases, Num, query, removeDatabase } from "../../../store/mod.ts"
import type { CorpusFault } from "../../errors.ts"
import { scrubSearchIndex } from "../../search/index.ts"
import { catalogMigrations } from "../../storage/migrations/mod.ts"
import { attach, copyRows } from "../../storage/mirror.ts"
import { sessionCount } from "../../storage/sessions.ts"
import {
  CATALOG_FILE,
  CatalogVersion,
  isBehind,
  needsRebuild,
  type SegmentFolder,
  segmentFolder,
} from "../catalog-version.ts"
import { Corpus, type CorpusPlace, holdLock, inCorpus, readCatalog, WRITER_LOCK } from "../corpus.ts"
import type { Materializing } from "../materialize.ts"
import { adoptSegments } from "./adoption.ts"
import { setAside } from "./mending.ts"
import { requireAgreement, saveSpare, spareFile } from "./spare-catalog.ts"

interface Remains extends CatalogVersion {
  readonly file: string
  /** Its roll-up of usage is the sum of its responses. */
  readonly adds_up: number
  /** Its pieces, sessions and forgotten sessions, without the unsaved ones, which the spare cannot have yet. */
  readonly rows: number
}

const TOKENS = unsafeFragment("total(input), total(output), total(cache_read), total(cache_creation)")

const soundState = findAll({ ...CatalogVersion, adds_up: Num, rows: Num })`
  select corpus_id, saves, last_job,
    (select ${TOKENS} from usage) = (select ${TOKENS} from responses where not is_outranked and not is_borrowed) as adds_up,
    (select count(*) from pieces where id not in (select id from unsaved))
      + (select count(*) from sessions where id not in (select id from unsaved))
      + (select count(*) from forgotten) as rows
  from state
  where last_job > 0 and (select * from pragma_integrity_check) = 'ok' and not exists (select 1 from pragma_foreign_key_check)`

/** A catalog or its spare, if it is there, is sound, and has ever been used. */
const remainsIn = (file: string) =>
  Effect.gen(function* () {
    if (Number((yield* statOf(file))?.size ?? 0) === 0) return []
    const database = yield* (yield* LocalDatabases).open(file, catalogMigrations)
    const rows = yield* database.read(soundState)
    return rows.map((row) => ({ ...row, file }))
  }).pipe(
    Effect.scoped,
    Effect.catchTag("store_damaged", () => Effect.succeed([])),
  )

/** Of the copies that are of this corpus: the one saved most often, then the one that has lost least, then the last. */
const bestOf = (remains: ReadonlyArray<Remains>, { marks }: SegmentFolder): Remains | undefined => {
  const own = marks.at(-1)?.corpus_id ?? remains[0]?.corpus_id
  // One from before there were spares gets a new id as it is opened.
  return remains
    .filter(({ corpus_id, saves }) => corpus_id === own || saves === 0)
    .toSorted((a, b) => a.saves - b.saves || a.adds_up - b.adds_up || a.rows - b.rows)
    .at(-1)
}

const buildDraft = Effect.fnUntraced(function* (draft: string, base: Remains | undefined, folder: SegmentFolder) {
  const { open } = yield* LocalDatabases
  yield* removeDatabase(draft)
  if (base) {
    const copy = Effect.zipRight(attach(base.file), copyRows("all"))
    yield* Effect.scoped(Effect.flatMap(open(draft, catalogMigrations), ({ write }) => write(copy)))
  }
  const catalog = yield* open(draft, catalogMigrations)
  const corpus = { ...(yield* Corpus), exists: true, catalog, check: Effect.void }
  const adopted = yield* Effect.provideService(adoptSegments(folder), Corpus, corpus)
  const saves = Math.max(base?.saves ?? 0, ...folder.marks.map((mark) => mark.saves))
  const [id, job] = [folder.marks.at(-1)?.corpus_id ?? null, folder.lastJob]
  // Further on than the spare can be, so that it is written anew.
  yield* catalog.write(
    query(
      (sql) => sql`
        update state set corpus_id = coalesce(${id}, corpus_id), saves = ${saves + 2}, last_job = max(last_job, ${job})`,
    ),
  )
  return adopted
}, Effect.scoped)

/** Rebuilds the catalog, unless another process has just done so. */
export const rebuildCatalog: Effect.Effect<void, CorpusFault, Materializing | CorpusPlace> = Effect.gen(function* () {
  const [{ root, pathOf }, fs, { warn }] = [yield* Corpus, yield* FileSystem, yield* Feedback]
  yield* holdLock(WRITER_LOCK)
  const problem = yield* Effect.either(inCorpus(root)(Effect.zipRight(requireAgreement, saveSpare)))
  if (problem._tag === "Right") return
  if (!needsRebuild(problem.left)) return yield* Effect.fail(problem.left)

  const [file, draft, spare] = [pathOf(CATALOG_FILE), pathOf("rebuilt-catalog.tmp"), yield* spareFile]
  const folder = yield* segmentFolder(root)
  const remains = [...(yield* remainsIn(spare)), ...(yield* remainsIn(file))]
  const base = bestOf(remains, folder)
  if (base?.file === file && !isBehind(base, folder)) {
    yield* setAside(databaseFiles(spare))
    yield* inCorpus(root, "write")(saveSpare)
    return yield* warn(`${spare} was damaged, and is written anew from the catalog`)
  }
  const { recovered, unreadable } = yield* buildDraft(draft, base, folder)
  // With no sound copy, or only one from before the spare, a damaged one may hold what cannot be had otherwise.
  // Another corpus's catalog is kept too.
  const unused =
    base && base.saves > 0
      ? remains.flatMap((each) => (each.saves > 0 && each.corpus_id !== base.corpus_id ? each.file : []))
      : [file, spare].filter((path) => path !== base?.file)
  const aside = yield* setAside([...unreadable, ...unused.flatMap(databaseFiles)])
  // A log that is left of the old file would be played into the new one.
  const logs = databaseFiles(file).filter((path) => path !== file)
  yield* Effect.zipRight(
    Effect.forEach(logs, (path) => fs.remove(path, { force: true })),
    fs.rename(draft, file),
  ).pipe(Effect.mapError(ioFailed(`write ${file}`)))

  const count = yield* Effect.gen(function* () {
    if (base?.file !== spare) yield* removeDatabase(spare)
    yield* saveSpare
    yield* scrubSearchIndex
    return yield* readCatalog(sessionCount)
  }).pipe(inCorpus(root, "write"))
  yield* warn(`rebuilt ${file} from the segments, with ${counted(count, "session")}`)
  if (recovered > 0) {
    yield* warn(
      `${counted(recovered, "session")} came from the Parquet files alone, since no copy of the catalog knew them. If its transcript is gone too, such a session lacks its folder, its title and any cost that only its agent recorded`,
    )
  }
  if (!base) yield* warn("the list of forgotten sessions is lost, so any that still has a transcript is read again")
  if (unreadable.length > 0) yield* warn(`${counted(unreadable.length, "file")} could not be read, now in ${aside}`)
}).pipe(Effect.scoped)
