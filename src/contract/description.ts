import * as Context from "effect/Context"
import type { Shaped } from "./marks.ts"

export const roles = ["read", "write", "admin"] as const
export type Role = (typeof roles)[number]

/** What an operation can see or change: one project, every project in the store, or this machine's transcripts. */
export type Reach = "project" | "store" | "transcripts"

/** Who may call an operation from elsewhere. Whatever it does not say is denied. */
export interface Access {
  readonly reach: Reach
  /** The least role that a key needs, where `accessOf` would say otherwise. */
  readonly role?: Role
  /**
   * An agent in a sandbox may have the portable part run outside. So it must only read, or store text: not name a folder
   * that Orlop would run git in, choose where data is sent, or settle a review. With `whole`, a tool also runs the local
   * step, which must start no program that the agent could have chosen. `refreshes` updates the corpus or its index.
   */
  readonly sandbox?: true | "whole" | "refreshes"
  /** The explorer's page calls it, so the page's credential opens it. If it is local only, nothing else does. */
  readonly explorer?: true
  /** It tells a key's holder what the key is for, so it works even in the repository of a project that the key lacks. */
  readonly anyRepository?: true
}

/** What a host may know of an operation without running it. */
export interface Description {
  /** The words that call it: `task claim`. */
  readonly path: string
  /** One line that says what it does, in lower case and without a full stop. */
  readonly description: string
  readonly effect: "reads" | "writes" | "destroys"
  /** Its fields' marks say which of them need guarding. */
  readonly input: Shaped
  /** Without this, only an admin's key for every project may call it, and it is no tool. */
  readonly access?: Access
  /** It is one of the tools that an agent is shown by default, with these fields. The other fields still work. */
  readonly coreTool?: ReadonlyArray<string>
  /** It concerns the caller's own machine only, so no server offers it. */
  readonly localOnly?: boolean
  /** It is the store's share of another command: served, but neither a command nor a tool. */
  readonly isStep?: boolean
  /**
   * It grants trust or authority, so it is for a person only: an agent gets exit 4, and no such tool. With `sometimes`
   * it can also withdraw authority or only preview it, and turns an agent away by `personOnly` or `requirePerson`.
   */
  readonly grants?: boolean | "sometimes"
  /** The fields of its answers and errors, at any depth, that leave without being redacted, each with the reason. */
  readonly unredacted?: Readonly<Record<string, string>>
  /** Running it twice does no more than running it once, so a server keeps no receipt for it. */
  readonly idempotent?: boolean
  /** In a project that is shared through git it waits for the remote, so a server that has one keeps no receipt for it. */
  readonly asksRemote?: boolean
  /** Its input may be a whole file, so a server accepts a larger body. */
  readonly bulk?: boolean
  /** It may move a whole project or store, so the store gives it far longer than others. So does one that destroys. */
  readonly lengthy?: boolean
  /** Once it has answered, the command line keeps its scope open until it is stopped. */
  readonly staysUp?: boolean
}

/** Whether the work under way is that of a `lengthy` operation. */
export class Lengthy extends Context.Reference<Lengthy>()("orlop/Lengthy", { defaultValue: (): boolean => false }) {}

/** What a key must be allowed. Destroying data, or changing what all projects share, takes an admin. */
export const accessOf = ({ effect, access }: Description): { readonly role: Role; readonly reach: Reach } => {
  if (!access) return { role: "admin", reach: "store" }
  const role = effect === "reads" ? "read" : effect === "writes" && access.reach === "project" ? "write" : "admin"
  return { role: access.role ?? role, reach: access.reach }
}
