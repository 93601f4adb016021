// The steps of one task in a run. Each takes its progress to the next, and may be taken again after a crash.
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Problem } from "../../../contract/mod.ts"
import type { Outcome } from "../../../loop/mod.ts"
import { isoTime, localTime, MINUTE_MS, oneLine, truncate, withVariables } from "../../../platform/mod.ts"
import type { Caller } from "../../../project/mod.ts"
import { countSessionsTowards, finishByCommands, TaskService } from "../../../task/mod.ts"
import { usageLimitIn } from "../../agents/usage-limit.ts"
import { type RunServices, taskWithId } from "../../as-engine.ts"
import type { ShownTask } from "../../briefing.ts"
import { inspectRun } from "../../supervised.ts"
import type { PlannedTask, Progress } from "../records.ts"
import { flagsFor, hasFinished, limitReached, nameOfStart, versionOf } from "../rules.ts"
import { followAgent, haltIfBlind, lastWordsOf, STOPPED, startAgent } from "./agent.ts"
import { clearCopy, copyToJudge } from "./copy.ts"
import { halt, haltOf, type Shift, type Spendings } from "./spending.ts"
import { changesIn, commitWork, type Place, prepareWorktree } from "./worktree.ts"

export interface Job {
  readonly shift: Shift
  readonly planned: PlannedTask
  readonly spendings: Spendings
  readonly worktrees: Effect.Semaphore
}

const CHANGED = "it was changed after the run was approved"
const SUMMARY_LENGTH = 600
/** A provider's clock may be behind. */
const AFTER_RESET_MS = 5000

export const ended = (progress: Progress, outcome: Outcome, reason: string): Progress => ({
  ...progress,
  step: "ended",
  outcome: outcome === "stopped" && progress.starts === 0 ? "not_started" : outcome,
  reason,
})

const whyStop = Effect.fnUntraced(function* (shift: Shift) {
  const reached = limitReached(shift.run.plan, shift.spending.values(), yield* Clock.currentTimeMillis)
  if (reached) yield* halt(shift, reached)
  return (yield* haltOf(shift))?.reason
})

/** It lasts to the run's end, since nobody may be there to renew it. */
const claim = Effect.fnUntraced(function* ({ shift: { run }, planned: { id } }: Job) {
  const minutes = Math.max(0, run.plan.deadline - (yield* Clock.currentTimeMillis)) / MINUTE_MS
  yield* TaskService.claim({ id, lease: `${Math.ceil(minutes) + 60}m` })
})

const prepare = Effect.fnUntraced(function* (job: Job, progress: Progress) {
  const { shift, planned } = job
  const stopped = (reason: string) =>
    ended(progress, "stopped", progress.reason ? `${reason}; before that, ${progress.reason}` : reason)
  const isChanged = Effect.map(taskWithId(planned.id), (task) => versionOf(task) !== planned.version)
  const reason = (yield* whyStop(shift)) ?? ((yield* isChanged) ? CHANGED : undefined)
  if (reason) return stopped(reason)
  yield* claim(job)
  // In a shared project, the claim has brought in what other clones changed.
  if (yield* isChanged) return stopped(CHANGED)
  const place = progress.place ?? (yield* prepareWorktree(shift, planned, job.worktrees))
  return {
    ...progress,
    step: "work",
    place,
    starts: progress.starts + 1,
    attempts: progress.attempts + 1,
  } satisfies Progress
})

/** An agent's word for its work counts for nothing: what it closed or ticked is opened again, to be judged. */
const takeBack = Effect.fnUntraced(function* (job: Job, { id, status }: ShownTask) {
  const message = `${job.shift.run.id} has yet to judge it`
  if (status === "done") yield* TaskService.reopen({ id, message })
  if (status === "in_review") yield* TaskService.review({ id, reject: true, message })
  if (status !== "in_progress" && status !== "cancelled") yield* claim(job)
  const task = yield* taskWithId(id)
  if (task.claim?.actor !== job.shift.run.id || versionOf(task) !== job.planned.version) return
  for (const { index, verify, checked } of task.criteria)
    if (verify === null && checked !== job.planned.ticked.includes(index))
      yield* TaskService.check({ id, index: [index], undo: checked })
})

const afterLimit = Effect.fnUntraced(function* ({ shift }: Job, progress: Progress, resetsAt: number | undefined) {
  const uncounted = { ...progress, attempts: progress.attempts - 1 }
  const isSoon =
    resetsAt !== undefined &&
    resetsAt > (yield* Clock.currentTimeMillis) - MINUTE_MS &&
    resetsAt < shift.run.plan.deadline
  if (isSoon) return { ...uncounted, step: "wait", wait_until: resetsAt + AFTER_RESET_MS } satisfies Progress
  const reason = `the provider's usage limit was hit${resetsAt === undefined ? "" : `, until ${localTime(isoTime(resetsAt))}`}`
  yield* halt(shift, { why: "budget", reason })
  return ended(uncounted, "stopped", reason)
})

const work = Effect.fnUntraced(function* (job: Job, progress: Progress, place: Place) {
  const { shift, planned, spendings } = job
  const name = nameOfStart(shift.run, planned.id, progress.starts)
  const reading = yield* spendings.watch(shift, planned.id, place.workspace, progress.started_at)
  if (!(yield* inspectRun(name))) {
    const reason = yield* whyStop(shift)
    if (reason)
      return ended({ ...progress, starts: progress.starts - 1, attempts: progress.attempts - 1 }, "stopped", reason)
    yield* startAgent(shift.run, planned, progress, place)
  }
  const state = yield* followAgent(shift, planned.id, name, reading)
  yield* spendings.settle
  yield* countSessionsTowards(planned.id, reading()?.sessions ?? [], state?.startedAt ?? progress.started_at)
  // It may have exited before its model was seen to have no price.
  yield* haltIfBlind(shift, reading(), 0)
  const task = yield* taskWithId(planned.id)
  // Also when its work cannot be committed, or a task that failed would stay done.
  const commit = yield* Effect.tapError(commitWork(place, task), () => Effect.ignore(takeBack(job, task)))
  const { files, diffstat } = yield* changesIn(place)
  yield* takeBack(job, task)
  const [ending = "left no trace", printed] = [state?.ending, state ? yield* lastWordsOf(state) : ""]
  const said = printed.slice(-SUMMARY_LENGTH).replace(printed.length > SUMMARY_LENGTH ? /^.*\n/ : /^/, "")
  const next = { ...progress, ending, said, commit, diffstat, flags: flagsFor(files, planned.checks) }
  if (ending.startsWith(STOPPED)) return ended(next, "stopped", ending.slice(STOPPED.length))
  const limit = hasFinished(ending) ? undefined : usageLimitIn(printed, yield* Clock.currentTimeMillis)
  return limit ? yield* afterLimit(job, next, limit.resetsAt) : ({ ...next, step: "judge" } satisfies Progress)
}, Effect.scoped)

const wait = Effect.fnUntraced(function* ({ shift, planned, spendings }: Job, progress: Progress, place: Place) {
  yield* spendings.watch(shift, planned.id, place.workspace, progress.started_at)
  const ms = (progress.wait_until ?? 0) - (yield* Clock.currentTimeMillis)
  yield* Effect.race(Effect.sleep(Math.max(0, ms)), Deferred.await(shift.halted))
  return { ...progress, step: "prepare" } satisfies Progress
}, Effect.scoped)

const crashOf = ({ ending, said }: Progress): string => {
  const last = said?.split("\n").at(-1)
  const how = /^(?:exited|was killed|lost|left)/.test(ending ?? "") ? `crashed (it ${ending})` : ending
  return `the agent ${how}${last ? `: ${truncate(last, 160)}` : ""}`
}

const failed = ({ shift }: Job, progress: Progress, reason: string, feedback = reason): Progress =>
  progress.attempts < shift.run.plan.attempts
    ? { ...progress, step: "prepare", reason, feedback }
    : ended(progress, "failed", reason)

const verdictOn = ({ status, criteria }: ShownTask, { planned }: Job, progress: Progress): Progress => {
  const passed =
    planned.checks.length === 1 ? "its verify command passed" : `its ${planned.checks.length} verify commands passed`
  if (status === "done") return ended(progress, "verified", passed)
  const isPartly = criteria.some(({ verify }) => verify === null)
  const reason =
    planned.checks.length === 0
      ? "it has no verify command, so it waits for your review"
      : `${passed}, but ${isPartly ? "no command judges its other criteria" : "every task needs a review"}`
  return ended(progress, "unverified", reason)
}

const judge = Effect.fnUntraced(function* (job: Job, progress: Progress, place: Place) {
  const { shift, planned } = job
  yield* job.spendings.watch(shift, planned.id, place.workspace, progress.started_at)
  const start = nameOfStart(shift.run, planned.id, progress.starts)
  yield* clearCopy(shift.run.plan.root, start, job.worktrees)
  const task = yield* taskWithId(planned.id)
  // The engine died between the verdict and its record.
  if (task.status === "done" || task.status === "in_review") return verdictOn(task, job, progress)
  if (task.status === "cancelled") return ended(progress, "stopped", "the task was cancelled")
  if (versionOf(task) !== planned.version) return ended(progress, "stopped", CHANGED)
  const crash = hasFinished(progress.ending) ? undefined : crashOf(progress)
  if (crash && planned.checks.length === 0) return failed(job, progress, crash)
  const summary = `Done on ${place.branch}.${progress.said ? ` The agent said: ${progress.said}` : ""}`
  const isInterrupted = Effect.flatMap(Deferred.await(shift.halted), ({ why, reason }) =>
    why === "interrupted" ? Effect.succeed(ended(progress, "stopped", reason)) : Effect.never,
  )
  const criteria = task.criteria.map((each) => ({ ...each, checked: planned.ticked.includes(each.index) }))
  const judged = { start, commit: progress.commit ?? place.branch }
  const copy =
    planned.checks.length > 0 ? yield* copyToJudge(shift.run.plan.root, place, judged, job.worktrees) : undefined
  const absent = copy?.lacking.length
    ? [
        `The commands ran on a fresh copy of the commit, which lacks what git ignores: ${copy.lacking.slice(0, 10).join(", ")}`,
      ]
    : []
  return yield* finishByCommands({ id: task.id, criteria }, planned.checks, summary, copy?.folder).pipe(
    // The commands run what the agent wrote, which gets no more say than the agent had.
    withVariables({ ORLOP_ENGINE_RUN: shift.run.id }),
    Effect.flatMap(() => Effect.map(taskWithId(task.id), (after) => verdictOn(after, job, progress))),
    Effect.catchTag("verify_failed", ({ missing = [] }) => {
      const failure = oneLine(
        missing[0]?.replace(/^criterion \d+: /, "").replace(/(?<= (?:exit code \d+|timed out))\n.*/s, "") ?? "",
      )
      // Unquoted, the command's words would run into the sentence.
      const reason = failure.replace(/^(.*) (failed with exit code \d+|timed out)$/, "`$1` $2")
      return Effect.succeed(
        failed(job, progress, crash ? `${reason}, after ${crash}` : reason, [...missing, ...absent].join("\n\n")),
      )
    }),
    Effect.raceFirst(isInterrupted),
  )
}, Effect.scoped)

export const nextStep = (job: Job, progress: Progress): Effect.Effect<Progress, Problem, RunServices | Caller> => {
  const { step, place } = progress
  if (step === "prepare" || !place) return prepare(job, progress)
  return step === "work"
    ? work(job, progress, place)
    : step === "wait"
      ? wait(job, progress, place)
      : judge(job, progress, place)
}
