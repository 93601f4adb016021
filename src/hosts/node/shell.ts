import type { ChildProcess } from "node:child_process"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { messageOf } from "../../contract/mod.ts"
import { ProgramMissing, Shell } from "../../task/mod.ts"

const KEPT_CHARACTERS = 256_000
/** How long to wait for the last output, which a process that left the group can hold open for ever. */
const DRAIN_MS = 1000

const killGroup = (child: ChildProcess): void => {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL")
  } catch {
    // The group has ended, or the platform has none.
    child.kill("SIGKILL")
  }
}

const start: Shell["Type"]["start"] = (program, args, { cwd, env }) =>
  Effect.tryPromise({
    try: async () => {
      const [{ spawn }, { constants }] = await Promise.all([import("node:child_process"), import("node:os")])
      const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] })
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
      return { child, ended, printed }
    },
    catch: (error) => new ProgramMissing({ message: `cannot start ${program} in ${cwd}: ${messageOf(error)}` }),
  }).pipe(
    Effect.acquireRelease(({ child }) =>
      Effect.sync(() => {
        if (child.exitCode === null && child.signalCode === null) killGroup(child)
        for (const stream of [child.stdout, child.stderr]) stream.destroy()
      }),
    ),
    Effect.map(({ ended, printed }) => ({
      exitCode: Effect.promise(() => ended),
      printed: Effect.sync(() => ({ ...printed })),
    })),
  )

export const layerShell: Layer.Layer<Shell> = Layer.succeed(Shell, { start })
