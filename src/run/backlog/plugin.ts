// Runs as the engine sees them: each slot is an entity, and working one task through is an action on it.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"
import * as Schema from "effect/Schema"
import { Feedback } from "../../contract/mod.ts"
import { observed, type PluginApi, type Receipt, type Request } from "../../engine/mod.ts"
import { spelled } from "../../loop/mod.ts"
import { Store } from "../../store/mod.ts"
import type { RunServices, Work } from "../as-engine.ts"
import { ROLE, TARGET, WORK_TASK } from "./manifest.ts"
import { offersOf } from "./offers.ts"
import type { Progress } from "./records.ts"
import { isUnderWay, slotIdsOf } from "./rules.ts"
import { loadProgress, loadRun, openRuns, runId, saveHalt, saveProgress } from "./storage.ts"
import { type Jobs, makeJobs } from "./work/jobs.ts"

const Assignment = Schema.Struct({ run: Schema.Int, slot: Schema.Int, task: Schema.String })
const assignmentIn = Schema.decodeUnknownSync(Assignment)

const look = Effect.gen(function* () {
  const runs = yield* (yield* Store).read(openRuns)
  const slots = yield* Effect.forEach(runs, (run) =>
    // One run whose project cannot be read must not hide the others.
    Effect.map(
      Effect.orElseSucceed(offersOf(run), () => undefined),
      (offers) =>
        (offers ? slotIdsOf(run) : []).map((id, slot) => {
          const task = offers?.[slot]
          const values = {
            task: task === undefined ? null : { run: run.number, slot, task },
            has_task: task !== undefined,
            is_over: !offers?.some(Boolean),
          }
          return { id, values }
        }),
    ),
  )
  return {
    entities: slots.flat().map(({ id }) => ({ id, type: "slot" })),
    observations: slots.flat().flatMap(({ id, values }) =>
      Object.entries(values).map(([property, value]) => ({
        entity_id: id,
        property,
        value,
        grade: "DERIVED" as const,
      })),
    ),
  }
})

const progressOf = ({ parameters }: Request) => {
  const { run, task } = assignmentIn(parameters)
  return Effect.flatMap(Store, ({ read }) => read(loadProgress(run, task)))
}

/** A quick task frees its slot at once, and a long one costs few polls. */
const pollMs = (ageMs: number): number => Math.min(2000, Math.max(150, ageMs / 10))

const receiptOf = ({ idempotency_key }: Request, progress: Progress | undefined, now: number): Receipt => {
  if (!progress) return { idempotency_key, status: "cancelled", message: "its run is gone" }
  if (isUnderWay(progress))
    return {
      idempotency_key,
      status: "running",
      handle: idempotency_key,
      poll_after_ms: pollMs(now - progress.started_at),
    }
  return { idempotency_key, status: "succeeded", message: `${spelled(progress.outcome)}: ${progress.reason}` }
}

const makePlugin = (
  run: <A>(work: Work<A>) => Promise<A>,
  fork: (work: Work<unknown>) => Fiber.RuntimeFiber<unknown, unknown>,
): PluginApi.Plugin => {
  let jobs: Jobs | undefined

  const follow = Effect.fnUntraced(function* (request: Request, how: "begin" | "poll" | "cancel") {
    const [store, now] = yield* Effect.all([Store, Clock.currentTimeMillis])
    const { run: number, slot, task } = assignmentIn(request.parameters)
    if (how === "poll" && jobs && (yield* jobs.isWorkingOn(runId(number), task)))
      return receiptOf(request, yield* progressOf(request), now)
    const stored = yield* store.read(loadRun(number))
    // A plan that has been changed has other slots than those that were granted.
    if (!stored || slotIdsOf(stored)[slot] !== request.entity_id) return receiptOf(request, undefined, now)
    if (how === "cancel")
      yield* store.write(saveHalt(stored, { why: "interrupted", reason: "its grant was ended in the engine" }))
    const progress: Progress = stored.progress.get(task) ?? {
      slot,
      started_at: now,
      step: "prepare",
      starts: 0,
      attempts: 0,
    }
    if (!stored.progress.has(task)) yield* store.write(saveProgress(stored, task, progress))
    if (jobs && isUnderWay(progress)) yield* jobs.takeUp(stored, task)
    return receiptOf(request, progress, now)
  })

  const families = [WORK_TASK]
  return {
    providers: [
      {
        id: TARGET,
        target_id: TARGET,
        poll_seconds: 5,
        freshness_seconds: 60,
        discover: () => families,
        observe: async () => ({ target_id: TARGET, coverage: "complete", ...(await run(look)) }),
        // Only an engine that runs subscribes, so tasks are worked on for just as long as it holds the store.
        subscribe: () => {
          const working = fork(
            Effect.scoped(
              Effect.zipRight(
                Effect.map(makeJobs, (made) => (jobs = made)),
                Effect.never,
              ),
            ),
          )
          return () => {
            jobs = undefined
            return run(Effect.asVoid(Fiber.interrupt(working)))
          }
        },
      },
    ],
    controllers: [
      {
        id: `${ROLE}.controller`,
        families,
        concretize: ({ proposal: { entity_id }, world }) => {
          const parameters = assignmentIn(observed(world, entity_id, "task"))
          const summary = `${runId(parameters.run)} works on ${parameters.task}`
          return { parameters, summary, idempotency_key: `${entity_id}:${parameters.task}` }
        },
      },
    ],
    executors: [
      {
        id: `${ROLE}.executor`,
        families,
        dispatch: (request) => run(follow(request, "begin")),
        poll: (_, request) => run(follow(request, "poll")),
        cancel: (_, request) => run(follow(request, "cancel")),
      },
    ],
    oracles: [
      {
        id: `${ROLE}.oracle`,
        families,
        reconcile: async ({ request }) => ({ achieved: (await run(progressOf(request)))?.step === "ended" }),
      },
    ],
  }
}

export const backlogFactory: Work<PluginApi.PluginFactory> = Effect.map(Effect.runtime<RunServices>(), (runtime) => {
  const quietly = Effect.provide(Feedback.layerSilent)
  return () =>
    makePlugin(
      (work) => Runtime.runPromise(runtime)(quietly(work)),
      (work) => Runtime.runFork(runtime)(quietly(work)),
    )
})
