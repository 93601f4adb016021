// Which sessions a machine publishes, and which of its files that changes. Pure rules.

import * as Schema from "effect/Schema"
import { groupBy, recordOf, Strings, sha256 } from "../../platform/mod.ts"

/** Raise it when the columns or the redaction rules change, so that every file is written again. */
const EDITION = 4

export const hashOf = (text: string): string => sha256(text, 24)

const Day = Schema.Struct({ day: Schema.String, fingerprint: Schema.String, tables: Strings })

/** What one machine has in the folder. Sessions are named by the hash of their id. */
export const Manifest = Schema.Struct({
  days: Schema.Array(Day),
  /** How many steps of each. */
  sessions: recordOf(Schema.Number),
  forgotten: Strings,
})
export type Manifest = typeof Manifest.Type

export const emptyManifest: Manifest = { days: [], sessions: {}, forgotten: [] }

export interface Candidate {
  readonly session_id: string
  readonly day: string
  readonly steps: number
  /** Changes whenever any of its rows does. */
  readonly state: string
}

/** A session that any machine forgot is left out by all. */
export const notForgotten = (
  machine: string,
  candidates: ReadonlyArray<Candidate>,
  manifests: ReadonlyMap<string, Manifest>,
): ReadonlyArray<Candidate> => {
  const forgotten = new Set([...manifests].flatMap(([name, manifest]) => (name === machine ? [] : manifest.forgotten)))
  return candidates.filter(({ session_id }) => !forgotten.has(hashOf(session_id)))
}

export interface DayPlan {
  readonly day: string
  readonly fingerprint: string
  readonly sessions: ReadonlyArray<string>
}

export const daysOf = (sessions: ReadonlyArray<Candidate>): ReadonlyArray<DayPlan> =>
  Array.from(
    groupBy(sessions, ({ day }) => day),
    ([day, own]) => ({
      day,
      fingerprint: hashOf([EDITION, ...own.map(({ state }) => state).sort()].join()),
      sessions: own.map(({ session_id }) => session_id),
    }),
  )
