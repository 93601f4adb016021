// Reading back what machines have published.

import * as Effect from "effect/Effect"
import { NeedsOperator } from "../../contract/mod.ts"
import { counted, groupBy } from "../../platform/mod.ts"
import { findColumn, findNumber, Text } from "../../store/mod.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { keptSince } from "../corpus/forgetting/exclusion.ts"
import { type Parameters, parquetFiles, sqlText } from "../sql/duckdb.ts"
import { connect, viewsOn } from "../sql/views.ts"
import type { Folder } from "./folder.ts"
import { hashOf, type Manifest } from "./plan.ts"

// A session that leaves the corpus is withdrawn. One that the corpus lost, with its folder or to an older backup, may
// have no other copy than the published one.

export class SessionsLost extends NeedsOperator("sessions_lost") {}

/** Fails if the corpus cannot account for a session that was published from here. */
export const requireNoneLost = Effect.fnUntraced(function* (published: Manifest, folder: Folder) {
  const ids = yield* readCatalog(findColumn(Text)`
      select session_id as id from sources union select subagent from sources where subagent is not null
      union select session_id from forgotten`)
  const known = new Set(ids.map((id) => hashOf(id)))
  const missing = Object.keys(published.sessions).filter((hash) => !known.has(hash))
  if (missing.length === 0) return

  // Nothing is kept of a session that expired after its transcript had gone, so its published end must tell.
  const expiredBefore = yield* readCatalog(findNumber`select expired_before from state`)
  const current = yield* readPublished<{ session_id: string }>(
    folder,
    "sessions",
    (files) => `select session_id from ${files} where not coalesce(epoch_ms(ended_at) < ?, false)`,
    [Math.max(expiredBefore, yield* keptSince)],
    (machine) => machine === folder.machine,
  )
  const unexpired = new Set(current.map(({ session_id }) => hashOf(session_id)))
  const lost = missing.filter((hash) => unexpired.has(hash)).length
  if (lost === 0) return
  return yield* new SessionsLost({
    message: `this would withdraw ${counted(lost, "session")} that the corpus neither has nor forgot; put back the corpus that had them. If this home is a copy of another machine's, remove its publisher.json. To withdraw them all the same, delete ${folder.ownManifest}`,
  })
})

/** Queries some machines' files of a table, which get the column `machine`. With no files there are no rows. */
export const readPublished = Effect.fnUntraced(function* <Row>(
  folder: Folder,
  table: string,
  select: (files: string) => string,
  parameters: Parameters,
  isWanted: (machine: string) => boolean,
) {
  const files = (yield* folder.everyFile(table)).filter(({ machine }) => isWanted(machine))
  const parts = Array.from(
    groupBy(files, ({ machine }) => machine),
    ([machine, own]) => `select ${sqlText(machine)} as machine, * from ${parquetFiles(own.map(({ path }) => path))}`,
  )
  if (parts.length === 0) return []
  return yield* viewsOn(yield* connect).rows<Row>(select(`(${parts.join(" union all by name ")})`), parameters)
}, Effect.scoped)
