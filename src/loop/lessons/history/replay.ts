// A history in time order, as if each lesson had been accepted the moment that it could be learned.
import * as Schema from "effect/Schema"
import { groupBy } from "../../../platform/mod.ts"
import { isCheck } from "../../commands.ts"
import { type Backtest, UNTRIED } from "../evidence.ts"
import { identityOf } from "../items.ts"
import type { Fix, Sighting } from "../lesson.ts"
import { isFor, lessonToTell, signaturesFor, withAnyName } from "../matching.ts"
import { isAboutPlace } from "../remedies/folders.ts"
import { isFormatter } from "../remedies/preparations.ts"
import { adviceOf, culpritOf, follows, type Remedy } from "../remedies/remedy.ts"
import { fits, headOf, stagesOf, textOf, type Words, workOf } from "../remedies/stages.ts"
import type { Notes } from "./notes.ts"
import { failedIn, type Trial } from "./trials.ts"

export const Verdict = Schema.Literal("borne_out", "contradicted", "unknown")
type Verdict = typeof Verdict.Type

export interface Telling {
  readonly session: string
  readonly trial: Trial
  readonly verdict: Verdict
}

/** A lesson, and what the history has said of it so far. */
export interface Replayed {
  readonly fix: Fix
  readonly signature: string
  readonly remedy: Remedy
  backtest: Backtest
  readonly sightings: Array<Sighting>
  readonly tellings: Array<Telling>
}

interface Known extends Replayed {
  /** The sessions that have counted for or against it. Each counts once. */
  readonly heardFrom: Set<string>
  /** The sessions that a hook would have told it to. None is told twice. */
  readonly toldTo: Set<string>
  /** When the command that it is about first passed in each session. */
  readonly passes: ReadonlyMap<string, number>
}

const INTERPRETER = /^(?:node|bun|deno|tsx|python[\d.]*|ruby|(?:ba)?sh)$/

/** The command that a lesson is worded for: of those that were run again, the one that the error is likeliest to be from. */
const headFor = ({ command, past, rejected, line }: Trial): Words => {
  const stages = stagesOf(command)
  const work = /\bcd:/.test(line)
    ? stages.map(({ words }) => words).filter(([program]) => program === "cd")
    : workOf(stages)
  const isRunAgain = (words: Words) => stagesOf(past ?? "").some((stage) => fits(stage.words, headOf(words)))
  const suspects = work.some(isRunAgain) ? work.filter(isRunAgain) : work
  const isNamed = (words: Words) => words.slice(1).some((word) => word.includes("/") && line.includes(word))
  const words = suspects.find(isNamed) ?? suspects.find((each) => isCheck(textOf(each))) ?? suspects.at(-1) ?? []
  const head = [...headOf(words), ...words.filter((word) => word === "--check")]
  return rejected ?? (INTERPRETER.test(textOf(head)) ? words.slice(0, 2) : head)
}

/** It reports on something else, or runs whatever script it is given. */
const FAILS_FOR_OTHERS = /\b(?:checks?|watch|audit|outdated|python[\d.]*|node|ruby)$/

/** A command that failed and was given up. Not a check, whose failure is the code's, and not git, which always works. */
const deadEndIn = ({ command, past }: Trial): Words | undefined => {
  const [only, ...others] = workOf(stagesOf(command)).map(headOf)
  const isOwn = only && only.length > 1 && only[0] !== "git" && others.length === 0 && !isCheck(command)
  return isOwn && past === undefined && !FAILS_FOR_OTHERS.test(textOf(only)) ? only : undefined
}

const fixOf = (trial: Trial, remedy: Remedy): Fix => ({
  kind: "fix",
  signature: trial.signatures[0],
  remedy,
  advice: adviceOf(remedy, headFor(trial)),
  about: culpritOf(remedy) ?? headFor(trial),
  command: trial.command,
  line: trial.line,
  worked: remedy.kind === "never" || trial.past === trial.command ? undefined : trial.past,
})

const formats = (remedy: Remedy): boolean => remedy.kind === "first" && remedy.commands.every(isFormatter)

/** What one failure, and what the agent then did, says of a lesson. */
const verdictOn = ({ remedy, passes }: Known, trial: Trial, session: string): Verdict => {
  if (remedy.kind === "never") return passes.has(session) ? "contradicted" : "borne_out"
  if (trial.worked.some((done) => follows(done, remedy))) return "borne_out"
  if (trial.tried.some((done) => follows(done, remedy))) return "contradicted"
  // There are many ways around a word that does not exist, to start a program or to format a file. Taking one says
  // nothing of the others.
  const isAlternative = (done: Remedy) =>
    trial.rejected !== undefined ||
    [done, remedy].every(({ kind }) => kind === "rewrite") ||
    [done, remedy].every(formats)
  return trial.past === undefined || trial.worked.some(isAlternative) ? "unknown" : "contradicted"
}

const heard = (backtest: Backtest, verdict: Verdict): Backtest => {
  const { sessions_for, sessions_against, latest_against } = backtest
  if (verdict === "borne_out") return { ...backtest, sessions_for: sessions_for + 1, latest_against: 0 }
  return { ...backtest, sessions_against: sessions_against + 1, latest_against: latest_against + 1 }
}

const told = (backtest: Backtest, { verdict, trial }: Telling): Backtest => {
  const [gain, count] = [verdict === "borne_out" ? 1 : 0, trial.is_unheard ? 0 : 1]
  return {
    ...backtest,
    told: backtest.told + count,
    borne_out: backtest.borne_out + gain * count,
    contradicted: backtest.contradicted + (verdict === "contradicted" ? count : 0),
    turns: backtest.turns + gain * trial.turns,
    usd: backtest.usd + gain * trial.usd,
  }
}

/** For some words, when they first passed in each session. */
const passesIn = (history: ReadonlyArray<Notes>) => {
  const all = history.flatMap(({ session, passes }) => passes.map(([shape, at]) => ({ shape, session, at })))
  const byProgram = groupBy(
    groupBy(all, ({ shape }) => shape),
    ([shape]) => shape.replace(/ .*/s, ""),
  )
  return (words: Words): ReadonlyMap<string, number> =>
    new Map(
      (byProgram.get(words[0] ?? "") ?? [])
        .flatMap(([shape, passes]) => (fits(shape.split(" "), words) ? passes : []))
        .sort((a, b) => b.at - a.at)
        .map(({ session, at }) => [session, at]),
    )
}

/** A failure is met when it happens, and teaches only once its outcome is known. A resumed session's copy is left out. */
const momentsOf = (history: ReadonlyArray<Notes>) => {
  const all = history.flatMap(({ session, trials }) => trials.map((trial) => ({ session, trial })))
  return [...groupBy(all, ({ trial }) => `${trial.id} ${trial.at}`).values()]
    .flatMap((copies) => copies.slice(0, 1))
    .flatMap((each) => [
      { ...each, at: each.trial.at, isOutcome: false },
      { ...each, at: Math.max(each.trial.at, each.trial.until), isOutcome: true },
    ])
    .sort((a, b) => a.at - b.at)
}

/** The history is oldest first. `given` are lessons from elsewhere, which are known from the start. */
export const replay = (history: ReadonlyArray<Notes>, given: ReadonlyArray<Fix> = []): ReadonlyArray<Replayed> => {
  const passesOf = passesIn(history)
  const bySignature = new Map<string, Array<Known>>()
  const seenOnce = new Map<string, Pick<Telling, "session" | "trial">>()
  const chosen = new Map<Trial, Known>()

  const learn = (fix: Fix): Known => {
    const others = bySignature.get(fix.signature) ?? []
    const known = others.find((each) => identityOf(each.fix) === identityOf(fix))
    if (known) return known
    const fresh = {
      fix,
      signature: fix.signature,
      remedy: fix.remedy,
      backtest: UNTRIED,
      sightings: [],
      tellings: [],
      passes: passesOf(fix.about),
    }
    const lesson: Known = { ...fresh, heardFrom: new Set(), toldTo: new Set() }
    bySignature.set(fix.signature, [...others, lesson])
    return lesson
  }

  /** Counts a session for or against a lesson, unless it has been counted. */
  const hear = (lesson: Known, verdict: Verdict, session: string, { id, steps }: Trial) => {
    if (verdict === "unknown" || lesson.heardFrom.has(session)) return
    lesson.heardFrom.add(session)
    lesson.backtest = heard(lesson.backtest, verdict)
    if (verdict === "borne_out") lesson.sightings.push({ session, place: id, steps })
  }

  const lessonsFor = ({ signatures }: Trial) =>
    signaturesFor(signatures).flatMap((signature) => bySignature.get(signature) ?? [])

  /** A failure happens: notes the lesson that a hook would have told, of those known by then. */
  const meet = (session: string, trial: Trial) => {
    const lessons = lessonsFor(trial).filter(({ sightings }) => sightings[0]?.session !== session)
    const asOfNow = lessons.map((lesson) => {
      const hasPassed = lesson.remedy.kind === "never" && [...lesson.passes.values()].some((at) => at < trial.at)
      return { ...lesson, lesson, backtest: { ...lesson.backtest, sessions_passed: Number(hasPassed) } }
    })
    const lesson = lessonToTell(asOfNow, failedIn(trial))?.lesson
    if (!lesson || lesson.toldTo.has(session)) return
    lesson.toldTo.add(session)
    chosen.set(trial, lesson)
  }

  /** What may be chance or a slip is learned once a second session shows it, in the words of the first. */
  const learnIfSeenBefore = (session: string, trial: Trial, remedy: Remedy, signature = trial.signatures[0]) => {
    const key = identityOf({ signature, remedy })
    const earlier = seenOnce.get(key) ?? { session, trial }
    seenOnce.set(key, earlier)
    if (earlier.session === session) return
    const lesson = learn({ ...fixOf(earlier.trial, remedy), signature })
    for (const each of [earlier, { session, trial }]) hear(lesson, "borne_out", each.session, each.trial)
  }

  /** What came of a failure is known: judges the lessons that fit it, and learns whatever is new. */
  const conclude = (session: string, trial: Trial) => {
    const [remedy] = trial.worked
    const failed = failedIn(trial)
    const fitting = lessonsFor(trial).filter((lesson) => isFor(lesson, failed))
    for (const lesson of fitting) hear(lesson, verdictOn(lesson, trial, session), session, trial)
    const isNews = remedy && !fitting.some((lesson) => follows(remedy, lesson.remedy))
    if (isNews && trial.proof === "likely") learnIfSeenBefore(session, trial, remedy)
    if (isNews && trial.proof === "sure") hear(learn(fixOf(trial, remedy)), "borne_out", session, trial)
    const supplies = remedy?.kind === "first" || (remedy?.kind === "rewrite" && !trial.rejected)
    if (isNews && trial.proof && supplies && (isAboutPlace(trial.line) || trial.line.startsWith("! [rejected]")))
      learnIfSeenBefore(session, trial, remedy, withAnyName(trial.signatures[0]))
    const words = trial.rejected ?? deadEndIn(trial)
    if (words) learnIfSeenBefore(session, trial, { kind: "never", words })
    const lesson = chosen.get(trial)
    if (!lesson) return
    const telling = { session, trial, verdict: verdictOn(lesson, trial, session) }
    if (!trial.is_unheard) lesson.tellings.push(telling)
    lesson.backtest = told(lesson.backtest, telling)
  }

  for (const fix of given) learn(fix)
  for (const { session, trial, isOutcome } of momentsOf(history)) (isOutcome ? conclude : meet)(session, trial)
  return [...bySignature.values()].flat().map(({ fix, signature, remedy, sightings, tellings, backtest, passes }) => ({
    ...{ fix, signature, remedy, sightings, tellings },
    backtest: { ...backtest, sessions_passed: passes.size },
  }))
}
