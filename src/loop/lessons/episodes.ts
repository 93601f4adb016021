// A command failed, something was changed, and the same check then passed.
import { isRefusal } from "../../trace/mod.ts"
import type { Edit } from "../edits.ts"
import { checksIn, editsBy, mendingIn, type Rerun, rerunOf, spoken } from "./checks.ts"
import type { Ran, Thread } from "./thread.ts"

export interface Episode {
  /** The last failure before the pass: only what followed that is known to have mended it. */
  readonly failure: Ran
  readonly pass: Ran
  readonly edits: ReadonlyArray<Edit>
  readonly commands: ReadonlyArray<string>
  /** The check was run in another way. */
  readonly isAltered: boolean
  /** What the agent said in between, and of the cause just after. */
  readonly remarks: ReadonlyArray<string>
}

/** Past these, it is a piece of work, and there is no telling which part of it was the fix. */
const MOST_HAPPENINGS = 30
const MOST_FILES = 3
const MOST_COMMANDS = 3

const BLOCKED = /requires? approval|was blocked\b|<tool_use_error>|requested permissions|hook error|timed out after/
const SOUNDS_WRONG = /error|fail|fatal|cannot|not found|denied|no such|panic|exception/i
const TEST_FILE = /(?:^|\/)(?:tests?|spec|__tests__)\/|(?:^|\/)test_[^/]*$|[._](?:test|spec)\.\w+$/
const LOOKS_BACK =
  /\b(?:the )?(?:root cause|(?:issue|problem|cause|bug) was|(?:it|they|tests?|build) failed because)\b.*/i
const FORMATS = /\b(?:fmt|format|prettier|black|gofmt)\b/
const PROSE_FILE = /\.(?:md|mdx|rst)$|(?:^|\/)(?:readme|notes|todo|changelog|changes|license)\.txt$/i

/** With no exit code, the text may be a person's reason for turning the command down. */
const isOwnFailure = ({ outcome, output, hasExitCode }: Ran) =>
  outcome === "failed" &&
  !isRefusal(output) &&
  !BLOCKED.test(output.slice(0, 300)) &&
  (hasExitCode || SOUNDS_WRONG.test(output.replace("[error] tool reported failure", "")))

const editsOf = (part: Thread) =>
  part.flatMap((each) =>
    each.kind === "edited" ? each.edits : each.kind === "ran" && each.outcome !== "failed" ? editsBy(each.command) : [],
  )

/** The test was written first, and failed as it was meant to. */
const wasPlanned = (earlier: Thread, fix: ReadonlyArray<Edit>) => {
  const since = earlier.findLastIndex(({ kind }) => kind === "ran" || kind === "person")
  const written = editsOf(earlier.slice(since + 1))
  const isTest = ({ path }: Edit) => TEST_FILE.test(path)
  return written.length > 0 && written.every(isTest) && fix.length > 0 && !fix.some(isTest)
}

export const linesOf = (text: string): ReadonlyArray<string> => text.split("\n").map((line) => line.trim())

const addedBy = ({ before, after }: Edit) =>
  linesOf(after).filter((line) => line !== "" && !linesOf(before).includes(line))

/** Everything that an edit added was taken out again, and what it had replaced put back. */
const wasUndone = (edit: Edit, later: ReadonlyArray<Edit>) =>
  addedBy(edit).length > 0 &&
  later.some(
    (next) =>
      next.path === edit.path &&
      addedBy(edit).every((line) => linesOf(next.before).includes(line) && !linesOf(next.after).includes(line)) &&
      addedBy(next).every((line) => linesOf(edit.before).includes(line)),
  )

const nextRun = (thread: Thread, from: number, failure: Ran): { at: number; run: Ran; rerun: Rerun } | undefined => {
  let mayHavePassed = false
  for (const [offset, run] of thread.slice(from + 1, from + 1 + MOST_HAPPENINGS).entries()) {
    // After a run that may have passed, an edit may be about something else.
    if (run.kind === "edited" && mayHavePassed) return undefined
    const rerun = run.kind === "ran" ? rerunOf(failure.command, run.command) : undefined
    if (run.kind !== "ran" || !rerun) continue
    if (run.outcome !== "unknown") return { at: from + 1 + offset, run, rerun }
    mayHavePassed = true
  }
  return undefined
}

const episodeAt = (thread: Thread, at: number, failure: Ran): Episode | undefined => {
  const next = nextRun(thread, at, failure)
  if (next?.run.outcome !== "passed" || next.rerun.evades) return undefined
  const between = thread.slice(at + 1, next.at)
  const edits = editsOf(between).filter(({ path }) => !PROSE_FILE.test(path) || failure.output.includes(nameOf(path)))
  const succeeded = between.flatMap((each) => (each.kind === "ran" && each.outcome !== "failed" ? each.command : []))
  const commands = [...new Set(succeeded.flatMap(mendingIn))].filter(
    (each) => edits.length === 0 || !FORMATS.test(each),
  )
  const { isAltered } = next.rerun
  const files = new Set(edits.map(({ path }) => path))
  // A pass with nothing changed was luck, and a command that the error spelled out needs no remembering.
  if (files.size + commands.length === 0 && (!isAltered || failure.output.includes(spoken(next.run.command))))
    return undefined
  if (files.size > MOST_FILES || commands.length > MOST_COMMANDS || wasPlanned(thread.slice(0, at), edits))
    return undefined
  const later = editsOf(thread.slice(next.at))
  if (edits.length > 0 && edits.every((edit) => wasUndone(edit, later))) return undefined
  const verdict = thread[next.at + 1]
  const remarks = [
    ...between.flatMap((each) => (each.kind === "agent" ? each.text : [])),
    ...(verdict?.kind === "agent" ? (LOOKS_BACK.exec(verdict.text) ?? []) : []),
  ]
  return { failure, pass: next.run, edits, commands, isAltered, remarks }
}

export const nameOf = (path: string): string => path.replace(/^.*[\\/]/, "")

export const episodesIn = (thread: Thread): ReadonlyArray<Episode> => {
  const episodes = thread.flatMap((each, at) =>
    each.kind === "ran" && isOwnFailure(each) && checksIn(each.command).length > 0
      ? (episodeAt(thread, at, each) ?? [])
      : [],
  )
  // One pass is one lesson, however many commands had failed before it.
  return [...new Map(episodes.map((episode) => [episode.pass, episode])).values()]
}
