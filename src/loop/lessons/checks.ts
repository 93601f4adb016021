// When two shell commands are the same check, and which commands can have mended one.

import { isCheck } from "../commands.ts"
import { type Edit, editsIn } from "../edits.ts"

type Stage = ReadonlyArray<string>

/** A comment, an operator, or a word with all that is quoted or substituted in it. */
const TOKEN = /#[^\n]*|&&|\|\||[;\n|()]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|[$<]\([^()]*\)|\\.|&(?!&)|[^\s;|&()])+/gs
const ENDS_STAGE = ["&&", "||", ";", "\n"]

/** The parts of `a && b; c` as words, without filters, redirections and commit messages. */
const partsOf = (command: string): ReadonlyArray<{ readonly after: string; readonly words: Stage }> => {
  const line = command
    .replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, "$2")
    .replace(/(\bgit commit\b[^"']*?) -(a?)m .*/s, "$1")
    .replace(/\\\r?\n/g, " ")
    .replace(/ \d?>(?:&\d| ?\/dev\/null)/g, "")
  const parts: Array<{ after: string; words: Array<string> }> = [{ after: "", words: [] }]
  let isFilter = false
  for (const token of line.match(TOKEN) ?? []) {
    if (ENDS_STAGE.includes(token)) {
      parts.push({ after: token, words: [] })
      isFilter = false
    } else if (token === "|") isFilter = true
    else if (!isFilter && !/^[#()]/.test(token)) parts.at(-1)?.words.push(token)
  }
  return parts.filter(({ words }) => words.length > 0)
}

export const stagesOf = (command: string): ReadonlyArray<Stage> => partsOf(command).map(({ words }) => words)

const SETTING = /^\w+=/
const RUNNER = /^(?:sudo|env|time|npx|bunx|uvx|(?:uv|poetry|pipenv) run|(?:bundle|pnpm|npm) exec|python3? -m) /
const PREPARES = /^(?:cd|pushd|source|\.|export|unset|set|nvm|git add)(?: |$)/
const ONLY_LOOKS =
  /^(?:ls|cat|head|tail|grep|rg|find|fd|wc|diff|cmp|test|\[|which|type|command|stat|file|pwd|echo|printf|sleep|true|false|ps|pgrep|lsof|tree|awk|jq|sed(?! -i)|git (?:diff|status|log|show|grep|ls-files))(?: |$)/
const MENDS =
  /^(?:mkdir|chmod|chown|ln|cp|mv|rm|touch|sed -i\S*|perl -\w*i\S*|createdb|protoc|redis-server|docker run(?: \S+)* -d|(?:go|dart pub|flutter pub) get|go mod \w+|(?:composer|bundle|cargo|npm|pnpm|yarn|poetry|uv|pod|dotnet|terraform|tofu) (?:require|update|lock|restore|init|dedupe|dump-autoload)|make protos?|bundle$|black|isort|gofmt|rustfmt|git (?:pull|fetch|rebase|merge|submodule|config|lfs)|(?:npm|pnpm) (?:i|ci)|yarn$)(?: |$)|(?:^|[ :./-])(?:(?:re)?install|add|sync|tidy|deps\.get|upgrade|(?:re)?generate|codegen|gen|format|fmt|fix|write|migrate|makemigrations|db[: ](?:create|push|prepare|reset)|seed|setup|bootstrap|(?:re)?build|clean|up|(?:re)?start)(?:$|[ :.])|^\S*\/(?:gen|generate|setup|install|build)[_-]/
const SETS_ENVIRONMENT = /^(?:export|unset|source|\.|nvm use) /

/** Ways to pass a check that mend nothing, or that nobody should be told to try first. */
const EVADES =
  /^(?:-f|--force\S*|--no-verify|--skip\S*|--ignore\S*|--exclude\S*|--deselect\S*|--passWithNoTests|--insecure|-k|-t|-u|--update\S*|--help|--version|--dry-run|--collect-only|sudo|SKIP=\S*|HUSKY=0)$/
const VERBOSITY = /^(?:-[xvsq]+|--verbose|--quiet|--tb=\w+|--no-colou?r)$/

const textOf = (stage: Stage): string => stage.join(" ")

/** From the program's name on. */
const bare = (stage: Stage): Stage => {
  const program = stage.findIndex((word) => !SETTING.test(word))
  return textOf(stage.slice(Math.max(0, program)))
    .replace(RUNNER, "")
    .replace(/^\S*\/(?=\S)/, "")
    .replace(/^(?:npm|pnpm|yarn)(?: run)? /, "npm ")
    .replace(/^(python|pip)3[\d.]* /, "$1 ")
    .split(" ")
    .filter((word) => !VERBOSITY.test(word))
}

const isAside = (stage: Stage) => PREPARES.test(textOf(stage)) || ONLY_LOOKS.test(textOf(stage))

/** The stages whose failure is worth a lesson. A script that was typed in is never run again, so it has none. */
export const checksIn = (command: string): ReadonlyArray<Stage> =>
  /\b(?:python[\d.]*|node|ruby|perl|deno|bun) (?:-[ce]|eval|-) |^(?!.*git commit).*<</s.test(command)
    ? []
    : stagesOf(command).filter((stage) => !isAside(stage))

export const programOf = (command: string): string | undefined =>
  stagesOf(command)
    .find((stage) => !isAside(stage))
    ?.find((word) => !SETTING.test(word))

/** One file has several spellings, from one folder and another. */
const sameWord = (one: string, other: string): boolean => {
  const [a = "", b = ""] = [one, other].map((word) => `/${word.replace(/^\.?\/|\/$/g, "")}`)
  return a.endsWith(b) || b.endsWith(a)
}

const TEST_PATH = /^(?:--|[^-]\S*(?:test|spec)\S*\.\w+(?:::\S+)?|tests?\/\S*)$/

/** The words that a stage has beyond those of a check, if it covers that check. More arguments narrow a check. */
const beyond = (check: Stage, stage: Stage): Stage | undefined => {
  const [wanted, words] = [bare(check), bare(stage)]
  const extra = words.slice(wanted.length)
  const isWider = (word: string, other: string | undefined) =>
    isCheck(textOf(check)) &&
    (other === undefined
      ? TEST_PATH.test(word)
      : word.startsWith(`${other}::`) || (other === "./..." && word.startsWith(".")))
  const isSame = wanted.every((word, at) => sameWord(word, words[at] ?? "\n") || isWider(word, words[at]))
  return isSame && (extra.length === 0 || extra[0]?.startsWith("--")) ? extra : undefined
}

export interface Rerun {
  /** It was run in another way: after something else, with a setting or a runner, or with another option. */
  readonly isAltered: boolean
  readonly evades: boolean
}

/** How `later` runs the checks of `failed` again, if it does. */
export const rerunOf = (failed: string, later: string): Rerun | undefined => {
  const [before, checks, stages] = [stagesOf(failed), checksIn(failed), stagesOf(later)]
  const places = checks.map((check) => stages.findIndex((stage) => beyond(check, stage) !== undefined))
  if (checks.length === 0 || places.includes(-1)) return undefined
  const known = before.flat()
  const added = stages
    .slice(0, Math.max(...places) + 1)
    .filter((stage) => !ONLY_LOOKS.test(textOf(stage)) && !textOf(stage).startsWith("git add"))
    .flat()
    .filter((word) => word !== "run" && !VERBOSITY.test(word))
    .filter((word) => !known.some((each) => sameWord(each, word) || each.startsWith(`${word}::`)))
  return { isAltered: added.length > 0, evades: added.some((word) => EVADES.test(word)) }
}

/** The parts of a command that change what a check would find: installing, generating, formatting and the like. */
export const mendingIn = (command: string): ReadonlyArray<string> => {
  const stages = stagesOf(command).map(textOf)
  // Before another command, a setting is for that command alone.
  if (stages.every((stage) => PREPARES.test(stage))) return stages.filter((stage) => SETS_ENVIRONMENT.test(stage))
  return checksIn(command)
    .map(textOf)
    .filter(
      (stage) => MENDS.test(stage.replace(/"[^"]*"|'[^']*'/g, "")) && !/ --(?:check|dry-run|format)\b/.test(stage),
    )
}

/** The files that a command writes itself, by a patch or a redirection. */
export const editsBy = (command: string): ReadonlyArray<Edit> => {
  if (/\bapply_patch\b/.test(command)) return editsIn({ command })
  return stagesOf(command.replace(/(<<.*)\n[\s\S]*/, "$1")).flatMap(([program = "", ...words]) => {
    const path = words[words.findIndex((word) => /^>>?$/.test(word)) + 1]?.replace(/^["']|["']$/g, "")
    const writes = /^(?:echo|printf|cat)$/.test(program) && words.some((word) => /^>>?$/.test(word))
    return writes && path && !/^\/(?:tmp|dev)\/[^/]*$/.test(path) ? { path, before: "", after: "" } : []
  })
}

/** A command on one line, as it would be told to someone. */
export const spoken = (command: string): string =>
  partsOf(command)
    .filter(({ words }, at, all) => !(textOf(words).startsWith("git add") && at < all.length - 1))
    .map(({ after, words }, at) => (at === 0 ? "" : after === "||" ? " || " : " && ") + textOf(words))
    .join("")
