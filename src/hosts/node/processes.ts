// The `Shell` on Node.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { closeSync, existsSync, openSync } from "node:fs"
import { constants, setPriority, uptime } from "node:os"
import { win32 } from "node:path"
import * as Command from "@effect/platform/Command"
import type { Process } from "@effect/platform/CommandExecutor"
import * as NodeCommandExecutor from "@effect/platform-node/NodeCommandExecutor"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { MixedScheduler } from "effect/Scheduler"
import * as Stream from "effect/Stream"
import { innerMessageOf } from "../../contract/mod.ts"
import { type Detached, inRealTime, type Program, ProgramMissing, type Shell } from "../../platform/mod.ts"

const KEPT_CHARACTERS = 256_000
/** How long to wait for the last output, which a process that left the group can hold open for ever. */
const DRAIN_MS = 1000
/** How long a program that is stopped has to tidy up. */
const TIDY_MS = 500

const hasGroups = process.platform !== "win32"

/** Windows has no `sh` of its own. There a command line goes to the one that came with git, else to `cmd`. */
export const commandOn = (
  platform: NodeJS.Platform,
  { command: [program = "", ...args], env }: Omit<Program, "cwd">,
  exists: (file: string) => boolean,
): Command.Command => {
  const [flag, line = ""] = args
  if (program !== "sh" || flag !== "-c") return Command.make(program, ...args)
  // The executor's stdin is a pipe, and a program such as ripgrep would search that in place of the folder.
  if (platform !== "win32") return Command.make("sh", "-c", 'exec sh -c "$0" </dev/null', line)
  const variable = (name: string) => Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1]
  const folders = (variable("PATH") ?? "").split(";").filter((folder) => win32.isAbsolute(folder))
  const besideGit = folders
    .filter((folder) => exists(win32.join(folder, "git.exe")))
    .map((folder) => win32.join(folder, "..", "bin"))
  const sh = [...folders, ...besideGit].map((folder) => win32.join(folder, "sh.exe")).find(exists)
  return sh ? Command.make(sh, ...args) : Command.runInShell(Command.make(line), variable("COMSPEC") ?? "cmd.exe")
}

/** Gives nothing if there is no such process. */
const signal = Option.liftThrowable((pid: number, name: 0 | "SIGKILL") => process.kill(pid, name))
const killNow = (pid: number): void => void signal(hasGroups ? -pid : pid, "SIGKILL")

/** A process that exits with no time to close its scopes still ends these, which no terminal's signal reaches. */
const running = new Set<number>()
process.once("exit", () => running.forEach(killNow))

const atMost = (ms: number) => (wait: Effect.Effect<unknown, unknown>) =>
  wait.pipe(Effect.interruptible, Effect.timeout(ms), Effect.ignore, inRealTime)

/** Asks first, since git would leave its lock files and half a worktree behind if it were killed. */
const stop = Effect.fnUntraced(function* (child: Process) {
  if (yield* Effect.orDie(child.isRunning)) yield* atMost(TIDY_MS)(child.kill("SIGTERM"))
  // Without groups, the id of a process that has ended may be another's.
  if (running.delete(child.pid) && hasGroups) killNow(child.pid)
})

/** The executor names the signal that killed a process only in its message. */
const exitCodeOf = (child: Process): Effect.Effect<number> =>
  Effect.catchAll(child.exitCode, (error) => {
    const killedBy = Object.entries(constants.signals).find(([name]) => innerMessageOf(error).endsWith(` ${name}`))
    return Effect.succeed(128 + (killedBy?.[1] ?? 0))
  })

/** Node drops the output of a process that ends before anyone listens, so its event loop must not turn until then. */
const withoutTurning = Effect.withScheduler(new MixedScheduler(Number.POSITIVE_INFINITY))

const executor = Layer.provide(NodeCommandExecutor.layer, NodeFileSystem.layer)

export const run: Shell["Type"]["run"] = ({ command, cwd, env, limit, isLowPriority, keptCharacters, stdin }) =>
  Effect.gen(function* () {
    const missing = (error: unknown) =>
      new ProgramMissing({ message: `cannot start ${command[0]} in ${cwd}: ${innerMessageOf(error)}` })
    const child = yield* commandOn(process.platform, { command, env }, existsSync).pipe(
      Command.workingDirectory(cwd),
      Command.env(env, { extendEnv: false }),
      Command.start,
      Effect.mapError(missing),
      Effect.catchAllDefect(missing),
      Effect.tap(({ pid }) => running.add(pid)),
      Effect.acquireRelease(stop),
    )
    const printed = { stdout: "", output: "" }
    const keep = (stream: Process["stdout"], ...names: ReadonlyArray<keyof typeof printed>) =>
      Stream.runForEach(Stream.decodeText(stream), (text) =>
        Effect.sync(() => {
          for (const name of names) printed[name] = (printed[name] + text).slice(-(keptCharacters ?? KEPT_CHARACTERS))
        }),
      )
    const readers = yield* Effect.forEach(
      [keep(child.stdout, "stdout", "output"), keep(child.stderr, "output")],
      (reader) => Effect.forkScoped(Effect.interruptible(reader)),
    )
    // Before the readers close its pipes: a program that printed as it tidied up would die of SIGPIPE.
    yield* Effect.addFinalizer(() => stop(child))
    const input = stdin === undefined ? Stream.empty : Stream.make(new TextEncoder().encode(stdin))
    yield* Effect.forkScoped(Effect.interruptible(Stream.run(input, child.stdin)))
    if (isLowPriority) Option.liftThrowable(() => setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL))()

    const exitCode = yield* Effect.timeoutOption(exitCodeOf(child), limit)
    if (Option.isSome(exitCode)) yield* Effect.zipRight(stop(child), atMost(DRAIN_MS)(Fiber.awaitAll(readers)))
    return { exitCode: Option.getOrNull(exitCode), ...printed }
  }).pipe(Effect.scoped, Effect.provide(executor), withoutTurning)

/** The executor cannot do this: it ends a process with its scope, and cannot give it a file to print to. */
export const detach: Shell["Type"]["detach"] = ({ command: [program = "", ...args], cwd, env, log }) =>
  Effect.tryPromise(async () => {
    const started_at = Date.now()
    const output = log === undefined ? "ignore" : openSync(log, "a", 0o600)
    // A program without a log may be a browser, whose window must show.
    const windowsHide = log !== undefined
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", output, output], windowsHide })
    if (output !== "ignore") closeSync(output)
    await once(child, "spawn")
    child.unref()
    return { pid: Number(child.pid), started_at }
  })

const isOfThisBoot = ({ started_at }: Detached): boolean => started_at > Date.now() - (uptime() + 60) * 1000

export const isAlive = (detached: Detached): boolean => isOfThisBoot(detached) && Option.isSome(signal(detached.pid, 0))

export const killGroup = (detached: Detached): void => {
  if (isOfThisBoot(detached)) killNow(detached.pid)
}
