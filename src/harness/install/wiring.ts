// What connects an agent to Orlop: its hooks and, if asked for, the MCP server.
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed } from "../../contract/mod.ts"
import { placesOf, type Target } from "../agents.ts"
import type { Edit, Edited } from "../edits/edit.ts"
import { hooksEdit, pluginEdit } from "../edits/hooks.ts"
import { mcpEdit } from "../edits/mcp.ts"
import { asset, launcher } from "../installation.ts"
import { Draft } from "./draft.ts"

export type Wire = "hooks" | "mcp"

export const WireState = Schema.Literal("installed", "outdated", "missing", "unreadable")

const editOf = ({ agent, root }: Target, wire: Wire) =>
  Effect.gen(function* () {
    // A repository's files are shared, so they hold no path of this machine.
    const words = root === null ? yield* launcher : ["orlop"]
    if (wire === "mcp") return mcpEdit(agent, words)
    if (agent !== "opencode") return hooksEdit(agent, words)
    const source = yield* (yield* FileSystem).readFileString(yield* asset("opencode-plugin.js"))
    return pluginEdit(source, words)
  }).pipe(Effect.mapError(ioFailed("read the OpenCode plugin")))

const apply = (target: Target, wire: Wire, step: keyof Edit) =>
  Effect.gen(function* () {
    const edit = yield* editOf(target, wire)
    yield* (yield* Draft).edit((yield* placesOf(target))[wire], { target, part: wire }, edit[step])
  })

export const connect = (target: Target, wire: Wire) => apply(target, wire, "add")

/** A file that does not mention Orlop has nothing to undo, however broken it is. */
export const disconnect = (target: Target, wire: Wire) =>
  Effect.gen(function* () {
    const file = yield* Effect.option((yield* Draft).read((yield* placesOf(target))[wire]))
    if (Option.exists(file, ({ text = "" }) => text.includes("orlop"))) yield* apply(target, wire, "remove")
  })

export const stateOf = (target: Target, wire: Wire) =>
  Effect.gen(function* () {
    const path = (yield* placesOf(target))[wire]
    const edit = yield* editOf(target, wire)
    const answer = (state: typeof WireState.Type, problem?: string) => ({ path, state, problem })
    const read = yield* Effect.either((yield* Draft).read(path))
    if (Either.isLeft(read)) return answer("unreadable", read.left.message)
    const file = read.right
    const added = edit.add(file)
    if (Either.isLeft(added)) return answer("unreadable", `${path} ${added.left}`)
    const changes = (edited: Edited) => Either.isRight(edited) && edited.right.text !== file.text
    return answer(!changes(added) ? "installed" : changes(edit.remove(file)) ? "outdated" : "missing")
  })
