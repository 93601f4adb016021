// Merges the events of other clones as an import does, but reads only the tasks that they touch.
import * as Effect from "effect/Effect"
import { groupBy, mapInTurns, same, unique } from "../../platform/mod.ts"
import { insertAll } from "../../store/mod.ts"
import type { SharedEvent, SharedHistory } from "../merge/history.ts"
import { settle } from "../merge/settle.ts"
import { replay } from "../rules/event.ts"
import { markOf, withoutWords } from "../rules/forgetting.ts"
import { hasTooManyAncestors, MOST_ANCESTORS, neighbours } from "../rules/graph.ts"
import { isClosed, type Task } from "../rules/task.ts"
import { upstreamOf } from "../storage/graph.ts"
import { loadHistoriesOf } from "../storage/histories.ts"
import { append, lastSeq, loadEvents } from "../storage/journal.ts"
import { allTasks, byId, loadTasks } from "../storage/tasks.ts"
import { query, TaskTransaction } from "../storage/transaction.ts"
import { withoutCycles } from "../transfer/cycles.ts"
import { arrivalOfCopies, type Copy } from "../transfer/history.ts"
import type { Arrival } from "../transfer/matching.ts"
import { edgesToDrop } from "../transfer/prune.ts"
import { absentUid, referencesIn } from "../transfer/references.ts"
import { describeConflict } from "../transfer/report.ts"
import { nameTasks } from "./naming.ts"
import { type EventRecord, eventIn } from "./records.ts"
import { type Outbox, unsentEvents } from "./send.ts"

interface Receiving {
  readonly outbox: Outbox
  readonly machine: string
  /** The marks of tasks whose text was forgotten here, and the remote has not heard so. */
  readonly unsentMarks: ReadonlySet<string>
  /** Whether mentions, assignments and reviews go to inboxes. A clone that joins is spared those of the past. */
  readonly notify: boolean
}

/** Something that a person should know of a merge. */
interface Finding {
  readonly kind: "conflict" | "cycle" | "lost_claim" | "renamed" | "unread"
  readonly message: string
}

type Merge = Arrival & { readonly history: SharedHistory }

/** One copy for each way in which the senders name tasks, which is nearly always the same way. */
const copiesIn = (records: ReadonlyArray<EventRecord>, isWordless: boolean): ReadonlyArray<Copy> => {
  const references = records.flatMap((each) => each.references)
  const uids = new Map(references.map(({ id, uid }) => [id, uid]))
  const groups = references.every(({ id, uid }) => uids.get(id) === uid) ? [records] : records.map((each) => [each])
  return groups.map((group) => ({
    references: group.flatMap((each) => each.references),
    criteria: [],
    events: group.map(eventIn).map((event) => (isWordless ? withoutWords(event) : event)),
  }))
}

const createdAt = (events: ReadonlyArray<Pick<SharedEvent, "type" | "clock">>): number =>
  events.reduce((first, { type, clock }) => (type === "created" ? Math.min(first, clock) : first), Infinity)

const edgesOf = (task: Task | undefined) => task && [task.parent, task.after, task.superseded_by]

const mayMakeCycle = (before: Task | undefined, after: Task | undefined): boolean =>
  before && after
    ? !same(edgesOf(before), edgesOf(after)) || (isClosed(before) && !isClosed(after))
    : after !== undefined && (after.parent !== null || after.after.length > 0)

/** The stored tasks that a cycle through some changed ones could pass. A closed task's children are not followed. */
const tasksNearChanges = Effect.fnUntraced(function* (before: ReadonlyArray<Task>, after: ReadonlyMap<string, Task>) {
  if (before.some((task) => isClosed(task) && !isClosed(after.get(task.id) ?? task))) return yield* allTasks
  const starts = [...after.values()].flatMap((task) => [task.id, ...neighbours(task)])
  return yield* loadTasks((yield* upstreamOf(starts)).keys())
})

/** The holder on this machine whose claim a merge has ended. One who finished the task elsewhere has lost nothing. */
const loserOf = ({ id, known, events, history }: Merge, ours: SharedHistory, machine: string) => {
  if (!known?.claim || events.length === 0) return []
  const [before, { task, taking }, { actor }] = [settle(id, ours).taking, settle(id, history), known.claim]
  const isLost = task.claim ? taking?.uid !== before?.uid : events.every((event) => event.actor !== actor)
  if (!isLost || (before?.data.machine ?? machine) !== machine) return []
  const why = task.claim ? `the claim of ${task.claim.actor} on another machine stands` : `it is now ${task.status}`
  return [{ id, actor, message: `${id}: ${actor} no longer holds it, since ${why}` }]
}

const tellLosers = (losers: ReadonlyArray<{ readonly id: string; readonly actor: string }>) =>
  query(function* ({ project }) {
    for (const { id, actor: recipient } of losers) {
      const events = (yield* loadEvents({ tasks: [id] })).filter(({ type }) => type !== "merged")
      const seq = (events.findLast(({ data }) => data.imported && data.new.claim !== undefined) ?? events.at(-1))?.seq
      const row = { project_id: project.id, recipient, seq, kind: "lost_claim" }
      yield* insertAll("task_notices", [row], "on conflict do nothing")
    }
  })

/** Gives how many tasks changed, what a person should know, and the outbox without the events that came back. */
export const receive = Effect.fnUntraced(function* (
  records: ReadonlyArray<EventRecord>,
  { outbox, machine, unsentMarks, notify }: Receiving,
) {
  if (records.length === 0) return { changed: 0, findings: [], outbox }
  const { by } = yield* TaskTransaction
  const findings: Array<Finding> = []
  const sent = groupBy(
    new Map(records.map((each) => [`${each.task.uid} ${each.event.uid}`, each])).values(),
    (each) => each.task.uid,
  )
  const isCreated = (uid: string) => sent.get(uid)?.some(({ event }) => event.type === "created") === true
  const names = new Map(records.map(({ task }) => [`${task.uid} ${task.id}`, task]))
  const { ids, uids, lookUp, fresh, renamed, erasedIdOf, erasedIds } = yield* nameTasks([...names.values()], isCreated)
  for (const { id, as } of renamed)
    findings.push({ kind: "renamed", message: `another clone's ${id} is ${as} here, since that id is taken` })

  const touched = [...sent.keys()].flatMap((uid) => ids.get(uid) ?? [])
  const held = touched.filter((id) => !fresh.has(id))
  const [stored, historyOf] = [byId(yield* loadTasks(held)), yield* loadHistoriesOf(held)]
  const named = [...referencesIn([...held.flatMap(historyOf), ...records.map(eventIn)])]
  yield* lookUp({
    ids: named,
    uids: [
      ...named.flatMap((id) => absentUid(id) ?? []),
      ...records.flatMap(({ references }) => references.map(({ uid }) => uid)),
    ],
  })
  // What named a forgotten task must not come to name a living one that has its id here.
  const ifErased = (id: string | undefined) => (id !== undefined && erasedIds.has(id) && !uids.has(id) ? id : undefined)
  const mergeOf = ([uid, own]: readonly [string, ReadonlyArray<EventRecord>]): ReadonlyArray<Merge> => {
    const id = ids.get(uid)
    if (id === undefined && erasedIdOf(uid) !== undefined) return []
    const history = id === undefined ? [] : historyOf(id)
    const begun = createdAt([...history, ...own.map(({ event }) => event)])
    const usable = own.filter(({ event }) => event.type === "created" || event.clock > begun)
    if (id === undefined || usable.length < own.length)
      findings.push({ kind: "unread", message: `${own[0]?.task.id} has events that follow no creation of it` })
    if (id === undefined) return []
    const destination = {
      ...{ id, history, known: stored.get(id), warn: () => {} },
      resolve: ifErased,
      idOfUid: (each: string) => ids.get(each) ?? ifErased(erasedIdOf(each)),
    }
    const copies = copiesIn(usable, unsentMarks.size > 0 && unsentMarks.has(markOf(uid)))
    return [arrivalOfCopies(copies, destination, (each) => uids.has(each), by)]
  }
  const resultOf = (merges: ReadonlyArray<Merge>, tasks: ReadonlyMap<string, Task>) =>
    replay(
      merges.flatMap(({ events }) => events),
      tasks,
    )

  let merges = (yield* mapInTurns(sent, mergeOf)).flat()
  let result = resultOf(merges, stored)
  let arrivals: ReadonlyArray<Arrival> = merges
  if (merges.some(({ id, known }) => mayMakeCycle(known, result.get(id)))) {
    const tasks = byId(yield* tasksNearChanges([...stored.values()], result))
    result = resultOf(merges, tasks)
    const deep = new Set(touched.filter((id) => hasTooManyAncestors(id, (each) => result.get(each)?.parent)))
    if (deep.size > 0) {
      for (const id of deep) {
        findings.push({ kind: "unread", message: `${id} would have more than ${MOST_ANCESTORS} ancestors` })
        if (fresh.has(id)) uids.delete(id)
      }
      merges = [...sent].filter(([uid]) => !deep.has(ids.get(uid) ?? "")).flatMap(mergeOf)
      result = resultOf(merges, tasks)
    }
    arrivals = merges
    if (edgesToDrop(result, touched, ([first]) => first).length > 0) {
      yield* lookUp({ ids: [...tasks.keys()], uids: [] })
      const here = { tasks, uids, historyOf: yield* loadHistoriesOf([...tasks.keys()]) }
      arrivals = withoutCycles(
        merges,
        result,
        new Map(merges.map(({ id, history }) => [id, history])),
        here,
        by,
        () => {},
      )
    }
  }

  const events = arrivals.flatMap((each) => each.events)
  const loaded = arrivals.flatMap(({ known }) => known ?? [])
  const [unsent, last] = [yield* unsentEvents(outbox), yield* lastSeq]
  yield* Effect.catchTag(append(events, { notify, loaded, uids: fresh }), "cycle", Effect.die)
  const losers = merges.flatMap((each) => loserOf(each, historyOf(each.id), machine))
  yield* tellLosers(losers)

  const conflicts = merges.flatMap((each) => each.conflicts ?? []).filter(({ field }) => field !== "claim")
  const cuts = notify ? events.filter(({ type, source }) => type === "detached" && source === "merge") : []
  findings.push(
    ...losers.map(({ message }): Finding => ({ kind: "lost_claim", message })),
    ...conflicts.map((each): Finding => ({ kind: "conflict", message: describeConflict(each) })),
    ...cuts.map(({ task, reason }): Finding => ({ kind: "cycle", message: `${task}: ${reason}` })),
  )

  // An event that the merge itself made, as to break a cycle, is for the other clones too.
  const onRemote = new Set(records.map(({ task, event }) => `${ids.get(task.uid)} ${event.uid}`))
  const pending = [...unsent, ...events.map((event, at) => ({ ...event, seq: last + at + 1 }))]
    .filter(({ type, task, uid }) => type !== "merged" && !onRemote.has(`${task} ${uid}`))
    .map(({ seq }) => seq)
  return {
    changed: unique(events.map(({ task }) => task)).length,
    findings,
    outbox: { cursor: last + events.length, pending } satisfies Outbox,
  }
})
