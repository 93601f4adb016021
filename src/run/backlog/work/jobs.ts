// The tasks that this process is seeing through, each on a fiber of its own.

import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import * as Schedule from "effect/Schedule"
import { type Problem, problemIn } from "../../../contract/mod.ts"
import { spelled } from "../../../loop/mod.ts"
import { remoteErrors } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { MergeConflict, TaskService } from "../../../task/mod.ts"
import { taskWithId } from "../../as-engine.ts"
import { stopRun } from "../../supervised.ts"
import { asRun } from "../offers.ts"
import type { Halt, Progress, Run } from "../records.ts"
import { cannotRun, isUnderWay, nameOfStart } from "../rules.ts"
import { loadProgress, loadRun, openRuns, saveProgress } from "../storage.ts"
import { STOPPED } from "./agent.ts"
import { halt, type Shift, watchSpending } from "./spending.ts"
import { ended, type Job, nextStep } from "./steps.ts"

/** A busy store is no reason to give a task up. */
const patiently = <A, E extends Problem, R>(work: Effect.Effect<A, E, R>) =>
  Effect.retry(work, { while: ({ _tag }) => _tag === "store_busy", schedule: Schedule.spaced("1 second") })

/** Ties the task to its sessions, and hands it back with the reason unless it was finished. */
const handBack = Effect.fnUntraced(function* (
  { shift: { run, spending }, planned: { id } }: Job,
  { outcome, reason, flags = [] }: Progress,
) {
  for (const session of spending.get(id)?.sessions ?? []) yield* TaskService.link({ id, target: `session:${session}` })
  for (const flag of flags) yield* TaskService.note({ id, text: `Check this: the agent ${flag}` })
  if ((yield* taskWithId(id)).claim?.actor === run.id)
    yield* TaskService.release({ id, message: `${spelled(outcome)}: ${reason}. Its work is kept.` })
})

const seeThrough = Effect.fnUntraced(function* (job: Job, from: Progress) {
  const store = yield* Store
  const { shift, planned } = job
  let progress = from
  while (isUnderWay(progress)) {
    const before = progress
    progress = yield* Effect.catchAllCause(patiently(nextStep(job, before)), (cause) => {
      const { _tag, message, errorClass } = problemIn(cause)
      const isTurnedAway = errorClass === "refused" || remoteErrors.some(({ code }) => code === _tag)
      const isUntouched = before.starts === 0 && isTurnedAway && _tag !== MergeConflict.code
      // Nothing must go on spending for a task that is given up.
      const stopping = Effect.ignore(
        before.step === "work"
          ? stopRun(nameOfStart(shift.run, planned.id, before.starts), STOPPED + message)
          : Effect.void,
      )
      return Effect.as(stopping, ended(before, isUntouched ? "not_started" : "failed", message))
    })
    if (!isUnderWay(progress)) yield* Effect.ignore(patiently(handBack(job, progress)))
    yield* patiently(store.write(saveProgress(shift.run, planned.id, progress)))
  }
  const run = progress.outcome === "failed" ? yield* store.read(loadRun(shift.run.number)) : undefined
  const hopeless = run && cannotRun(run)
  if (hopeless) yield* halt(shift, hopeless)
})

export type Jobs = Effect.Effect.Success<typeof makeJobs>

/** Takes up what was under way. When the scope closes, agents are left as they are, for the next engine. */
export const makeJobs = Effect.gen(function* () {
  const [store, spendings, worktrees] = yield* Effect.all([Store, watchSpending, Effect.makeSemaphore(1)])
  const fibers = yield* FiberMap.make<string>()
  const shifts = new Map<number, Shift>()

  const shiftOf = Effect.fnUntraced(function* (run: Run) {
    const shift = shifts.get(run.number) ?? {
      run,
      halted: yield* Deferred.make<Halt>(),
      spending: new Map(run.spending),
    }
    shifts.set(run.number, shift)
    if (run.halt) yield* Deferred.succeed(shift.halted, run.halt)
    return shift
  })

  /** Goes on with a task from its stored progress, unless that is being done. */
  const takeUp = Effect.fnUntraced(function* (run: Run, id: string) {
    const planned = run.plan.tasks.find((task) => task.id === id)
    if (!planned) return
    const job = { shift: yield* shiftOf(run), planned, spendings, worktrees }
    // Read on the fiber, since an earlier one may have moved it on until just now.
    const stored = store.read(loadProgress(run.number, id))
    const work = Effect.flatMap(stored, (progress) => (progress ? asRun(run, seeThrough(job, progress)) : Effect.void))
    yield* FiberMap.run(fibers, `${run.id} ${id}`, Effect.ignore(work), { onlyIfMissing: true })
  })

  for (const run of yield* store.read(openRuns))
    for (const [id, progress] of run.progress) if (isUnderWay(progress)) yield* takeUp(run, id)
  return { takeUp, isWorkingOn: (run: string, id: string) => FiberMap.has(fibers, `${run} ${id}`) }
})
