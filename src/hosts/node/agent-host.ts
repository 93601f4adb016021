import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { uptime } from "node:os"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { ioFailed } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { AgentHost, type AgentRun } from "../../run/mod.ts"

const SUPERVISOR = "dist/lib/hosts/node/agent-supervisor.js"
const PRIVATE = { mode: 0o600 }

const readStart = Schema.decodeUnknownSync(
  Schema.parseJson(Schema.Struct({ pid: Schema.Number, started_at: Schema.Number })),
)

const signal = (pid: number, name: 0 | "SIGKILL"): boolean => {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

const inspect = (folder: string): AgentRun | undefined => {
  const [start, ending, log] = [join(folder, "start.json"), join(folder, "ending"), join(folder, "output.log")]
  if (!existsSync(start)) return undefined
  const { pid, started_at } = readStart(readFileSync(start, "utf8"))
  // After a reboot the pid may be anyone's. Asked before the ending is read, since the supervisor writes that last.
  const isThisBoot = started_at > Date.now() - (uptime() + 60) * 1000
  const isAlive = isThisBoot && signal(pid, 0)
  if (!isAlive && !existsSync(ending)) {
    if (isThisBoot) signal(-pid, "SIGKILL")
    writeFileSync(ending, "lost its supervisor", PRIVATE)
  }
  return {
    log,
    startedAt: started_at,
    printedAt: statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? started_at,
    ending: existsSync(ending) ? readFileSync(ending, "utf8") : undefined,
  }
}

export const layerAgentHost: Layer.Layer<AgentHost, never, Machine> = Layer.effect(
  AgentHost,
  Effect.map(Machine, ({ home, packageRoot }) => {
    const folderOf = (run: string) => join(home, "engine", "runs", run)
    return {
      start: (run, { command, cwd, env, stdin, timeoutMs }) =>
        Effect.flatMap(packageRoot, (root) =>
          Effect.tryPromise({
            try: async () => {
              if (process.platform === "win32") throw new Error("it needs process groups, which Windows lacks")
              const folder = folderOf(run)
              mkdirSync(dirname(folder), { recursive: true, mode: 0o700 })
              mkdirSync(folder, { mode: 0o700 })
              writeFileSync(join(folder, "briefing.md"), stdin, PRIVATE)
              const started_at = Date.now()
              const args = [join(root, SUPERVISOR), folder, String(timeoutMs), ...command]
              const child = spawn(process.execPath, args, { cwd, env, detached: true, stdio: "ignore" })
              await once(child, "spawn")
              writeFileSync(join(folder, "start.json"), JSON.stringify({ pid: child.pid, started_at }), PRIVATE)
              child.unref()
            },
            catch: ioFailed("start the agent"),
          }),
        ),
      inspect: (run) => Effect.try({ try: () => inspect(folderOf(run)), catch: ioFailed(`read ${folderOf(run)}`) }),
      stop: (run, why) =>
        Effect.try({
          try: () => writeFileSync(join(folderOf(run), "stop"), why, PRIVATE),
          catch: ioFailed("stop the agent"),
        }),
    }
  }),
)
