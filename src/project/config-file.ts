import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { InvalidConfig, messageOf } from "../contract/mod.ts"
import { objectOf } from "../platform/mod.ts"
import type { Setting } from "./setting.ts"

const CONFIG_VERSION = 1

/** The config file's JSON. People write keys nested or dotted; Orlop reads both and writes them nested. */
export type ConfigDocument = Readonly<Record<string, unknown>>

export const parseConfig = (path: string, text: string): Either.Either<ConfigDocument, InvalidConfig> => {
  const invalid = (why: string) => new InvalidConfig({ message: `${path} ${why}` })
  return Either.try({
    try: (): unknown => JSON.parse(text.trim() || "{}"),
    catch: (cause) =>
      invalid(`is not valid JSON; mend or delete it (${messageOf(cause).replace(/, (\.\.\.)?".*/s, "")})`),
  }).pipe(
    Either.filterOrLeft(Predicate.isRecord, () => invalid("must hold a JSON object")),
    Either.filterOrLeft(
      ({ version }) => Number(version ?? 0) <= CONFIG_VERSION,
      () => invalid("was written by a newer Orlop; upgrade Orlop to read it"),
    ),
  )
}

export const formatConfig = ({ version: _, ...values }: ConfigDocument): string =>
  `${JSON.stringify({ version: CONFIG_VERSION, ...values }, null, 2)}\n`

/** A setting's name as Orlop spells it. */
export const foldKey = (name: string): string => name.toLowerCase().replaceAll("-", "_")

export const valueAt = (document: ConfigDocument, key: string): unknown => {
  for (const [name, value] of Object.entries(document)) {
    const isParent = key.startsWith(`${foldKey(name)}.`) && Predicate.isRecord(value)
    const found = isParent ? valueAt(value, key.slice(name.length + 1)) : foldKey(name) === key ? value : undefined
    if (found !== undefined) return found
  }
  return undefined
}

export const withoutValue = (document: ConfigDocument, key: string): ConfigDocument =>
  Object.fromEntries(
    Object.entries(document).flatMap(([name, value]) => {
      if (foldKey(name) === key) return []
      if (!key.startsWith(`${foldKey(name)}.`) || !Predicate.isRecord(value)) return [[name, value]]
      const rest = withoutValue(value, key.slice(name.length + 1))
      return Object.keys(rest).length === 0 ? [] : [[name, rest]]
    }),
  )

const nest = (document: unknown, [name, ...rest]: ReadonlyArray<string>, value: unknown): ConfigDocument => {
  const parent = objectOf(document)
  return name === undefined
    ? parent
    : { ...parent, [name]: rest.length === 0 ? value : nest(parent[name], rest, value) }
}

export const withValue = (document: ConfigDocument, key: string, value: unknown): ConfigDocument => {
  const path = key.split(".")
  // A value that is written only once, and nested, keeps its place in the file.
  const isSpelledOtherwise = valueAt(nest(document, path, undefined), key) !== undefined
  return nest(isSpelledOtherwise ? withoutValue(document, key) : document, path, value)
}

/** Nests every known key and gives its value the right JSON type. Anything else is kept as it is. */
export const normaliseConfig = (document: ConfigDocument, settings: ReadonlyArray<Setting>): ConfigDocument =>
  settings.reduce((result, { key, parse }) => {
    const value = valueAt(result, key)
    if (value === undefined) return result
    const typed = Either.getOrElse(parse(value), () => value)
    return withValue(result, key, typed)
  }, document)

/** Keys in the file that no setting reads: most often a typing mistake. */
export const unknownKeys = (document: ConfigDocument, settings: ReadonlyArray<Setting>): ReadonlyArray<string> => {
  const leaves = (value: unknown, path: ReadonlyArray<string>): ReadonlyArray<string> =>
    Predicate.isRecord(value)
      ? Object.entries(value).flatMap(([name, inner]) => leaves(inner, [...path, name]))
      : [path.join(".")]
  return leaves(["version", ...settings.map(({ key }) => key)].reduce(withoutValue, document), [])
}
