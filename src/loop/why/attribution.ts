// Gives each line to the session that wrote it, or failing that to the one that committed it.
import { groupBy, MINUTE_MS } from "../../platform/mod.ts"
import type { Change } from "./changes.ts"
import type { Code, CodeFile, Commit, Hunk } from "./code.ts"
import { bare, type Match, matchesOf } from "./matching.ts"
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
  /** The commits that it made. */
  readonly commits: ReadonlyArray<string>
}

/** Clocks differ, and git keeps whole seconds. */
const SLACK_MS = MINUTE_MS / 6

/** How many characters must agree, the less else there is to go by. */
const ENOUGH = { likely: 6, doubtful: 30, provesCheckout: 200 }

interface Claim extends Match {
  readonly edit: Edit
}

/** The edits that may have written a line of a hunk, the likeliest first. */
const writersOf = (
  claims: ReadonlyArray<Claim>,
  { since }: Hunk,
  commit: Commit | undefined,
  committers: ReadonlySet<string>,
  proven: ReadonlySet<string>,
): ReadonlyArray<Edit> => {
  const weighed = claims.flatMap(({ edit, length, isEntire }) => {
    if (commit && edit.call.at > commit.committed + SLACK_MS) return []
    const hasCommitted = committers.has(edit.call.session)
    // An edit from before the file's previous commit has been moved or reformatted since, or else only looks alike.
    const isFresh = hasCommitted || edit.call.at >= (since ?? 0)
    const isHere = hasCommitted || edit.isSure || proven.has(edit.checkout)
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
    .filter(({ edit }) => edit.call.at >= (since ?? 0) && edit.call.at < best.edit.call.at && edit.kind !== "script")
    .sort((a, b) => a.edit.call.at - b.edit.call.at)[0]
  return original ? [original.edit, best.edit] : [best.edit]
}

interface Mention {
  readonly call: Call
  readonly evidence: Credit["evidence"]
  readonly line?: number
}

const mentionsIn = (
  file: CodeFile,
  edits: ReadonlyArray<Edit>,
  { kind, commits }: Code,
  makers: ReadonlyMap<string, ReadonlyArray<Call>>,
): ReadonlyArray<Mention> => {
  const text = bare(edits.length > 0 ? file.lines : [])
  const claims = edits.flatMap((edit) => matchesOf(edit, text).map((match) => ({ ...match, edit })))
  const proven = new Set(claims.flatMap(({ edit, length }) => (length >= ENOUGH.provesCheckout ? edit.checkout : [])))
  const claimsOn = groupBy(claims, ({ line }) => line)
  const editors = new Set(edits.map(({ call }) => call.session))
  const ofLines = file.hunks.flatMap((hunk) => {
    const commit = commits.find(({ hash }) => hash === hunk.commit)
    const made = makers.get(hunk.commit ?? "") ?? []
    const committers = new Set(made.map(({ session }) => session))
    const committer = made.find(({ session }) => editors.has(session)) ?? made[0]
    return Array.from({ length: hunk.to - hunk.from + 1 }, (_, n): ReadonlyArray<Mention> => {
      const line = hunk.from + n
      const [writer, ...others] = writersOf(claimsOn.get(line) ?? [], hunk, commit, committers, proven)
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
      const [[best] = []] = [...groupBy(own, ({ call }) => call).values()]
        .map((ofCall) => ofCall.toSorted((a, b) => rankOf(a) - rankOf(b)))
        .sort((a, b) => (a[0] && b[0] ? rankOf(a[0]) - rankOf(b[0]) : 0) || b.length - a.length)
      const commits = [...makers].flatMap(([hash, calls]) =>
        calls.some((call) => call.session === session) ? hash : [],
      )
      const lines = own.flatMap(({ line }) => line ?? [])
      return best ? { session, evidence: best.evidence, call: best.call, lines, commits } : []
    })
    .sort((a, b) => rankOf(a) - rankOf(b) || b.lines.length - a.lines.length || b.call.at - a.call.at)
}
