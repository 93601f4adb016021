// What an agent did after a command failed, as the remedies that it tried.
import { unique } from "../../../platform/mod.ts"
import { isCheck } from "../../commands.ts"
import type { Ran, Thread } from "../thread.ts"
import { type Attempt, folderBetween, isAboutPlace, targetOf } from "./folders.ts"
import { isFormatter, isShort, preparationsIn } from "./preparations.ts"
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
  /** Whether the first of `worked` is why it was: `sure`, or `likely` if it may be chance, until it is seen again. */
  readonly proof?: "sure" | "likely" | undefined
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
    isBare(word, mark) &&
    (line.includes(word) || !line.includes("no matches found")) &&
    (mark !== "*" || isFlag(word) || was?.includes("find")) &&
    now?.some((each) => !isBare(each, mark) && unquoted(each).endsWith(unquoted(word)))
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
  const isPartRerun = work.some((words) => now.some((each) => each.length > headOf(words).length && fits(words, each)))
  const folder = mayBeMisplaced ? folderBetween(root, failure, later, isRerun || isPartRerun) : undefined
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

/** What an agent has done since the failure, or since it last came back. */
interface Meanwhile {
  readonly prepared: ReadonlyArray<string>
  /** Work of any other kind. */
  readonly others: ReadonlyArray<string>
  readonly folder: string | undefined
  readonly isEdited: boolean
}

const after = (
  meanwhile: Meanwhile,
  { outcome }: Ran,
  stages: ReadonlyArray<Stage>,
  preparing: ReadonlyArray<string>,
): Meanwhile => {
  const isEdited = meanwhile.isEdited || stages.some(({ words }) => WRITES_A_FILE.test(textOf(words)))
  if (outcome === "failed") return { ...meanwhile, isEdited }
  return {
    prepared: unique([...meanwhile.prepared, ...preparing]),
    others: unique([
      ...meanwhile.others,
      ...workOf(stages)
        .map(textOf)
        .filter((text) => !isCheck(text)),
    ]),
    folder: targetOf(stages) ?? meanwhile.folder,
    isEdited,
  }
}

/** What the retry that got past a failure shows. A change of the very word that the error named needs no more proof. */
const outcomeOf = (
  { rejected, line }: Failure,
  { prepared, others, isEdited }: Meanwhile,
  change: Remedy | undefined,
  hasPassed: boolean,
): Pick<Sequel, "worked" | "proof"> => {
  const worked = [...(change ? [change] : []), ...first(prepared)]
  if (change && (rejected || change.kind === "quote")) return { worked, proof: "sure" }
  if (!hasPassed || isEdited) return { worked }
  if (change?.kind === "folder" && !isAboutPlace(line)) return { worked, proof: "likely" }
  if (worked.length === 0 && others.length === 1) return { worked: first(others.filter(isShort)), proof: "likely" }
  return { worked, proof: worked.length === 1 && prepared.length <= MOST_PREPARATIONS ? "sure" : undefined }
}

/** `calls` are the commands and edits that followed the failure. */
export const sequelOf = (failure: Failure, calls: Thread): Sequel => {
  const own = preparationsIn(failure.stages)
  const isOfGit = failure.stages.some(({ words }) => words.includes("git"))
  const tried: Array<Remedy> = []
  let meanwhile: Meanwhile = { prepared: [], others: [], folder: failure.folder, isEdited: false }
  for (const later of calls) {
    if (later.kind === "edited") meanwhile = { ...meanwhile, isEdited: true }
    if (later.kind !== "ran") continue
    const stages = stagesOf(later.command)
    // What a pull brings to any other command is an edit by someone else.
    const preparing = preparationsIn(stages).filter(
      (each) => !own.includes(each) && (isOfGit || !/^git (?:pull|fetch)/.test(each)),
    )
    const isFixing = preparing.some((command) => isFixingForm(command, failure))
    const retry = isFixing ? {} : retryIn(failure, { stages, folder: later.folder ?? meanwhile.folder })
    if (!retry) {
      meanwhile = after(meanwhile, later, stages, preparing)
      continue
    }
    meanwhile = { ...meanwhile, prepared: unique([...meanwhile.prepared, ...preparing]) }
    if (failure.failsAlike(later)) {
      tried.push(...outcomeOf(failure, meanwhile, retry.change, false).worked)
      meanwhile = { ...meanwhile, prepared: [], others: [] }
    } else if (later.outcome !== "unknown" || later.exitCode !== undefined)
      return { tried, pastAt: later, ...outcomeOf(failure, meanwhile, retry.change, later.outcome !== "failed") }
  }
  return { tried, worked: first(meanwhile.prepared) }
}
