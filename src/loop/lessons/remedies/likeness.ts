// When two stages do the same work, and which differences between them are worth telling.
import type { Remedy } from "./remedy.ts"
import { textOf, unquoted, type Words } from "./stages.ts"

/** Ways past a failure that mend nothing, or that nobody should be told to try first. */
const EVADES =
  /^(?:-[AfDktu]|--force\S*|--no-verify|--no-gpg-sign|--admin|--hard|--skip\S*|--ignore\S*|--exclude\S*|--deselect\S*|--passWithNoTests|--insecure|--break-system-packages|--update\S*|--dry-run|--collect-only|--allow-\S+|--unsafe\S*|core\.hooksPath=\S*|sudo|SKIP=\S*|(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED)=0)$/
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

export const sidesteps = (failed: Words, later: Words): boolean =>
  later.some((word) => SIDESTEPS.test(word) && !failed.includes(word))

/** None, if it would be long, evade the failure, or hand a variable's value to a program. */
export const rewrite = (from: Words, to: Words): Remedy | undefined => {
  const added = to.filter((word) => !from.includes(word))
  const isUsable = added.length <= MOST_CHANGED && added.every((word) => word.length <= 100 && !/[\s$]/.test(word))
  return isUsable && !added.some((word) => EVADES.test(word)) ? { kind: "rewrite", from, to } : undefined
}

const lettersOf = (words: Words): string =>
  words
    .map((word) => word.replace(/.*\//, ""))
    .join("")
    .replace(/[^a-z\d]/gi, "")

/** `type-check` and `typecheck`, or `test:unit` and `test`. Any other name is some other piece of work. */
export const isRespelling = (word: string, words: Words): boolean =>
  words.length > 0 && lettersOf(words).slice(0, 4) === lettersOf([word]).slice(0, 4)

const PURPOSES = [
  /type-?check|\btsc\b|mypy|pyright/,
  /lint|biome check|ruff check|clippy/,
  /fmt|format|prettier/,
  /test|jest|rspec/,
  /build/,
]

const purposeOf = (words: Words): number => {
  const text = textOf(words.filter((word, at) => at === 0 || !/[/.]/.test(word)))
  return PURPOSES.findIndex((purpose) => purpose.test(text))
}

/** Both check types, or both run tests, and so on. */
export const hasSamePurpose = (one: Words, other: Words): boolean =>
  purposeOf(one) >= 0 && purposeOf(one) === purposeOf(other)

/** What each of two stages has before the words that they both end with. */
export const startsOf = (
  failed: Words,
  later: Words,
): { readonly dropped: Words; readonly added: Words; readonly rest: Words } => {
  const [was = [], now = []] = [failed, later].map((words) => words.filter((word) => !VERBOSITY.test(word)))
  let kept = 0
  while (kept < Math.min(was.length, now.length) && isSame([was.at(-1 - kept) ?? ""], [now.at(-1 - kept) ?? ""])) kept++
  return {
    dropped: was.slice(0, was.length - kept),
    added: now.slice(0, now.length - kept),
    rest: was.slice(was.length - kept),
  }
}
