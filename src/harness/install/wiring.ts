// Making, undoing and looking at the connections that an agent declares.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { CONNECTION_PARTS, type Connection, harnesses } from "../agents/mod.ts"
import type { Edited } from "../edits/edit.ts"
import { launcher } from "../installation.ts"
import { siteOf, type Target } from "../targets.ts"
import { Draft } from "./draft.ts"

export const Wiring = Schema.Struct({
  part: Schema.Literal(...CONNECTION_PARTS),
  path: Schema.String,
  state: Schema.Literal("installed", "outdated", "missing", "unreadable"),
  problem: Schema.optional(Schema.String),
})
export type Wiring = typeof Wiring.Type

export const connectionsOf = Effect.fnUntraced(function* (target: Target) {
  // A repository's files are shared, so they hold no path of this machine.
  const words = target.root === null ? yield* launcher : ["orlop"]
  return yield* harnesses[target.agent].connections(yield* siteOf(target), words)
})

const wiringOf = Effect.fnUntraced(function* ({ part, file: path, edit }: Connection) {
  const answer = (state: Wiring["state"], problem?: string): Wiring => ({ part, path, state, problem })
  const read = yield* Effect.either((yield* Draft).read(path))
  if (Either.isLeft(read)) return answer("unreadable", read.left.message)
  const file = read.right
  const added = edit.add(file)
  if (Either.isLeft(added)) return answer("unreadable", `${path} ${added.left}`)
  const changes = (edited: Edited) => Either.isRight(edited) && edited.right.text !== file.text
  return answer(!changes(added) ? "installed" : changes(edit.remove(file)) ? "outdated" : "missing")
})

/** How each of an agent's connections stands. */
export const wiringsOf = (target: Target) => Effect.flatMap(connectionsOf(target), Effect.forEach(wiringOf))

export const isPresent = ({ state }: Wiring): boolean => state === "installed" || state === "outdated"

export const isHooked = (target: Target) =>
  Effect.map(wiringsOf(target), (all) => all.some((each) => each.part === "hooks" && isPresent(each)))

/** An MCP entry that is already there is kept up to date, asked for or not. */
export const connect = Effect.fnUntraced(function* (target: Target, withMcp: boolean) {
  for (const connection of yield* connectionsOf(target)) {
    const { part, file, edit } = connection
    if (part !== "mcp" || withMcp || (yield* wiringOf(connection)).state === "outdated")
      yield* (yield* Draft).edit(file, { target, part }, edit.add)
  }
})

/** A file that is broken has nothing to undo, unless it mentions Orlop. */
export const disconnect = Effect.fnUntraced(function* (target: Target) {
  const draft = yield* Draft
  for (const { part, file, edit } of (yield* connectionsOf(target)).toReversed()) {
    const found = yield* Effect.option(draft.read(file))
    if (Option.exists(found, (state) => state.text?.includes("orlop") || Either.isRight(edit.remove(state))))
      yield* draft.edit(file, { target, part }, edit.remove)
  }
})
