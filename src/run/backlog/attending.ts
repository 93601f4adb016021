// Seeing a run to its end: running the engine for it if no other is, and saying what happens.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Feedback } from "../../contract/mod.ts"
import { closeAttempt, completeGoal, dropLeaseOf, openWorkOn, workFor } from "../../engine/mod.ts"
import { capOf, spelled } from "../../loop/mod.ts"
import { dollars, inRealTime, StopSignal } from "../../platform/mod.ts"
import { catchUp, homePath, sharingStatus } from "../../project/mod.ts"
import { awaitLock, Store } from "../../store/mod.ts"
import { inFreshCorpus } from "../../trace/mod.ts"
import { taskWithId } from "../as-engine.ts"
import { PLUGIN } from "./manifest.ts"
import { asRun } from "./offers.ts"
import type { Halt, Run } from "./records.ts"
import { isUnderWay, limitReached, slotIdsOf, totalOf } from "./rules.ts"
import { loadRun, saveEnding, saveHalt } from "./storage.ts"
import { stateOf } from "./text.ts"

const LOOK_MS = 250

/** Held by the process that attends a project's run. Fails as busy if another does. */
export const holdAttendance = (project: string, patienceMs = 0) =>
  Effect.flatMap(homePath("engine", "runs", `${project}.lock`), (file) => awaitLock(file, patienceMs))

export const haltRun = (run: Run, halt: Halt) => Effect.flatMap(Store, ({ write }) => write(saveHalt(run, halt)))

const whyNeverBegun = Effect.fnUntraced(function* (run: Run, id: string) {
  const { status, claim, blocked_by } = yield* taskWithId(id)
  const stuck = blocked_by.filter((each) => run.progress.has(each) || run.halt === undefined)
  const told = (each: string) =>
    `${each}${run.progress.has(each) ? ` (${spelled(run.progress.get(each)?.outcome)})` : ""}`
  if (stuck.length > 0) return `it waits for ${stuck.map(told).join(", ")}`
  if (run.halt) return run.halt.reason
  return claim
    ? `${claim.actor} claimed it`
    : status === "open"
      ? "it was no longer ready"
      : `it is ${status.replace("_", " ")}`
})

const end = Effect.fnUntraced(function* (run: Run) {
  const unbegun = run.plan.tasks.filter(({ id }) => !run.progress.has(id))
  const reasons = yield* asRun(
    run,
    Effect.forEach(unbegun, ({ id }) =>
      Effect.map(
        Effect.catchAll(whyNeverBegun(run, id), ({ message }) => Effect.succeed(message)),
        (reason) => [id, reason] as const,
      ),
    ),
  )
  const ending = { at: yield* Clock.currentTimeMillis, reasons: Object.fromEntries(reasons) }
  yield* Effect.gen(function* () {
    for (const { id } of (yield* openWorkOn(slotIdsOf(run))).goals) yield* completeGoal(id, `${run.id} has ended`)
    yield* saveEnding(run, ending)
  }).pipe((yield* Store).write)
  return { ...run, ending }
})

/** The run as it is now, ended if nothing of it is left to do. */
export const reviewed = Effect.fnUntraced(function* (known: Run) {
  const store = yield* Store
  const [stored = known, { goals, attempts, isPaused }] = yield* store.read(
    Effect.all([loadRun(known.number), openWorkOn(slotIdsOf(known))]),
  )
  const isBusy = [...stored.progress.values()].some(isUnderWay)
  // The engine died as it was about to begin a task, which is therefore still to do.
  for (const attempt of attempts)
    if (attempt.state === "recovery_required" && !stored.progress.has(String(attempt.request.parameters.task)))
      yield* store.write(closeAttempt(attempt, "its task was never begun"))
  const isLeft = stored.plan.tasks.some(({ id }) => !stored.progress.has(id))
  const reached =
    stored.halt || stored.ending || !isLeft
      ? undefined
      : limitReached(stored.plan, stored.spending.values(), yield* Clock.currentTimeMillis)
  if (reached) yield* haltRun(stored, reached)
  const run = { ...stored, halt: stored.halt ?? reached }
  const isOver = !isBusy && attempts.length === 0 && (goals.length === 0 || run.halt !== undefined)
  return { run: isOver && !run.ending ? yield* end(run) : run, isPaused }
})

const progressLine = (run: Run, isPaused: boolean): string => {
  const all = [...run.progress.values()]
  const busy = all.filter(isUnderWay).length
  const aside = run.halt ? `; stopping: ${run.halt.reason}` : isPaused ? "; the engine is paused" : ""
  return `${run.id}: ${all.length - busy} of ${run.plan.tasks.length} ended, ${busy} under way, ${dollars(totalOf(run.spending.values()).usd)} of ${capOf(run.plan)}${aside}`
}

const watch = Effect.fnUntraced(function* (from: Run) {
  const { note, progress } = yield* Feedback
  const told = new Map<string, string>()
  for (;;) {
    const { run, isPaused } = yield* Effect.retry(reviewed(from), { while: ({ _tag }) => _tag === "store_busy" })
    for (const [id, each] of run.progress) {
      const state = each.step === "prepare" || each.step === "judge" ? undefined : stateOf(each)
      if (state && state !== told.get(id)) yield* note(`${id}  ${state}`)
      if (state) told.set(id, state)
    }
    if (run.ending) return run
    yield* progress(progressLine(run, isPaused))
    yield* Effect.sleep(LOOK_MS)
  }
})

const SYNCING = { limit: "20 seconds", withTotals: true } as const

/** A few seconds' reading at most, with no wait for another reader. */
const readTranscripts = inFreshCorpus({ refresh: true, patienceMs: 0, mostBytes: 200_000_000 })(Effect.succeed({}))

/** Costs are shared from the corpus, which has yet to read what the run's agents wrote. */
const lastSync = Effect.gen(function* () {
  yield* Effect.ignore(Effect.whenEffect(readTranscripts, Effect.map(sharingStatus, Boolean)))
  yield* catchUp({ ...SYNCING, always: true })
})

const INTERRUPTED: Halt = { why: "interrupted", reason: "the run was interrupted" }

/** Gives the run once it has ended. The caller holds its attendance, so any engine that still bears its name is dead. */
export const attend = Effect.fnUntraced(function* (run: Run) {
  const { warn } = yield* Feedback
  const asked = yield* yield* StopSignal
  yield* Effect.forkScoped(Effect.zipRight(asked, haltRun(run, INTERRUPTED)))
  yield* dropLeaseOf(run.id)
  yield* Effect.forkScoped(Effect.forever(inRealTime(Effect.delay(catchUp(SYNCING), "30 seconds"))))
  const engine = asRun(
    run,
    workFor(PLUGIN, (message) => warn(`a step failed, and will be tried again: ${message}`)),
  )
  return yield* Effect.raceFirst(watch(run), engine).pipe(
    Effect.onInterrupt(() => Effect.ignore(haltRun(run, INTERRUPTED))),
    Effect.zipLeft(lastSync),
  )
}, Effect.scoped)
