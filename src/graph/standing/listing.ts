// The rules and decisions that hold somewhere. Each function is the body of a read transaction, and searches no text.
import * as Effect from "effect/Effect"
import type { Query } from "../../store/mod.ts"
import { unranked } from "../retrieval/recall.ts"
import { enclosingPaths, fitOf, type Scope, scopeOf } from "../retrieval/scope.ts"
import { topicsOf } from "../retrieval/topics.ts"
import type { Claim } from "../rules/model.ts"
import { isHard, isWaiting } from "../rules/standing.ts"
import { type View, views } from "../rules/views.ts"
import { type ClaimFilter, countSubjects, findClaims, type Moment, valuesOf } from "../storage/revisions.ts"

export const STANDING_VIEWS: ReadonlyArray<View> = [views.coding_preferences, views.decisions]

interface Listing {
  readonly views: ReadonlyArray<View>
  readonly scope: Scope
  /** Only what is tied to one of these files, by its path, a folder above it or a pattern. */
  readonly files?: ReadonlyArray<string>
  /** Leaves out what is tied to any path. It goes with one view. */
  readonly everywhere?: boolean
  readonly only?: "hard" | "waiting"
  /** Reads no more than this many of the newest claims. */
  readonly most?: number
}

const filterFor = ({ views: among, files, everywhere, only }: Listing): ClaimFilter => ({
  predicates: among.flatMap((view) => view.predicates).filter((each) => !everywhere || each !== "AFFECTS"),
  paths: files?.flatMap(enclosingPaths),
  isStandingRule: (everywhere && among.every((view) => view === views.coding_preferences)) || undefined,
  marked: only ?? (everywhere ? (among.includes(views.decisions) ? "acceptedDecision" : "accepted") : undefined),
})

/** The topics, best first, and how many older ones were not read. Those are counted without a look at their scope or state. */
export const listed = Effect.fnUntraced(function* (moment: Moment, listing: Listing) {
  const { scope, files, everywhere, only, most } = listing
  const leaveOut = only === "waiting" ? undefined : isWaiting
  const fits = (claim: Claim) =>
    (files ?? [undefined]).some((path) => !fitOf(claim, path === undefined ? scope : { ...scope, path }).contradicts) &&
    !(everywhere && scopeOf(claim).path !== undefined) &&
    (only === undefined || (only === "hard" ? isHard(claim) : isWaiting(claim))) &&
    !leaveOut?.(claim)
  const found = valuesOf(yield* findClaims(moment, filterFor(listing), { order: "newest", limit: most }))
  const hits = unranked(found.filter(fits))
  const ranking = files?.length === 1 ? { ...scope, path: files.join() } : scope
  const topics = yield* topicsOf(moment, hits, { views: listing.views, scope: ranking, limit: hits.length, leaveOut })
  const read = new Set(found.map(({ subject_key }) => subject_key)).size
  return { topics, unread: found.length === most ? (yield* countSubjects(moment, filterFor(listing))) - read : 0 }
})

/** How many rules and decisions wait for a person. */
export const countWaiting = (moment: Moment): Query<number> =>
  Effect.map(listed(moment, { views: STANDING_VIEWS, scope: {}, only: "waiting" }), ({ topics }) => topics.length)
