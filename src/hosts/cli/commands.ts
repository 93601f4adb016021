import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Listing, OperationOn } from "../../contract/mod.ts"
import type { Core } from "../node/core.ts"
import { firstWordsOf } from "./topics.ts"

/** An operation with its own services provided, so that it needs only those of its host. */
export type Command = OperationOn<Core | Commands | Scope>

/** Every command by its path: the catalogue's, and the host's own. */
export class Commands extends Context.Tag("orlop/Commands")<Commands, Listing<Command>>() {}

export const isUnder = (path: string, prefix: string): boolean => prefix === "" || `${path} `.startsWith(`${prefix} `)

/** Loads the commands whose paths start with some words, in the order of the help. */
export const commandsUnder = (prefix: string): Effect.Effect<ReadonlyArray<Command>, never, Commands> =>
  Effect.flatMap(Commands, (commands) => {
    const paths = Object.keys(commands).filter((path) => isUnder(path, prefix))
    const ordered = firstWordsOf(paths).flatMap((word) => paths.filter((path) => isUnder(path, word)).sort())
    return Effect.promise(() => Promise.all(ordered.flatMap((path) => commands[path]?.load() ?? [])))
  })

export const allCommands: Effect.Effect<ReadonlyArray<Command>, never, Commands> = commandsUnder("")
