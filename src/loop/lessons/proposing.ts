// Bringing the stored lessons up to date with what a history teaches.
import * as Effect from "effect/Effect"
import { Inbox } from "../../graph/mod.ts"
import { isoNow, loadRedact, type Redact, unique } from "../../platform/mod.ts"
import { Caller, currentProject, type Project, Projects } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { isContradicted } from "./evidence.ts"
import { dedupeKeyOf, evidenceOf, identityOf, lessonOf, sourceOf } from "./items.ts"
import { type Candidate, LEARNED, LESSON, type Lesson, type Taught, WHY_SILENCED } from "./lesson.ts"
import { inboxItemOf } from "./new-item.ts"

export const reopened = (item: Inbox.Item): Inbox.Item => ({
  ...item,
  status: "pending",
  settled_by: null,
  settled_at: null,
  reason: null,
})

/** Why a lesson that nobody has accepted is not worth a review. */
const objectionTo = ({ silenced, remedy, backtest }: Lesson, candidate: Candidate | undefined): string | false =>
  (silenced === "edit" && WHY_SILENCED.edit) ||
  (backtest !== null && isContradicted(remedy, backtest) && "the history contradicts it") ||
  (candidate?.is_proposed === false && "another lesson for that failure is better")

/** A waiting lesson gains each place that it is newly seen in. */
const corroborated = (item: Inbox.Item, { sightings }: Candidate, at: string): Inbox.Item => {
  const fresh = sightings.filter((sighting) => !item.source_refs.includes(sourceOf(sighting)))
  if (fresh.length === 0 || !Inbox.isOpen(item)) return item
  return {
    ...item,
    source_refs: [...item.source_refs, ...fresh.map(sourceOf)],
    evidence: unique([...item.evidence, ...fresh.map(evidenceOf)]),
    occurrences: item.occurrences + fresh.length,
    last_seen_at: at,
  }
}

const updated = (item: Inbox.Item, figures: unknown, candidate: Candidate | undefined, at: string): Inbox.Item => {
  const judged = { ...item, ...(figures !== undefined && { figures }) }
  const lesson = lessonOf(judged, "")
  const reason = objectionTo(lesson, candidate)
  if (reason && lesson.status === "waiting")
    return { ...judged, status: "closed", settled_by: LEARNED, settled_at: at, reason }
  const placed = !reason && candidate && lesson.status === "withdrawn" ? reopened(judged) : judged
  return candidate ? corroborated(placed, candidate, at) : placed
}

/** What would change: the stored items as they should be, and the candidates that have none. */
const changesIn = Effect.fnUntraced(function* (project: string, { candidates, judgements }: Taught) {
  const items = yield* Inbox.list(project, { kind: LESSON })
  const byIdentity = new Map(items.map((item) => [identityOf(lessonOf(item, "")), item]))
  const itemFor = Effect.fnUntraced(function* ({ teaches }: Candidate) {
    const known = teaches.kind === "fix" ? byIdentity.get(identityOf(teaches)) : undefined
    const item = known ?? (yield* Inbox.addedAs(project, dedupeKeyOf(teaches)))
    if (item || teaches.kind === "rule") return item
    // 0.2.0 knew a lesson by its signature alone. What was turned down or erased then stays so.
    const earlier = yield* Inbox.addedAs(project, `lesson fix ${teaches.signature}`)
    return earlier && (earlier.mutation === null || lessonOf(earlier, "").status === "rejected") ? earlier : undefined
  })
  const matched = yield* Effect.forEach(candidates, (candidate) =>
    Effect.map(itemFor(candidate), (item) => [item?.id, candidate] as const),
  )
  const [candidateOf, figuresOf] = [new Map(matched), new Map(judgements.map(({ id, backtest }) => [id, backtest]))]
  const at = yield* isoNow
  const pairs = items.map((was) => ({ was, now: updated(was, figuresOf.get(was.id), candidateOf.get(was.id), at) }))
  return {
    changed: pairs.filter(({ was, now }) => JSON.stringify(was) !== JSON.stringify(now)),
    fresh: matched.flatMap(([id, candidate]) => (id === undefined && candidate.is_proposed ? candidate : [])),
  }
})

const apply = Effect.fnUntraced(function* ({ id, name }: Project, taught: Taught, actor: string, redact: Redact) {
  const { changed, fresh } = yield* changesIn(id, taught)
  for (const { now } of changed) yield* Inbox.save(id, now)
  const lessons: Array<Lesson> = []
  for (const candidate of fresh) {
    const [first] = candidate.sightings
    if (!first) continue
    const { item, outcome } = yield* Inbox.add(
      id,
      inboxItemOf(candidate.teaches, first, { project: name, actor }),
      redact,
    )
    const whole = { ...corroborated(item, candidate, item.created_at), figures: candidate.backtest ?? undefined }
    if (outcome === "added") lessons.push(lessonOf(yield* Inbox.save(id, whole), name))
  }
  return {
    lessons,
    corroborated: changed.filter(({ was, now }) => now.occurrences > was.occurrences).length,
    withdrawn: changed.filter(({ was, now }) => Inbox.isOpen(was) && !Inbox.isOpen(now)).length,
  }
})

/** With nothing new it writes nothing, and finding nothing is no reason to create a project. */
export const propose = Effect.fnUntraced(function* (taught: Taught) {
  const project = yield* currentProject
  const { changed, fresh } = yield* (yield* Store).read(changesIn(project?.id ?? "", taught))
  if (changed.length + fresh.length === 0) return { lessons: [], corroborated: 0, withdrawn: 0 }
  const [redact, { actor }] = [yield* loadRedact, yield* Caller]
  return yield* (yield* Projects).write((project) => apply(project, taught, actor.name, redact))
})
