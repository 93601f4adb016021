import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { binFile, exists, Machine, StringOrNull } from "../platform/mod.ts"
import type { DaemonUnusable } from "./errors.ts"
import { programFiles } from "./platform.ts"

/** One line of what `doctor` finds. */
export const Check = Schema.Struct({
  name: Schema.String,
  status: Schema.Literal("ok", "warning", "failed"),
  detail: Schema.String,
  hint: Schema.optional(Schema.String),
  /** For an agent: when it last ran one of Orlop's hooks. */
  hook_fired_at: Schema.optional(StringOrNull),
})
export type Check = typeof Check.Type

export const DaemonState = Schema.Struct({ running: Schema.Boolean, url: Schema.optional(Schema.String) })
export type DaemonState = typeof DaemonState.Type

/** This copy of Orlop, as only its host knows it. */
export class Installation extends Context.Tag("orlop/Installation")<
  Installation,
  {
    /** Why a shell line that starts with `orlop` would not parse, if it would not. */
    readonly mistakeIn: (line: string) => Effect.Effect<string | undefined>
    /** Runs an effect on another backend than the one that this process opened. */
    readonly onBackend: (backend: string) => <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
    /** For `doctor`: the checks of what this machine shares with a team. */
    readonly teamChecks: Effect.Effect<ReadonlyArray<Check>>
    readonly daemon: Readonly<Record<"status" | "start" | "stop", Effect.Effect<DaemonState, DaemonUnusable>>>
  }
>() {}

/** Where a shell would find a program. Folders that `npx` and `npm run` add to `PATH` do not last, so do not count. */
export const onPath = Effect.fnUntraced(function* (
  program: string,
): Effect.fn.Return<Option.Option<string>, never, Machine | FileSystem | Path> {
  const [{ env }, path] = yield* Effect.all([Machine, Path])
  const folders = (env.PATH ?? env.Path ?? "").split(path.sep === "/" ? ":" : ";")
  return yield* Effect.findFirst(
    folders
      .filter((folder) => path.isAbsolute(folder) && !folder.includes("node_modules"))
      .flatMap((folder) => programFiles(program, env).map((file) => path.join(folder, file))),
    exists,
  )
})

/**
 * The words that start Orlop from an agent. A bare name is preferred, since it outlives an upgrade. On Windows it keeps
 * its ending, or PowerShell would pick npm's `orlop.ps1`, which by default it refuses to run.
 */
export const launcher: Effect.Effect<ReadonlyArray<string>, never, Machine | FileSystem | Path> = Effect.map(
  Effect.all([Machine, binFile, Path, onPath("orlop")]),
  ([{ runtime }, script, path, found]) => (Option.isSome(found) ? [path.basename(found.value)] : [runtime, script]),
)

/** A file or folder that ships with the package. */
export const asset = Effect.fnUntraced(function* (name: string): Effect.fn.Return<string, never, Machine | Path> {
  return (yield* Path).join(yield* (yield* Machine).packageRoot, "src", "harness", "assets", name)
})
