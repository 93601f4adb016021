// A shell command as the programs that it runs.

/** One program with its arguments. */
export interface Stage {
  /** The operator before it. */
  readonly after: "" | "&&" | "||" | ";" | "|"
  /** As typed, with their quotes. */
  readonly words: Words
}

export type Words = ReadonlyArray<string>

/** A comment, an operator, or a word with all that is quoted, substituted or bracketed in it. */
const TOKEN =
  /#[^\n]*|&&|\|\||[;\n|()]|(?:"(?:[^"\\]|\\.)*(?:"|$)|'[^']*(?:'|$)|[$</]\([^()]*\)|\\.|&(?!&)|[^\s;|&()])+/gs
const OPERATORS = { "&&": "&&", "||": "||", ";": ";", "\n": ";", "|": "|" } as const
const isOperator = (token: string): token is keyof typeof OPERATORS => Object.hasOwn(OPERATORS, token)

const LONGEST_COMMAND = 4000
/** Each is compared with each of another command's. */
const MOST_STAGES = 40

/** Without redirections, typed-in documents and commit messages, which differ from one try to the next. */
export const stagesOf = (command: string): ReadonlyArray<Stage> => {
  const line = command
    .slice(0, LONGEST_COMMAND)
    .replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, "$2")
    .replace(/(?<!<)<<-? *['"]?(\w+)['"]?.*?(?:\n\s*\1\b|$)/gs, "<<")
    .replace(/\\\r?\n/g, " ")
    .replace(/ [\d&]?>>?(?:&\d| ?\/(?:dev|tmp)\/[\w./-]+)/g, "")
  const stages: Array<{ after: Stage["after"]; words: Array<string> }> = [{ after: "", words: [] }]
  for (const token of line.match(TOKEN) ?? []) {
    const last = stages.at(-1)
    if (!isOperator(token)) last?.words.push(...(/^[#()]/.test(token) ? [] : [token]))
    else if (last?.words.length) stages.push({ after: OPERATORS[token], words: [] })
  }
  return stages
    .filter(({ words }) => words.length > 0)
    .slice(0, MOST_STAGES)
    .map(({ after, words }) => {
      const message = words.includes("commit") ? words.findIndex((word) => /^-a?m$/.test(word)) : -1
      return { after, words: message < 0 ? words : words.toSpliced(message, 2) }
    })
}

export const textOf = (words: Words): string => words.join(" ")

export const unquoted = (word: string): string => word.replace(/\\(?=\W)|["']/g, "")

export const isFlag = (word: string): boolean => /^-(?:-|\w)/.test(word)

export const isSetting = (word: string): boolean => /^\w+=/.test(word)

/** A word such as a subcommand or a script's name, and unlike a file, a number or a text. */
export const isName = (word: string): boolean => /^[a-z][a-z\d]*(?:[:_-][a-z\d]+)*$/i.test(word)

const RUNS_ANOTHER = /^(?:(?:uv|poetry|pipenv) run|\w+ exec)$/
/** What follows these is a package, or a filter for tests. */
const TAKES_NAMES = /^(?:test|install|add)$/

/** The program and its subcommands: `gh pr diff`, of `gh pr diff 71 --stat`. */
export const headOf = (words: Words): Words => {
  const program = Math.max(
    0,
    words.findIndex((word) => !isSetting(word)),
  )
  const most = words[program] === "git" ? 1 : RUNS_ANOTHER.test(textOf(words.slice(program, program + 2))) ? 3 : 2
  const following = words.slice(program + 1, program + 1 + most)
  const names = following.slice(0, following.findIndex((word) => TAKES_NAMES.test(word)) + 1 || most)
  // A name of many parts is that of a branch or the like, unless it is a script's.
  const end = names.findIndex((word) => !isName(word) || (/-.*-/.test(word) && names[0] !== "run"))
  return words.slice(0, program + 1 + (end < 0 ? names.length : end))
}

/** Whether `words` run the pattern's program and subcommands, with its other words in order. */
export const fits = (words: Words, [program, ...rest]: Words): boolean => {
  let at = words.findIndex((word) => word === program || !isSetting(word))
  if (words[at] !== program) return false
  return rest.every((wanted) => {
    const isWanted = (word: string) => word === wanted || word.startsWith(`${wanted}=`)
    // Another subcommand in between makes it another command. A flag's value is none.
    const isInTheWay = (word: string, place: number) =>
      isName(wanted) && isName(word) && !isFlag(words[place - 1] ?? "")
    at = words.findIndex((word, place) => place > at && (isWanted(word) || isInTheWay(word, place)))
    return isWanted(words[at] ?? "")
  })
}

const PREPARES = /^(?:cd|pushd|popd|source|\.|export|unset|set|eval|nvm)(?: |$)/
const ONLY_LOOKS =
  /^(?:ls|cat|nl|head|tail|grep|rg|find|fd|wc|diff|cmp|test|\[|which|type|command|stat|file|pwd|echo|printf|sleep|true|false|ps|pgrep|lsof|tree|awk|jq|sort|tee|sed(?! -i)|git (?:status|log|show|grep|ls-files|branch|rev-parse))(?: |$)/

/** A formatter or the like that is asked to change nothing. */
export const ONLY_CHECKS = /[ :](?:(?:--)?(?:dry-run|help|diff)|--check)\b|:check\b/

export const onlyLooks = (words: Words): boolean => ONLY_LOOKS.test(textOf(words))

/** The stages that do a command's work: not those that prepare, look or filter. */
export const workOf = (stages: ReadonlyArray<Stage>): ReadonlyArray<Words> =>
  stages.flatMap(({ after, words }) =>
    after === "|" || PREPARES.test(textOf(words)) || onlyLooks(words) ? [] : [words],
  )

export const programOf = (command: string): string | undefined =>
  workOf(stagesOf(command))[0]?.find((word) => !isSetting(word))

const LONGEST_WORD = 80

/** A command on one line, and without its long texts. */
export const spoken = (stages: ReadonlyArray<Stage>): string =>
  stages
    .flatMap(({ after, words }) => [
      ...(after === "" ? [] : [after]),
      ...words.map((word) =>
        /^\S*["']/.test(word) && (word.length > LONGEST_WORD || word.includes("\n")) ? '"…"' : word,
      ),
    ])
    .join(" ")
