// What a package's manifest says of it.
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { plainIssues } from "../../contract/mod.ts"
import { jsonIn, recordOf, Strings } from "../../platform/mod.ts"
import { tomlIn } from "../toml.ts"

export interface Package {
  readonly ecosystem: string
  readonly name: string | undefined
  readonly summary: string | undefined
  /** What it needs to run. Development tools would only be noise. */
  readonly dependencies: ReadonlyArray<string>
  readonly scripts: Readonly<Record<string, string>>
}

const Text = Schema.optionalWith(Schema.String, { nullable: true })
const Table = Schema.optional(recordOf(Schema.Unknown))
/** Cargo lets a field be `{ workspace = true }`. */
const About = { name: Text, description: Schema.optional(Schema.Unknown) }

const Npm = Schema.Struct({ ...About, dependencies: Table, scripts: Table })
const Composer = Schema.Struct({ ...About, require: Table })
const Cargo = Schema.Struct({ package: Schema.optional(Schema.Struct(About)), dependencies: Table })
const Python = Schema.Struct({
  project: Schema.optional(Schema.Struct({ ...About, dependencies: Schema.optional(Strings) })),
  tool: Schema.optional(Schema.Struct({ poetry: Schema.optional(Schema.Struct({ ...About, dependencies: Table })) })),
})

const EVERYDAY_SCRIPTS = ["build", "test", "lint", "typecheck", "format", "dev", "start"]

const packageOf = (
  ecosystem: string,
  about: { readonly name?: string; readonly description?: unknown } | undefined,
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

type Read<A> = Either.Either<A, string>

const shaped = <A, I>(schema: Schema.Schema<A, I>, document: Read<unknown>): Read<A> =>
  Either.flatMap(document, (value) =>
    Either.mapLeft(Schema.decodeUnknownEither(schema)(value), ({ issue }) => {
      const [first] = plainIssues(issue)
      return `is not a manifest (${first?.path} ${first?.message})`
    }),
  )

/** Blocks of `replace` and `exclude` list modules in the same way as those of `require`. */
const goRequirements = (text: string): ReadonlyArray<string> =>
  text
    .split(/^(?=(?:require|replace|exclude)[ \t(])/m)
    .filter((directive) => directive.startsWith("require"))
    .flatMap((directive) =>
      captures(
        directive.slice("require".length),
        /^[ \t]*"?([\w-]+\.[^\s"]+)"?[ \t]+v\S+(?=\s|$)(?![ \t]*\/\/ indirect)/gm,
      ),
    )

/** A gem in a group, by a block or an option, is taken to be a development tool. */
const gems = (text: string): ReadonlyArray<string> =>
  captures(text, /^gem[ \t(]+["']([^"'\s]+)["'](?![^#\n]*\bgroups?\b)/gm)

/** By file name. A reader gives nothing for a mere workspace. */
const readers: Readonly<Record<string, (text: string) => Read<Package | undefined>>> = {
  "package.json": (text) =>
    Either.map(shaped(Npm, jsonIn(text)), ({ dependencies = {}, scripts = {}, ...about }) => {
      const everyday = EVERYDAY_SCRIPTS.flatMap((name) => (scripts[name] ? [[name, String(scripts[name])]] : []))
      return { ...packageOf("npm", about, Object.keys(dependencies)), scripts: Object.fromEntries(everyday) }
    }),
  "composer.json": (text) =>
    Either.map(shaped(Composer, jsonIn(text)), ({ require: needs = {}, ...about }) => {
      const packages = Object.keys(needs).filter((name) => name.includes("/"))
      return packageOf("composer", about, packages)
    }),
  "Cargo.toml": (text) =>
    Either.map(
      shaped(Cargo, tomlIn(text)),
      ({ package: about, dependencies = {} }) => about && packageOf("cargo", about, Object.keys(dependencies)),
    ),
  "pyproject.toml": (text) =>
    Either.map(shaped(Python, tomlIn(text)), ({ project, tool }) => {
      const needs = [...(project?.dependencies ?? []), ...Object.keys(tool?.poetry?.dependencies ?? {})]
      const about = project ?? tool?.poetry
      const packages = requirementNames(needs.join("\n")).filter((name) => name !== "python")
      return about && packageOf("pypi", about, packages)
    }),
  "requirements.txt": (text) => Either.right(packageOf("pypi", undefined, requirementNames(text))),
  "go.mod": (text) =>
    Either.right(packageOf("go", { name: captures(text, /^module[ \t]+"?([^\s"]+)/gm)[0] }, goRequirements(text))),
  Gemfile: (text) => Either.right(packageOf("gem", undefined, gems(text))),
}

export const MANIFEST_NAMES: ReadonlyArray<string> = Object.keys(readers)

/** The left side says what is wrong with the file, in words that follow its name. */
export const readManifest = (name: string, text: string): Read<Package | undefined> =>
  readers[name]?.(text) ?? Either.right(undefined)
