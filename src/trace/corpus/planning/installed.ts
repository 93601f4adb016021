// Which agents are on this machine, and where each keeps its transcripts.
import * as Effect from "effect/Effect"
import { Machine } from "../../../platform/mod.ts"
import { type Format, pathsOf } from "../../agents/format.ts"
import { loadAgents } from "../../agents/mod.ts"
import type { Agent, Folder, Places } from "../../convert/agent.ts"

export interface Installed {
  readonly agents: ReadonlyArray<Agent>
  /** Every path that was looked at, whether or not anything is there. */
  readonly searched: ReadonlyArray<string>
}

/** An agent that is not installed costs a look at each of its places, and its reader is not loaded. */
export const installedAmong = Effect.fnUntraced(function* <R>(
  formats: ReadonlyArray<Format>,
  hasAny: (paths: ReadonlyArray<string>) => Effect.Effect<boolean, never, R>,
): Effect.fn.Return<Installed, never, Machine | R> {
  const machine = yield* Machine
  const names: Array<string> = []
  const searched: Array<string> = []
  for (const { name, places } of formats) {
    const paths = places && pathsOf(places, machine)
    if (paths) searched.push(...paths)
    if (!paths || (yield* hasAny(paths))) names.push(name)
  }
  return { agents: yield* Effect.promise(() => loadAgents(names)), searched }
})

export const fileFoldersOf = (agent: Agent, places: Places): ReadonlyArray<Folder> =>
  agent.folders(places).map((each) => (typeof each === "string" ? { path: each } : each))

export const databaseFoldersOf = (agent: Agent, places: Places): ReadonlyArray<Folder> =>
  agent.database?.folders(places) ?? []
