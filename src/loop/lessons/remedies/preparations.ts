// Commands that change what a later one will find, with no edit: installing, generating, formatting and the like.
import { FILES } from "./remedy.ts"
import { headOf, isFlag, isName, ONLY_CHECKS, type Stage, textOf, type Words, workOf } from "./stages.ts"

/** Known by their first words. */
const PREPARES =
  /^(?:mkdir|createdb|protoc|redis-server|cp \S+\.(?:example|sample|template)|rm -rf? \S*(?:node_modules|cache|dist|build|\.next|\.turbo|tsbuildinfo)\/?$|docker run(?: \S+)* -d|(?:dart|flutter) pub get|go mod \w+|(?:composer|bundle|cargo|npm|pnpm|yarn|poetry|uv|pod|dotnet|terraform|tofu) (?:lock|restore|init|dedupe|dump-autoload)|make protos?|bundle$|black|isort|gofmt|goimports|rustfmt|mise trust|direnv allow|corepack enable|git (?:pull|fetch|submodule|lfs)|(?:npm|pnpm|bun) (?:i|ci)|yarn$)(?: |$)|^\S*\/(?:gen|generate|setup|install|build)[_.-]/
/** Known by a subcommand, a script's name or a flag. */
const PREPARING_WORD =
  /(?:^|[:_-])(?:(?:re)?install|sync|tidy|deps|(?:re)?generate|codegen|gen|fmt|fix|write|migrate|db:\w+|seed|setup|bootstrap|(?:re)?build|clean|up|(?:re)?start)(?:$|:)|(?:^|:)format(?:$|:)/
/** A new dependency is written to the manifest, and so is needed only once. */
const ADDS_DEPENDENCY = /^(?:npm|pnpm|yarn|bun) (?:i|install)(?: -[^g]\S*)* [^-]/
const SETS_ENVIRONMENT = /^(?:export|unset|source|\.|eval|nvm use) /
const FORMATS = /\b(?:fmt|format|prettier|black|isort|gofmt|goimports|rustfmt|fix|write)\b/

const MOST_WORDS_READ = 5
const LONGEST = 200

export const isPreparation = (words: Words): boolean => {
  const text = textOf(words)
  const named = [
    ...words.slice(1, MOST_WORDS_READ).filter(isName),
    ...words.filter((word) => /^--(?:fix|write)$/.test(word)),
  ]
  const isNamed = !/^(?:git|gh) /.test(text) && named.some((word) => PREPARING_WORD.test(word))
  return (isNamed || PREPARES.test(text)) && !ADDS_DEPENDENCY.test(text) && !ONLY_CHECKS.test(text)
}

export const isShort = (command: string): boolean => command.length <= LONGEST && !command.includes("\n")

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
  return stages
    .filter(({ words }) => SETS_ENVIRONMENT.test(textOf(words)) || (work.includes(words) && isPreparation(words)))
    .map(({ words }) => inGeneral(words))
    .filter(isShort)
}
