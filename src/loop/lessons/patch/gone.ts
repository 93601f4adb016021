// Lines that name a script or a path that the repository does not have. In doubt, nothing is said.
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { DocumentKinds } from "../../../graph/mod.ts"
import { exists, gitWith, PLAIN_READING, printedLines, statOf, textOfFile, unique } from "../../../platform/mod.ts"
import { isSetting, stagesOf, type Words } from "../remedies/stages.ts"
import { withoutCode } from "./markdown.ts"
import type { Finding, Mention } from "./mentions.ts"

/** A sentence with one of these gives an example, or names what is yet to be made or is in another repository. */
const SUPPOSES =
  /\b(?:e\.g|examples?|such as|like|for instance|if|optional(?:ly)?|your|creat\w+|generat\w+|writes?|written|saves?d?|outputs?|produces?|add(?:s|ing)?|new|will|would|planned|future|upstream|other|another|templates?)\b/i
const PLACEHOLDER = /(?:^|[/_.:-])(?:foo|bar|baz|my|your|some|example|name|x+|n{3,}|yyyy|path\/to)(?:$|[/_.:-])|\.\.\./i
const CAMEL_PLACEHOLDER = /\b(?:My|Your|Foo|New|my|your)[A-Z]|Name\b/
const BUILT =
  /(?:^|\/)(?:dist|build|out|target|bin|coverage|node_modules|tmp|temp|logs?|generated|\.git|\.env[\w.]*)(?:\/|$)|\.local\b/

const isReal = (name: string): boolean => !PLACEHOLDER.test(name) && !CAMEL_PLACEHOLDER.test(name)

/** Without a fetch, for which a repository's settings may name any program. */
const git = (root: string, ...args: ReadonlyArray<string>) =>
  gitWith({ GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" }, root, ...PLAIN_READING, ...args)

const ask = (root: string, ...args: ReadonlyArray<string>) => Effect.orElseSucceed(git(root, ...args), () => "")

const listed = (root: string, globs: ReadonlyArray<string>) =>
  Effect.map(
    git(root, "ls-files", "-co", "--exclude-standard", "--", ...globs.map((it) => `:(glob,icase)**/${it}`)),
    printedLines,
  )

interface Runner {
  readonly noun: string
  readonly manifest: string
  readonly globs: ReadonlyArray<string>
  /** The script that a command runs, if it is plainly one. */
  readonly scriptOf: (words: Words) => string | undefined
  /** A manifest that matches may have scripts that it does not spell out. */
  readonly isOpen?: RegExp
}

const USUAL_SCRIPT = /:|^(?:build|dev|start|lint|format|check|typecheck|test)$/

const RUNNERS: ReadonlyArray<Runner> = [
  {
    noun: "script",
    manifest: "package.json",
    globs: ["package.json"],
    scriptOf: ([program = "", first = "", second = ""]) => {
      if (!["npm", "pnpm", "yarn", "bun"].includes(program)) return undefined
      if (first !== "run") return program !== "npm" && first.includes(":") ? first : undefined
      // Yarn and Bun also run programs and files in this way.
      return program.endsWith("npm") || USUAL_SCRIPT.test(second) ? second : undefined
    },
  },
  {
    noun: "target",
    manifest: "Makefile",
    globs: ["Makefile", "GNUmakefile", "*.mk"],
    scriptOf: ([program, target]) => (program === "make" ? target : undefined),
    isOpen: /^(?:[-s]?include\s|\.DEFAULT:|[^\s#:=]*(?:%|\$[({])[^\s:=.]*\s*:(?!=))/m,
  },
  {
    noun: "recipe",
    manifest: "justfile",
    globs: ["justfile", ".justfile", "*.just"],
    scriptOf: ([program, recipe]) => (program === "just" ? recipe : undefined),
    isOpen: /^(?:import|mod|set fallback)\b/m,
  },
]

const LARGEST_MANIFEST = 1_000_000
const MOST_MANIFESTS = 500

/** Whether no manifest of any package has the word. */
const lacking = Effect.fnUntraced(function* (root: string, { globs, isOpen }: Runner) {
  const [{ join }, paths] = [yield* Path, yield* listed(root, globs)]
  const texts = yield* Effect.forEach(paths.slice(0, MOST_MANIFESTS), (path) =>
    Effect.flatMap(statOf(join(root, path)), (info) =>
      info?.type === "File" && info.size < LARGEST_MANIFEST ? textOfFile(join(root, path)) : Effect.succeed(""),
    ),
  )
  const isKnown =
    texts.length > 0 && paths.length <= MOST_MANIFESTS && !texts.some((each) => each === "" || isOpen?.test(each))
  const pattern = isOpen ? /[\w.-]+/g : /(?<=")[^"\s]+(?="\s*:)/g
  const words = new Set(texts.flatMap((text) => text.match(pattern) ?? []))
  return (name: string) => isKnown && !words.has(name)
})

const commandsOf = ({ code, form }: Mention): ReadonlyArray<Words> =>
  form === "link" || /\bcd\s+[~/$.]|--if-present|\s-[Cf]\b|--(?:prefix|cwd|dir)/.test(code)
    ? []
    : stagesOf(code).map(({ words }) => words.filter((word) => !isSetting(word)))

const INTERPRETERS = ["node", "bun", "tsx", "python", "python3", "bash", "sh", "ruby", "source"]

/** A file with its extension, or a folder with its slash. In a command, only the script that it runs. */
const pathsOf = (mention: Mention): ReadonlyArray<string> => {
  const run = commandsOf(mention).flatMap(([program = "", script = ""]) =>
    INTERPRETERS.includes(program) ? script : program.startsWith("./") ? program : [],
  )
  const named = [...(mention.form === "block" ? [] : [mention.code.replace(/:\d+(?:-\d+)?$/, "")]), ...run]
  const shape =
    mention.form === "link" ? /^[\w.][\w./-]*\.[a-z]{1,5}$/ : /^[\w.-]+\/(?:[\w.-]+\/)*(?:[\w.-]+\.[a-z]{1,5})?$/
  return unique(named.filter((path) => shape.test(path)).map((path) => path.replace(/^\.\//, ""))).filter(
    (path) => isReal(path) && !BUILT.test(path) && !path.includes("../"),
  )
}

const isGone = Effect.fnUntraced(function* (root: string, file: string, path: string, isLink: boolean) {
  const { join, dirname } = yield* Path
  const bases = unique([".", dirname(file), DocumentKinds.folderRuledBy(file) || "."])
  const anyHas = (name: string) => Effect.exists(bases, (base) => exists(join(root, base, name)))
  if (yield* anyHas(path)) return false
  // It may start from a subfolder, or name a module by the file that it is compiled to.
  const glob = path.endsWith("/") ? `${path}**` : path.replace(/\.[cm]?js$/, ".*")
  if ((yield* listed(root, [glob])).length > 0) return false
  const places = bases.map((base) => `${base}/${path}`)
  if ((yield* ask(root, "check-ignore", "--", ...places)) !== "") return false
  // A path whose very first folder is unknown is likely another repository's or a package's, unless it was once here.
  const isRooted = isLink || (yield* anyHas(path.includes("/") ? path.replace(/\/.*/, "") : "."))
  if (!isRooted && (yield* ask(root, "rev-list", "-1", "HEAD", "--", ...places)) === "") return false
  // What a submodule holds is not listed.
  return !(yield* textOfFile(join(root, ".gitmodules"))).includes(`= ${path.split("/")[0]}`)
})

/** Each costs up to three runs of git. */
const MOST_PATHS = 500

export const goneFrom = Effect.fnUntraced(
  function* (root: string, files: ReadonlyArray<{ readonly path: string; readonly mentions: ReadonlyArray<Mention> }>) {
    const stated = files.flatMap(({ path: file, mentions }) =>
      mentions
        .filter(({ code, lead, sentence }) => code !== "" && !SUPPOSES.test(withoutCode(`${lead} ${sentence}`)))
        .map((mention) => ({ file, mention, at: { file, line: mention.line, lesson: null } })),
    )
    const findings: Array<Finding> = []
    for (const runner of RUNNERS) {
      const uses = stated.flatMap(({ mention, at }) =>
        commandsOf(mention).flatMap((words) => {
          const name = runner.scriptOf(words) ?? ""
          return /^[a-z][a-z\d]*(?:[:_-][a-z\d]+)*$/.test(name) && isReal(name) ? { at, name } : []
        }),
      )
      const lacks = uses.length > 0 ? yield* lacking(root, runner) : () => false
      for (const { at, name } of uses.filter(({ name }) => lacks(name))) {
        const reason = `runs the ${runner.noun} \`${name}\`, which is gone`
        findings.push({ ...at, kind: "script", reason, evidence: `no ${runner.manifest} in the repository has it` })
      }
    }
    const paths = stated.flatMap((each) => pathsOf(each.mention).map((path) => ({ ...each, path })))
    for (const { file, mention, at, path } of paths.slice(0, MOST_PATHS)) {
      if (!(yield* isGone(root, file, path, mention.form === "link"))) continue
      const evidence = "no folder of the repository has it, and git does not ignore it"
      findings.push({ ...at, kind: "path", reason: `names \`${path}\`, which is gone`, evidence })
    }
    return findings
  },
  // Without git's list, nothing is known to be gone.
  Effect.orElseSucceed((): ReadonlyArray<Finding> => []),
)
