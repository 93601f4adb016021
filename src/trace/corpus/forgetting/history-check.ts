// Whether anything read since the last look may hold a forgotten session's history. Mostly the catalog alone says no.
import * as Effect from "effect/Effect"
import { findAll, NumOrNull, Text, TextOrNull } from "../../../store/mod.ts"
import { readCatalog, writeCatalog } from "../../storage/queries.ts"
import type { Suspect } from "./copied-history.ts"

const loadSuspects = Effect.gen(function* () {
  const forgotten = yield* readCatalog(
    () => findAll({ id: Text, began: NumOrNull, ended: NumOrNull, kin: Text })`
      select session_id as id, began, ended, kin from forgotten where kin is not null`,
  )
  if (forgotten.length === 0) return undefined
  const unchecked = yield* readCatalog(
    () => findAll({ session: Text, at: NumOrNull, parent: TextOrNull })`
      select distinct session_id as session, first_ts as at, forked_from as parent
      from pieces cross join sources on sources.id = source_id where pieces.id > (select history_checked from state)`,
  )
  if (unchecked.length === 0) return undefined
  return forgotten.flatMap(({ id, began, ended, kin }) => {
    const parents = new Set<string | null>(JSON.parse(kin))
    return unchecked.flatMap(({ session, at, parent }): ReadonlyArray<Suspect> => {
      if (parents.has(parent)) return [{ session, forgotten: id, at: null }]
      return at !== null && at >= (began ?? 0) && at <= (ended ?? 0) ? [{ session, forgotten: id, at }] : []
    })
  })
})

/** Erases such history, and looks again for forks of the sessions that had it. The caller holds the writer's lock. */
export const checkHistory = Effect.gen(function* () {
  for (let suspects = yield* loadSuspects; suspects; suspects = yield* loadSuspects) {
    if (suspects.length > 0) {
      const { eraseCopiedHistory } = yield* Effect.promise(() => import("./copied-history.ts"))
      if (yield* eraseCopiedHistory(suspects)) continue
    }
    yield* writeCatalog((sql) => sql`update state set history_checked = (select coalesce(max(id), 0) from pieces)`)
  }
})
