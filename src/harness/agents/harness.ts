// What a file in this folder declares about its agent. Nothing outside the folder asks which agent it has.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import type * as Effect from "effect/Effect"
import type { IoFailed } from "../../contract/mod.ts"
import type { Environment, Machine } from "../../platform/mod.ts"
import type { Edit, FileState } from "../edits/edit.ts"
import type { HeadlessOf } from "./headless-parts.ts"

/** What connects an agent to Orlop. Setup makes every part but `mcp`, which has to be asked for. */
export const CONNECTION_PARTS = ["hooks", "sandbox", "mcp"] as const

/** Something of Orlop's in one of the agent's files. A part may take several, and a file may hold several. */
export interface Connection {
  readonly part: (typeof CONNECTION_PARTS)[number]
  readonly file: string
  readonly edit: Edit
}

/** One scope of an agent's files, on this machine. */
export interface Site {
  /** The repository, or null for the user's own files. */
  readonly root: string | null
  /** The agent's settings folder in this scope. */
  readonly folder: string
  /** The user's own settings folder, whatever the scope. */
  readonly userFolder: string
  readonly machine: Machine["Type"]
  readonly join: Path["join"]
}

/** What an agent says of itself with a call over MCP. */
export interface McpCaller {
  /** Those by which its shell's `orlop` commands know their session. */
  readonly variables: Environment
  readonly isSandboxed: boolean
}

/** A site, as the agent would find it if it were started here. */
export interface Inspection extends Site {
  /** The top of the current repository, else the current folder. */
  readonly here: string
  /** The same, but from a linked worktree the main one. */
  readonly mainWorktree: string
  /** A file as setup leaves it. One that cannot be read has no text. */
  readonly read: (file: string) => Effect.Effect<FileState>
  /** The folder in which an administrator sets policy for every user, given its name on each platform. */
  readonly systemFolder: (names: { readonly linux: string; readonly mac: string; readonly windows: string }) => string
}

/** Whatever is not a string is skipped, so each can be written `isInTheWay && "why"`. */
type Obstacles = ReadonlyArray<string | false | undefined>

export interface Harness {
  readonly title: string
  /** What else `--agent` may call it. */
  readonly aliases: ReadonlyArray<string>
  /** What `trace` calls it, if that reads its transcripts. */
  readonly transcripts?: string
  /** The user's settings folder, which may start with `~`. */
  readonly userFolder: (env: Environment) => string
  /** The name of a repository's settings folder. */
  readonly projectFolder: string
  /** Several agents may share one folder. */
  readonly skills: (site: Site) => string
  /** The name of the file at a repository's top that the agent reads in every session. */
  readonly instructions?: string

  /** In the order that setup makes them. `launcher` is the words that start Orlop. */
  readonly connections: (
    site: Site,
    launcher: ReadonlyArray<string>,
  ) => Effect.Effect<ReadonlyArray<Connection>, IoFailed, Machine | FileSystem | Path>
  /** Reads a call's `_meta`, if this agent names itself there. */
  readonly mcpCaller?: (meta: unknown) => McpCaller | undefined
  /** What in the agent's own settings keeps it from Orlop, though every connection is made. */
  readonly obstacles?: (inspection: Inspection) => Effect.Effect<Obstacles, never, FileSystem | Path>
  /** With this, `orlop run` starts it by name. */
  readonly headless?: HeadlessOf
}
