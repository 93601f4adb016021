import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { put } from "../trace/fixtures.ts"

/** A process that does nothing, under the name of an agent's program if it is given one. */
export const idleProcess = ({ cwd = undefined, script = "idle.js", folder, args = [] }) => {
  const file = join(folder, "programs", script)
  // Writing it again would empty it for a moment, and end a process that is just starting from it.
  if (!existsSync(file)) put(file, "setInterval(() => {}, 1000)")
  const child = spawn(process.execPath, [file, ...args], { cwd, stdio: "ignore" })
  onTestFinished(() => void child.kill("SIGKILL"))
  return {
    pid: child.pid,
    kill: async () => {
      child.kill("SIGKILL")
      await once(child, "exit")
    },
  }
}

/** The file that Claude Code keeps for an open session. */
export const register = (env, sessionId: string, pid: number, fields = {}) =>
  put(
    join(env.CLAUDE_CONFIG_DIR, "sessions", `${pid}.json`),
    JSON.stringify({ pid, sessionId, startedAt: Date.now(), status: "busy", ...fields }),
  )
