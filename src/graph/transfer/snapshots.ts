// Taking and loading snapshots. Each function is a transaction's body.

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { CallerIsAgent, issueLine, nestsDeeperThan, plainIssues } from "../../contract/mod.ts"
import { Strings } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { InvalidSnapshot } from "../errors.ts"
import { DEEPEST_OPERATION } from "../rules/ontology.ts"
import { asWrittenByAgent, guardAccepted, review } from "../standing/review.ts"
import { loadErasures } from "../storage/erasures.ts"
import { beginChange, bumped, loadHead, saveHead } from "../storage/heads.ts"
import { insertRevisions, recordChanges } from "../storage/recording.ts"
import { loadHistory } from "../storage/revisions.ts"
import { withoutErased } from "./erased.ts"
import { isCurrent, Snapshot, snapshotOf, unpack } from "./format.ts"
import { mergeRevisions } from "./merge.ts"

export const take = (project: string): Query<Snapshot> =>
  Effect.zipWith(loadHistory(project), loadHead(project), (all, { versions }) => snapshotOf(project, all, versions))

const MOST_PROBLEMS = 20

const invalid = (problems: ReadonlyArray<string>): InvalidSnapshot =>
  new InvalidSnapshot({
    message: "this is not a snapshot that `orlop graph export` would write, so nothing was imported",
    missing: problems.slice(0, MOST_PROBLEMS).map((problem) => problem.slice(0, 200)),
  })

/** Potpie writes null for a field that a claim lacks. */
const withoutNulls = (fields: unknown): unknown => {
  if (!Predicate.isRecord(fields)) return fields
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null))
  return Array.isArray(given.evidence) ? { ...given, evidence: given.evidence.map(withoutNulls) } : given
}

/** A snapshot puts a few levels of its own around what an operation wrote. */
const DEEPEST_SNAPSHOT = DEEPEST_OPERATION + 4

export const decode = (raw: unknown): Either.Either<Snapshot, InvalidSnapshot> =>
  nestsDeeperThan(DEEPEST_SNAPSHOT, raw)
    ? Either.left(invalid([`it may nest at most ${DEEPEST_SNAPSHOT} levels deep`]))
    : Either.mapLeft(
        Schema.decodeUnknownEither(Snapshot)(
          Predicate.isRecord(raw) && Array.isArray(raw.claims) ? { ...raw, claims: raw.claims.map(withoutNulls) } : raw,
        ),
        ({ issue }) => invalid(plainIssues(issue).map(issueLine)),
      )

export const Imported = Schema.Struct({
  /** `restored`: the project was empty, and now has the snapshot's history too. */
  mode: Schema.Literal("restored", "merged"),
  entities: Schema.Number,
  claims: Schema.Number,
  unchanged: Schema.Number,
  /** Claims that differ, where the project's own is the later and was kept. */
  conflicts: Strings,
  /** Claims that were left out because the project has erased them. */
  forgotten: Schema.Number,
})

/**
 * Restores a redacted snapshot into an empty project, or merges it by key into one that has memory. An agent could have
 * written it, so its rules are the caller's own.
 */
export const load = Effect.fnUntraced(function* (project: string, given: Snapshot) {
  const snapshot = withoutErased(given, project, yield* loadErasures(project))
  const forgotten = given.claims.length - snapshot.claims.length
  const { head, now, mutation_id } = yield* beginChange(project)
  const { lastId, problems, ...all } = unpack(snapshot, { project, now, mutation_id })
  if (problems.length > 0) return yield* invalid(problems)
  const [entities, claims] = [all.entities.filter(isCurrent), all.claims.filter(isCurrent)]

  // A history from the future would put every later write after it.
  if (head.last_id === 0 && [...all.entities, ...all.claims].every(({ recorded_at }) => recorded_at <= now)) {
    const isAgent = yield* CallerIsAgent
    const claimsIn = all.claims.map((each) => (isAgent ? { ...each, value: asWrittenByAgent(each.value, now) } : each))
    yield* insertRevisions(project, { entities: all.entities, claims: claimsIn })
    const moved = bumped(head.versions, new Set(claims.map(({ value }) => value.subgraph)))
    const versions = Object.entries({ ...moved, ...snapshot.subgraph_versions }).map(([name, version]) => [
      name,
      Math.max(version, moved[name] ?? 0),
    ])
    yield* saveHead(project, { last_id: lastId, recorded_at: now, versions: Object.fromEntries(versions) })
    return Imported.make({
      mode: "restored",
      entities: entities.length,
      claims: claims.length,
      unchanged: 0,
      conflicts: [],
      forgotten,
    })
  }

  const held = yield* loadHistory(
    project,
    { keys: entities.map(({ value }) => value.key) },
    { keys: claims.map(({ value }) => value.claim_key) },
  )
  const merges = mergeRevisions(held, all)
  const claimsTo = (verdict: string) => merges.claims.filter((each) => each.verdict === verdict)
  const changed = merges.entities.filter(({ taken }) => taken !== undefined)
  const written = {
    entities: changed.flatMap(({ taken }) => taken ?? []),
    claims: claimsTo("take").map(({ sent }) => sent),
  }
  const reviewed = yield* review(project, now, written)
  yield* guardAccepted(reviewed.changesAccepted)
  const keys = new Set(reviewed.claims.map(({ claim_key }) => claim_key))
  const taken = claimsTo("take").filter(({ sent }) => keys.has(sent.claim_key))
  yield* recordChanges(project, head, now, {
    entities: written.entities,
    claims: reviewed.claims,
    replacing: [...changed, ...taken].flatMap(({ own }) => own?.id ?? []),
  })
  return Imported.make({
    mode: "merged",
    entities: changed.length,
    claims: taken.length,
    unchanged: merges.claims.length - taken.length - claimsTo("keep").length,
    conflicts: claimsTo("keep").map(({ sent }) => sent.claim_key),
    forgotten,
  })
})
