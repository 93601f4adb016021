import type { Tally } from "./tally.ts"

/** A recent transcript, or thread of a database, whose session is known. */
export interface Source {
  /** The session, or for a subagent's its parent, which may be a subagent too. */
  readonly session: string
  readonly subagent: string | null
  /** Where its agent began, as a real path. */
  readonly folder: string
  /** Brings its spending up to date. What cannot be read now is tried again next time. */
  readonly follow: () => Tally
  /** Frees what `follow` has kept. */
  readonly forget: () => void
}
