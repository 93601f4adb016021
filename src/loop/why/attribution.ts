// Gives each line to the session that wrote it, or failing that to the one that committed it.
import { groupBy, MINUTE_MS } from "../../platform/mod.ts"
import type { Change } from "./changes.ts"
import type { Code, CodeFile } from "./code.ts"
import { type Match, matchesOf, searched } from "./matching.ts"
import type { Located } from "./places.ts"

/** A tool call, and where it is in the corpus. */
export interface Call {
  readonly session: string
  readonly at: number
  readonly source_id: number
  readonly step_seq: number
}

export interface Edit extends Change, Located {
  readonly call: Call
  readonly file: CodeFile
}

export const EVIDENCE = ["edit", "commit", "earlier_edit"] as const

export interface Credit {
  readonly session: string
  /** The best that there is for it. */
  readonly evidence: (typeof EVIDENCE)[number]
  /** The call that accounts for most. */
  readonly call: Call
  /** The lines that it is the best answer for. */
  readonly lines: ReadonlyArray<number>
  /** How many of them an edit of its has. It only committed the others. */
  readonly written: number
  /** The commits that it made. */
  readonly commits: ReadonlyArray<string>
}

/** Clocks differ, and git keeps whole seconds. */
const SLACK_MS = MINUTE_MS / 6

/** How many characters must agree, the less else there is to go by. */
const ENOUGH = { likely: 6, doubtful: 30, provesCheckout: 200 }

/** An edit whose text is at a line of the file. */
interface Candidate extends Match {
  readonly edit: Edit
}

/** The edits that may have written a line of a hunk, the likeliest first. */
const writersOf = (
  candidates: ReadonlyArray<Candidate>,
  since: number,
  until: number,
  committers: ReadonlySet<string>,
  likelyCheckouts: ReadonlySet<string>,
): ReadonlyArray<Edit> => {
  const weighed = candidates.flatMap(({ edit, length, isEntire }) => {
    if (edit.call.at > until + SLACK_MS) return []
    const hasCommitted = committers.has(edit.call.session)
    // An edit from before the file's previous commit has been moved or reformatted since, or else only looks alike.
    const isFresh = hasCommitted || edit.call.at >= since
    const isHere = hasCommitted || edit.isSure || likelyCheckouts.has(edit.checkout)
    const isEnough =
      isFresh && isHere
        ? length >= ENOUGH.likely || isEntire
        : (isFresh || isHere) && (length >= ENOUGH.doubtful || (isEntire && isHere && length >= ENOUGH.likely))
    if (!isEnough || (edit.kind === "script" && !isFresh)) return []
    const rank = [isFresh, length >= ENOUGH.doubtful || isEntire, hasCommitted].reduce((sum, is) => sum * 2 + +is, 0)
    return { edit, rank, isFresh, length }
  })
  const [best, ...rest] = weighed.sort((a, b) => b.rank - a.rank || b.edit.call.at - a.edit.call.at)
  if (!best) return []
  // A file that is written anew repeats the lines that it had.
  const repeats = best.edit.kind === "file" || best.edit.kind === "script"
  const original = rest
    .filter(({ edit, length }) => repeats && length >= ENOUGH.doubtful && edit.checkout === best.edit.checkout)
    .filter(({ edit }) => edit.call.at >= since && edit.call.at < best.edit.call.at && edit.kind !== "script")
    .sort((a, b) => a.edit.call.at - b.edit.call.at)[0]
  return original ? [original.edit, best.edit] : [best.edit]
}

/** One piece of evidence for a session. With a `line`, the session is the best answer for that line. */
interface Mention {
  readonly call: Call
  readonly evidence: Credit["evidence"]
  readonly line?: number
}

const mentionsIn = (
  file: CodeFile,
  edits: ReadonlyArray<Edit>,
  { kind, commits, repository }: Code,
  makers: ReadonlyMap<string, ReadonlyArray<Call>>,
): ReadonlyArray<Mention> => {
  const text = searched(edits.length > 0 ? file.lines : [])
  const candidates = edits.flatMap((edit) =>
    matchesOf(edit, text).map(({ line, length, isEntire, isNew }) => ({ line, length, isEntire, isNew, edit })),
  )
  const proven = new Set(
    candidates.flatMap(({ edit, length }) => (length >= ENOUGH.provesCheckout ? edit.checkout : [])),
  )
  const names = [repository?.name, repository?.remote?.split("/").at(-1)]
  const namesakes = edits.flatMap(({ checkout }) => (names.includes(checkout.split("/").at(-1) ?? "") ? checkout : []))
  const likely = new Set([...proven, ...namesakes])
  const candidatesOn = groupBy(candidates, ({ line }) => line)
  const editors = new Set(edits.map(({ call }) => call.session))
  const ofLines = file.hunks.flatMap((hunk) => {
    const until = commits.find(({ hash }) => hash === hunk.commit)?.committed ?? Number.POSITIVE_INFINITY
    const made = makers.get(hunk.commit ?? "") ?? []
    const committers = new Set(made.map(({ session }) => session))
    const committer = made.find(({ session }) => editors.has(session)) ?? made[0]
    return Array.from({ length: hunk.to - hunk.from + 1 }, (_, n): ReadonlyArray<Mention> => {
      const line = hunk.from + n
      const own = candidatesOn.get(line) ?? []
      // An edit that indented the line comes first, as it does in `git blame`. A formatter leaves no edit.
      const respacing = file.respacings.find(({ from, to }) => from <= line && line <= to)
      const later = own.filter(({ edit }) => respacing && edit.call.at >= respacing.since && edit.kind !== "script")
      const [writer, ...others] = [
        ...(respacing ? writersOf(later, respacing.since, respacing.until, new Set(), likely) : []),
        ...writersOf(
          own.filter(({ isNew }) => isNew),
          hunk.since,
          until,
          committers,
          likely,
        ),
      ]
      if (!writer) return committer ? [{ call: committer, evidence: "commit", line }] : []
      return [
        { call: writer.call, evidence: "edit", line },
        ...others.map(({ call }) => ({ call, evidence: "edit" as const })),
      ]
    }).flat()
  })
  const past = edits.filter(
    (edit) =>
      (kind === "file" || kind === "path") && edit.kind !== "script" && (edit.isSure || proven.has(edit.checkout)),
  )
  return [...ofLines, ...past.map(({ call }) => ({ call, evidence: "earlier_edit" as const }))]
}

/** Best first. `makers` has the calls that made each commit. */
export const creditsFor = (
  code: Code,
  edits: ReadonlyArray<Edit>,
  makers: ReadonlyMap<string, ReadonlyArray<Call>>,
): ReadonlyArray<Credit> => {
  const editsOf = groupBy(edits, ({ file }) => file)
  const mentions: ReadonlyArray<Mention> = [
    ...code.files.flatMap((file) => mentionsIn(file, editsOf.get(file) ?? [], code, makers)),
    ...[...makers.values()].flat().map((call) => ({ call, evidence: "commit" as const })),
  ]
  const rankOf = ({ evidence }: Pick<Credit, "evidence">) => EVIDENCE.indexOf(evidence)
  return Array.from(groupBy(mentions, ({ call }) => call.session))
    .flatMap(([session, own]) => {
      const rank = own.reduce<number>((least, each) => Math.min(least, rankOf(each)), EVIDENCE.length)
      const strongest = own.filter((each) => rankOf(each) === rank)
      const [best] = [...groupBy(strongest, ({ call }) => call).values()].reduce((a, b) =>
        b.length > a.length ? b : a,
      )
      const commits = [...makers].flatMap(([hash, calls]) =>
        calls.some((call) => call.session === session) ? hash : [],
      )
      const lines = own.flatMap(({ line }) => line ?? [])
      const written = own.filter(({ line, evidence }) => line !== undefined && evidence === "edit").length
      return best ? { session, evidence: best.evidence, call: best.call, lines, written, commits } : []
    })
    .sort((a, b) => b.lines.length - a.lines.length || rankOf(a) - rankOf(b) || b.call.at - a.call.at)
}
