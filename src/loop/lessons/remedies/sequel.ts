// What an agent did after a command failed, as the remedies that it tried.
import { unique } from "../../../platform/mod.ts"
import { isCheck } from "../../commands.ts"
import type { Ran, Thread } from "../thread.ts"
import { isAboutPlace, targetOf } from "./folders.ts"
import { isFormatter, isShort, preparationsIn } from "./preparations.ts"
import type { Remedy } from "./remedy.ts"
import { type Failure, rerunOf, retryIn } from "./retries.ts"
import { headOf, type Stage, stagesOf, textOf, workOf } from "./stages.ts"

interface Sequel {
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

const DESTROYS = /--force|--hard|\bsudo |\brm -\w*r|\bgit clean|\bdrop\b|\bprune\b/i
const WRITES_A_FILE =
  /\bapply_patch\b|^(?:sed|perl) -\w*i|^(?:cat|echo|printf|tee) .*>|^(?:python3?|node) -.*(?:write|<<)|^git (?:checkout|restore|stash|reset|apply)\b/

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
  isMended: boolean,
): Pick<Sequel, "worked" | "proof"> => {
  const worked = [...(change ? [change] : []), ...first(prepared)]
  if (change && (rejected || change.kind === "quote")) return { worked, proof: "sure" }
  if (!isMended || isEdited) return { worked }
  if (change?.kind === "folder" && !isAboutPlace(line)) return { worked, proof: "likely" }
  if (worked.length === 0 && others.length === 1)
    return { worked: first(others.filter((each) => isShort(each) && !DESTROYS.test(each))), proof: "likely" }
  return { worked, proof: worked.length === 1 && prepared.length <= MOST_PREPARATIONS ? "sure" : undefined }
}

interface Judge {
  readonly failsAlike: (later: Ran) => boolean
  /** It passed, or what was missing was found, and only the work itself failed. */
  readonly isMended: (later: Ran) => boolean
}

/** `calls` are the commands and edits that followed the failure. */
export const sequelOf = (failure: Failure, calls: Thread, { failsAlike, isMended }: Judge): Sequel => {
  const own = preparationsIn(failure.stages)
  const isOfGit = failure.stages.some(({ words }) => words.includes("git"))
  const tried: Array<Remedy> = []
  // What a part of the failed command showed, in case the whole is not run again.
  let inPart: Omit<Sequel, "tried"> | undefined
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
      const rerun = meanwhile.prepared.length > 0 && later.outcome !== "failed" && rerunOf(failure, stages)
      const shown = rerun ? outcomeOf(failure, meanwhile, undefined, true) : undefined
      if (shown?.proof) inPart ??= { ...shown, pastAt: later, proof: rerun === "enough" ? shown.proof : "likely" }
      continue
    }
    // `npm install --flag` after `npm install` is the retry itself.
    if (retry.change?.kind !== "rewrite")
      meanwhile = { ...meanwhile, prepared: unique([...meanwhile.prepared, ...preparing]) }
    if (failsAlike(later)) {
      tried.push(...outcomeOf(failure, meanwhile, retry.change, false).worked)
      meanwhile = { ...meanwhile, prepared: [], others: [] }
    } else if (later.outcome !== "unknown" || later.exitCode !== undefined)
      return { tried, pastAt: later, ...outcomeOf(failure, meanwhile, retry.change, isMended(later)) }
  }
  return { tried, worked: first(meanwhile.prepared), ...inPart }
}
