// How a coding agent is run on one task, with nobody at the keyboard.
import * as Context from "effect/Context"

export interface Errand {
  /** The task's verify commands, which the agent may run too. */
  readonly checks: ReadonlyArray<string>
}

export interface Headless {
  /** It is run in the task's worktree, with no shell, and reads its briefing on stdin. */
  readonly command: (errand: Errand) => ReadonlyArray<string>
  /** Settings that it takes from variables. */
  readonly settings?: (errand: Errand) => Readonly<Record<string, string>>
  /** Whether its permissions can name this check. If not, only Orlop runs it. Absent: they can. */
  readonly mayRun?: (check: string) => boolean
  /** The user's variables that it needs, by name, or by a start and `*`. */
  readonly passes: ReadonlyArray<string>
  /** What it may do, in a few words for the person who approves. */
  readonly allows: string
}

/** The agents that work by name alone. Their harnesses say how, and the host provides this. */
export class HeadlessAgents extends Context.Tag("orlop/HeadlessAgents")<
  HeadlessAgents,
  { readonly names: ReadonlyArray<string>; readonly find: (name: string) => Headless | undefined }
>() {}
