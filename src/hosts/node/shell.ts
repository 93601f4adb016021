import type { ChildProcess } from "node:child_process"
import { existsSync } from "node:fs"
import { win32 } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { messageOf } from "../../contract/mod.ts"
import { type Environment, ProgramMissing, Shell } from "../../platform/mod.ts"

const KEPT_CHARACTERS = 256_000
/** How long to wait for the last output, which a process that left the group can hold open for ever. */
const DRAIN_MS = 1000
/** How long a program that is stopped has to tidy up. */
const TIDY_MS = 500

export interface Invocation {
  readonly program: string
  readonly args: ReadonlyArray<string>
  /** The arguments are quoted already. */
  readonly isVerbatim?: boolean
}

/** Windows has no `sh` of its own. There a command line goes to the one that came with git, else to `cmd`. */
export const invocationOn = (
  platform: NodeJS.Platform,
  asked: Invocation,
  env: Environment,
  exists: (file: string) => boolean,
): Invocation => {
  const [flag, line] = asked.args
  if (platform !== "win32" || asked.program !== "sh" || flag !== "-c") return asked
  const variable = (name: string) => Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1]
  const folders = (variable("PATH") ?? "").split(";").filter((folder) => win32.isAbsolute(folder))
  const besideGit = folders
    .filter((folder) => exists(win32.join(folder, "git.exe")))
    .map((folder) => win32.join(folder, "..", "bin"))
  const sh = [...folders, ...besideGit].map((folder) => win32.join(folder, "sh.exe")).find(exists)
  return sh
    ? { ...asked, program: sh }
    : { program: variable("COMSPEC") ?? "cmd.exe", args: ["/d", "/s", "/c", `"${line}"`], isVerbatim: true }
}

const hasGroups = process.platform !== "win32"

const killGroup = (child: ChildProcess): void => {
  if (child.pid === undefined) return
  try {
    if (hasGroups) process.kill(-child.pid, "SIGKILL")
    // Once a process has ended, its id may be another's.
    else if (child.exitCode === null && child.signalCode === null)
      process
        .getBuiltinModule("node:child_process")
        .execFileSync(
          win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe"),
          ["/pid", `${child.pid}`, "/t", "/f"],
          { stdio: "ignore" },
        )
  } catch {
    // The group has ended.
    child.kill("SIGKILL")
  }
}

/** Asks first, since git would leave its lock files and half a worktree behind if it were killed. */
const stopGroup = async (child: ChildProcess, ended: Promise<unknown>): Promise<void> => {
  try {
    if (hasGroups && child.pid !== undefined) {
      process.kill(-child.pid, "SIGTERM")
      await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, TIDY_MS).unref())])
    }
  } catch {
    // The group has ended.
  }
  if (running.has(child)) killGroup(child)
}

/** The programs that are running. They are in groups of their own, so nothing else would end them with this process. */
const running = new Set<ChildProcess>()

const killRunning = (): void => running.forEach(killGroup)

const killOnExit = (child: ChildProcess): void => {
  if (running.size === 0) process.once("exit", killRunning)
  running.add(child)
  child.once("exit", () => {
    running.delete(child)
    if (running.size === 0) process.off("exit", killRunning)
  })
}

const start: Shell["Type"]["start"] = (program, args, { cwd, env }) =>
  Effect.tryPromise({
    try: async () => {
      const [{ spawn }, { constants }] = await Promise.all([import("node:child_process"), import("node:os")])
      const invocation = invocationOn(process.platform, { program, args }, env, existsSync)
      const child = spawn(invocation.program, invocation.args, {
        cwd,
        env,
        detached: hasGroups,
        windowsHide: true,
        windowsVerbatimArguments: invocation.isVerbatim === true,
        stdio: ["ignore", "pipe", "pipe"],
      })
      const printed = { stdout: "", output: "" }
      const keepIn = (name: keyof typeof printed) => (text: string) => {
        printed[name] = (printed[name] + text).slice(-KEPT_CHARACTERS)
      }
      child.stdout.setEncoding("utf8").on("data", keepIn("stdout")).on("data", keepIn("output"))
      child.stderr.setEncoding("utf8").on("data", keepIn("output"))
      const ended = new Promise<number>((resolve) =>
        child.once("exit", (code, signal) => {
          const finish = () => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0))
          killGroup(child)
          child.once("close", finish)
          setTimeout(finish, DRAIN_MS).unref()
        }),
      )
      await new Promise((resolve, reject) => child.once("spawn", resolve).on("error", reject))
      killOnExit(child)
      return { child, ended, printed }
    },
    catch: (error) => new ProgramMissing({ message: `cannot start ${program} in ${cwd}: ${messageOf(error)}` }),
  }).pipe(
    Effect.acquireRelease(({ child, ended }) =>
      Effect.promise(async () => {
        if (child.exitCode === null && child.signalCode === null) await stopGroup(child, ended)
        for (const stream of [child.stdout, child.stderr]) stream.destroy()
      }),
    ),
    Effect.map(({ ended, printed }) => ({
      exitCode: Effect.promise(() => ended),
      printed: Effect.sync(() => ({ ...printed })),
    })),
  )

export const layerShell: Layer.Layer<Shell> = Layer.succeed(Shell, { start })
