import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { exists, Machine } from "../../platform/mod.ts"
import { countCheckouts, findRepository, noteCheckout } from "../../project/mod.ts"
import { findValue, hasRows, Num } from "../../store/mod.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { Place } from "../storage/selection.ts"

/** The repository that a session's folder is in. A folder that is gone is left to `settlePlaces`. */
export const placeOf = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<Place, never, FileSystem | Path> {
  const isThere = (yield* Path).isAbsolute(folder) && (yield* exists(folder))
  return (isThere ? Option.getOrUndefined(yield* findRepository(folder)) : undefined) ?? { git_dir: null, remote: null }
})

/** Whether Orlop has been in a checkout, this one included, that the sessions without a repository were not tried against. */
const hasNewCheckouts = Effect.gen(function* () {
  const used = yield* readCatalog(findValue(Num)`
      select checkouts_used from state where exists (select 1 from sessions where presumed_root is not null)`)
  if (used === undefined) return false
  yield* noteCheckout((yield* Machine).cwd)
  return (yield* countCheckouts) !== used
})

const hasUnplaced = readCatalog(hasRows`select 1 from sessions where place_key is null limit 1`)

export const needsPlacing = Effect.zipWith(hasUnplaced, hasNewCheckouts, (a, b) => a || b)

/** Gives each session its repository. Mostly they all have one, and nothing is loaded. */
export const settlePlaces = Effect.gen(function* () {
  const isNew = yield* hasNewCheckouts
  if (!isNew && !(yield* hasUnplaced)) return
  const { placeSessions } = yield* Effect.promise(() => import("./placing.ts"))
  yield* noteCheckout((yield* Machine).cwd)
  yield* placeSessions(isNew)
})
