// The entry point of a conversion thread. The build makes it a bundle of its own.
import { parentPort } from "node:worker_threads"
import type { Job } from "../../../trace/corpus/job.ts"
import { agentsOf, runJob } from "../../../trace/reader/run-job.ts"
import { withDisk } from "./disk.ts"

// As JSON text, which crosses threads several times faster than the same objects would.
parentPort?.on("message", async (job: Job) => {
  const agents = await agentsOf(job)
  parentPort?.postMessage(JSON.stringify(withDisk((disk) => runJob(disk, job, agents))))
})
