// What an agent did after a command failed, as the remedies that it tried.
import { unique } from "../../../platform/mod.ts"
import type { Ran, Thread } from "../thread.ts"
import { type Attempt, folderBetween, targetOf } from "./folders.ts"
import { isFormatter, preparationsIn } from "./preparations.ts"
import { isBare, type Remedy } from "./remedy.ts"
import { essenceOf, isSame, rewriteBetween } from "./rewrites.ts"
import { fits, headOf, isFlag, type Stage, stagesOf, textOf, unquoted, type Words, workOf } from "./stages.ts"

export interface Failure extends Attempt {
  /** The line that gives the cause. */
  readonly line: string
  readonly rejected: Words | undefined
  /** The top of the checkout. */
  readonly root: string
  readonly failsAlike: (later: Ran) => boolean
}

export interface Sequel {
  /** The failure came back after these. */
  readonly tried: ReadonlyArray<Remedy>
  /** It did not after these. */
  readonly worked: ReadonlyArray<Remedy>
  /** The call that got past it, by whatever means. */
  readonly pastAt?: Ran | undefined
  /** Nothing but the first of `worked` can be why. */
  readonly isProof: boolean
}

const MOST_PREPARATIONS = 2

const SHELL_MARKS = ["[", "(", "?", "*", "!"]
const FROM_THE_SHELL =
  /no matches found|syntax error|parse error|bad pattern|file attribute|event not found|number expected/
const WRITES_A_FILE =
  /\bapply_patch\b|^(?:sed|perl) -\w*i|^(?:cat|echo|printf|tee) .*>|^(?:python3?|node) -.*(?:write|<<)|^git (?:checkout|restore|stash|reset|apply)\b/
const TYPED_IN = /^(?:python[\d.]*|node|ruby|perl|deno|bun) (?:-[cep]|eval|-) /

const quotingBetween = ({ stages, line }: Failure, later: ReadonlyArray<Stage>): Remedy | undefined => {
  if (!FROM_THE_SHELL.test(line)) return undefined
  const [was, now] = [stages, later].map((some) => some.flatMap(({ words }) => words))
  const isQuotedNow = (word: string, mark: string) =>
    isBare(word, mark) && now?.some((each) => !isBare(each, mark) && unquoted(each).endsWith(unquoted(word)))
  const mark = SHELL_MARKS.find((each) => was?.some((word) => isQuotedNow(word, each)))
  return mark === undefined ? undefined : { kind: "quote", mark }
}

/** The same work, or more of it: all of `pytest` after one file. A script that was typed in may have been retyped. */
const covers = (later: Words, failed: Words): boolean => {
  const [now, was] = [later.toSpliced(1, later[1] === "-C" ? 2 : 0), failed].map(essenceOf)
  if (!now || !was) return false
  const isWider =
    fits(was, now) &&
    textOf(headOf(was)) === textOf(headOf(now)) &&
    was.every((word) => now.includes(word) || !isFlag(word))
  return (
    textOf(now) === textOf(was) ||
    (isWider && /test|spec/.test(textOf(was))) ||
    (TYPED_IN.test(textOf(was)) && fits(now, was.slice(0, 2)))
  )
}

/** Whether a later command does the failed one's work again, and how it does that differently. */
const retryIn = (failure: Failure, later: Attempt): { readonly change?: Remedy | undefined } | undefined => {
  const { stages, rejected, root, line } = failure
  const [was, now] = [stages, later.stages].map((some) => some.map(({ words }) => words))
  if (!was || !now) return undefined
  const quoting = quotingBetween(failure, later.stages)
  if (quoting) return { change: quoting }
  const work = workOf(stages)
  const undone = work.filter((words) => !now.some((each) => covers(each, words)))
  const isRerun = work.length > 0 && undone.length === 0
  const mayBeMisplaced = work.length > 0 || /\bcd:/.test(line)
  const folder = mayBeMisplaced ? folderBetween(root, failure, later, isRerun) : undefined
  if (folder) return { change: folder }
  const fresh = now.filter((words) => !was.some((each) => isSame(each, words)))
  const suspects = rejected ? was.filter((words) => fits(words, rejected)) : undone
  const changes = suspects.map((words) => fresh.flatMap((each) => rewriteBetween(words, each, rejected) ?? [])[0])
  const isCopy = rejected ? changes.some(Boolean) : changes.length > 0 && changes.every(Boolean)
  if (isCopy) return { change: changes.find(Boolean) }
  const isRepeat = rejected ? now.some((words) => fits(words, rejected)) : isRerun
  return isRepeat ? {} : undefined
}

/** `npm run lint:fix` after `npm run lint` runs the check too, so its passing shows that the failure is gone. */
const isFixingForm = (preparation: string, { stages }: Failure): boolean =>
  isFormatter(preparation) && workOf(stages).some((words) => preparation.startsWith(textOf(headOf(words))))

const first = (commands: ReadonlyArray<string>): ReadonlyArray<Remedy> =>
  commands.length > 0 ? [{ kind: "first", commands: unique(commands) }] : []

/** `after` is the calls and edits that followed the failure. */
export const sequelOf = (failure: Failure, after: Thread): Sequel => {
  const own = preparationsIn(failure.stages)
  const tried: Array<Remedy> = []
  let [prepared, folder, isEdited] = [[] as ReadonlyArray<string>, failure.folder, false]
  for (const later of after) {
    isEdited ||= later.kind === "edited"
    if (later.kind !== "ran") continue
    const stages = stagesOf(later.command)
    const preparing = preparationsIn(stages).filter((command) => !own.includes(command))
    const hasPassed = later.outcome === "passed" || (later.outcome === "unknown" && later.exitCode === 0)
    const isFixing = preparing.some((command) => isFixingForm(command, failure))
    const retry = isFixing ? {} : retryIn(failure, { stages, folder: later.folder ?? folder })
    if (!retry) {
      isEdited ||= stages.some(({ words }) => WRITES_A_FILE.test(textOf(words)))
      if (later.outcome === "failed") continue
      prepared = [...prepared, ...preparing]
      folder = targetOf(stages) ?? folder
      continue
    }
    const preparations = first([...prepared, ...preparing])
    const remedies = [...(retry.change ? [retry.change] : []), ...preparations]
    if (failure.failsAlike(later)) {
      tried.push(...remedies)
      prepared = []
    } else if (later.outcome !== "unknown" || later.exitCode !== undefined) {
      const isNamed = retry.change?.kind === "quote" || (failure.rejected !== undefined && retry.change !== undefined)
      const isAlone =
        !isEdited && remedies.length === 1 && unique([...prepared, ...preparing]).length <= MOST_PREPARATIONS
      return { tried, worked: remedies, pastAt: later, isProof: isNamed || (hasPassed && isAlone) }
    }
  }
  return { tried, worked: first(prepared), isProof: false }
}
