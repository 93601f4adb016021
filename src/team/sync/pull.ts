// Fetching what other clones have sent, and merging it.
import * as Effect from "effect/Effect"
import { deletePath } from "../../platform/mod.ts"
import type { Project } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { carryOutErasures, erasuresIn } from "./erasures.ts"
import { loadMemoryMerge, mergeNews } from "./merge.ts"
import { fetchHead, type Place } from "./mirror.ts"
import { newsAt } from "./news.ts"
import { ofKind } from "./records.ts"
import { loadState, NO_CHANGES } from "./state.ts"
import { writeTo } from "./transactions.ts"

/** Brings the store up to the remote. Gives no state if the project is no longer shared. */
export const pull = Effect.fnUntraced(function* (project: Project, place: Place) {
  const store = yield* Store
  for (let erasures = 0; ; ) {
    const { head, isFresh } = yield* fetchHead(place)
    const before = yield* store.read(loadState(project.id))
    const news = before && (yield* newsAt(place, head, before))
    if (!before || !news) return { state: before, ...NO_CHANGES, erasures }

    const known = new Set(before.progress.erasures)
    if (erasuresIn(news.records).some((id) => !known.has(id))) {
      const erased = yield* carryOutErasures(project, news.records, before.progress.last_file === 0)
      erasures += erased ?? 0
      // The mirror still has the history that the erasure replaced.
      if (erased !== undefined || !isFresh) {
        yield* deletePath(place.gitDir)
        continue
      }
    }
    // Before the transaction, so that no other writer waits for it.
    if (ofKind(news.records, "entity", "claim").length > 0) yield* loadMemoryMerge
    const merged = yield* writeTo(
      project,
      // Something may have been forgotten since, after which all is read again.
      Effect.flatMap(loadState(project.id), (state) =>
        state?.head === before.head ? mergeNews(project, state, news) : Effect.succeed(undefined),
      ),
    )
    if (merged?.hasErased) yield* store.scrub
    if (merged) return { ...merged, erasures }
  }
})
