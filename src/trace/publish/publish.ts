import * as Effect from "effect/Effect"
import { Corpus, holdLock, readCatalog, WRITER_LOCK } from "../corpus/corpus.ts"
import { requireUnchanged } from "../corpus/recovery/damage.ts"
import { saveSpare } from "../corpus/recovery/spare-catalog.ts"
import { openViews } from "../sql/views.ts"
import { loadForgotten } from "../storage/known.ts"
import type { Selection } from "../storage/selection.ts"
import { listSessions } from "../storage/sessions.ts"
import { machineName, openFolder } from "./folder.ts"
import { type Candidate, daysOf, emptyManifest, hashOf, type Manifest, notForgotten } from "./plan.ts"
import { requireNoneLost } from "./reading.ts"
import { shareOf } from "./share.ts"
import { dayFile, publishedTables, UNDATED, writtenTables } from "./tables.ts"
import { spoolFolder, writeTables } from "./writing.ts"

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

  const views = yield* openViews([CANDIDATES, ...publishedTables.map(({ name }) => name)], {
    writesTo: yield* spoolFolder,
  })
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

  const written = yield* writeTables(views, share, folder, changed)
  for (const [table, files] of present) {
    const wanted = new Set([...intact.map(({ day }) => day), ...(written.get(table) ?? [])].map(dayFile))
    for (const file of files) if (!wanted.has(file)) yield* folder.remove(table, file)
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
