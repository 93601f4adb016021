// Agents on this machine, each under a supervisor that outlives the engine. They talk through the files of the run's folder.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed } from "../contract/mod.ts"
import { type Environment, inRealTime, Machine, Shell, writeAtomically } from "../platform/mod.ts"
import { homePath } from "../project/mod.ts"

const SUPERVISOR = "dist/lib/hosts/node/agent-supervisor.js"
const START_POLL_MS = 20
const PRIVATE = { mode: 0o600 }

const Start = Schema.parseJson(Schema.Struct({ pid: Schema.Number, started_at: Schema.Number }))

interface Launch {
  readonly command: ReadonlyArray<string>
  readonly cwd: string
  readonly env: Environment
  readonly stdin: string
  readonly timeoutMs: number
  /** Its spending is watched, and it may run only while that is so. */
  readonly isWatched?: boolean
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

/** Does nothing if a run of that name was ever started. */
export const startRun = (run: string, { command, cwd, env, stdin, timeoutMs, isWatched }: Launch) =>
  Effect.gen(function* () {
    const [fs, { join, sep }, { runtime, packageRoot }] = yield* Effect.all([FileSystem, Path, Machine])
    if (sep !== "/") return yield* Effect.fail("it needs process groups, which Windows lacks")
    const folder = yield* runPath(run)
    const hasStarted = fs.exists(join(folder, "start.json"))
    if (yield* hasStarted) return
    yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
    yield* writeAtomically(join(folder, "briefing.md"), stdin)
    if (isWatched) yield* noteWatching(run)
    const supervised = [runtime, join(yield* packageRoot, SUPERVISOR), folder, String(timeoutMs), ...command]
    const { detach, isAlive } = yield* Shell
    const supervisor = yield* detach({ command: supervised, cwd, env })
    while ((yield* isAlive(supervisor)) && !(yield* hasStarted)) yield* inRealTime(Effect.sleep(START_POLL_MS))
    // It was killed before it could note itself, which is then seen like any other loss of a supervisor.
    if (!(yield* hasStarted)) yield* writeAtomically(join(folder, "start.json"), JSON.stringify(supervisor))
  }).pipe(Effect.uninterruptible, Effect.mapError(ioFailed("start the agent")))

/** A watched run is paused while this has not been called for 15 seconds. */
export const noteWatching = Effect.fnUntraced(function* (run: string) {
  yield* Effect.ignore((yield* FileSystem).writeFileString(yield* runPath(run, "watched"), "\n", PRIVATE))
})

/** Given no program, a supervisor only ends the processes of its run. */
const sweep = Effect.fnUntraced(function* (run: string) {
  const [{ join }, { runtime, packageRoot, home }, shell] = yield* Effect.all([Path, Machine, Shell])
  const command = [runtime, join(yield* packageRoot, SUPERVISOR)]
  yield* Effect.ignore(
    shell.run({ command, cwd: home, env: { ORLOP_HOME: home, ORLOP_ENGINE_RUN: run }, limit: "10 seconds" }),
  )
})

/** When a run started, if it has. Unlike `inspectRun`, this only reads. */
export const startOfRun = Effect.fnUntraced(
  function* (run: string) {
    const text = yield* (yield* FileSystem).readFileString(yield* runPath(run, "start.json"))
    return (yield* Schema.decode(Start)(text)).started_at
  },
  Effect.orElseSucceed(() => undefined),
)

/** Nothing if the run was never started. If it has lost its supervisor, its processes are ended. */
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
        yield* sweep(run)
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

/** Asks for SIGTERM to the run's process group, and SIGKILL 10 s later, or half a second for a watched run. */
export const stopRun = (run: string, why: string) =>
  Effect.flatMap(runPath(run, "stop"), (file) => writeAtomically(file, why))

/** What any program needs to run and to find its harness's folders. Keys come only by being named. */
const ALWAYS_PASSED = ["PATH", "HOME", "USER", "LANG", "TMPDIR", "TZ", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]

/** An agent's variables. A name in `passes` that ends with `*` stands for all that begin so. */
export const variablesFor = (run: string, project: string, passes: ReadonlyArray<string>) =>
  Effect.map(Machine, ({ env, home }): Environment => {
    const isPassed = (name: string) =>
      [...ALWAYS_PASSED, ...passes].some((each) =>
        each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each,
      )
    const passed = Object.entries(env).filter(([name]) => isPassed(name))
    return { ...Object.fromEntries(passed), ORLOP_HOME: home, ORLOP_PROJECT: project, ORLOP_ENGINE_RUN: run }
  })
