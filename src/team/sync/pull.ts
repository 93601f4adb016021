// Fetching what other clones have sent, and merging it.
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { SharedMemory } from "../../graph/mod.ts"
import {
  byteSize,
  deletePath,
  loadRedact,
  mapInTurns,
  oneLine,
  sumOf,
  truncate,
  unique,
  version,
} from "../../platform/mod.ts"
import { eraseForGood, type Project, RemoteUnusable, sharedFacts } from "../../project/mod.ts"
import { lockPart, Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { Introduction, receiveFacts } from "./facts.ts"
import { type Entry, fetchHead, filesAdded, filesAt, type Place, sizesOf, textsOf } from "./mirror.ts"
import { LARGEST_FILE_BYTES, MARKER, numberOf, ofKind, recordsIn, type SyncRecord } from "./records.ts"
import { EMPTY, type Finding, loadState, NO_PROGRESS, type State, saveState } from "./state.ts"

export const onTasks = <A, E, R>(project: Project, body: Effect.Effect<A, E, R>) =>
  SharedTasks.inTransaction(project, { source: "sync" }, body)

/** One transaction on a project, beside which other projects can be written. */
export const writeTo = <A, E, R>(project: Project, body: Effect.Effect<A, E, R>) =>
  Effect.flatMap(Store, (store) => store.writeShared(Effect.zipRight(lockPart(project.id), onTasks(project, body))))

/** What is read of a remote at once. Memory holds several times as much. */
const MOST_BYTES = 256_000_000
const MOST_FINDINGS = 200

/** What the remote has at a commit. */
export interface News {
  readonly head: string
  /** These are all of its records, and not only those since the last sync. */
  readonly isWhole: boolean
  readonly records: ReadonlyArray<SyncRecord>
  readonly unread: ReadonlyArray<string>
  readonly last_file: number
}

const readFiles = Effect.fnUntraced(function* (place: Place, entries: ReadonlyArray<Entry>) {
  const sizes = entries.length === 0 ? [] : yield* sizesOf(place, entries)
  const judged = entries.map((entry, at) => ({ ...entry, size: sizes[at] ?? Number.POSITIVE_INFINITY }))
  const isReadable = ({ path, size }: (typeof judged)[number]) =>
    numberOf(path) !== undefined && size <= LARGEST_FILE_BYTES
  const readable = judged.filter(isReadable)
  if (sumOf(readable, ({ size }) => size) > MOST_BYTES)
    return yield* new RemoteUnusable({
      message: `${place.ref} holds over ${byteSize(MOST_BYTES)}, which is work for a server`,
    })
  const texts = readable.length === 0 ? [] : yield* textsOf(place, readable)
  const files = yield* mapInTurns(readable.entries(), ([at, { path }]) => recordsIn({ path, text: texts[at] ?? "" }))
  const others = judged.filter((entry) => !isReadable(entry) && entry.path !== MARKER.path)
  return {
    records: files.flatMap(({ records }) => records),
    unread: [
      ...others.map(({ path }) =>
        numberOf(path) === undefined
          ? `${truncate(oneLine(path), 100)}: it is no file of records`
          : `${path}: it is not a file of at most ${byteSize(LARGEST_FILE_BYTES)}`,
      ),
      ...files.flatMap(({ unread }) => unread),
    ],
    last_file: entries.reduce((last, { path }) => Math.max(last, numberOf(path) ?? 0), 0),
  }
})

/** Nothing, if the remote is where this clone left it. */
const newsAt = Effect.fnUntraced(function* (place: Place, head: string, { head: known, progress }: State) {
  const canGoOn = known !== null && (progress.unread_by ?? version) === version
  if (canGoOn && head === known) return undefined
  const added = canGoOn && known !== EMPTY && head !== EMPTY ? yield* filesAdded(place, known, head) : undefined
  if (added?.every(({ path }) => (numberOf(path) ?? Number.POSITIVE_INFINITY) > progress.last_file))
    return { head, isWhole: false, ...(yield* readFiles(place, added)) } satisfies News
  const all = head === EMPTY ? [] : yield* filesAt(place, head)
  if (head !== EMPTY && !all.some(({ path }) => path === MARKER.path))
    return yield* new RemoteUnusable({
      message: `${place.ref} on ${place.remote.url} is not Orlop's, so it was left alone; name a new branch in sync.branch`,
      hint: command`config set sync.branch orlop-sync`,
    })
  return { head, isWhole: true, ...(yield* readFiles(place, all)) } satisfies News
})

const erasuresIn = (records: ReadonlyArray<SyncRecord>): ReadonlyArray<string> => [
  ...ofKind(records, "forgotten_task").map(SharedTasks.tombstoneId),
  ...ofKind(records, "forgotten_memory").map(SharedMemory.erasureId),
]

/** What has been forgotten here, but for some erasures, such as those that the remote has. */
export const erasuresBut = Effect.fnUntraced(function* (project: string, ...ids: ReadonlyArray<ReadonlyArray<string>>) {
  const known = new Set(ids.flat())
  const [tasks, memory] = [yield* SharedTasks.loadTombstones, yield* SharedMemory.loadErasures(project)]
  return {
    tasks: tasks.filter((each) => !known.has(SharedTasks.tombstoneId(each))),
    memory: memory.filter((each) => !known.has(SharedMemory.erasureId(each))),
  }
})

/** Erases what other clones have forgotten. It comes before any merge, so all that it finds is from before the erasure. */
const carryOutErasures = Effect.fnUntraced(function* (
  project: Project,
  records: ReadonlyArray<SyncRecord>,
  isJoining: boolean,
) {
  const newIn = (each: Project) =>
    Effect.all([
      onTasks(each, SharedTasks.newTombstones(ofKind(records, "forgotten_task"))),
      SharedMemory.newErasures(each.id, ofKind(records, "forgotten_memory")),
    ])
  if ((yield* (yield* Store).read(newIn(project))).flat().length === 0) return undefined
  const find = Effect.fnUntraced(function* (each: Project) {
    const [tombstones, erasures] = yield* newIn(each)
    const tasks = yield* onTasks(each, SharedTasks.doomedBy(tombstones))
    const memory = yield* SharedMemory.doomedBy(each.id, erasures, isJoining)
    const erase = Effect.zipWith(onTasks(each, tasks.erase), memory.erase, ({ length }, keys) => length + keys)
    return { texts: [...tasks.texts, ...memory.texts], erase }
  })
  return sumOf((yield* eraseForGood({ projects: [project], find })).here, (count) => count)
})

export interface Received {
  readonly tasks: number
  readonly memory: number
  readonly erasures: number
}

const NOTHING: Received = { tasks: 0, memory: 0, erasures: 0 }

/** Merges records and notes how far this clone has got, as part of one transaction. */
export const absorb = Effect.fnUntraced(function* (project: Project, state: State, news: News) {
  const { records, isWhole, unread } = news
  const from = isWhole ? NO_PROGRESS : state.progress
  const erasures = unique([...from.erasures, ...erasuresIn(records)])
  const unsent = yield* erasuresBut(project.id, erasures, state.terms.own_erasures)
  const own = new Set(state.terms.own_erasures)
  const tasks = yield* SharedTasks.receive(ofKind(records, "event"), {
    outbox: from.tasks,
    machine: state.machine,
    unsentMarks: new Set(unsent.tasks.map(({ mark }) => mark)),
    notify: state.synced_at !== null,
  })
  const revisions = ofKind(records, "entity", "claim")
  const memory = yield* SharedMemory.receive(project.id, revisions, {
    outbox: from.memory,
    unsentErasures: unsent.memory,
    ownErasures: (yield* erasuresBut(project.id, erasures)).memory.filter((each) =>
      own.has(SharedMemory.erasureId(each)),
    ),
    // Loading every rule takes longer than a small sync.
    redact: revisions.length === 0 ? (text) => text : yield* loadRedact,
  })
  const facts = ofKind(records, "machine", "task_cost", "day_usage")
  yield* receiveFacts(project.id, state.machine, facts, isWhole)
  if (facts.some(({ kind }) => kind === "machine"))
    for (const { machine, body } of yield* sharedFacts(project.id, "machine", Introduction))
      if (machine === state.machine) yield* SharedTasks.useIdTag(body.prefix, body.tag)

  const findings: ReadonlyArray<Finding> = [
    ...state.untold,
    ...tasks.findings,
    ...memory.conflicts.map((message): Finding => ({ kind: "conflict", message })),
    ...unread.map((message): Finding => ({ kind: "unread", message })),
  ]
  const next: State = {
    ...state,
    head: news.head,
    untold: [...new Map(findings.map((each) => [each.message, each])).values()].slice(0, MOST_FINDINGS),
    progress: {
      ...{ tasks: tasks.outbox, memory: memory.outbox, erasures },
      last_file: Math.max(from.last_file, news.last_file),
      unread_by: unread.length > 0 ? version : from.unread_by,
    },
  }
  yield* saveState(next)
  return { state: next, tasks: tasks.changed, memory: memory.changed, hasErased: memory.hasErased }
})

/** Brings the store up to the remote. Gives no state if the project is no longer shared. */
export const pull = Effect.fnUntraced(function* (project: Project, place: Place) {
  const store = yield* Store
  for (let erasures = 0; ; ) {
    const { head, isFresh } = yield* fetchHead(place)
    const before = yield* store.read(loadState(project.id))
    const news = before && (yield* newsAt(place, head, before))
    if (!before || !news) return { state: before, ...NOTHING, erasures }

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
    if (ofKind(news.records, "entity", "claim").length > 0) yield* loadRedact
    const merged = yield* writeTo(
      project,
      // Something may have been forgotten since, after which all is read again.
      Effect.flatMap(loadState(project.id), (state) =>
        state?.head === before.head ? absorb(project, state, news) : Effect.succeed(undefined),
      ),
    )
    if (merged?.hasErased) yield* store.scrub
    if (merged) return { ...merged, erasures }
  }
})
