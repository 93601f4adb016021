import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { parse as parseYaml, YAMLError } from "yaml"
import { grouped, oneLine, sha256 } from "../../platform/mod.ts"

export const SKILL_FILE = "SKILL.md"
const LONGEST_FRONT_MATTER = 20_000

/** Also the name of its folder. */
export const SkillId = Schema.String.pipe(Schema.pattern(/^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/))

/** A path inside a skill's folder, with `/` between its names. No name starts with a dot, so none leads out. */
export const SkillPath = Schema.String.pipe(Schema.pattern(/^[^./\\:\0][^/\\:\0]*(\/[^./\\:\0][^/\\:\0]*)*$/))

export const SkillFile = Schema.Struct({ path: SkillPath, text: Schema.String, executable: Schema.Boolean })
export type SkillFile = typeof SkillFile.Type

export const Skill = Schema.Struct({
  id: SkillId,
  version: Schema.String,
  description: Schema.String,
  files: Schema.Array(SkillFile),
})
export type Skill = typeof Skill.Type

const FrontMatter = Schema.Struct({
  name: Schema.String,
  description: Schema.NonEmptyString,
  version: Schema.optional(Schema.String),
})

/** Blind to line ends, which git may change on checkout. */
export const fingerprint = (text: string): string => sha256(text.replaceAll("\r\n", "\n"), 16)

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, "\n")

const whereAndWhy = ({ code, linePos, message }: YAMLError): string =>
  ` (line ${linePos?.[0].line}: ${code === "BLOCK_AS_IMPLICIT_KEY" ? 'a value that holds ": " needs quotes' : message.replace(/ at line .*/s, "")})`

/** The left side says what is wrong, in words that follow the name of its `SKILL.md`. */
export const skillOf = (files: ReadonlyArray<SkillFile>): Either.Either<Skill, string> =>
  Either.gen(function* () {
    const text = files.find(({ path }) => path === SKILL_FILE)?.text
    if (text === undefined) return yield* Either.left("is missing, or is not UTF-8 text")
    // The blank lines above are kept, so that an error's line is that of the file.
    const yaml = /^(\s*---[ \t]*\n.*?)\n---[ \t]*(?:\n|$)/s
      .exec(withLineFeeds(text))?.[1]
      ?.replace(/^\s*---/, (opening) => opening.replace(/[^\n]/g, ""))
    if (yaml === undefined) return yield* Either.left("must start with front matter between two --- lines")
    if (yaml.length > LONGEST_FRONT_MATTER)
      return yield* Either.left(`has over ${grouped(LONGEST_FRONT_MATTER)} characters of front matter`)
    const fields = yield* Either.try({
      // Every value as text, so that version 1.10 is not 1.1.
      try: (): unknown => parseYaml(yaml, { schema: "failsafe", logLevel: "error" }),
      catch: (cause) =>
        `has front matter that is not valid YAML${cause instanceof YAMLError ? whereAndWhy(cause) : ""}`,
    })
    if (!Schema.is(FrontMatter)(fields)) return yield* Either.left("needs a name and a description in its front matter")
    const { name, description, version = "0" } = fields
    if (!Schema.is(SkillId)(name))
      return yield* Either.left("needs a name of at most 64 lower-case letters, digits and hyphens")
    return { id: name, version, description: oneLine(description), files }
  })

const BEFORE_COMMAND = /(?:^(?:\$ )?(?:\w+=\S+ )*|[|&;] *|[$<]\()(?=orlop )/g

/** The `orlop` commands in the shell blocks of a skill's Markdown, each to the end of its line. */
export const commandsIn = ({ files }: Skill): ReadonlyArray<string> =>
  files
    .filter(({ path }) => /\.md$/i.test(path))
    .flatMap(({ text }) => [
      ...withLineFeeds(text)
        .replace(/\\\n/g, " ")
        .matchAll(/^ *```(?:sh|bash|zsh|shell|console)\s(.*?)```/gms),
    ])
    .flatMap(([, block = ""]) => block.split("\n").map((line) => line.trim()))
    .filter((line) => !line.startsWith("#"))
    .flatMap((line) => Array.from(line.matchAll(BEFORE_COMMAND), (found) => line.slice(found.index + found[0].length)))
