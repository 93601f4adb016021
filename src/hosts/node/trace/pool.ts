import { availableParallelism } from "node:os"
import { join } from "node:path"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import { IoFailed, messageOf } from "../../../contract/mod.ts"
import type { Job, JobResult } from "../../../trace/corpus/job.ts"
import { workIn } from "../../../trace/corpus/planning/plan.ts"
import type { Transcripts } from "../../../trace/corpus/transcripts.ts"
import { agentsOf, runJob } from "../../../trace/reader/run-job.ts"
import { packageRoot } from "../machine.ts"
import { withDisk } from "./disk.ts"

/** Below this, starting a thread takes longer than the work. */
const WORTH_A_THREAD_BYTES = 8_000_000
/** More would wait on the one thread that commits, and each costs over 100 MB. */
const MOST_WORKERS = 4

/** V8 collects sooner under a lower ceiling. This one still fits the largest document that is read whole. */
const WORKER_HEAP = { maxOldGenerationSizeMb: 1500 }

const failed = (cause: unknown) => new IoFailed({ message: messageOf(cause) })

const startWorker = Effect.acquireRelease(
  Effect.sync(() => new Worker(join(packageRoot(), "dist", "trace-worker.cjs"), { resourceLimits: WORKER_HEAP })),
  (worker) => Effect.promise(() => worker.terminate()),
)

/** Sends a job now, and gives the effect that waits for its result, as JSON. */
const send = (worker: Worker, job: Job): Effect.Effect<Uint8Array, IoFailed> => {
  const outcome = new Promise<Effect.Effect<Uint8Array, IoFailed>>((resolve) => {
    worker.removeAllListeners("error")
    worker.on("error", (error) => resolve(Effect.fail(failed(error))))
    worker.once("message", (json: Uint8Array) => resolve(Effect.succeed(json)))
    worker.postMessage(job)
  })
  return Effect.flatten(Effect.promise(() => outcome))
}

export const runJobs: Transcripts["Type"]["run"] = (jobs, wanted, commit) =>
  Effect.gen(function* () {
    if (workIn(jobs.flatMap(({ files }) => files)) < WORTH_A_THREAD_BYTES) {
      for (const job of jobs) {
        const agents = yield* Effect.promise(() => agentsOf(job))
        yield* commit(yield* Effect.try({ try: () => withDisk((disk) => runJob(disk, job, agents)), catch: failed }))
      }
      return { workers: 1 }
    }
    const queue = jobs.toReversed()
    const drain = Effect.gen(function* () {
      const worker = yield* startWorker
      const next = () => {
        const job = queue.pop()
        return job && send(worker, job)
      }
      for (let waiting = next(); waiting; ) {
        const json: Uint8Array = yield* waiting
        // The worker goes on while this thread commits, or else gives its memory back first.
        waiting = next()
        if (!waiting) yield* Effect.promise(() => worker.terminate())
        const result: JobResult = JSON.parse(new TextDecoder().decode(json))
        yield* commit(result)
      }
    }).pipe(Effect.scoped)
    const workers = Math.min(jobs.length, wanted ?? Math.min(MOST_WORKERS, availableParallelism()))
    yield* Effect.replicateEffect(drain, workers, { concurrency: "unbounded", discard: true })
    return { workers }
  })
