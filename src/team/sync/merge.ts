// Merging the remote's records into the store.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { SharedMemory } from "../../graph/mod.ts"
import { loadRedact, unique, version } from "../../platform/mod.ts"
import { type Project, sharedFacts } from "../../project/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { erasuresBut, erasuresIn } from "./erasures.ts"
import { Introduction, receiveFacts } from "./facts.ts"
import type { News } from "./news.ts"
import { ofKind } from "./records.ts"
import { type Finding, NO_PROGRESS, type Progress, type State, saveState } from "./state.ts"

const MOST_FINDINGS = 200

/** The code and the rules of redaction take longer to load than a small sync, so only records of memory load them. */
export const loadMemoryMerge = Effect.all([SharedMemory.loadReceiving, loadRedact])

const mergeMemory = Effect.fnUntraced(function* (
  { project_id, terms }: State,
  { records }: News,
  { memory: outbox, erasures }: Progress,
) {
  const revisions = ofKind(records, "entity", "claim")
  if (revisions.length === 0) return { changed: 0, conflicts: [], hasErased: false, outbox }
  const [{ receive }, redact] = yield* loadMemoryMerge
  const { memory: notOnRemote } = yield* erasuresBut(project_id, erasures)
  const own = new Set(terms.own_erasures)
  const [unsentErasures, ownErasures] = Arr.partition(notOnRemote, (each) => own.has(SharedMemory.erasureId(each)))
  return yield* receive(project_id, revisions, { outbox, unsentErasures, ownErasures, redact })
})

/** Merges records and notes how far this clone has got, as part of one transaction. */
export const mergeNews = Effect.fnUntraced(function* (project: Project, state: State, news: News) {
  const { records, isWhole, unread } = news
  const from = isWhole ? NO_PROGRESS : state.progress
  const erasures = unique([...from.erasures, ...erasuresIn(records)])
  const unsent = yield* erasuresBut(project.id, erasures, state.terms.own_erasures)
  const tasks = yield* SharedTasks.receive(ofKind(records, "event"), {
    outbox: from.tasks,
    machine: state.machine,
    unsentMarks: new Set(unsent.tasks.map(({ mark }) => mark)),
    notify: state.synced_at !== null,
  })
  const memory = yield* mergeMemory(state, news, { ...from, erasures })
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
