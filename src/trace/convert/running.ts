// What an agent leaves on the machine while a session is open, and how one is opened again.
import type { JsonObject } from "../../platform/mod.ts"

/** What an agent itself says of an open session. */
export interface OwnWord {
  readonly isBusy: boolean
  /** What it has asked the person for, if it has. */
  readonly asks: string | null
}

/** One file in an agent's register of open sessions. */
export interface Entry {
  readonly session: string
  readonly pid?: number
  /** When that process started, in the kernel's ticks. */
  readonly startTicks?: string
  /** A time at which it was running. */
  readonly at?: number
  /** The machine and the namespace in which the process has that id. */
  readonly domain?: string
  readonly word?: OwnWord
}

/** A folder with a file for each open session. A crash leaves the file behind. */
export interface Register {
  /** Its name, in the folder that also holds the agent's folder of transcripts. */
  readonly folder: string
  /** No other file in it is opened. */
  readonly names: RegExp
  /** The process holds a lock on its file, which says nothing itself. */
  readonly isLocked?: boolean
  entryOf(name: string, content: JsonObject): Entry | undefined
}

export interface Running {
  /** The name of its program, if it has one of its own. */
  readonly program?: string
  /** It also runs inside an editor or an app, so a session may be open although no such process is seen. */
  readonly mayRunUnseen?: boolean
  /** The arguments that reopen a session, in the folder where it began. */
  resume?(session: string): ReadonlyArray<string>
  /** Why a transcript at this path cannot be reopened, if it cannot. */
  cannotResume?(path: string, session: string): string | undefined
  readonly register?: Register
  /** Matches the arguments with which one process serves sessions in any folder. */
  readonly serves?: RegExp
  /** A process has one session open at a time. */
  readonly isOneAtATime?: boolean
  /** Whether a record shows that a turn is under way or over. Where none does, the steps decide. */
  turnIn?(record: JsonObject): "open" | "over" | undefined
}
