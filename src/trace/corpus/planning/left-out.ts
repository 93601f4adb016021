// An excluded or forgotten transcript is never stored, so every pass finds it new. This note saves opening it again.
import * as Hash from "effect/Hash"
import type { PlanNotes } from "../../storage/plan-notes.ts"
import type { Candidate } from "./candidates.ts"

const NAME = "left out"

export interface Verdict {
  readonly session: string
  /** It ran in an excluded folder. */
  readonly isBarred: boolean
}

interface Note {
  /** Stands for the excluded folders that the verdicts were reached under. */
  readonly rule: number
  readonly verdicts: ReadonlyArray<readonly [mark: string, verdict: Verdict]>
}

/** Stands for one state of one file. It is a hash, since a path may name the project that is excluded. */
export const markOf = ({ key, size, mtime }: Pick<Candidate, "key" | "size" | "mtime">): string =>
  `${Hash.string(key)} ${size} ${mtime}`

const ruleOf = (excluded: ReadonlyArray<string>): number => Hash.string(JSON.stringify(excluded))

/** By `markOf`: what the last pass decided of the files that it left out, unless the excluded folders have changed. */
export const leftOutBefore = (notes: PlanNotes, excluded: ReadonlyArray<string>): ReadonlyMap<string, Verdict> => {
  const note: Note | null = JSON.parse(notes.get(NAME) ?? "null")
  return new Map(note?.rule === ruleOf(excluded) ? note.verdicts : [])
}

/** The note to save, if it has changed. */
export const leftOutNote = (
  notes: PlanNotes,
  excluded: ReadonlyArray<string>,
  verdicts: ReadonlyMap<string, Verdict>,
): PlanNotes => {
  const note = JSON.stringify(
    verdicts.size === 0 ? null : ({ rule: ruleOf(excluded), verdicts: [...verdicts] } satisfies Note),
  )
  return new Map(note === (notes.get(NAME) ?? "null") ? [] : [[NAME, note]])
}
