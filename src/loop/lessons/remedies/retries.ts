// Whether a later command is another try at one that failed, and what was changed for it.
import { type Attempt, folderBetween, seenFrom, targetOf } from "./folders.ts"
import { essenceOf, isSame } from "./likeness.ts"
import { isBare, needsQuotes, type Remedy } from "./remedy.ts"
import { rewriteBetween } from "./rewrites.ts"
import { fits, headOf, isFlag, type Stage, textOf, unquoted, type Words, workOf } from "./stages.ts"

export interface Failure extends Attempt {
  /** The line that gives the cause. */
  readonly line: string
  readonly rejected: Words | undefined
  /** The top of the checkout. */
  readonly root: string
}

const SHELL_MARKS = ["[", "(", "?", "*", "!"]
const FROM_THE_SHELL =
  /no matches found|syntax error|parse error|bad pattern|file attribute|event not found|number expected/
const TYPED_IN = /^(?:\S+ ){0,2}(?:python[\d.]*|node|ruby|perl|deno|bun) (?:-[cep]|eval|-) /

/** `[id]`, of `"app/[id]/page.tsx"`: a retry may spell the rest of a path in another way. */
const markedPart = (word: string, mark: string): string | undefined =>
  unquoted(word)
    .split("/")
    .find((part) => part.includes(mark))

const quotingBetween = ({ stages, line }: Failure, later: ReadonlyArray<Stage>): Remedy | undefined => {
  if (!FROM_THE_SHELL.test(line)) return undefined
  const [was = [], now = []] = [stages, later].map((some) => some.flatMap(({ words }) => words))
  const isQuotedNow = (word: string, mark: string) =>
    needsQuotes(word, mark, was) &&
    (line.includes(word) || !line.includes("no matches found")) &&
    now.some((each) => !isBare(each, mark) && markedPart(each, mark) === markedPart(word, mark))
  const mark = SHELL_MARKS.find((each) => was.some((word) => isQuotedNow(word, each)))
  return mark === undefined ? undefined : { kind: "quote", mark }
}

/** The same work, or more of it: all of `pytest` after one file. A script that was typed in may have been retyped. */
const covers = (later: Words, failed: Words): boolean => {
  const [now, was] = [essenceOf(later.toSpliced(1, later[1] === "-C" ? 2 : 0)), essenceOf(failed)]
  const isWider =
    fits(was, now) &&
    textOf(headOf(was)) === textOf(headOf(now)) &&
    was.every((word) => now.includes(word) || !isFlag(word))
  return (
    textOf(now) === textOf(was) ||
    (isWider && /test|spec/.test(textOf(was))) ||
    textOf(now).startsWith(TYPED_IN.exec(textOf(was))?.[0] ?? "\n")
  )
}

/** How much of a chain a later command runs again. `git commit && git push` needs no second commit. */
export const rerunOf = ({ stages }: Failure, later: ReadonlyArray<Stage>): "enough" | "some" | undefined => {
  const links = workOf(stages)
  const left = links.filter((link) => !later.some(({ words }) => covers(words, link)))
  if (left.length === links.length) return undefined
  return left.every((link) => link !== links.at(-1) && /^git (?:add|commit)\b/.test(textOf(link))) ? "enough" : "some"
}

/** Whether a later command does the failed one's work again, and how it does that differently. */
export const retryIn = (failure: Failure, later: Attempt): { readonly change?: Remedy | undefined } | undefined => {
  const { stages, rejected, root, line } = failure
  const [was = [], now = []] = [stages, later.stages].map((some) => some.map(({ words }) => words))
  const quoting = quotingBetween(failure, later.stages)
  if (quoting) return { change: quoting }
  const work = workOf(stages)
  const undone = work.filter((words) => !now.some((each) => covers(each, words)))
  const isRerun = work.length > 0 && undone.length === 0
  const mayBeMisplaced = work.length > 0 || /\bcd:/.test(line)
  const moved = work.map((words) => seenFrom(root, targetOf(later.stages), words))
  const isPartRerun = [...work, ...moved].some((words) =>
    now.some((each) => each.length > headOf(words).length && fits(words, each)),
  )
  const folder = mayBeMisplaced ? folderBetween(root, failure, later, isRerun || isPartRerun) : undefined
  if (folder) return { change: folder }
  const fresh = now.filter((words) => !was.some((each) => isSame(each, words)))
  const suspects = rejected ? was.filter((words) => fits(words, rejected)) : undone
  const changes = suspects.map((words) => fresh.flatMap((each) => rewriteBetween(words, each, failure) ?? [])[0])
  const isCopy = rejected ? changes.some(Boolean) : changes.length > 0 && changes.every(Boolean)
  if (isCopy) return { change: changes.find(Boolean) }
  const isRepeat = rejected ? now.some((words) => fits(words, rejected)) : isRerun
  return isRepeat ? {} : undefined
}
