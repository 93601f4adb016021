// Makes a new catalog from the best that is left: its spare copy, else what it still holds, and then the Parquet
// files that neither knows. It is built apart and put in place in one step, so a rebuild can be killed and run again.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../../contract/mod.ts"
import { counted } from "../../../platform/mod.ts"
import { databaseFiles, LocalDatabases, query, removeDatabase } from "../../../store/mod.ts"
import type { CorpusFault } from "../../errors.ts"
import { scrubSearchIndex } from "../../search/index.ts"
import { catalogMigrations } from "../../storage/migrations/mod.ts"
import { attach, copyRows } from "../../storage/mirror.ts"
import { readCatalog } from "../../storage/queries.ts"
import { sessionCount } from "../../storage/sessions.ts"
import { CATALOG_FILE, isBehind, needsRebuild, type SegmentFolder, segmentFolder } from "../catalog-version.ts"
import { Corpus, type CorpusPlace, holdLock, inCorpus, WRITER_LOCK } from "../corpus.ts"
import type { Materializing } from "../materialize.ts"
import { adoptSegments } from "./adoption.ts"
import { setAside } from "./mending.ts"
import { bestOf, type Remains, remainsIn } from "./remains.ts"
import { requireAgreement, saveSpare, spareFile } from "./spare-catalog.ts"

const buildDraft = (draft: string, base: Remains | undefined, folder: SegmentFolder) =>
  Effect.gen(function* () {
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
  }).pipe(Effect.scoped)

/** Rebuilds the catalog, unless another process has just done so. */
export const rebuildCatalog: Effect.Effect<void, CorpusFault, Materializing | CorpusPlace> = Effect.gen(function* () {
  const { root } = yield* Corpus
  const [fs, { join }, { warn }] = [yield* FileSystem, yield* Path, yield* Feedback]
  yield* holdLock(WRITER_LOCK)
  const problem = yield* Effect.either(inCorpus(root)(Effect.zipRight(requireAgreement, saveSpare)))
  if (problem._tag === "Right") return
  if (!needsRebuild(problem.left)) return yield* Effect.fail(problem.left)

  const [file, draft, spare] = [join(root, CATALOG_FILE), join(root, "rebuilt-catalog.tmp"), yield* spareFile]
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
    return yield* readCatalog(() => sessionCount)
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
