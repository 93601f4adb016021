// What a server and its reader thread say to each other.
import type { Environment } from "../../../platform/mod.ts"
import type { Answer } from "../../../team/mod.ts"
import type { Call } from "../../http/calls.ts"

export interface Start {
  readonly env: Environment
  readonly cwd: string
  /** The server's store. Settings may have changed since it was opened, and the thread must read no other. */
  readonly location: string
}

export type Asked = ReadonlyArray<readonly [id: number, call: Call]>

export type Said = "ready" | readonly [id: number, answer: Answer | undefined]
