// Commands that change what a later one will find, with no edit: installing, generating, formatting and the like.
import { FILES } from "./remedy.ts"
import { headOf, isFlag, type Stage, textOf, type Words, workOf } from "./stages.ts"

const PREPARES =
  /^(?:mkdir|createdb|protoc|redis-server|cp \S+\.(?:example|sample|template)|rm -rf? \S*(?:node_modules|cache|dist|build|\.next|\.turbo|tsbuildinfo)\/?$|docker run(?: \S+)* -d|(?:dart|flutter) pub get|go mod \w+|(?:composer|bundle|cargo|npm|pnpm|yarn|poetry|uv|pod|dotnet|terraform|tofu) (?:lock|restore|init|dedupe|dump-autoload)|make protos?|bundle$|black|isort|gofmt|goimports|rustfmt|mise trust|direnv allow|corepack enable|git (?:pull|fetch|submodule|lfs)|(?:npm|pnpm|bun) (?:i|ci)|yarn$)(?: |$)|^(?!git |gh )(?:.*[ :.-])?(?:(?:re)?install|sync|tidy|deps\.get|(?:re)?generate|codegen|gen|format|fmt|fix|write|migrate|db[: ](?:create|push|prepare|reset)|seed|setup|bootstrap|(?:re)?build|clean|up|(?:re)?start)(?:$|[ :])|^\S*\/(?:gen|generate|setup|install|build)[_.-]/
/** A new dependency is written to the manifest, and so is needed only once. */
const ADDS_DEPENDENCY = /^(?:npm|pnpm|yarn|bun) (?:i|install)(?: -[^g]\S*)* [^-]/
const SETS_ENVIRONMENT = /^(?:export|unset|source|\.|nvm use) /
const FORMATS = /\b(?:fmt|format|prettier|black|isort|gofmt|goimports|rustfmt|fix|write)\b/

export const isPreparation = (words: Words): boolean => {
  const text = textOf(words).replace(/"[^"]*"|'[^']*'/g, "")
  return (
    PREPARES.test(text) &&
    !ADDS_DEPENDENCY.test(text) &&
    !/[ :](?:--)?(?:check|dry-run|help|format)\b(?!.*(?:write|fix))/.test(
      text.replace(/\bformat(?=$| [^=])|^\S+ run format/, ""),
    )
  )
}

export const isFormatter = (command: string): boolean => FORMATS.test(command)

/** Without the files or the branch that it was given this time. */
const inGeneral = (words: Words): string => {
  if (/^git (?:pull|fetch)\b/.test(textOf(words))) return textOf([...headOf(words), ...words.filter(isFlag)])
  if (!isFormatter(textOf(words))) return textOf(words)
  const isFile = (word: string, at: number) => at > 0 && !isFlag(word) && /\/\w|\w\.\w/.test(word)
  return textOf([...words.filter((word, at) => !isFile(word, at)), ...(words.some(isFile) ? [FILES] : [])])
}

/** The preparations among a command's stages. */
export const preparationsIn = (stages: ReadonlyArray<Stage>): ReadonlyArray<string> => {
  const work = workOf(stages)
  return stages.flatMap(({ words }) =>
    SETS_ENVIRONMENT.test(textOf(words)) || (work.includes(words) && isPreparation(words)) ? inGeneral(words) : [],
  )
}
