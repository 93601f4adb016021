// Errors which say that a word of the command does not exist.
import { headOf, isFlag, isName, isSetting, type Stage, unquoted, type Words } from "./stages.ts"

const REJECTS =
  /\b(?:unknown|unrecogni[sz]ed|unexpected|illegal|invalid|unsupported|no such|not a \w+) (?:shorthand )?(?:flags?|options?|arguments?|(?:sub)?command|choice|skill|tool|task)\b|command not found|: not found$|\b(?:script|command|task|agent type)\b.{0,60} not (?:found|exist)|missing script|\bno task \S+ found|no rule to make target|not (?:a \w+ command|recognized|defined:)|does not (?:contain|have) recipe|no such file or directory: [\w./-]+$/i

/** Programs repeat their own name and subcommands before the complaint, and often suggest a word after it. */
const namedIn = (line: string): ReadonlyArray<string> =>
  line
    .replace(/^.*?(?=[\w./-]+: (?:command )?not found|unknown|unrecog|unexpected|illegal|invalid)/i, "")
    .replace(/ (?:for|in) ["'].*|[.?] (?:Did|See|Available|Run|Try)\b.*|\(choose from.*/, "")
    .split(/=\S*|[^\w./:@+-]+|[.:](?= |$)/)

const isNamed = (word: string, names: ReadonlyArray<string>): boolean => {
  const [name = ""] = unquoted(word).split("=")
  // getopt gives the letter alone: `illegal option -- A`.
  const letter = names[names.indexOf("--") + 1] ?? ""
  const isInFlag = /^-[a-z]+$/i.test(name) ? letter.length === 1 && name.includes(letter) : name === `--${letter}`
  return names.includes(name) || (names.includes("--") && isInFlag)
}

/** The stage up to the word that the error rejects, which is then the last: `gh pr diff --stat`, or `yq`. */
export const rejectedIn = (stages: ReadonlyArray<Stage>, line: string): Words | undefined => {
  if (!REJECTS.test(line)) return undefined
  const names = namedIn(line)
  const found = stages.flatMap(({ words: all }) => {
    const words = all.slice(all.findIndex((word) => !isSetting(word)))
    const at = words.findLastIndex(
      (word, place) => isNamed(word, names) && (place === 0 || isFlag(word) || words.slice(1, place + 1).every(isName)),
    )
    const word = words[at]
    if (word === undefined || (at === 0 && !/not found|not recognized|no such file/i.test(line))) return []
    return [isFlag(word) ? [...headOf(words.slice(0, at)), word.replace(/=.*/s, "")] : words.slice(0, at + 1)]
  })
  return found.find((words) => !["cd", "source", "."].includes(words[0] ?? "") && words.length <= 5)
}
