import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { command, didYouMean, NoArguments, nearMatches, operation, required, toggle } from "../../contract/mod.ts"
import { asText, columns, Strings } from "../../platform/mod.ts"
import {
  foldKey,
  formatConfig,
  normaliseConfig,
  unknownKeys,
  valueAt,
  withoutValue,
  withValue,
} from "../config-file.ts"
import { InvalidSetting, SettingNotFound } from "../errors.ts"
import { change } from "../saving.ts"
import { type Setting, variableOf } from "../setting.ts"
import { KnownSettings, Settings } from "../settings.ts"

const key = required(Schema.String, "the setting's name, such as trace.keep_days")

const Entry = Schema.Struct({
  key: Schema.String,
  value: Schema.Unknown,
  source: Schema.String,
  variable: Schema.String,
  description: Schema.String,
})
type Entry = typeof Entry.Type

const HIDDEN = "(hidden)"

const lookUp = Effect.fnUntraced(function* (name: string) {
  const known = yield* KnownSettings
  const keys = known.map((setting) => setting.key)
  const found = known[keys.indexOf(foldKey(name.trim()))]
  if (found) return found
  const message = `no setting is named ${name}${didYouMean(nearMatches(name, keys))}`
  return yield* new SettingNotFound({ message, hint: command`config show` })
})

const entryOf = Effect.fnUntraced(function* (setting: Setting) {
  const { value, source } = yield* (yield* Settings).explain(setting)
  const shown = setting.secret && source !== "default" ? HIDDEN : value
  return { key: setting.key, value: shown, source, variable: variableOf(setting), description: setting.description }
})

const renderChange = ({ key, value, source, variable }: Entry): string =>
  source === variable ? `saved, but ${variable} overrides it: ${key} = ${asText(value)}` : `${key} = ${asText(value)}`

export const get = operation({
  path: "config get",
  description: "print the value of one setting",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ key }),
  cli: { positionals: ["key"] },
  output: Entry,
  errors: [SettingNotFound],
  run: (input) => Effect.flatMap(lookUp(input.key), entryOf),
  render: ({ value }) => asText(value),
})

export const set = operation({
  path: "config set",
  description: "save a setting in your config file",
  effect: "writes",
  // Settings name the plugins, agent commands and servers that are trusted.
  grants: true,
  localOnly: true,
  input: Schema.Struct({ key, value: required(Schema.String, "text, a number, a comma-separated list or JSON") }),
  cli: { positionals: ["key", "value"] },
  output: Entry,
  errors: [SettingNotFound, InvalidSetting],
  run: Effect.fnUntraced(function* (input) {
    const setting = yield* lookUp(input.key)
    const value = yield* Either.mapLeft(
      setting.parse(input.value),
      (why) => new InvalidSetting({ message: `${setting.key}: ${why}` }),
    )
    yield* change((document) => withValue(document, setting.key, value))
    return yield* entryOf(setting)
  }),
  render: renderChange,
})

export const unset = operation({
  path: "config unset",
  description: "put a setting back to its default",
  effect: "writes",
  grants: true,
  localOnly: true,
  input: Schema.Struct({ key }),
  cli: { positionals: ["key"] },
  output: Entry,
  errors: [SettingNotFound],
  run: (input) =>
    lookUp(input.key).pipe(
      Effect.tap((setting) => change((document) => withoutValue(document, setting.key))),
      Effect.flatMap(entryOf),
    ),
  render: renderChange,
})

export const show = operation({
  path: "config show",
  description: "list every setting with its value and where that comes from",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ path: Schema.String, settings: Schema.Array(Entry), unknown_keys: Strings }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    const { path, file } = yield* Settings
    const known = yield* KnownSettings
    return {
      path,
      settings: yield* Effect.forEach(known, entryOf),
      unknown_keys: unknownKeys((yield* file).document, known),
    }
  }),
  render: ({ path, settings, unknown_keys }, style) => [
    ...columns(
      style,
      settings.map(({ key, value, source, description }) => [key, asText(value), source, description]),
      { header: ["setting", "value", "from", "meaning"] },
    ),
    ...unknown_keys.map((name) => style.yellow(`${name} is not a setting, and is ignored`)),
    style.dim(`file: ${path}`),
  ],
})

export const migrate = operation({
  path: "config migrate",
  description: "show how a hand-written config file would be rewritten in the current format",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({ write: toggle("change the file") }),
  output: Schema.Struct({ path: Schema.String, changed: Schema.Boolean, written: Schema.Boolean, diff: Strings }),
  errors: [],
  run: Effect.fnUntraced(function* ({ write }) {
    const { path, file } = yield* Settings
    const known = yield* KnownSettings
    const { text, document } = yield* file
    const wanted = formatConfig(normaliseConfig(document, known))
    const changed = text !== "" && text !== wanted
    if (changed && write) yield* change((latest) => normaliseConfig(latest, known))

    const secrets = known
      .filter(({ secret }) => secret)
      .flatMap(({ key }) => JSON.stringify(valueAt(document, key)) ?? [])
    const linesOf = (source: string) =>
      secrets
        .reduce((safe, secret) => safe.replaceAll(secret, HIDDEN), source)
        .trim()
        .split(/\r?\n/)
    const [before, after] = [linesOf(text), linesOf(wanted)]
    const diff = [
      ...before.filter((line) => !after.includes(line)).map((line) => `- ${line}`),
      ...after.filter((line) => !before.includes(line)).map((line) => `+ ${line}`),
    ]
    return { path, changed, written: changed && write, diff: changed ? diff : [] }
  }),
  render: ({ path, changed, written, diff }, style) => [
    ...diff.map((line) => (line.startsWith("+") ? style.green(line) : style.red(line))),
    written ? `rewrote ${path}` : changed ? style.next(command`config migrate --write`) : `${path} needs no change`,
  ],
})
