import type { Outcome } from "../commands.ts"

interface Step {
  readonly step: number
  /** The same in every copy of the transcript. */
  readonly id: string
}

export interface Ran extends Step {
  readonly kind: "ran"
  /** A shell command, or a tool's call as `callOf` spells it. */
  readonly command: string
  /** The folder that the call named beside its command, as Codex's do. */
  readonly folder?: string | undefined
  /** When it started, in epoch milliseconds. */
  readonly at: number
  readonly outcome: Outcome
  readonly exitCode: number | undefined
  /** Kept where it failed, or where its exit code may hide that. */
  readonly output: string
}

export interface Said extends Step {
  readonly kind: "person"
  readonly text: string
}

interface Responded extends Step {
  readonly kind: "responded"
  readonly usd: number
}

export type Happening = Ran | Said | Responded | (Step & { readonly kind: "edited" })

/** What one agent did and was told, in order. A subagent has a thread of its own. */
export type Thread = ReadonlyArray<Happening>
