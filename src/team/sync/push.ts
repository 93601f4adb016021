// Sending what this clone has and the remote lacks.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { Redactor } from "../../contract/mod.ts"
import { SharedMemory } from "../../graph/mod.ts"
import { deletePath, loadRedact, Machine, unique } from "../../platform/mod.ts"
import { type Project, type Proposal, sharedFacts, type Unsent } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { erasuresBut } from "./erasures.ts"
import { allFacts, Introduction, introduction, unsentFacts } from "./facts.ts"
import { mergeNews } from "./merge.ts"
import { type Place, pack, pushFiles } from "./mirror.ts"
import { filesOf, LAST_FILE, MARKER, recordsIn } from "./records.ts"
import { EMPTY, loadState, NO_CHANGES, NO_PROGRESS, type State } from "./state.ts"
import { onTasks, writeTo } from "./transactions.ts"

const PACK_EVERY = 200

/** What is unsent, as part of a transaction on the project's tasks. */
export const countUnsent = Effect.fnUntraced(function* ({ project_id, progress, terms }: State) {
  const erasures = yield* erasuresBut(project_id, progress.erasures, terms.own_erasures)
  const { entities, claims } = yield* SharedMemory.unsentRevisions(project_id, progress.memory)
  return {
    tasks: unique((yield* SharedTasks.unsentRows(progress.tasks)).map(({ task }) => task)).length,
    memory: unique([...entities.map(({ value }) => value.key), ...claims.map(({ value }) => value.claim_key)]).length,
    erasures: unique(erasures.tasks.map(({ task }) => task)).length + erasures.memory.length,
  } satisfies Unsent
})

/**
 * What was forgotten must be in no commit that the ref reaches, so an erasure sends everything as a history of one commit.
 * Whatever this clone could not read is left out of that, and its makers send it again.
 */
const collect = Effect.fnUntraced(function* (project: Project, state: State) {
  const { machine, progress } = state
  const unsent = yield* countUnsent(state)
  const isRewrite = unsent.erasures > 0 || progress.last_file > LAST_FILE - 1000
  const from = isRewrite ? NO_PROGRESS : progress
  const erasures = yield* erasuresBut(
    project.id,
    from.erasures,
    Arr.difference(state.terms.own_erasures, progress.erasures),
  )
  const tasks = yield* SharedTasks.outgoing(from.tasks, machine)
  const redact = isRewrite || unsent.memory > 0 ? yield* loadRedact : (text: string) => text
  const memory = yield* SharedMemory.outgoing(project.id, from.memory, redact)
  const isKnown = (yield* sharedFacts(project.id, "machine", Introduction)).some((each) => each.machine === machine)
  const facts = [
    ...(isKnown
      ? []
      : [yield* introduction(project.id, machine, (yield* Machine).userName, yield* SharedTasks.idPrefix)]),
    ...(yield* (isRewrite ? allFacts : unsentFacts)(project.id)),
  ]
  const notes = [
    ...facts.filter((fact) => fact.kind !== "day_usage" || fact.machine !== machine || state.terms.usage),
    ...erasures.tasks.map((each) => ({ kind: "forgotten_task", ...each })),
    ...erasures.memory.map((each) => ({ kind: "forgotten_memory", ...each })),
  ]
  return { unsent, isRewrite, tasks, memory, notes }
})

/** Sends what is unsent, and a proposal with it. Gives nothing if another clone pushed first. */
export const push = Effect.fnUntraced(function* <A>(
  project: Project,
  place: Place,
  state: State,
  proposal: Proposal<A>,
) {
  const [store, { withoutSecrets }] = [yield* Store, yield* Redactor]
  const { unsent, isRewrite, tasks, memory, notes } = yield* store.read(onTasks(project, collect(project, state)))
  const [events, proposed] = yield* withoutSecrets([tasks.records, proposal.records] as const)
  const records = [...notes, ...events, ...memory.records, ...proposed]
  const expected = state.head ?? EMPTY
  if (records.length === 0) return { sent: NO_CHANGES, kept: yield* writeTo(project, proposal.keep) }

  const isRoot = isRewrite || expected === EMPTY
  const last = isRoot ? 0 : state.progress.last_file
  const files = filesOf(records, last)
  const head = yield* pushFiles(place, {
    expected,
    parent: isRoot ? undefined : expected,
    files: isRoot ? [MARKER, ...files] : files,
    message: "Sync tasks and memory\n",
  })
  if (head === undefined) return undefined
  if (isRewrite) yield* deletePath(place.gitDir)

  // A kill before this commits loses nothing: the next fetch brings the same records back, and they are known by then.
  const kept = yield* writeTo(
    project,
    Effect.gen(function* () {
      const [answer, now] = [yield* proposal.keep, yield* loadState(project.id)]
      if (now?.head !== expected) return answer
      const progress = { ...(isRoot ? NO_PROGRESS : now.progress), tasks: tasks.emptied, memory: memory.emptied }
      // The next fetch will not bring these back, so they are merged now, as any other clone will merge them.
      const echoed = filesOf([...notes, ...proposed], 0).flatMap((file) => recordsIn(file).records)
      const news = { head, isWhole: false, records: echoed, unread: [], last_file: last + files.length }
      yield* mergeNews(project, { ...now, progress }, news)
      return answer
    }),
  )
  if (!isRoot && (last + 1) % PACK_EVERY === 0) yield* pack(place)
  return { sent: unsent, kept }
})
