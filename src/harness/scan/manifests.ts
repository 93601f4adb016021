// What a package's manifest says of it.
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { parse as parseToml } from "smol-toml"

export interface Package {
  readonly ecosystem: string
  readonly name: string | undefined
  readonly summary: string | undefined
  /** What it needs to run. Development tools would only be noise. */
  readonly dependencies: ReadonlyArray<string>
  readonly scripts: Readonly<Record<string, string>>
}

const Text = Schema.optional(Schema.String)
const Table = Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Unknown }))
/** Cargo lets a field be `{ workspace = true }`. */
const About = { name: Text, description: Schema.optional(Schema.Unknown) }

const Npm = Schema.Struct({
  ...About,
  dependencies: Table,
  scripts: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Unknown })),
})
const Composer = Schema.Struct({ ...About, require: Table })
const Cargo = Schema.Struct({ package: Schema.optional(Schema.Struct(About)), dependencies: Table })
const Python = Schema.Struct({
  project: Schema.optional(Schema.Struct({ ...About, dependencies: Schema.optional(Schema.Array(Schema.String)) })),
  tool: Schema.optional(Schema.Struct({ poetry: Schema.optional(Schema.Struct({ ...About, dependencies: Table })) })),
})

const EVERYDAY_SCRIPTS = ["build", "test", "lint", "typecheck", "format", "dev", "start"]

const packageOf = (
  ecosystem: string,
  about: { readonly name?: string | undefined; readonly description?: unknown } | undefined,
  dependencies: ReadonlyArray<string>,
): Package => ({
  ecosystem,
  name: about?.name,
  summary: typeof about?.description === "string" && about.description !== "" ? about.description : undefined,
  dependencies: [...new Set(dependencies)],
  scripts: {},
})

const captures = (text: string, pattern: RegExp): ReadonlyArray<string> =>
  Array.from(text.matchAll(pattern), ([, found = ""]) => found)

const requirementNames = (lines: string): ReadonlyArray<string> =>
  captures(lines.toLowerCase(), /^[ \t]*([a-z0-9][\w.-]*)[ \t]*(?=[[<>=!~;@#(]|$)/gm)

/** By file name. A reader throws on a file that is not what its name says, and gives nothing for a mere workspace. */
const readers: Readonly<Record<string, (text: string) => Package | undefined>> = {
  "package.json": (text) => {
    const { dependencies = {}, scripts = {}, ...about } = Schema.decodeSync(Schema.parseJson(Npm))(text)
    const everyday = EVERYDAY_SCRIPTS.flatMap((name) => (scripts[name] ? [[name, String(scripts[name])]] : []))
    return { ...packageOf("npm", about, Object.keys(dependencies)), scripts: Object.fromEntries(everyday) }
  },
  "composer.json": (text) => {
    const { require: needs = {}, ...about } = Schema.decodeSync(Schema.parseJson(Composer))(text)
    return packageOf(
      "composer",
      about,
      Object.keys(needs).filter((name) => name.includes("/")),
    )
  },
  "Cargo.toml": (text) => {
    const cargo = Schema.decodeUnknownSync(Cargo)(parseToml(text))
    return cargo.package && packageOf("cargo", cargo.package, Object.keys(cargo.dependencies ?? {}))
  },
  "pyproject.toml": (text) => {
    const { project, tool } = Schema.decodeUnknownSync(Python)(parseToml(text))
    const needs = [...(project?.dependencies ?? []), ...Object.keys(tool?.poetry?.dependencies ?? {})]
    const about = project ?? tool?.poetry
    return (
      about &&
      packageOf(
        "pypi",
        about,
        requirementNames(needs.join("\n")).filter((name) => name !== "python"),
      )
    )
  },
  "requirements.txt": (text) => packageOf("pypi", undefined, requirementNames(text)),
  "go.mod": (text) =>
    packageOf(
      "go",
      { name: captures(text, /^module\s+(\S+)/gm)[0] },
      captures(text, /^(?:require)?[ \t]+(\S+\.\S+) v[^\s]+(?!.*\/\/ indirect)(?=\s|$)/gm),
    ),
  Gemfile: (text) => packageOf("gem", undefined, captures(text, /^gem\s+["']([^"']+)/gm)),
}

export const MANIFEST_NAMES: ReadonlyArray<string> = Object.keys(readers)

/** None if the file cannot be understood. */
export const readManifest = (name: string, text: string): Option.Option<Package | undefined> =>
  Option.liftThrowable(() => readers[name]?.(text))()
