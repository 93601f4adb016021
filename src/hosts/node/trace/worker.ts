// The entry point of a conversion thread. The build makes it a bundle of its own.
import { parentPort } from "node:worker_threads"
import type { Job } from "../../../trace/corpus/job.ts"
import { agentsOf, runJob } from "../../../trace/reader/run-job.ts"
import { withDisk } from "./disk.ts"

// As JSON, whose bytes cross threads without a copy. The same objects would take several times as long.
parentPort?.on("message", async (job: Job) => {
  const agents = await agentsOf(job)
  const json = new TextEncoder().encode(JSON.stringify(withDisk((disk) => runJob(disk, job, agents))))
  parentPort?.postMessage(json, [json.buffer])
})
