// Runs one agent, as the leader of a process group that holds the agent and whatever it starts. It outlives the
// engine, and they talk only through the files of the run's folder. It is started by path, so it imports nothing of ours.
// It spawns by itself because the executor would give the agent a group of its own, and cannot hand it files.
import { spawn } from "node:child_process"
import { existsSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const KILL_AFTER_MS = 10_000
const [folder = "", timeoutMs = "", program = "", ...args] = process.argv.slice(2)
const file = (name: string) => join(folder, name)

let stoppedFor: string | undefined

/** Records the ending, then takes the whole group with it. */
const end = (ending: string): void => {
  writeFileSync(file("ending.tmp"), stoppedFor ?? ending, { mode: 0o600 })
  renameSync(file("ending.tmp"), file("ending"))
  process.kill(-process.pid, "SIGKILL")
}

const stop = (why: string): void => {
  if (stoppedFor !== undefined) return
  stoppedFor = why
  process.kill(-process.pid, "SIGTERM")
  setTimeout(() => end(why), KILL_AFTER_MS)
}

process.on("SIGTERM", () => stop("was sent SIGTERM"))
setTimeout(() => stop("ran out of time"), Number(timeoutMs))
setInterval(() => existsSync(file("stop")) && stop(readFileSync(file("stop"), "utf8") || "was stopped"), 250)

const log = openSync(file("output.log"), "a", 0o600)
spawn(program, args, { stdio: [openSync(file("briefing.md"), "r"), log, log] })
  .on("error", ({ message }) => end(`could not be run (${message})`))
  .on("exit", (status, signal) => end(signal ? `was killed by ${signal}` : `exited with status ${status}`))
