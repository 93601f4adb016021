// Which of a catalog and its spare a new catalog is best made from.

import type { FileSystem } from "@effect/platform/FileSystem"
import { unsafeFragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../../contract/mod.ts"
import { statOf } from "../../../platform/mod.ts"
import { findAll, LocalDatabases, Num } from "../../../store/mod.ts"
import { catalogMigrations } from "../../storage/migrations/mod.ts"
import { CatalogVersion, type SegmentFolder } from "../catalog-version.ts"

export interface Remains extends CatalogVersion {
  readonly file: string
  /** Its roll-up of usage is the sum of its responses. */
  readonly adds_up: number
  /** How many it has of those that both should have. */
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
export const remainsIn = (
  file: string,
): Effect.Effect<ReadonlyArray<Remains>, StoreError, FileSystem | LocalDatabases> =>
  Effect.gen(function* () {
    if (Number((yield* statOf(file))?.size ?? 0) === 0) return []
    const database = yield* (yield* LocalDatabases).open(file, catalogMigrations)
    const rows = yield* database.read(soundState)
    return rows.map((row) => ({ ...row, file }))
  }).pipe(
    Effect.scoped,
    Effect.catchTag("store_damaged", () => Effect.succeed([])),
  )

/** The furthest on of those that are of this corpus, then the one that has lost least. Of two alike, the last. */
export const bestOf = (remains: ReadonlyArray<Remains>, { marks }: SegmentFolder): Remains | undefined => {
  const own = marks.at(-1)?.corpus_id ?? remains[0]?.corpus_id
  // One from before there were spares gets a new id as it is opened.
  return remains
    .filter(({ corpus_id, saves }) => corpus_id === own || saves === 0)
    .toSorted((a, b) => a.saves - b.saves || a.adds_up - b.adds_up || a.rows - b.rows)
    .at(-1)
}
