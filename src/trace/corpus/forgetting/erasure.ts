import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../../contract/mod.ts"
import { deletePath, namesInFolder, Strings } from "../../../platform/mod.ts"
import { findAll, findColumn, hasRows, json, NumOrNull, Text, TextOrNull } from "../../../store/mod.ts"
import { scrubSearchIndex } from "../../search/index.ts"
import { contestedKeys, settleOwnership } from "../committing/ownership.ts"
import { Corpus, DAMAGED_FOLDER, readCatalog, SPOOL_FOLDER, writeCatalog } from "../corpus.ts"
import { scrubSpare } from "../recovery/spare-catalog.ts"
import { tidySegments } from "../segments.ts"
import type { Suspect } from "./copied-history.ts"

/**
 * The sessions read since the last check that may hold a forgotten session's history, by the catalog alone.
 * Undefined if there is nothing to check.
 */
const loadSuspects = Effect.gen(function* () {
  const forgotten = yield* readCatalog(findAll({ id: Text, began: NumOrNull, ended: NumOrNull, kin: json(Strings) })`
      select session_id as id, began, ended, kin from forgotten where kin is not null`)
  if (forgotten.length === 0) return undefined
  const unchecked = yield* readCatalog(findAll({ session: Text, at: NumOrNull, parent: TextOrNull })`
      select distinct session_id as session, first_ts as at, forked_from as parent
      from pieces cross join sources on sources.id = source_id where pieces.id > (select history_checked from state)`)
  if (unchecked.length === 0) return undefined
  return forgotten.flatMap(({ id, began, ended, kin }) => {
    const parents = new Set<string | null>(kin)
    return unchecked.flatMap(({ session, at, parent }): ReadonlyArray<Suspect> => {
      if (parents.has(parent)) return [{ session, forgotten: id, at: null }]
      return at !== null && at >= (began ?? 0) && at <= (ended ?? 0) ? [{ session, forgotten: id, at }] : []
    })
  })
})

/** Erases such history, and looks again for forks of the sessions that had it. The caller holds the writer's lock. */
const checkHistory = Effect.gen(function* () {
  for (let suspects = yield* loadSuspects; suspects; suspects = yield* loadSuspects) {
    if (suspects.length > 0) {
      const { eraseCopiedHistory } = yield* Effect.promise(() => import("./copied-history.ts"))
      if (yield* eraseCopiedHistory(suspects)) continue
    }
    yield* writeCatalog((sql) => sql`update state set history_checked = (select coalesce(max(id), 0) from pieces)`)
  }
})

/**
 * Takes sessions out of every answer, at once; `finishErasing` then removes their bytes. A forgotten session is
 * never read again. An expired one is, if it goes on or the time limit is raised, and an excluded one once it
 * no longer is.
 */
export const removeSessions = (
  sessions: ReadonlyArray<string>,
  why: { readonly at: string; readonly reason: string } | "expired" | "excluded",
): Effect.Effect<void, StoreError, Corpus> =>
  writeCatalog(
    Effect.fnUntraced(function* (sql) {
      const ids = sql`select value from json_each(${JSON.stringify(sessions)})`
      const sources = sql`select id from sources where session_id in (${ids})`
      const contested = yield* contestedKeys(sessions)
      yield* sql`delete from pieces where source_id in (${sources})`
      yield* sql`delete from blobs where source_id in (${sources})`
      yield* sql`
          update sources set resume = null, meta = null,
            expired_at = (select ended_at from sessions where sessions.id = session_id)
          where id in (${sources})`
      yield* sql`delete from sources where id in (${sources}) and (is_imported or is_gone or ${Number(why !== "expired")})`
      yield* sql`delete from sessions where id in (${ids})`
      if (typeof why === "object")
        yield* sql`insert or ignore into forgotten (session_id, at, reason) select value, ${why.at}, ${why.reason} from (${ids})`
      yield* settleOwnership({ sessions, contested, newPieces: [] })
      yield* sql`update state set must_erase = 1`
    }),
  )

const sweepBlobs = Effect.gen(function* () {
  const { pathOf } = yield* Corpus
  const { join, basename } = yield* Path
  const paths = yield* readCatalog(findColumn(Text)`select path from blobs`)
  const used = new Set(paths.map((path) => basename(path)))
  const folder = pathOf("blobs", "sha256")
  for (const file of yield* namesInFolder(folder, { recursive: true })) {
    if (!/^[0-9a-f]{64}\./.test(basename(file)) || used.has(basename(file))) continue
    yield* deletePath(join(folder, file))
  }
})

/** Removes the bytes of removed sessions, and of copies of forgotten ones, from every file. If it is killed, the next pass runs it again. */
export const finishErasing = Effect.gen(function* () {
  const { pathOf, catalog } = yield* Corpus
  yield* checkHistory
  if (!(yield* readCatalog(hasRows`select 1 from state where must_erase`))) return
  yield* tidySegments({ erasing: true })
  yield* sweepBlobs
  // A publish that was killed leaves rows in its spool.
  for (const name of [SPOOL_FOLDER, DAMAGED_FOLDER]) yield* deletePath(pathOf(name))
  yield* writeCatalog((sql) => sql`delete from findings`)
  yield* scrubSearchIndex
  yield* scrubSpare
  yield* catalog.scrub
  yield* writeCatalog((sql) => sql`update state set must_erase = 0`)
})
