// What a later stage has in place of a program, subcommand or flag that the error said does not exist.
import { hasSamePurpose, isRespelling, rewrite, startsOf } from "./likeness.ts"
import { isPreparation } from "./preparations.ts"
import type { Remedy } from "./remedy.ts"
import { fits, isFlag, isName, onlyLooks, type Words } from "./stages.ts"

const LONGEST_RUNNER = 3

/** It is run through something else, under another name, or not at all if it only wrapped the rest. */
const forProgram = (failed: Words, later: Words, program: string): Remedy | undefined => {
  const { dropped, added, rest } = startsOf(failed, later)
  const at = later.indexOf(program)
  if (at < 0 && dropped.length === 1 && isRespelling(program, added)) return rewrite([program], added)
  if (at < 0 && isRespelling(program, later.slice(0, 1))) return rewrite([program], later.slice(0, 1))
  if (onlyLooks(later) || isPreparation(later) !== isPreparation(failed)) return undefined
  if (at > 0 && at <= LONGEST_RUNNER && !later.includes("add")) return rewrite([program], later.slice(0, at + 1))
  return rest.length > 0 && dropped.length <= (added.length > 0 ? 1 : LONGEST_RUNNER)
    ? rewrite([program], added)
    : undefined
}

const forSubcommand = (failed: Words, later: Words, rejected: Words): Remedy | undefined => {
  const [head, word = ""] = [rejected.slice(0, -1), rejected.at(-1)]
  // What a wrapper did not know as its subcommand is run by itself, or after another of its subcommands.
  const at = later.indexOf(word)
  if (at >= 0) return at <= LONGEST_RUNNER && !onlyLooks(later) ? rewrite(rejected, later.slice(0, at + 1)) : undefined
  const rest = failed.slice(failed.indexOf(word) + 1)
  const names = later
    .filter((each) => !failed.includes(each))
    .slice(0, 2)
    .filter(isName)
  const isCopy = isRespelling(word, names) || (rest.length > 0 && rest.every((each) => later.includes(each)))
  if (fits(later, head) && names.length > 0 && isCopy) return rewrite(rejected, [...head, ...names])
  const general = later.filter((each, place) => place === 0 || isName(each) || isFlag(each))
  return hasSamePurpose(rejected, later) && !onlyLooks(later) ? rewrite(rejected, general) : undefined
}

/** It is left out, or one other stands for it. */
const forFlag = (failed: Words, wrapped: Words, rejected: Words): Remedy | undefined => {
  const later = wrapped.slice(wrapped[1] === rejected[0] ? 1 : 0)
  const head = rejected.slice(0, -1)
  if (!fits(later, head) || fits(later, rejected)) return undefined
  const added = later.filter((each) => !failed.includes(each))
  const flags = added.filter(isFlag)
  const options = added.filter((each, at) => isFlag(each) || (isName(each) && isFlag(added[at - 1] ?? "")))
  // A value that was carried over to the new flag is this run's own.
  const isCarried = (value: string) => failed.some((each) => each.endsWith(value))
  const general = options.map((each) => each.replace(/=.*/s, (value) => (isCarried(value) ? "" : value)))
  const isOneChoice = flags.length < 2 || flags.every((flag) => /^-\w$/.test(flag))
  return isOneChoice && added.length <= 2 * flags.length ? rewrite(rejected, [...head, ...general]) : undefined
}

export const replacementIn = (failed: Words, later: Words, rejected: Words): Remedy | undefined => {
  const word = rejected.at(-1) ?? ""
  if (rejected.length === 1) return forProgram(failed, later, word)
  return isFlag(word) ? forFlag(failed, later, rejected) : forSubcommand(failed, later, rejected)
}
