// The entry point of a conversion thread. The build makes it a bundle of its own.
import { parentPort } from "node:worker_threads"
import type { Job } from "../../../trace/corpus/job.ts"
import { runJob } from "../../../trace/reader/run-job.ts"
import { withDisk } from "./disk.ts"

// As JSON text, which crosses threads several times faster than the same objects would.
parentPort?.on("message", (job: Job) => parentPort?.postMessage(JSON.stringify(withDisk((disk) => runJob(disk, job)))))
