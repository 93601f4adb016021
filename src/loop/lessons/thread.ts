import type { Outcome } from "../commands.ts"
import type { Edit } from "../edits.ts"

interface Step {
  readonly step: number
  /** The same in every copy of the transcript. */
  readonly id: string
}

export interface Ran extends Step {
  readonly kind: "ran"
  readonly command: string
  /** When it started, in epoch milliseconds. */
  readonly at: number
  readonly outcome: Outcome
  readonly hasExitCode: boolean
  /** Kept only where it failed. */
  readonly output: string
}

interface Edited extends Step {
  readonly kind: "edited"
  readonly edits: ReadonlyArray<Edit>
}

export interface Said extends Step {
  readonly kind: "agent" | "person"
  readonly text: string
}

export type Happening = Ran | Edited | Said

/** What one agent did and was told, in order. A subagent has a thread of its own. */
export type Thread = ReadonlyArray<Happening>
