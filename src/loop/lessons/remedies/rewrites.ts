// How a later stage differs from one that failed, if it is a near copy of it.
import { isAboutPlace } from "./folders.ts"
import { essenceOf, hasSamePurpose, isRespelling, isSame, rewrite, sidesteps, startsOf } from "./likeness.ts"
import { isPreparation } from "./preparations.ts"
import type { Remedy } from "./remedy.ts"
import { replacementIn } from "./replacements.ts"
import { headOf, isFlag, isName, onlyLooks, textOf, type Words } from "./stages.ts"

const MOST_DROPPED = 3

/** They pick a part of the work, which may just leave out the part that fails. */
const SELECTS =
  /^(?:-[pmwFE]|-short|--(?:package|lib|bins?|test|doc|filter|workspace|project|only|select|new\S*|changed))(?:=|$)/

/** The same arguments after another runner or wrapper, or after none. */
const withOtherStart = (failed: Words, later: Words): Remedy | undefined => {
  const { dropped, added, rest } = startsOf(failed, later)
  if (rest.length === 0 || dropped.length > MOST_DROPPED || dropped[0] === added[0]) return undefined
  if (onlyLooks(later) || isPreparation(later) !== isPreparation(failed)) return undefined
  if (dropped.length === 0 || added.length === 0)
    return rewrite([...dropped, ...headOf(rest)], [...added, ...headOf(rest)])
  const [program = ""] = dropped
  const isOtherRunner = dropped.length === 1 && (isRespelling(program, added.slice(-1)) || isName(rest[0] ?? ""))
  const head = headOf([program, ...rest]).slice(1)
  return isOtherRunner || hasSamePurpose(failed, later)
    ? rewrite([...dropped, ...head], [...added, ...head])
    : undefined
}

/** What starts a tool in a project's own environment, and then the tool. */
const LAUNCHED =
  /^((?:(?:(?:uv|poetry|pipenv) run|(?:bundle|pnpm) exec|mise (?:exec|x) --|npx|bunx|uvx|\S*python[\d.]* -m) )*)([a-z][\w.-]*)(?= |$)/

/** The same tool through another launcher. An agent often changes its arguments too, or retypes its script. */
const withOtherLauncher = (failed: Words, later: Words): Remedy | undefined => {
  const [was, now] = [failed, later].map((words) => LAUNCHED.exec(textOf(words)))
  if (!was || !now?.[1] || was[1] === now[1]) return undefined
  const [one, other] = [was, now].map(([, , tool = ""]) => tool.replace(/[\d.]+$/, ""))
  return one === other ? rewrite(was[0].split(" "), now[0].split(" ")) : undefined
}

/** Every word is still there, with more options. */
const withMoreOptions = (failed: Words, later: Words, line: string): Remedy | undefined => {
  const known = essenceOf(failed)
  const isNew = (word: string) => essenceOf([word]).some((each) => !known.includes(each))
  const added = later.filter(isNew)
  const [first = ""] = added
  const isOption = isFlag(first) || ["run", "exec", "python", "''", '""'].includes(first)
  const kept = later.filter((word) => !isNew(word))
  if (!isOption || !isSame(failed, kept) || (SELECTS.test(first) && !isAboutPlace(line))) return undefined
  const head = headOf(failed)
  return rewrite(head, head.toSpliced(Math.min(later.indexOf(first), head.length), 0, ...added))
}

/** The error speaks of an option, as "no library targets" does of `--lib`, and that alone was dropped or changed. */
const withOtherOption = (failed: Words, later: Words, line: string): Remedy | undefined => {
  const spoken = line.toLowerCase().split(/[^\w-]+/)
  const isSpokenOf = (flag: string) => spoken.some((word) => `--${word}`.startsWith(flag) || word === flag)
  const [flag = "", ...values] = failed.filter((word) => !later.includes(word)).map((word) => word.replace(/=.*/s, ""))
  if (!/^--\w{3}/.test(flag) || values.length > 1 || !isSpokenOf(flag.toLowerCase())) return undefined
  // "Already claimed" is about this moment, and not about the option.
  if (spoken.includes("already") || isPreparation(later) !== isPreparation(failed)) return undefined
  return replacementIn(failed, later, [...headOf(failed), flag])
}

/** `rejected` is the part of the failed stage that its error, which is `line`, said does not exist. */
export const rewriteBetween = (
  failed: Words,
  later: Words,
  { rejected, line }: { readonly rejected: Words | undefined; readonly line: string },
): Remedy | undefined => {
  if (isSame(failed, later) || sidesteps(failed, later)) return undefined
  const replacement = rejected && replacementIn(failed, later, rejected)
  if (replacement || onlyLooks(failed)) return replacement
  return (
    withMoreOptions(failed, later, line) ??
    withOtherOption(failed, later, line) ??
    withOtherStart(failed, later) ??
    (isAboutPlace(line) ? withOtherLauncher(failed, later) : undefined)
  )
}
