// A lesson as a line of an instruction file.
import { oneLine, type Redact, stripControls, truncate } from "../../../platform/mod.ts"
import { isWorthBriefing } from "../evidence.ts"
import type { Lesson } from "../lesson.ts"
import { codeIn } from "./markdown.ts"

const LONGEST_LINE = 240
const LONGEST_ERROR = 80

/** "If … fails with …, …". Undefined for a lesson that needs no condition in any history. */
export const withCondition = ({ advice, remedy, signature }: Lesson): string | undefined => {
  if (!advice || !signature || !remedy || remedy.kind === "never" || remedy.kind === "quote") return undefined
  const named = codeIn(advice)
  // 0.2.0's advice names only what to run first.
  const failing = remedy.kind === "folder" ? named[0] : remedy.kind === "first" && named.length < 2 ? "" : named.at(-1)
  const error = truncate(signature.replaceAll("`", "'"), LONGEST_ERROR)
  const action = advice.replace(/^\w/, (letter) => letter.toLowerCase())
  return `If ${failing ? `\`${failing}\`` : "a command"} fails with \`${error}\`, ${action}`
}

/** A tag, a link or an import, or what would start a heading, a quotation or a list, is shown as code. */
const inert = (text: string): string =>
  text.replace(/`[^`]*`|[^\s`]+/g, (word, at) =>
    !word.startsWith("`") && (/<|(?<!\w)@|\]\(|\]:/.test(word) || (at === 0 && /^(?:[#>*+~=_-]|\d+[.)]$)/.test(word)))
      ? word.replace(/^(.+?)([.,;!?]?)$/, "`$1`$2")
      : word,
  )

export const lineOf = (lesson: Lesson): string => {
  const isAlwaysSo = lesson.backtest !== null && isWorthBriefing(lesson.remedy, lesson.backtest)
  const text = (!isAlwaysSo && withCondition(lesson)) || lesson.advice || ""
  return inert(oneLine(stripControls(text).replace(/\p{Cf}/gu, "")))
}

const MACHINE_PATH =
  /(?:^|[\s`'"=(]|:(?!\/\/)|file:\/\/)(?:~\w*\/|\/(?!dev\/|bin\/|usr\/bin\/)[\w.-]+\/)|\b[a-z]:[\\/]/i

/** Why a line must not go into a file that a whole team reads, if it must not. */
export const objectionTo = (line: string, redact: Redact): string | false =>
  ((redact(line) !== line || /redacted/i.test(line)) && "it holds a secret, or the mark of one") ||
  (MACHINE_PATH.test(line) && "it names a path of one machine") ||
  ((/<!--|-->|``/.test(line) || line.split("`").length % 2 === 0) && "it would be read as markup") ||
  (line.length > LONGEST_LINE && "it is too long")
