// All that lessons need of one session. A session is read once, and again only when it has changed.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { groupBy, loadRedact, oneLine, type Redact } from "../../../platform/mod.ts"
import { keptFindings, type PerceivedError, perceivedErrors, rootOf, type SessionRecord } from "../../../trace/mod.ts"
import { type Correction, correctionsIn } from "../corrections.ts"
import { EDITION, Rule } from "../lesson.ts"
import type { Thread } from "../thread.ts"
import { readThreads } from "./reading.ts"
import { passesIn, Trial, trialsIn } from "./trials.ts"

const Notes = Schema.Struct({
  session: Schema.String,
  trials: Schema.Array(Trial),
  /** Each kind of command that passed, and when it first did. */
  passes: Schema.Array(Schema.Tuple(Schema.String, Schema.Number)),
  rules: Schema.Array(Schema.Struct({ teaches: Rule, place: Schema.String, step: Schema.Int })),
})
export type Notes = typeof Notes.Type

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

const rulesIn = (thread: Thread, noticed: ReadonlyArray<PerceivedError>, redact: Redact): Notes["rules"] => {
  const ruleOf = ({ said, rule }: Correction, wording: { readonly turn?: string } = {}) => ({
    teaches: { kind: "rule", rule: redact(rule), ...wording } as const,
    place: said.id,
    step: said.step,
  })
  const rules = correctionsIn(thread).map((each) => ruleOf(each))
  const objections = objectionsIn(thread, noticed)
    .filter(({ said }) => !rules.some(({ place }) => place === said.id))
    .map((each) => ruleOf(each, { turn: each.said.id }))
  return [...rules, ...objections]
}

/** The top of the checkout that a session ran in. A worktree elsewhere is known only by the folder that it began in. */
const topOf = ({ cwd, git_dir }: SessionRecord): string => {
  const main = git_dir && rootOf(git_dir)
  return main && cwd?.startsWith(`${main}/`) ? main : (cwd ?? "")
}

const readNotes = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const redact = yield* loadRedact
  const noticed = groupBy(
    (yield* perceivedErrors({ sessions: sessions.map(({ id }) => id) })).filter(isWorthLearning),
    ({ session_id }) => session_id,
  )
  return yield* readThreads(
    sessions,
    (threads, session): Notes => ({
      session: session.id,
      trials: threads.flatMap((thread) => trialsIn(thread, topOf(session), redact)),
      passes: [...new Map(threads.flatMap((thread) => passesIn(thread, redact)).sort(([, a], [, b]) => b - a))],
      rules: threads.flatMap((thread) => rulesIn(thread, noticed.get(session.id) ?? [], redact)),
    }),
  )
})

/** In the sessions' order. */
export const notesOf = (sessions: ReadonlyArray<SessionRecord>, afresh = false) =>
  keptFindings({
    schema: Notes,
    subjects: sessions.map((session) => ({
      name: `notes ${session.id}`,
      sessions: [session],
      given: EDITION,
      session,
    })),
    find: (stale) => readNotes(stale.map(({ session }) => session)),
    holds: () => !afresh,
  })
