// Which transcripts belong to a project, and what they teach.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { groupBy, loadRedact, Machine, oneLine } from "../../platform/mod.ts"
import {
  Caller,
  callerRepository,
  currentProject,
  holderAt,
  identifyRepository,
  Projects,
  type Repository,
} from "../../project/mod.ts"
import {
  type PerceivedError,
  type Place,
  perceivedErrors,
  placeOfRepository,
  placesOfProject,
  type SessionRecord,
} from "../../trace/mod.ts"
import { type Correction, correctionsIn } from "./corrections.ts"
import { episodesIn, nameOf } from "./episodes.ts"
import { diagnosisOf, fixOf } from "./fix-text.ts"
import type { Candidate } from "./lesson.ts"
import { readThreads } from "./reading.ts"
import type { Thread } from "./thread.ts"

/** Of the objections that a model saw for `trace analyze`, those in which the person says what they want instead. */
const INSTRUCTIVE = ["correction", "rejected_action", "persistent_misunderstanding"]
const LEAST_CONFIDENCE = 0.8

/** A nudge or a guess is not worth a person's review. */
const isWorthLearning = ({ signal, severity, confidence }: PerceivedError) =>
  INSTRUCTIVE.includes(signal) && severity !== "minor" && confidence >= LEAST_CONFIDENCE

/** One rule for each turn of the thread that an error was noticed in. */
const objectionsIn = (thread: Thread, errors: ReadonlyArray<PerceivedError>): ReadonlyArray<Correction> =>
  thread.flatMap((said) => {
    if (said.kind !== "person") return []
    const error = errors.find(({ turn_uuid }) => turn_uuid === said.id)
    if (!error) return []
    const mistake = error.agent_error_summary.replace(/[.\s]+$/, "")
    return { said, rule: oneLine(`Avoid this mistake: ${mistake}. The user said: "${error.evidence}"`) }
  })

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

export interface Found {
  readonly candidate: Candidate
  readonly session: SessionRecord
}

/** What was found, by the repository of its session. A folder that never was in one stands for a repository of its own. */
export const byRepository = Effect.fnUntraced(function* (found: ReadonlyArray<Found>) {
  const { links } = yield* (yield* Projects).registry
  const groups: Array<{ readonly repository: Repository; readonly found: ReadonlyArray<Found> }> = []
  for (const [git_dir, own] of groupBy(found, ({ session }) => session.git_dir ?? "")) {
    if (git_dir === "") continue
    const root = git_dir.replace(/[\\/]\.git$/, "")
    const current = Option.getOrUndefined(
      Option.filter(yield* identifyRepository(root), (now) => now.git_dir === git_dir),
    )
    const holderOf = ({ session }: Found) =>
      holderAt(links, { git_dir, remote: session.remote }, session.ended_at ?? 0, current)
    for (const some of Object.values(Arr.groupBy(own, (each) => `id ${holderOf(each).identity?.id}`)))
      groups.push({ repository: { name: nameOf(root), root, ...holderOf(some[0]) }, found: some })
  }
  return groups
})

/** What the sessions teach, oldest first and redacted. A resumed session's copy of its history teaches nothing new. */
export const findCandidates = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const redact = yield* loadRedact
  const noticed = (yield* perceivedErrors({ sessions: sessions.map(({ id }) => id) })).filter(isWorthLearning)
  const found = yield* readThreads(sessions, (thread, session): ReadonlyArray<Found> => {
    const fixes = episodesIn(thread).flatMap((episode) => {
      const teaches = fixOf(episode, session.cwd ?? "", redact)
      return teaches
        ? [{ teaches, place: episode.failure.id, steps: [episode.failure.step, episode.pass.step] as const }]
        : []
    })
    const ruleOf = ({ said, rule }: Correction, wording: { readonly turn?: string } = {}) => ({
      teaches: { kind: "rule", rule: redact(rule), ...wording } as const,
      place: said.id,
      steps: [said.step, said.step] as const,
    })
    const rules = correctionsIn(thread).map((each) => ruleOf(each))
    const objections = objectionsIn(thread, noticed)
      .filter(({ said }) => !rules.some(({ place }) => place === said.id))
      .map((each) => ruleOf(each, { turn: each.said.id }))
    return [...fixes, ...rules, ...objections].map((each) => ({
      session,
      candidate: { ...each, session: session.id },
    }))
  })
  const oldestFirst = found.toSorted((a, b) => (a.session.ended_at ?? 0) - (b.session.ended_at ?? 0))
  const copies = Arr.groupBy(oldestFirst, ({ candidate: { place, teaches }, session }) =>
    JSON.stringify([session.cwd, place, teaches]),
  )
  return Object.values(copies).map(([first]) => first)
})

export interface SeenFailure {
  readonly session: string
  readonly at: number
  readonly signature: string
}

/** Every command of the sessions that failed, by the signature that a lesson would have for it. */
export const findFailures = (sessions: ReadonlyArray<SessionRecord>) =>
  Effect.flatMap(loadRedact, (redact) =>
    readThreads<SeenFailure>(sessions, (thread, { id }) =>
      thread.flatMap((each) =>
        each.kind === "ran" && each.outcome === "failed"
          ? { session: id, at: each.at, signature: diagnosisOf(each, redact).signature }
          : [],
      ),
    ),
  )
