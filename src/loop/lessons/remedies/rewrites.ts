// How a later stage differs from one that failed, if it is a near copy of it.
import { isCheck } from "../../commands.ts"
import { isPreparation } from "./preparations.ts"
import type { Remedy } from "./remedy.ts"
import { fits, headOf, isFlag, isName, onlyLooks, textOf, unquoted, type Words } from "./stages.ts"

/** Ways past a failure that mend nothing, or that nobody should be told to try first. */
const EVADES =
  /^(?:-[fDktu]|--force\S*|--no-verify|--no-gpg-sign|--admin|--hard|--skip\S*|--ignore\S*|--exclude\S*|--deselect\S*|--passWithNoTests|--insecure|--break-system-packages|--update\S*|--dry-run|--collect-only|--allow-\S+|--unsafe\S*|sudo|SKIP=\S*|(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED)=0)$/
/** They ask about a command, or run only a part of it. */
const SIDESTEPS =
  /^(?:-h|--help|help|--version|--list|--abort|-run|--grep|--testNamePattern|--test-name-pattern)(?:=|$)/
const VERBOSITY =
  /^(?:-[xvsq]+|--verbose|--quiet|--silent|--debug|--tb=\w+|--reporter=\w+|--no-colou?r|-count=1|NO_COLOR=1)$/

const MOST_CHANGED = 5

/** A stage's words as the program gets them, without those that only change how much it prints, or git's `--`. */
export const essenceOf = (words: Words): Words =>
  words
    .filter((word) => !VERBOSITY.test(word) && (word !== "--" || words[0] !== "git"))
    .map((word) => unquoted(word).replace(/^\.\/(?=\w)|(?<=\w)\/$/g, ""))

export const isSame = (one: Words, other: Words): boolean => textOf(essenceOf(one)) === textOf(essenceOf(other))

const rewrite = (from: Words, to: Words): Remedy | undefined => {
  const added = to.filter((word) => !from.includes(word))
  const isUsable = added.length <= MOST_CHANGED && added.every((word) => word.length <= 100 && !/[\s$]/.test(word))
  return isUsable && !added.some((word) => EVADES.test(word)) ? { kind: "rewrite", from, to } : undefined
}

const lettersOf = (words: Words): string => words.join("").replace(/[^a-z\d]/gi, "")

/** `type-check` and `typecheck`, or `test:unit` and `test`. Any other name is some other piece of work. */
const isRespelling = (word: string, words: Words): boolean =>
  words.length > 0 && lettersOf(words).slice(0, 4) === lettersOf([word]).slice(0, 4)

/** The same arguments after another runner or wrapper, or after none. */
const withOtherStart = (failed: Words, later: Words, rejected: Words | undefined): Remedy | undefined => {
  const [was, now] = [failed, later].map((words) => words.filter((word) => !VERBOSITY.test(word)))
  if (!was || !now) return undefined
  let kept = 0
  while (kept < Math.min(was.length, now.length) && isSame([was.at(-1 - kept) ?? ""], [now.at(-1 - kept) ?? ""])) kept++
  const [dropped, added] = [was.slice(0, was.length - kept), now.slice(0, now.length - kept)]
  const rest = was.slice(dropped.length)
  const isRespelled =
    dropped.length === 1 &&
    isRespelling(dropped[0]?.replace(/.*\//, "") ?? "", [added.at(-1)?.replace(/.*\//, "") ?? ""])
  if ((kept === 0 && !isRespelled) || dropped.length > 3 || isPreparation(later) !== isPreparation(failed))
    return undefined
  if (rejected) {
    if (rejected.length === 1 && added.length === 0) return rewrite(rejected, [])
    if (
      (dropped[0] === added[0] && rejected.length !== dropped.length + 1) ||
      (rejected.length > 1 && isFlag(rejected.at(-1) ?? "") && added.length > 0)
    )
      return undefined
    if (onlyLooks(later) && !isRespelled && added.length > 0) return undefined
    const named = rejected.slice(dropped.length)
    return isFlag(named.at(-1) ?? "") ? undefined : rewrite([...dropped, ...named], [...added, ...named])
  }
  if (onlyLooks(later) || onlyLooks(failed) || (dropped[0] === added[0] && added.length > 0)) return undefined
  const isSwap = dropped.length > 0 && added.length > 0
  const bothCheck =
    isCheck(textOf(failed)) &&
    isCheck(textOf(later)) &&
    /test|jest/.test(textOf(failed)) === /test|jest/.test(textOf(later))
  if (isSwap && !isRespelled && !bothCheck && !(dropped.length === 1 && isName(rest[0] ?? ""))) return undefined
  const head = isSwap ? headOf([...dropped.slice(-1), ...rest]).slice(1) : headOf(rest)
  return rewrite([...dropped, ...head], [...added, ...head])
}

/** The flag or subcommand that the error rejected is gone, and the rest is much the same. */
const withoutRejected = (failed: Words, later: Words, rejected: Words): Remedy | undefined => {
  const [head, word = ""] = [rejected.slice(0, -1), rejected.at(-1)]
  if (head.length === 0 || !fits(later, head) || fits(later, rejected)) return undefined
  const added = later.filter((each) => !failed.includes(each))
  if (!isFlag(word)) {
    const names = added.slice(0, 2).filter(isName)
    const rest = failed.slice(failed.indexOf(word) + 1)
    const isCopy =
      isRespelling(word, names) || (names.length > 0 && rest.length > 0 && rest.every((each) => later.includes(each)))
    return isCopy ? rewrite(rejected, [...head, ...names]) : undefined
  }
  const flags = added.filter(isFlag)
  const options = added.filter((each, at) => isFlag(each) || (isName(each) && isFlag(added[at - 1] ?? "")))
  const isOneChoice = flags.length < 2 || flags.every((flag) => /^-\w$/.test(flag))
  return added.length > 2 * flags.length || !isOneChoice ? undefined : rewrite(rejected, [...head, ...options])
}

/** Every word is still there, with more options. */
const withMoreOptions = (failed: Words, later: Words): Remedy | undefined => {
  const known = essenceOf(failed)
  const added = later.filter((word) => essenceOf([word]).some((each) => !known.includes(each)))
  const [first = ""] = added
  const isOption = isFlag(first) || ["run", "exec", "''", '""'].includes(first)
  if (!isOption || !fits(essenceOf(later), known) || onlyLooks(failed)) return undefined
  const head = headOf(failed)
  const at = Math.min(later.indexOf(first), head.length)
  return rewrite(head, head.toSpliced(at, 0, ...added))
}

/** `rejected` is the part of the failed command that its error said does not exist. */
export const rewriteBetween = (failed: Words, later: Words, rejected: Words | undefined): Remedy | undefined => {
  if (isSame(failed, later) || later.some((word) => SIDESTEPS.test(word) && !failed.includes(word))) return undefined
  if (!rejected) return withMoreOptions(failed, later) ?? withOtherStart(failed, later, undefined)
  if (!fits(failed, rejected)) return undefined
  // What a wrapper did not know as its subcommand is run by itself.
  if (rejected.length === 2 && later[0] === rejected[1]) return rewrite(rejected, rejected.slice(1))
  return (
    withoutRejected(failed, later.slice(later[1] === rejected[0] ? 1 : 0), rejected) ??
    withOtherStart(failed, later, rejected) ??
    withMoreOptions(failed, later)
  )
}
