// Agents on this machine, each under a supervisor that outlives the engine. They talk through the files of the run's folder.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed } from "../contract/mod.ts"
import { type Environment, Machine, Shell, writeAtomically } from "../platform/mod.ts"
import { homePath } from "../project/mod.ts"

const SUPERVISOR = "dist/lib/hosts/node/agent-supervisor.js"
const PRIVATE = { mode: 0o600 }

const Start = Schema.parseJson(Schema.Struct({ pid: Schema.Number, started_at: Schema.Number }))

interface Launch {
  readonly command: ReadonlyArray<string>
  readonly cwd: string
  readonly env: Environment
  readonly stdin: string
  readonly timeoutMs: number
}

export interface AgentRun {
  readonly startedAt: number
  /** When it last printed, or else started. */
  readonly printedAt: number
  readonly log: string
  /** How it ended, in words; absent while it runs. */
  readonly ending: string | undefined
}

const runPath = (...names: ReadonlyArray<string>) => homePath("engine", "runs", ...names)

/** Fails if a run of that name was ever started. */
export const startRun = (run: string, { command, cwd, env, stdin, timeoutMs }: Launch) =>
  Effect.gen(function* () {
    const [fs, { join, sep }, { runtime, packageRoot }] = yield* Effect.all([FileSystem, Path, Machine])
    if (sep !== "/") return yield* Effect.fail("it needs process groups, which Windows lacks")
    const folder = yield* runPath(run)
    yield* fs.makeDirectory(yield* runPath(), { recursive: true, mode: 0o700 })
    yield* fs.makeDirectory(folder, { mode: 0o700 })
    yield* fs.writeFileString(join(folder, "briefing.md"), stdin, PRIVATE)
    const supervised = [runtime, join(yield* packageRoot, SUPERVISOR), folder, String(timeoutMs), ...command]
    const started = yield* (yield* Shell).detach({ command: supervised, cwd, env })
    yield* fs.writeFileString(join(folder, "start.json"), JSON.stringify(started), PRIVATE)
  }).pipe(Effect.uninterruptible, Effect.mapError(ioFailed("start the agent")))

/** Nothing, if the run was never started. */
export const inspectRun = (run: string) =>
  Effect.flatMap(runPath(run), (folder) =>
    Effect.gen(function* () {
      const [fs, { join }, { isAlive, killGroup }] = yield* Effect.all([FileSystem, Path, Shell])
      const [start, ending, log] = [join(folder, "start.json"), join(folder, "ending"), join(folder, "output.log")]
      if (!(yield* fs.exists(start))) return undefined
      const supervisor = yield* Schema.decode(Start)(yield* fs.readFileString(start))
      // Asked before the ending is read, since the supervisor writes that last.
      if (!(yield* isAlive(supervisor)) && !(yield* fs.exists(ending))) {
        yield* killGroup(supervisor)
        yield* fs.writeFileString(ending, "lost its supervisor", PRIVATE)
      }
      const printed = Option.flatMap(yield* Effect.option(fs.stat(log)), ({ mtime }) => mtime)
      return {
        log,
        startedAt: supervisor.started_at,
        printedAt: Option.getOrUndefined(printed)?.getTime() ?? supervisor.started_at,
        ending: (yield* fs.exists(ending)) ? yield* fs.readFileString(ending) : undefined,
      } satisfies AgentRun
    }).pipe(Effect.mapError(ioFailed(`read ${folder}`))),
  )

/** Asks for SIGTERM to the run's process group, and SIGKILL 10 s later. */
export const stopRun = (run: string, why: string) =>
  Effect.flatMap(runPath(run, "stop"), (file) => writeAtomically(file, why))
