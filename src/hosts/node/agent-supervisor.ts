// Runs one agent, as the leader of a process group that holds the agent and whatever it starts. It outlives the
// engine, and they talk only through the files of the run's folder. It is started by path, so it imports nothing of ours.
// It spawns by itself because the executor would give the agent a group of its own, and cannot hand it files.
import { spawn } from "node:child_process"
import {
  existsSync,
  linkSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"

const KILL_AFTER_MS = 10_000
/** An agent whose spending is watched must not go on spending while it is asked to stop, or while nobody watches. */
const KILL_WATCHED_AFTER_MS = 500
const UNWATCHED_MS = 15_000

const [folder = "", timeoutMs = "", program = "", ...args] = process.argv.slice(2)
const file = (name: string) => join(folder, name)
const isWatched = existsSync(file("watched"))

const attempt = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch {
    return undefined
  }
}

/** Agents give their commands groups of their own. On Linux those are found by the run's variables, which they inherit. */
const signalMarked = (signal: NodeJS.Signals): void => {
  const marks = ["ORLOP_ENGINE_RUN", "ORLOP_HOME"].map((name) => `${name}=${process.env[name]}\0`)
  const isOwn = (variables: Buffer) => marks.every((mark) => variables.includes(mark))
  const pids = (attempt(() => readdirSync("/proc")) ?? []).map(Number).filter((pid) => pid > 0 && pid !== process.pid)
  for (const pid of pids) attempt(() => isOwn(readFileSync(`/proc/${pid}/environ`)) && process.kill(pid, signal))
}

const signalAll = (signal: NodeJS.Signals): void => {
  signalMarked(signal)
  agent.kill(signal)
}

// It was started only to clear up after a supervisor that was killed.
if (program === "") {
  signalMarked("SIGKILL")
  process.exit()
}

let stoppedFor: string | undefined
let isPaused = false

/** Records the ending, then takes the whole group with it. */
const end = (ending: string): void => {
  signalAll("SIGKILL")
  writeFileSync(file("ending.tmp"), stoppedFor ?? ending, { mode: 0o600 })
  renameSync(file("ending.tmp"), file("ending"))
  process.kill(-process.pid, "SIGKILL")
}

const stop = (why: string): void => {
  if (stoppedFor !== undefined) return
  stoppedFor = why
  process.kill(-process.pid, "SIGTERM")
  setTimeout(() => end(why), isWatched ? KILL_WATCHED_AFTER_MS : KILL_AFTER_MS)
}

const look = (): void => {
  // A folder that is gone can take no order, so nothing could ever stop the agent.
  if (!existsSync(folder)) {
    signalAll("SIGKILL")
    process.kill(-process.pid, "SIGKILL")
  }
  if (existsSync(file("stop"))) stop(readFileSync(file("stop"), "utf8") || "was stopped")
  const isUnwatched = isWatched && Date.now() - statSync(file("watched")).mtimeMs > UNWATCHED_MS
  if (isUnwatched !== isPaused) signalAll(isUnwatched ? "SIGSTOP" : "SIGCONT")
  isPaused = isUnwatched
}

// It notes itself, and only once, so that whoever started it may die at any moment and be started again.
writeFileSync(file(`start.${process.pid}`), JSON.stringify({ pid: process.pid, started_at: Date.now() }), {
  mode: 0o600,
})
if (attempt(() => linkSync(file(`start.${process.pid}`), file("start.json")) ?? true) === undefined) process.exit()

process.on("SIGTERM", () => stop("was sent SIGTERM"))
setTimeout(() => stop("ran out of time"), Number(timeoutMs))
setInterval(look, 250)
attempt(() => watch(folder, (_, name) => name === "stop" && look()))

const log = openSync(file("output.log"), "a", 0o600)
const agent = spawn(program, args, { stdio: [openSync(file("briefing.md"), "r"), log, log] })
  .on("error", ({ message }) => end(`could not be run (${message})`))
  .on("exit", (status, signal) => end(signal ? `was killed by ${signal}` : `exited with status ${status}`))
