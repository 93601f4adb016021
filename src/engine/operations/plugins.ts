import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  ioFailed,
  NoArguments,
  NonBlank,
  operation,
  optional,
  required,
  withDefault,
} from "../../contract/mod.ts"
import { canonical, exists, inRealTime, Machine, resolvePath, Shell, Strings } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { InvalidManifest, NotEmpty, PluginRejected, UnknownId } from "../errors.ts"
import { pick } from "../grants/survey.ts"
import { checkRoles } from "../plugin/kit.ts"
import { Manifest, PluginId } from "../plugin/manifest.ts"
import { loadPlugin } from "../plugin/registry.ts"
import { scaffold } from "../plugin/scaffold.ts"
import { installedPlugins, readPlugin } from "../plugin/sources.ts"
import { scratchStore } from "../plugin/store.ts"
import { PluginFailure } from "../rules/records.ts"
import { pluginSources } from "../settings.ts"
import { failureLines, tableOr } from "../text/records.ts"

export const list = operation({
  path: "engine plugins list",
  description: "list the installed plugins from their manifests, running none of their code",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ plugins: Schema.Array(Manifest), plugin_failures: Schema.Array(PluginFailure) }),
  errors: [],
  run: () =>
    Effect.map(installedPlugins, ({ plugins, failures }) => ({
      plugins: plugins.map(({ manifest }) => manifest),
      plugin_failures: failures,
    })),
  json: ({ plugins }) => plugins,
  render: ({ plugins, plugin_failures }, style) => [
    ...tableOr(style, "There is no plugin.", plugins, ({ id, version, description = "" }) => ({
      id,
      version,
      about: description,
    })),
    ...failureLines(style, plugin_failures),
    style.next(command`engine plugins inspect ${plugins[0]?.id}`),
  ],
})

export const inspect = operation({
  path: "engine plugins inspect",
  description: "print a plugin's manifest in canonical form, with its defaults filled in",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ plugin: withDefault(NonBlank, ".", "an installed plugin's id, or a folder") }),
  cli: { positionals: ["plugin"] },
  output: Manifest,
  errors: [UnknownId, InvalidManifest],
  run: Effect.fnUntraced(function* ({ plugin }) {
    const manifests = (yield* installedPlugins).plugins.map(({ manifest }) => manifest)
    const isFolder = yield* exists(yield* resolvePath(plugin))
    if (isFolder && !manifests.some(({ id }) => id === plugin)) return (yield* readPlugin(plugin)).manifest
    return yield* pick("plugin", plugin, manifests, ({ id }) => id, command`engine plugins list`)
  }),
  render: (manifest) => canonical(manifest, 2),
})

export const init = operation({
  path: "engine plugins init",
  description: "write a new plugin that works as it stands, with its tests",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    name: required(PluginId, "the plugin's id"),
    template: withDefault(Schema.Literal("world", "specialist", "full"), "world", "a warehouse, an adviser, or both"),
    destination: optional(NonBlank, "the folder to write, which must be new or empty (default: ./NAME)"),
  }),
  cli: { positionals: ["name"] },
  output: Schema.Struct({ id: Schema.String, folder: Schema.String, files: Strings }),
  errors: [NotEmpty],
  run: Effect.fnUntraced(function* ({ name, template, destination = name }) {
    const folder = yield* resolvePath(destination)
    return { id: name, folder, files: yield* scaffold(name, template, folder) }
  }),
  render: ({ folder, files }, style) => [
    `Wrote ${folder}: ${files.join(", ")}`,
    style.next(command`engine plugins test ${folder}`),
  ],
})

const inFolder = {
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ folder: withDefault(NonBlank, ".", "the plugin's folder") }),
  cli: { positionals: ["folder"] },
} as const

export const validate = operation({
  ...inFolder,
  path: "engine plugins validate",
  description: "check a plugin's manifest, running none of its code",
  output: Schema.Struct({ valid: Schema.Literal(true), id: Schema.String, folder: Schema.String }),
  errors: [InvalidManifest],
  run: ({ folder }) =>
    Effect.map(readPlugin(folder), ({ manifest, source }) => ({
      valid: true as const,
      id: manifest.id,
      folder: source,
    })),
  render: ({ id, folder }, style) => [
    `The manifest of ${id} is valid.`,
    style.next(command`engine plugins test ${folder}`),
  ],
})

const runTestsIn = (cwd: string) =>
  Effect.flatMap(Effect.all([Shell, Machine]), ([{ run }, { runtime, env }]) =>
    run({ command: [runtime, "--test", "--test-reporter=spec"], cwd, env, limit: "10 minutes" }),
  ).pipe(inRealTime, Effect.mapError(ioFailed("run the plugin's tests")))

export const test = operation({
  ...inFolder,
  path: "engine plugins test",
  description: "validate a plugin, check its roles and idempotency, then run its own tests",
  effect: "writes",
  output: Schema.Struct({ id: Schema.String, passed: Strings, output: Schema.String, install: Schema.String }),
  errors: [InvalidManifest, PluginRejected],
  run: Effect.fnUntraced(function* ({ folder }) {
    const installed = yield* readPlugin(folder)
    const { id } = installed.manifest
    const checks = yield* Effect.mapError(
      Effect.flatMap(loadPlugin(installed, scratchStore()), checkRoles),
      ({ message }) => new PluginRejected({ message: `${id} failed a check: ${message}` }),
    )
    const { exitCode, output } = yield* runTestsIn(installed.source)
    if (exitCode !== 0) return yield* new PluginRejected({ message: `the tests of ${id} failed:\n${output}` })
    const sources = [...new Set([...(yield* (yield* Settings).get(pluginSources)), installed.source])]
    const install = command`config set engine.plugins ${JSON.stringify(sources)}`
    const count = /^\S+ pass (\d+)/m.exec(output)?.[1] ?? "0"
    return { id, passed: ["its manifest is valid", ...checks, `its own tests: ${count} passed`], output, install }
  }),
  render: ({ passed, install }, style) => [
    ...passed.map((check) => `${style.green("ok")}  ${check}`),
    style.next(install),
  ],
})
