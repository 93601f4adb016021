import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import { command, InvalidConfig, type IoFailed, ioFailed } from "../contract/mod.ts"
import { type Environment, Machine } from "../platform/mod.ts"
import { type ConfigDocument, parseConfig, valueAt } from "./config-file.ts"
import { type Setting, variableOf } from "./setting.ts"

export type SettingsError = InvalidConfig | IoFailed

/** Settings from `ORLOP_*` variables, then the user's config file. A repository's files are never read. */
export class Settings extends Context.Tag("orlop/Settings")<
  Settings,
  {
    readonly path: string
    /** The config file as it is now; its text is empty if there is none. */
    readonly file: Effect.Effect<{ readonly text: string; readonly document: ConfigDocument }, SettingsError>
    readonly explain: <A>(
      setting: Setting<A>,
    ) => Effect.Effect<{ readonly value: A; readonly source: string }, SettingsError>
    readonly get: <A>(setting: Setting<A>) => Effect.Effect<A, SettingsError>
  }
>() {
  static make(env: Environment, path: string, file: Settings["Type"]["file"]): Settings["Type"] {
    const explain = Effect.fnUntraced(function* <A>(setting: Setting<A>) {
      const variable = variableOf(setting)
      const source = env[variable] === undefined ? "config file" : variable
      const given = env[variable] ?? valueAt((yield* file).document, setting.key)
      if (given === undefined) return { value: setting.fallback, source: "default" }
      const value = yield* Either.mapLeft(setting.parse(given), (why) =>
        source === variable
          ? new InvalidConfig({ message: `${variable}: ${why}` })
          : new InvalidConfig({
              message: `${setting.key} in ${path}: ${why}`,
              hint: command`config unset ${setting.key}`,
            }),
      )
      return { value, source }
    })

    return { path, file, explain, get: (setting) => Effect.map(explain(setting), ({ value }) => value) }
  }

  static readonly fromFile: Effect.Effect<Settings["Type"], never, Machine | FileSystem | Path> = Effect.gen(
    function* () {
      const { env, home } = yield* Machine
      const fs = yield* FileSystem
      const path = (yield* Path).join(home, "config.json")

      const file = fs.readFileString(path).pipe(
        Effect.catchIf(
          // A home that is not a folder holds no config either; the store says what is wrong with it.
          ({ cause }) => Predicate.hasProperty(cause, "code") && (cause.code === "ENOENT" || cause.code === "ENOTDIR"),
          () => Effect.succeed(""),
        ),
        Effect.mapError(ioFailed(`read ${path}`)),
        Effect.flatMap((text) => Either.map(parseConfig(path, text), (document) => ({ text, document }))),
      )

      return Settings.make(env, path, file)
    },
  )

  static readonly layer: Layer.Layer<Settings, never, Machine | FileSystem | Path> = Layer.effect(this, this.fromFile)
}

/** Every setting of every system, which only a host can know. */
export class KnownSettings extends Context.Tag("orlop/KnownSettings")<KnownSettings, ReadonlyArray<Setting>>() {}
