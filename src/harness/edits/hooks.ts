import * as Either from "effect/Either"
import * as Record from "effect/Record"
import { listOf, objectOf } from "../../platform/mod.ts"
import { HOOK_TIMEOUT_SECONDS, type HookProtocol } from "../hooks/protocol.ts"
import { type ShellKind, shellLine, withoutShell } from "../platform.ts"
import type { Edit, FileState } from "./edit.ts"
import { insert, type JsonPath, remove, requireJson, valueAt } from "./json.ts"

/** A command as setup writes it, from this copy of Orlop or another. */
const AS_WRITTEN = /^(?:(orlop(?:\.\w+)?)|(?:& )?('.*?'|[^\s=]+) ('.*orlop\.cjs'|\S*orlop\.cjs)) hook \w+$/

const unquoted = (word: string): string => word.replace(/^'(.*)'$/, "$1").replace(/'\\''|''/g, "'")

/** Any command that calls the hook, such as one that a person has wrapped or given variables. */
const CALLS_HOOK = /\borlop\S* hook \w/

/** The memo's key for a `version` that the file lacked. It holds how many hooks did without one. */
const ADDED_VERSION = "version"

export interface Handler {
  readonly event: string
  readonly matcher: unknown
  readonly command: string
  /** All of its settings. */
  readonly fields: Readonly<Record<string, unknown>>
  /** Its group's place in the event's list, and its own in the group. */
  readonly position: readonly [number, number]
  /** What to remove to be rid of it: its whole group, unless it shares that. */
  readonly path: JsonPath
}

/** An event lists its handlers in groups, or directly. */
const handlersIn = (file: FileState): ReadonlyArray<Handler> =>
  Object.entries(objectOf(valueAt(file, ["hooks"]))).flatMap(([event, entries]) =>
    listOf(entries).flatMap((entry, index) => {
      const { matcher, hooks = [entry] } = objectOf(entry)
      return listOf(hooks).map((handler, inner, group) => ({
        event,
        matcher,
        command: String(objectOf(handler).command),
        fields: objectOf(handler),
        position: [index, inner] as const,
        path: ["hooks", event, index, ...(group.length > 1 ? ["hooks", inner] : [])],
      }))
    }),
  )

export const orlopHandlersIn = (file: FileState): ReadonlyArray<Handler> =>
  handlersIn(file).filter(({ command }) => CALLS_HOOK.test(command))

const withoutHandlers = (file: FileState, isUnwanted: (handler: Handler) => boolean): FileState => {
  const found = handlersIn(file).findLast((handler) => AS_WRITTEN.test(handler.command) && isUnwanted(handler))
  return found ? withoutHandlers(remove(file, found.path), isUnwanted) : file
}

interface HooksLayout {
  /** What runs the command. Default: sh. */
  readonly shell?: ShellKind
  /** What goes in an event's list. Default: a group of one, with its timeout in seconds. */
  readonly entry?: (command: string, matcher: string | undefined) => object
  /** The `version` that the file must have. */
  readonly version?: number
}

/** A group of one handler. `timeout` is in the agent's own unit. */
export const inGroup =
  (timeout: number): NonNullable<HooksLayout["entry"]> =>
  (command, matcher) => ({ matcher, hooks: [{ type: "command", command, timeout }] })

/** Orlop's hooks in an agent's JSON settings. */
export const hooksEdit = (
  { name, events: wanted }: HookProtocol,
  launcher: ReadonlyArray<string>,
  { shell = "sh", entry = inGroup(HOOK_TIMEOUT_SECONDS), version }: HooksLayout = {},
): Edit => {
  const command = shellLine([...launcher, "hook", name], shell)

  const isStale = (handler: Handler) =>
    handler.command !== command ||
    !wanted.some(({ event, matcher }) => event === handler.event && matcher === handler.matcher)

  const withVersion = (file: FileState): FileState => {
    if (version === undefined || valueAt(file, ["version"]) !== undefined) return file
    const { text, memo } = insert(file, [], version, "version")
    return { text, memo: { ...memo, [ADDED_VERSION]: String(handlersIn(file).length) } }
  }

  const withoutVersion = (file: FileState): FileState => {
    const isSpare = handlersIn(file).length <= Number(file.memo[ADDED_VERSION] ?? -1)
    const { text, memo } = isSpare ? remove(file, ["version"]) : file
    return { text, memo: Record.remove(memo, ADDED_VERSION) }
  }

  const withHandlers = (file: FileState): FileState => {
    const present = orlopHandlersIn(file)
    return wanted
      .filter(({ event }) => !present.some((handler) => handler.event === event))
      .reduce((edited, { event, matcher }) => insert(edited, ["hooks", event], entry(command, matcher)), file)
  }

  return {
    add: (file) =>
      Either.map(Either.all(wanted.map(({ event }) => requireJson(file, ["hooks", event], "array"))), () =>
        withHandlers(withoutHandlers(withVersion(file), isStale)),
      ),
    remove: (file) =>
      Either.map(requireJson(file, ["hooks"], "object"), () => withoutVersion(withoutHandlers(file, () => true))),
    starts: (file) =>
      handlersIn(file).flatMap(({ command }) => AS_WRITTEN.exec(command)?.slice(1).filter(Boolean).map(unquoted) ?? []),
  }
}

const PLUGIN_MARK = "// Written by `orlop setup`"

/** OpenCode's plugin, which is a file of Orlop's own for as long as it keeps its first line. */
export const pluginEdit = (source: string, launcher: ReadonlyArray<string>): Edit => {
  const text = source.replace('["orlop"]', () => JSON.stringify(withoutShell(launcher)))
  const isOurs = (file: FileState) => file.text?.startsWith(PLUGIN_MARK) ?? true
  const isCurrent = (file: FileState) => file.text?.replaceAll("\r\n", "\n") === text
  return {
    add: (file) => Either.right(isOurs(file) && !isCurrent(file) ? { ...file, text } : file),
    remove: (file) => Either.right(isOurs(file) ? { ...file, text: undefined } : file),
    starts: (file) => {
      const words = /^const \[program, .*\] = (\[.*\])/m.exec(file.text ?? "")?.[1]
      return listOf(valueAt({ text: words, memo: {} }, []))
        .map(String)
        .filter((word) => word !== "cmd" && word !== "/c")
    },
  }
}
