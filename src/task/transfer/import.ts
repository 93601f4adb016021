import * as Effect from "effect/Effect"
import type { Redactor } from "../../contract/mod.ts"
import { groupBy, mapInTurns } from "../../platform/mod.ts"
import type { Caller } from "../../project/mod.ts"
import type { Ids } from "../../store/mod.ts"
import { TaskMemory } from "../needs.ts"
import { replay } from "../rules/event.ts"
import { hasTooManyAncestors, MOST_ANCESTORS } from "../rules/graph.ts"
import { foldId } from "../rules/task.ts"
import { allActors, saveCapabilities } from "../storage/actors.ts"
import { forgottenTest } from "../storage/forgetting.ts"
import { loadHistories } from "../storage/histories.ts"
import { append } from "../storage/journal.ts"
import { allTasks, byId, taskUids, termsFor } from "../storage/tasks.ts"
import { query, writingOrPreviewing } from "../storage/transaction.ts"
import { withoutCycles } from "./cycles.ts"
import { arrivalOfForeign, arrivalOfRemoval } from "./foreign.ts"
import { arrivalOfCopies, copyIn } from "./history.ts"
import { type Arrival, type Destination, type Incoming, placeRecords, removedFrom, uidOf } from "./matching.ts"
import { withDeadlocksDeferred } from "./prune.ts"
import { invalidAt } from "./reading.ts"
import type { ForeignTask, Shipment } from "./records.ts"
import { describeConflict } from "./report.ts"

// A file that was written before `task forget` must not bring back what it erased.

const withoutForgotten = Effect.fnUntraced(function* (shipment: Shipment) {
  const isForgotten = yield* forgottenTest
  const stays = (record: Incoming) =>
    !isForgotten({ uid: uidOf(record), ...(record.created_at === null && { id: record.id, title: record.title }) })
  const gone = [...shipment.foreign, ...shipment.histories].filter((record) => !stays(record))
  if (gone.length === 0) return shipment

  // Nothing is to wait for a task that was erased whole.
  const erased = new Set(gone.map(({ id }) => foldId(id)))
  for (const { term } of yield* termsFor("source", erased)) erased.delete(term)
  const isThere = (id: string) => !erased.has(foldId(id))
  const unlinked = (record: ForeignTask): ForeignTask => ({
    ...record,
    parent: record.parent !== null && isThere(record.parent) ? record.parent : null,
    after: record.after.filter(isThere),
    links: record.links.filter(({ target }) => isThere(target)),
  })
  return {
    ...shipment,
    foreign: shipment.foreign.filter(stays).map(unlinked),
    histories: shipment.histories.filter(stays),
    skipped: shipment.skipped + gone.length,
    warnings: [...shipment.warnings, ...gone.map(({ id }) => `${id}: left out, since it was forgotten here`)],
  }
})

/** Exported events keep their order among themselves, and the rest follow. Each task's own order always holds. */
const inOrder = (arrivals: ReadonlyArray<Arrival>) =>
  arrivals
    .flatMap(({ events }) => {
      let rank = 0
      return events.map((event) => {
        rank = Math.max(rank, event.seq ?? Number.MAX_SAFE_INTEGER)
        return { event, rank }
      })
    })
    .sort((a, b) => a.rank - b.rank)
    .map(({ event }) => event)

/** Writes a shipment in the caller's transaction, past the workflow's refusals. */
const importTasks = (sent: Shipment) =>
  query(function* ({ by }) {
    const shipment = yield* withoutForgotten(sent)
    const warnings = [...shipment.unreadable, ...shipment.warnings]
    const warn = (line: string) => void warnings.push(line)
    const here = { tasks: byId(yield* allTasks), uids: yield* taskUids, historyOf: yield* loadHistories }
    const { idOf, idOfUid, resolve, uids } = yield* placeRecords(shipment, here, warn)
    const destinationOf = (id: string): Destination => ({
      id,
      known: here.tasks.get(id),
      history: here.historyOf(id),
      resolve,
      idOfUid,
      warn: (line) => warn(`${id}: ${line}`),
    })
    const isHere = (id: string) => here.tasks.has(id) || uids.has(id)
    const merges = yield* mapInTurns(groupBy(shipment.histories, idOf), ([id, lines]) =>
      arrivalOfCopies(
        lines.map((line) => copyIn(line, by)),
        destinationOf(id),
        isHere,
        by,
      ),
    )
    const kept = new Set(shipment.foreign)
    const forgotten = new Set(sent.foreign.flatMap((each) => (kept.has(each) ? [] : foldId(each.id))))
    const isUnmet = (id: string) => shipment.format !== "beads" && !forgotten.has(foldId(id))
    const removals = removedFrom(sent, here.tasks, new Set(shipment.foreign.map(idOf)), warn)
      .map((task) => arrivalOfRemoval(task, destinationOf(task.id), by))
      .filter(({ events }) => events.length > 0)
    const drafts: ReadonlyArray<Arrival> = [
      ...(yield* mapInTurns(shipment.foreign, (each) =>
        arrivalOfForeign(each, destinationOf(idOf(each)), by, isUnmet),
      )),
      ...removals,
      ...merges,
    ]
    const conflicts = drafts.flatMap((each) => each.conflicts ?? [])
    for (const conflict of conflicts) warn(describeConflict(conflict))

    const result = replay(
      drafts.flatMap(({ events }) => events),
      here.tasks,
    )
    const deep = drafts.find(
      ({ id, events }) => events.length > 0 && hasTooManyAncestors(id, (each) => result.get(each)?.parent),
    )
    if (deep) return yield* invalidAt(deep.id, `a task may have at most ${MOST_ANCESTORS} ancestors`)
    const merged = new Map(merges.map(({ id, history }) => [id, history]))
    const everyUid = new Map([...here.uids, ...uids])
    const arrivals = withoutCycles(drafts, result, merged, { ...here, uids: everyUid }, by, warn)
    yield* append(inOrder(arrivals), { notify: false, uids })

    const able = new Set(
      (yield* allActors).filter(({ capabilities }) => capabilities.length > 0).map(({ name }) => name),
    )
    for (const { name, capabilities } of shipment.actors)
      if (!able.has(name)) yield* saveCapabilities(name, capabilities)

    const outcomes = arrivals.map(({ known, events }) =>
      !known ? "created" : events.length > 0 ? "updated" : "unchanged",
    )
    const count = (outcome: (typeof outcomes)[number]) => outcomes.filter((each) => each === outcome).length
    return {
      format: shipment.format,
      created: count("created"),
      updated: count("updated"),
      unchanged: count("unchanged"),
      skipped: shipment.skipped,
      conflicts,
      left_behind: shipment.left_behind,
      unreadable: shipment.unreadable.length,
      warnings,
    }
  })

/** Imports a shipment's tasks and memories in one transaction. */
export const importShipment = Effect.fnUntraced(function* (
  shipment: Shipment,
  dry_run: boolean,
  as: string | undefined,
) {
  const importMemories = shipment.memories.length === 0 ? undefined : yield* (yield* TaskMemory).importer
  const services = yield* Effect.context<Caller | Ids | Redactor>()
  const importing = query(function* ({ project }) {
    const report = yield* importTasks(withDeadlocksDeferred(shipment))
    const remembering = importMemories?.(project, shipment.format, shipment.memories) ?? Effect.succeed(0)
    const memories = yield* Effect.provide(remembering, services)
    return { ...report, memories, dry_run }
  })
  return yield* writingOrPreviewing(dry_run, { as, source: "import" }, importing)
})
