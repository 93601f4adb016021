// The task that a history leads to. Each event makes the change that its maker meant, whatever came between.
import * as Struct from "effect/Struct"
import { keysOf, same } from "../../platform/mod.ts"
import { applyEvent, differences, isTaking, type NewEvent, type Patch } from "../rules/event.ts"
import { blankTask, type Evidence, isClosed, type NewCriterion, type Task } from "../rules/task.ts"
import { rebaseCriteria, type Wordings } from "./criteria.ts"
import type { SharedEvent, SharedHistory } from "./history.ts"

/** Two sides set one field, neither knowing of the other. */
interface Loss {
  readonly field: string
  readonly lost: unknown
  /** The uid of the later event. */
  readonly event: string
  /** Gives what was kept. */
  readonly read: (task: Task) => unknown
}

/** The fields of one value that people set. Of the others, a list merges item by item, and the rest follow the status. */
const REPORTED = ["title", "body", "priority", "type", "parent", "assignee", "defer_until", "binding"] as const

const has = <A>(items: ReadonlyArray<A>, item: A): boolean => items.some((each) => same(each, item))

const rebaseList = <A>(current: ReadonlyArray<A>, before: ReadonlyArray<A> = [], after: ReadonlyArray<A>) =>
  same(current, before)
    ? after
    : [
        ...current.filter((item) => has(after, item) || !has(before, item)),
        ...after.filter((item) => !has(before, item) && !has(current, item)),
      ]

/** A command keeps its latest run, under the index that its criterion has now. */
const rebaseEvidence = (
  { evidence, criteria }: Task,
  before: ReadonlyArray<Evidence> = [],
  after: Task["evidence"],
) => {
  const isRun = (item: Evidence) => item.kind === "verify" && !has(before, item)
  const moved = after.map((item) => {
    const owners = isRun(item) ? criteria.filter(({ verify }) => verify === item.ref).map(({ index }) => index) : []
    return owners[0] === undefined || owners.includes(item.criterion ?? -1) ? item : { ...item, criterion: owners[0] }
  })
  const runs = moved.filter(isRun)
  return rebaseList(evidence, before, moved).filter(
    (item) => item.kind !== "verify" || has(moved, item) || runs.every(({ criterion }) => criterion !== item.criterion),
  )
}

/** A run that failed clears a tick, even one that its maker had not seen. */
const withoutFailedTicks = (task: Task): Task => ({
  ...task,
  criteria: task.criteria.map((each) =>
    task.evidence.some(
      ({ kind, criterion, ref, exit_code }) =>
        kind === "verify" && criterion === each.index && ref === each.verify && exit_code !== 0,
    )
      ? { ...each, checked: false }
      : each,
  ),
})

/**
 * A status and the fields that go with it change as one. Only someone who saw a task closed reopens it. `isOusted` says
 * that the event was made under a claim which has lost to another.
 */
const rebaseState = (task: Task, { type, at, actor, data }: NewEvent, isOusted: boolean): Patch => {
  const { old, new: fresh, offline } = data
  const current = Struct.pick(task, "status", "claim", "review", "closed_at", "superseded_by")
  // A takeover holds even if the last holder had let go meanwhile.
  const status = type === "claim_taken" && task.status === "open" ? "in_progress" : fresh.status
  const isAnothers = task.claim !== null && (isOusted || task.claim.actor !== old.claim?.actor)
  const givesWay = offline
    ? task.status === "in_review" || (task.claim !== null && !same(task.claim, old.claim))
    : isAnothers && (type === "lease_renewed" || (status === "open" && old.status === "in_progress"))
  if (givesWay) return { ...current, lease_ms: task.lease_ms }
  if (status === undefined) {
    const isMeant = type === "claim_taken" || !isAnothers
    return {
      ...current,
      ...(fresh.claim && task.claim && isMeant && { claim: fresh.claim }),
      ...(fresh.review !== undefined && (fresh.review || task.status !== "in_review") && { review: fresh.review }),
      ...(fresh.closed_at && isClosed(task) && { closed_at: fresh.closed_at }),
      ...(fresh.superseded_by !== undefined && task.status === "cancelled" && { superseded_by: fresh.superseded_by }),
    }
  }
  if (isClosed(task) && !isClosed({ status }) && !isClosed({ status: old.status ?? "open" })) return current
  const { claim, review, closed_at, superseded_by } = { ...current, ...fresh }
  return {
    status,
    claim: status === "in_progress" ? (claim ?? { actor, expires_at: at }) : null,
    review: status === "in_review" ? (review ?? { author: actor, reviewer: null }) : review,
    closed_at: isClosed({ status }) ? (closed_at ?? at) : null,
    superseded_by: status === "cancelled" ? superseded_by : null,
  }
}

/** A task that two stores each imported from another tracker was created twice. The second says what had changed. */
const asChange = (event: SharedEvent, earlier: SharedEvent | undefined): SharedEvent => {
  const blank = blankTask(event.task, event.at)
  const old = { ...blank, ...earlier?.data.new }
  const fresh = Struct.omit({ ...blank, ...event.data.new }, "created_at", "updated_at")
  const changed = earlier ? differences(old, fresh) : event.data.new
  return { ...event, data: { old, new: { ...changed, updated_at: event.data.new.updated_at ?? event.at } } }
}

const wordingOf = (criterion: NewCriterion | undefined): string | null =>
  criterion ? [criterion.text, ...(criterion.verify === null ? [] : [`(${criterion.verify})`])].join(" ") : null

/** Depends on nothing but the history, so every store that holds it has the same task. `taking` made its claim. */
export const settle = (id: string, history: SharedHistory) => {
  let task = blankTask(id, history[0]?.at ?? "")
  let creation: SharedEvent | undefined
  let taking: SharedEvent | undefined
  let losses: Array<Loss> = []
  const wordings: Wordings = new Map()
  // The claims that lost, as each was renewed. A name does not tell them apart, since two machines may share it.
  const ousted: Array<Task["claim"]> = []

  for (const given of history) {
    const event = given.type === "created" ? asChange(given, creation) : given
    if (given.type === "created") creation = given
    const { old, new: fresh } = event.data
    const { overwritten = [], ...criteria } = fresh.criteria
      ? rebaseCriteria(task, event, wordings)
      : { criteria: task.criteria, next_criterion: Math.max(task.next_criterion, fresh.next_criterion ?? 0) }
    const isOusted = !same(task.claim, old.claim) && has(ousted, old.claim ?? null)
    const set: Patch = {
      ...fresh,
      ...rebaseState(task, event, isOusted),
      ...criteria,
      ...(fresh.labels && { labels: rebaseList(task.labels, old.labels, fresh.labels) }),
      ...(fresh.needs && { needs: rebaseList(task.needs, old.needs, fresh.needs) }),
      ...(fresh.after && { after: rebaseList(task.after, old.after, fresh.after) }),
      ...(fresh.links && { links: rebaseList(task.links, old.links, fresh.links) }),
      ...(fresh.evidence && { evidence: rebaseEvidence({ ...task, ...criteria }, old.evidence, fresh.evidence) }),
      ...(fresh.started_at && old.started_at === null && { started_at: task.started_at ?? fresh.started_at }),
    }
    const changed = applyEvent(task, { ...event, task: id, data: { old, new: set } })
    const next = event.type === "verified" ? withoutFailedTicks(changed) : changed

    const lose = (field: string, lost: unknown, read: (task: Task) => unknown) =>
      losses.push({ field, lost, read, event: event.uid })
    for (const field of [...REPORTED, "status"] as const) {
      if (!keysOf(fresh).includes(field)) continue
      // A value that its own side went on to replace was not lost to the other.
      losses = losses.filter((each) => each.field !== field || !same(each.lost, old[field]))
      if (!same(task[field], old[field]) && !same(task[field], fresh[field]))
        lose(field, same(next[field], fresh[field]) ? task[field] : fresh[field], (each) => each[field])
    }
    if (task.claim && next.claim && task.claim.actor !== next.claim.actor && task.claim.actor !== old.claim?.actor)
      lose("claim", task.claim.actor, ({ claim }) => claim?.actor ?? null)
    if (isTaking(event) && next.claim && next.claim.actor !== fresh.claim?.actor)
      lose("claim", fresh.claim?.actor, ({ claim }) => claim?.actor ?? null)
    const loser = next.claim === fresh.claim ? task.claim : fresh.claim
    if (loser && (isOusted || isTaking(event))) ousted.push(loser)
    if (next.claim === null) taking = undefined
    else if (isTaking(event) && next.claim === fresh.claim) taking = event
    for (const { index, wording } of overwritten)
      lose(`criterion ${index}`, wordingOf(wording), (each) => wordingOf(each.criteria.find((c) => c.index === index)))
    task = next
  }
  const conflicts = losses.map(({ read, ...loss }) => ({ ...loss, kept: read(task) }))
  return { task, taking, conflicts: conflicts.filter(({ kept, lost }) => !same(kept, lost)) }
}
