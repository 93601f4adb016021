// The entry point of the process that runs users' SQL, one query at a time. The build makes it a bundle of its own.
import { writeFileSync } from "node:fs"
import { parentPort, Worker } from "node:worker_threads"
import { loadDuckDb, type OpenDriver, openDriver } from "../duckdb-driver.ts"
import { ANSWER_TOO_LARGE, OWN_BYTES, REPLIES_FD, type Reply, type Request } from "./messages.ts"
import { defineRedaction, redactRows } from "./redaction.ts"
import { watch } from "./watchdog.ts"

/** A query chooses the text of its own error, with `error(…)`. */
const LONGEST_ERROR = 10_000

let driver: OpenDriver | undefined

const perform = async (request: Request): Promise<unknown> => {
  switch (request.call) {
    case "open":
      driver = await openDriver(request.memoryMb, defineRedaction)
      return null
    case "run":
    case "start":
      return driver?.[request.call](request.sql, request.parameters)
    case "next":
      return driver?.next()
    case "nextRedacted":
      return redactRows(await driver?.next())
    case "close":
      driver?.close()
      driver = undefined
      return process.memoryUsage.rss() < OWN_BYTES
  }
}

const lineOf = (reply: Reply<unknown>): string => `${JSON.stringify(reply)}\n`

const answer = async (request: Request): Promise<string> => {
  try {
    return lineOf({ value: (await perform(request)) ?? null })
  } catch (error) {
    const message = (error instanceof Error ? error.message : String(error)).slice(0, LONGEST_ERROR)
    const isPastV8 = /^(?:Invalid (?:string|array) length|Cannot create a string longer)/.test(message)
    return lineOf({ error: isPastV8 ? ANSWER_TOO_LARGE : message })
  }
}

const serve = (): void => {
  // Node's own way out would wait for the watchdog's read.
  process.on("uncaughtException", (error) => {
    writeFileSync(2, `${error}\n`)
    process.kill(process.pid, "SIGTERM")
  })
  // Left alone, a thread's output would open `process.stdout`, which is slow to load.
  const watchdog = new Worker(import.meta.filename, { stdout: true, stderr: true })
  watchdog.on("message", async (request: Request) => writeFileSync(REPLIES_FD, await answer(request)))
  // Ctrl-C reaches the parent too, which decides.
  process.on("SIGINT", () => {})
  try {
    writeFileSync("/proc/self/oom_score_adj", "1000")
  } catch {
    // Only Linux can be asked to kill this process first when the machine runs out of memory.
  }
  void loadDuckDb()
}

if (parentPort) void watch(parentPort)
else serve()
