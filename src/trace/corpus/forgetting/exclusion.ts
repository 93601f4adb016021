// `trace.exclude` and `trace.keep_days`: which sessions are not kept.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { DAY_MS, realFolder, resolvePath, unique } from "../../../platform/mod.ts"
import { Settings } from "../../../project/mod.ts"
import type { Started } from "../../places/within.ts"
import { excludeSetting, keepDaysSetting } from "../../settings.ts"
import { loadNotes, saveNotes } from "../../storage/plan-notes.ts"
import { listSessions } from "../../storage/sessions.ts"
import { writeCatalog } from "../corpus.ts"
import type { SourceFile } from "../job.ts"
import { leftOutBefore, leftOutNote, markOf } from "../planning/left-out.ts"
import { removeSessions } from "./erasure.ts"

/** Sessions that ended before this are not kept. */
export const keptSince = Effect.gen(function* () {
  const days = yield* (yield* Settings).get(keepDaysSetting)
  return days === null ? 0 : (yield* Clock.currentTimeMillis) - days * DAY_MS
})

/** Each excluded folder twice: as it was named, and without symbolic links. */
export const excludedFolders = Effect.gen(function* () {
  const named = yield* Effect.forEach(yield* (yield* Settings).get(excludeSetting), resolvePath)
  return [...named, ...(yield* Effect.forEach(named, realFolder))]
})

/** The sessions that started in an excluded folder. The code for that is loaded only if there may be any. */
export const excludedAmong = Effect.fnUntraced(function* <A extends Started>(
  excluded: ReadonlyArray<string>,
  sessions: ReadonlyArray<A>,
) {
  if (excluded.length === 0 || sessions.every(({ cwd }) => cwd === null)) return []
  const { startedWithin } = yield* Effect.promise(() => import("../../places/within.ts"))
  return yield* startedWithin(excluded, sessions)
})

/**
 * A worktree that is gone may be known as an excluded repository's only by what its session did there, which takes
 * reading it. This runs a pass's `reading`, and takes out again such sessions as were new in it.
 */
export const withoutExcluded = Effect.fnUntraced(function* <A, E, R>(
  files: ReadonlyArray<SourceFile>,
  reading: Effect.Effect<A, E, R>,
) {
  const excluded = files.length > 0 ? yield* excludedFolders : []
  if (excluded.length === 0) return yield* reading
  const selection = { sessions: unique(files.map(({ session }) => session)) }
  const known = new Set((yield* listSessions(selection)).map(({ id }) => id))
  const result = yield* reading
  const added = (yield* listSessions(selection)).filter(({ id }) => !known.has(id))
  const barred = new Set((yield* excludedAmong(excluded, added)).map(({ id }) => id))
  if (barred.size === 0) return result
  yield* removeSessions([...barred], "excluded")
  yield* writeCatalog(
    Effect.flatMap(loadNotes, (notes) => {
      const verdicts = new Map(leftOutBefore(notes, excluded))
      for (const file of files)
        if (barred.has(file.session)) verdicts.set(markOf(file), { session: file.session, isBarred: true })
      return saveNotes(leftOutNote(notes, excluded, verdicts))
    }),
  )
  return result
})
