// Accepted lessons, as hooks and briefings tell them. Each look-up is the body of a read transaction.
import * as Effect from "effect/Effect"
import { bugsWithSignature, type Claim, Inbox, type Moment, type Topic, views } from "../../graph/mod.ts"
import { textField } from "../../platform/mod.ts"
import { byEvidence, isWorthBriefing } from "../lessons/evidence.ts"
import { holdsAnEdit, isLearned, isLearnedFix, lessonOf, remedyOf } from "../lessons/items.ts"
import { LESSON } from "../lessons/lesson.ts"
import { lessonToTell } from "../lessons/matching.ts"
import { withCondition } from "../lessons/patch/wording.ts"
import { bearingOn } from "../lessons/remedies/remedy.ts"
import { stagesOf } from "../lessons/remedies/stages.ts"
import type { Entry } from "./entries.ts"
import { quoted } from "./fitting.ts"
import { type Loaded, standsIn } from "./loaded.ts"

/** It is part of a lesson about a failure, which is told when that happens and not for a likeness of words. */
export const isOfLearnedFailure = (claim: Claim): boolean =>
  isLearnedFix(claim) || (isLearned(claim) && claim.predicate === "REPRODUCES")

/** The topic without its lesson, if someone also recorded that bug. */
export const withoutLesson = (topic: Topic): ReadonlyArray<Topic> => {
  const claims = topic.claims.filter((claim) => !isLearnedFix(claim))
  const isRecorded = claims.some((claim) => !isLearned(claim) && claim.predicate !== "VERIFIED")
  return isRecorded ? [{ ...topic, claims }] : []
}

export const signatureOf = ({ claims }: Topic): string =>
  claims.flatMap(({ properties }) => textField(properties, "symptom_signature") ?? [])[0] ?? ""

const acceptedIn = ({ project }: Moment) =>
  Effect.map(Inbox.list(project, { kind: LESSON, statuses: ["applied"] }), (items) =>
    items.map((item) => lessonOf(item, "")),
  )

const LONGEST_RETRY = 200

/** The lesson among these topics that a failure is to be told, if any. */
export const lessonAmong = Effect.fnUntraced(function* (
  moment: Moment,
  topics: ReadonlyArray<Topic>,
  causes: ReadonlyArray<string>,
  command: string | undefined,
) {
  const learned = topics.flatMap((topic) => {
    const fix = topic.claims.find((claim) => isLearnedFix(claim) && !holdsAnEdit(claim.description ?? ""))
    return fix
      ? { topic, fix, signature: signatureOf(topic), remedy: remedyOf(fix.properties.remedy, fix.description ?? "") }
      : []
  })
  if (learned.length === 0) return undefined
  const backtests = new Map((yield* acceptedIn(moment)).map(({ entity_key, backtest }) => [entity_key, backtest]))
  const stages = command === undefined ? undefined : stagesOf(command)
  const judged = learned.map((each) => ({ ...each, backtest: backtests.get(each.topic.key) ?? null }))
  const { topic, fix, remedy } = lessonToTell(judged, { causes, stages }) ?? {}
  const retry = stages && remedy ? bearingOn(stages, remedy)?.retry : undefined
  if (!topic || !retry || retry.length > LONGEST_RETRY) return topic
  const withRetry = (claim: Claim): Claim =>
    claim === fix ? { ...claim, properties: { ...claim.properties, fix_steps: [`Here: \`${retry}\``] } } : claim
  return { ...topic, claims: topic.claims.map(withRetry) }
})

const MOST_BRIEFED = 3
const MOST_TOPICS = 100

/** A warning beside a command comes after it has run, so the few that recur most are told at the start, a line each. */
export const lessonsToBrief = Effect.fnUntraced(function* (moment: Moment, loaded: Loaded) {
  const accepted = yield* acceptedIn(moment)
  const inFiles = accepted
    .filter((lesson) => standsIn(loaded, lesson.advice ?? "") || standsIn(loaded, withCondition(lesson) ?? ""))
    .map(({ advice }) => advice)
  const recurring = accepted
    .filter(({ advice }) => !inFiles.includes(advice))
    .filter(({ remedy, backtest, silenced }) => !silenced && backtest && isWorthBriefing(remedy, backtest))
    .sort(byEvidence)
  if (recurring.length === 0) return []
  // A lesson that was ended in memory has been withdrawn.
  const live = yield* bugsWithSignature(
    moment,
    recurring.flatMap(({ signature }) => signature ?? []),
    MOST_TOPICS,
  )
  const entries = recurring.flatMap(({ entity_key: key, advice }): ReadonlyArray<Entry> => {
    const isLive = live.some((topic) => topic.key === key && topic.claims.some(isLearnedFix))
    // Under a mark of its own: an agent that fails so all the same is told again, with its command put right.
    return key && advice && isLive
      ? [{ key, mark: `briefed ${key}`, view: views.prior_bugs.name, text: `- ${quoted(advice, 200)}` }]
      : []
  })
  return entries.filter(({ text }, at) => entries.findIndex((each) => each.text === text) === at).slice(0, MOST_BRIEFED)
})
