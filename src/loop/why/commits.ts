// Which session made a commit. A rebase changes its hash, but not its subject or the time of its writing.
import { DAY_MS, MINUTE_MS } from "../../platform/mod.ts"
import type { Commit } from "./code.ts"

export const COMMITTING = String.raw`\bgit (?:-[cC] \S+ )*(?:commit|cherry-pick|revert)\b|\bgh pr create\b`

interface CommitCall {
  readonly at: number
  readonly command: string
  /** Its session is known to have worked in this repository. */
  readonly isHere: boolean
}

export interface Outcome {
  readonly failed: boolean
  readonly at: number | null
  readonly output: string
}

/** git keeps whole seconds. */
const EARLY_MS = 2000
/** Tests or a permission prompt may come between a call and its commit. */
const LATE_MS = 15 * MINUTE_MS
const SQUASHED_WITHIN_MS = 30 * DAY_MS
const TELLING_LETTERS = 16

/** Quoting and escapes differ between a command and the message that it gave. */
const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, "")

/** The subjects of what a squash merge joined, and the title of its pull request. */
const squashedIn = ({ subject, body }: Commit): ReadonlyArray<string> => {
  const title = /^(.*) \(#\d+\)$/.exec(subject)?.[1]
  if (title === undefined && !`${subject}\n${body}`.includes("Squashed commit of")) return []
  const parts = Array.from(body.matchAll(/^(?:\*| {3}) (\S.*)/gm), ([, part = ""]) => part)
  return [title ?? "", ...parts].map(lettersOf).filter(({ length }) => length >= TELLING_LETTERS)
}

const isDuring = (time: number, from: number, to: number): boolean => time >= from - EARLY_MS && time <= to + EARLY_MS

/**
 * For each commit: the call that is `sure` to have made it, those that made the `parts` which a squash merge joined into it, and
 * those that are still `open`, since only their output can tell.
 */
export const suspectsOf = <Call extends CommitCall>(commits: ReadonlyArray<Commit>, calls: ReadonlyArray<Call>) => {
  const ordered = calls.toSorted((a, b) => a.at - b.at)
  const committing = ordered.filter(({ command }) => /\bgit [^\n]*(?:commit|cherry-pick|revert)/.test(command))
  const letters = new Map<Call, string>()
  const says = (call: Call, text: string) => {
    if (!letters.has(call)) letters.set(call, lettersOf(call.command))
    return text !== "" && letters.get(call)?.includes(text)
  }
  return commits.map((commit) => {
    const [subject, squashed] = [lettersOf(commit.subject), squashedIn(commit)]
    const precedes = ({ at }: Call, time: number) => isDuring(time, at, at + LATE_MS)
    const sure = committing.findLast(
      (call) =>
        precedes(call, commit.authored) && (call.isHere || subject.length >= TELLING_LETTERS) && says(call, subject),
    )
    const parts = ordered.filter(
      (call) =>
        isDuring(call.at, commit.committed - SQUASHED_WITHIN_MS, commit.committed) &&
        squashed.some((part) => says(call, part)),
    )
    const open = (sure ? [] : committing).filter(
      (call) =>
        precedes(call, commit.authored) ||
        precedes(call, commit.committed) ||
        (subject !== "" && call.command.includes(commit.subject)),
    )
    return { commit, sure, parts, open }
  })
}

/** Whether a call printed the commit as its own, or was under way in this repository when the commit was made. */
export const hasMade = ({ hash, authored }: Commit, call: CommitCall, { failed, at, output }: Outcome): boolean => {
  const printed = Array.from(output.matchAll(/^\[[^\]\n]{1,200} ([0-9a-f]{7,64})\]/gm), ([, start = ""]) => start)
  if (printed.length > 0) return printed.some((start) => hash.startsWith(start))
  return call.isHere && !failed && at !== null && at - call.at < MINUTE_MS && isDuring(authored, call.at, at)
}
