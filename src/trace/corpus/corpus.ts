import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import type { SqlClient } from "@effect/sql/SqlClient"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Feedback, type StoreError } from "../../contract/mod.ts"
import { Machine, mayExist, resolvePath } from "../../platform/mod.ts"
import type { SettingsError } from "../../project/mod.ts"
import { Settings } from "../../project/mod.ts"
import { awaitLock, type Database, findValue, LocalDatabases, Num, type Query, query } from "../../store/mod.ts"
import { type CatalogLost, CorpusChanged, type CorpusFault, EngineFailed } from "../errors.ts"
import { corpusRootSetting } from "../settings.ts"
import { catalogMigrations } from "../storage/migrations/mod.ts"
import { CATALOG_FILE, catalogCheck, hintingAtRebuild, REBUILDING } from "./catalog-version.ts"
import { mayBeDamage, requireWhole } from "./recovery/damage.ts"

/** One folder of converted transcripts. Any operation may name another, so `inCorpus` provides it, not a layer. */
export class Corpus extends Context.Tag("orlop/Corpus")<
  Corpus,
  {
    readonly root: string
    /** The full path of something in that folder. */
    readonly pathOf: (...names: ReadonlyArray<string>) => string
    /** False for a reader that came before any writer: it sees an empty corpus, and nothing is created. */
    readonly exists: boolean
    readonly catalog: Database
    /** Fails if the catalog is not the one of the segments. A writer asks again once it has the lock. */
    readonly check: Effect.Effect<void, CatalogLost | StoreError, FileSystem | Path>
  }
>() {}

export type CorpusPlace = Machine | FileSystem | Path | Settings | LocalDatabases

/** The folder named, else the user's own. */
export const corpusFolder = Effect.fnUntraced(function* (
  root: string | undefined,
): Effect.fn.Return<string, SettingsError, Machine | Path | Settings> {
  const named = root ?? (yield* (yield* Settings).get(corpusRootSetting))
  return named === null ? (yield* Path).join((yield* Machine).home, "trace") : yield* resolvePath(named)
})

/** Runs `body` on the corpus at `root`, or on the user's own. To `mend` one, its catalog need not be in order. */
export const inCorpus =
  (root: string | undefined, access: "read" | "write" | "mend" = "read") =>
  <A, E, R>(
    body: Effect.Effect<A, E, R>,
  ): Effect.Effect<A, E | CorpusFault, Exclude<Exclude<R, Corpus>, Scope.Scope> | CorpusPlace> =>
    Effect.scoped(
      Effect.gen(function* () {
        const { join } = yield* Path
        const folder = yield* corpusFolder(root)
        const pathOf = (...names: ReadonlyArray<string>) => join(folder, ...names)
        const file = pathOf(CATALOG_FILE)
        // A folder that cannot be looked into is opened all the same, which reports why.
        const exists = access === "write" || (yield* mayExist(file))
        const catalog = yield* (yield* LocalDatabases).open(exists ? file : ":memory:", catalogMigrations, REBUILDING)
        const check = catalogCheck(folder, catalog)
        const corpus = { root: folder, pathOf, exists, catalog, check }
        const checked = access === "mend" ? body : Effect.zipRight(check, body)
        return yield* Effect.provideService(checked, Corpus, corpus).pipe(
          Effect.mapError(hintingAtRebuild),
          Effect.tapError((error) =>
            (error instanceof EngineFailed || error instanceof CorpusChanged) && mayBeDamage(error.message)
              ? requireWhole(corpus)
              : Effect.void,
          ),
        )
      }),
    )

/** SQL, or a function that makes it with the client. */
type Body<A, E, R> = Query<A, E, R> | ((sql: SqlClient) => Query<A, E, R>)

const onCatalog =
  (access: "read" | "write") =>
  <A, E = never, R = never>(body: Body<A, E, R>) =>
    Effect.flatMap(Corpus, ({ catalog }) => catalog[access](typeof body === "function" ? query(body) : body))

/** Each runs its body in one transaction of the catalog. */
export const readCatalog = onCatalog("read")
export const writeCatalog = onCatalog("write")

/** Where, in the corpus, redacted rows wait to be published. */
export const SPOOL_FOLDER = "publishing"

/** Where damaged files go when the corpus is mended. Nothing reads them, and erasing deletes them. */
export const DAMAGED_FOLDER = "damaged"

/** Held by whatever adds to the corpus, erases from it, or must see it stand still. */
export const WRITER_LOCK = "writer"

/** Holds one of the corpus's locks until the scope closes, waiting for it up to `patienceMs`. */
export const holdLock = Effect.fnUntraced(function* (
  name: string,
  patienceMs = Number.POSITIVE_INFINITY,
): Effect.fn.Return<void, StoreError, Corpus | LocalDatabases | Path | Feedback | Scope.Scope> {
  const file = (yield* Corpus).pathOf("locks", name)
  const { progress } = yield* Feedback
  yield* awaitLock(file, patienceMs, progress("waiting for another orlop to finish with the corpus"))
})

/** Numbers for jobs, taken for good before any file is named by one, so that no segment is ever written twice. */
export const reserveJobs = Effect.fnUntraced(function* (count: number) {
  const { catalog, check } = yield* Corpus
  yield* check
  const last = yield* catalog.write(findValue(Num)`update state set last_job = last_job + ${count} returning last_job`)
  return (last ?? count) - count + 1
})
