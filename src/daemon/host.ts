import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Fault } from "../contract/mod.ts"
import type { WatchedFolder } from "../trace/mod.ts"
import type { CannotListen } from "./errors.ts"
import type { AwaitNews } from "./news.ts"

export interface Address {
  readonly host: string
  /** 0 takes any free port. */
  readonly port: number
}

export const DEFAULT_ADDRESS: Address = { host: "127.0.0.1", port: 7433 }

/** What the server and the daemon need of the process that they run in. */
export class DaemonHost extends Context.Tag("orlop/DaemonHost")<
  DaemonHost,
  {
    /** Serves the catalogue until the scope closes, and gives the address that it got. The page is served if asked for. */
    readonly listen: (
      address: Address,
      explorer?: { readonly awaitNews: AwaitNews },
    ) => Effect.Effect<Address & { readonly url: string }, CannotListen | Fault, Scope>
    /** Calls back when anything changes under some folders, which need not exist yet. It may miss a change. */
    readonly watchFolders: (
      folders: ReadonlyArray<WatchedFolder>,
      onChange: () => void,
    ) => Effect.Effect<void, never, Scope>
    readonly pid: number
    /** Whether any process has this id. It is one system call, unlike a look at the table of processes. */
    readonly hasProcess: (pid: number) => boolean
    /** A scope that closes last of all, as the process exits. */
    readonly untilExit: Effect.Effect<Scope>
    /** Prints to stdout at once. There is none where the caller wants one value. */
    readonly printer: Effect.Effect<((text: string) => Effect.Effect<void>) | undefined>
    /** The command that opens a link in the user's browser. */
    readonly browser: ReadonlyArray<string>
  }
>() {}
