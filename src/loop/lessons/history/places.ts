// Which sessions are one project's history.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { groupBy, Machine } from "../../../platform/mod.ts"
import {
  Caller,
  callerRepository,
  currentProject,
  holderAt,
  identifyRepositories,
  Projects,
  type Repository,
} from "../../../project/mod.ts"
import {
  listSessions,
  type Place,
  placeOfRepository,
  placesOfProject,
  rootOf,
  type SessionRecord,
} from "../../../trace/mod.ts"
import { asCaller } from "../../other-projects.ts"
import { EDITION } from "../lesson.ts"

/** The project's repositories, and the place that the caller is in unless the project is known to be elsewhere. */
export const placesOfCaller = Effect.gen(function* () {
  const caller = yield* Caller
  const project = yield* currentProject
  const linked = project ? yield* placesOfProject(project.id) : []
  const repository = yield* callerRepository
  const here: Place = repository
    ? yield* placeOfRepository(repository)
    : { git_dir: null, remote: null, root: (yield* Machine).cwd }
  const isElsewhere = linked.length > 0 && (!repository || caller.project?.source === "--project")
  return isElsewhere ? linked : [...linked, here]
})

export interface History {
  /** Where its lessons are filed. None for the caller's own project. */
  readonly repository?: Repository
  /** Oldest first. */
  readonly sessions: ReadonlyArray<SessionRecord>
}

/** For keeping what was worked out from a history, which is known by its first session. */
export const subjectOf = (topic: string, history: History, given: string) => ({
  ...history,
  name: `${topic} ${history.sessions[0]?.id}`,
  given: `${EDITION} ${given}`,
})

/** Runs an effect for a caller in the place of a history. */
export const inPlaceOf =
  ({ repository }: Pick<History, "repository">) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Caller> =>
    repository ? asCaller({ project: undefined, repository: Effect.succeedSome(repository) })(effect) : effect

const oldestFirst = (sessions: ReadonlyArray<SessionRecord>) =>
  sessions.toSorted((a, b) => (a.ended_at ?? 0) - (b.ended_at ?? 0))

export const historyOfCaller = Effect.gen(function* () {
  const history: History = { sessions: oldestFirst(yield* listSessions({ places: yield* placesOfCaller })) }
  return history
})

/** A folder that never was in a repository stands for one of its own. */
const byRepository = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const { links } = yield* (yield* Projects).registry
  const groups: Array<Required<History>> = []
  const placed = [...groupBy(sessions, (session) => session.git_dir ?? "")]
    .filter(([git_dir]) => git_dir !== "")
    .map(([git_dir, own]) => ({ git_dir, own, root: rootOf(git_dir) }))
  const identified = yield* identifyRepositories(placed.map(({ root }) => root))
  for (const [{ git_dir, own, root }, found] of Arr.zip(placed, identified)) {
    const current = Option.getOrUndefined(Option.filter(found, (now) => now.git_dir === git_dir))
    const holderOf = ({ remote, ended_at }: SessionRecord) =>
      holderAt(links, { git_dir, remote }, ended_at ?? 0, current)
    for (const some of groupBy(own, (each) => holderOf(each).identity?.id).values())
      for (const first of some.slice(0, 1))
        groups.push({ repository: { name: root.replace(/^.*[\\/]/, ""), root, ...holderOf(first) }, sessions: some })
  }
  return groups
})

/** One for each project that is not archived, or repository that has none yet; and why any other was left out. */
const everyHistory = Effect.gen(function* () {
  const { current } = yield* Projects
  const sessions = oldestFirst(yield* listSessions({}))
  const [skipped, resolved] = yield* Effect.partition(yield* byRepository(sessions), (history) =>
    Effect.map(inPlaceOf(history)(current), (found) => ({
      ...history,
      project: Option.getOrUndefined(found)?.project,
    })),
  )
  const open = resolved.filter(({ project }) => !project?.archived_at)
  const groups = groupBy(open, ({ project, repository }) => project?.id ?? repository.remote ?? repository)
  const histories = Array.from(
    groups.values(),
    (group): History => ({ ...group[0], sessions: oldestFirst(group.flatMap(({ sessions }) => sessions)) }),
  )
  return { histories, sessions, skipped: skipped.map(({ message }) => message) }
})

export const historiesOf = Effect.fnUntraced(function* (all: boolean) {
  if (all) return yield* everyHistory
  const history = yield* historyOfCaller
  return { histories: [history], sessions: history.sessions, skipped: [] }
})
