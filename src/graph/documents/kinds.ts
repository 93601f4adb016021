// Which of a repository's files are documents, and of what kind. Paths start at its top, with forward slashes.

export const KINDS = ["instructions", "decision", "doc"] as const
export type Kind = (typeof KINDS)[number]

/** Agents load these from any folder. The first that a repository has at its top is its main one. */
export const INSTRUCTION_NAMES: ReadonlyArray<string> = [
  "AGENTS.md",
  "CLAUDE.md",
  "GEMINI.md",
  "AGENT.md",
  "copilot-instructions.md",
  ".cursorrules",
  ".windsurfrules",
  ".clinerules",
  "AGENTS.override.md",
  "CLAUDE.local.md",
]

const RULE_FOLDERS: ReadonlyArray<string> = [
  ".claude/rules",
  ".cursor/rules",
  ".github/instructions",
  ".windsurf/rules",
  ".clinerules",
  ".roo/rules",
  ".continue/rules",
  ".amazonq/rules",
  ".kiro/steering",
]

/** Where instructions are found without git's help: these files, and those in these folders. */
export const USUAL_PLACES: ReadonlyArray<string> = [
  ...INSTRUCTION_NAMES,
  ".claude/CLAUDE.md",
  ".github/copilot-instructions.md",
  ...RULE_FOLDERS,
]

export const EXTENSIONS: ReadonlyArray<string> = ["md", "mdx", "mdc", "markdown"]

/** Other people's files, even where they are committed. */
export const VENDORED: ReadonlyArray<string> = [
  "node_modules",
  "bower_components",
  "vendor",
  "vendored",
  "third_party",
  "third-party",
  "thirdparty",
  "site-packages",
  ".venv",
  ".yarn",
  "Pods",
  ".git",
]

const lowerSet = (names: ReadonlyArray<string>) => new Set(names.map((name) => name.toLowerCase()))
const instructionNames = /* @__PURE__ */ lowerSet(INSTRUCTION_NAMES)
const vendored = /* @__PURE__ */ lowerSet(VENDORED)

/** `orlop setup` installs these, and they say nothing of the project. */
const OWN_SKILLS = /(?:^|\/)\.[^/]+\/skills\/orlop(?:-[^/]*)?\//
const DECISIONS =
  /(?:^|\/)(?:adrs?|(?:[\w-]+[-_])?decisions?(?:[-_]records?|[-_]log)?)(?:\/|\.\w+$)|(?:^|\/)adr[-_]?\d[^/]*$/

/** Nothing for a file that is no document. */
export const kindOf = (path: string): Kind | undefined => {
  const lower = path.toLowerCase()
  const folders = lower.split("/")
  const name = folders.pop() ?? ""
  if (folders.some((folder) => vendored.has(folder)) || OWN_SKILLS.test(lower)) return undefined
  // `docs/agents.md` is a page about agents.
  const isPage = folders.length > 0 && /^(?:agents?|claude|gemini)\.md$/.test(path.slice(-name.length))
  if (instructionNames.has(name) && !isPage) return "instructions"
  if (!EXTENSIONS.some((extension) => name.endsWith(`.${extension}`))) return undefined
  if (RULE_FOLDERS.some((folder) => `/${lower}`.includes(`/${folder}/`))) return "instructions"
  return DECISIONS.test(lower) ? "decision" : "doc"
}

/** The folder that an instruction file speaks for: "" at the top, and `web` for `web/.claude/rules/a.md`. */
export const folderRuledBy = (path: string): string => path.replace(/(?:^|\/)(?:\.[^/]+\/.*|[^/]+)$/, "")

/** Instructions come first, then whatever is nearest the top. Of two copies, the earlier is cited. */
export const inReadingOrder = <File extends { readonly path: string; readonly kind: Kind }>(
  files: ReadonlyArray<File>,
): ReadonlyArray<File> =>
  files
    .map((file) => {
      const names = file.path.split("/")
      const named = INSTRUCTION_NAMES.indexOf(names.at(-1) ?? "")
      return { file, rank: KINDS.indexOf(file.kind) * 1e6 + names.length * 100 + (named < 0 ? 99 : named) }
    })
    .sort((a, b) => a.rank - b.rank || (a.file.path < b.file.path ? -1 : 1))
    .map(({ file }) => file)
