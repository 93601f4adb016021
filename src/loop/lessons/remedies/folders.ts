// Whether a command was tried again from another folder.

import { essenceOf } from "./likeness.ts"
import type { Remedy } from "./remedy.ts"
import { headOf, type Stage, textOf, unquoted, type Words } from "./stages.ts"

const WORKTREE = /^(?:\.\w+\/)?\.?worktrees\/[^/]+\/?/

/** A folder as it is named from the repository's top. None for one that is elsewhere. */
const fromTop = (root: string, path: string): string | undefined => {
  const folder = unquoted(path).replace(/^\.\/|(?<=.)\/$/g, "")
  if (/--show-toplevel|^\.\.(?:\/\.\.)*$/.test(folder)) return "."
  if (!/^[/~$]|^\.\.|^-/.test(folder)) return folder
  return `${folder}/`.startsWith(`${root}/`) ? folder.slice(root.length + 1).replace(WORKTREE, "") || "." : undefined
}

/** Where a command first goes, as it was typed. */
export const targetOf = (stages: ReadonlyArray<Stage>): string | undefined =>
  stages.find(({ words }) => words[0] === "cd")?.words[1]

/** The paths were written from the top, and the shell was further down: now they are shorter, or absolute. */
const hasMovedPaths = (root: string, line: string, failed: Words, later: Words): boolean => {
  const [was, now] = [essenceOf(failed), essenceOf(later)]
  const isMoved = (path: string) => now.some((each) => each === `${root}/${path}` || path.endsWith(`/${each}`))
  const gone = was.filter((word) => !now.includes(word) && line.includes(word))
  return (was[0] === "cd" || textOf(headOf(was)) === textOf(headOf(now))) && was[0] === now[0] && gone.some(isMoved)
}

/** A stage as it would be typed after `cd` to a folder. */
export const seenFrom = (root: string, target: string | undefined, words: Words): Words => {
  const prefix = `${target && fromTop(root, target)}/`
  return words.map((word) => (word.replace(/^\.\//, "").startsWith(prefix) ? word.replace(prefix, "") : word))
}

export interface Attempt {
  readonly stages: ReadonlyArray<Stage>
  /** Where it was run, if the transcript says. */
  readonly folder: string | undefined
}

const folderOf = ({ stages, folder }: Attempt): string | undefined =>
  stages.find(({ words }) => words[0] === "git" && words[1] === "-C")?.words[2] ?? targetOf(stages) ?? folder

/** An error that says that something is not where it was looked for. Compilers also say so of names in the code. */
export const isAboutPlace = (line: string): boolean =>
  !/^error\[|error TS\d+: (?!Cannot find module)/.test(line) &&
  /no such|not found|(?:cannot|can't|could not|couldn't|unable to) (?:find|open|read|resolve|locate)|failed to spawn|not (?:match|exist|contain|in std|a git)|\bno (?:\w+ ){0,3}(?:found|named|module|rule|files?)\b|missing|ENOENT|unknown revision/i.test(
    line,
  )

/** `isRerun` says that the later command does the same work as the one that failed. */
export const folderBetween = (
  root: string,
  failed: Attempt & { readonly line: string },
  later: Attempt,
  isRerun: boolean,
): Remedy | undefined => {
  const top = { kind: "folder", folder: "." } as const
  const pairs = failed.stages.flatMap((one) => later.stages.map((other) => [one.words, other.words] as const))
  // A folder can be entered by its own name only from above it, so then the paths were right.
  const wentDown = targetOf(failed.stages) === undefined && /^\w/.test(targetOf(later.stages) ?? "")
  if (!wentDown && pairs.some(([one, other]) => hasMovedPaths(root, failed.line, one, other))) return top
  const [was, now] = [failed, later].map(folderOf)
  if (!isRerun || was === now) return undefined
  // The shell was there already.
  if (now === undefined) return /^\w/.test(was ?? "") ? top : undefined
  const folder = fromTop(root, now)
  return folder === undefined || (was !== undefined && fromTop(root, was) === folder)
    ? undefined
    : { kind: "folder", folder }
}
