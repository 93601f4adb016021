import {
  integerOf,
  isObject,
  type JsonObject,
  joined,
  jsonText,
  listOf,
  objectOf,
  objectsOf,
  textOf,
  tokensOf,
} from "../../../platform/mod.ts"
import { parseInnerJson } from "../../convert/depth.ts"
import { dataUrlParts, type Media } from "../../convert/media.ts"
import type { Outcome, Piece } from "../../convert/piece.ts"
import type { Usage } from "../../convert/rows.ts"
import { blocksIn } from "../../convert/turns.ts"

const linesOf = (text: unknown): ReadonlyArray<string> => textOf(text)?.replace(/\n$/, "").split("\n") ?? []

const partFor = (path: string, { type, content, unified_diff, move_path }: JsonObject): ReadonlyArray<string> => {
  if (type === "delete") return [`*** Delete File: ${path}`]
  if (type === "add") return [`*** Add File: ${path}`, ...linesOf(content).map((line) => `+${line}`)]
  const lines = linesOf(unified_diff)
  // A diff may name its files before its first hunk.
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"))
  const moved = textOf(move_path) ? [`*** Move to: ${move_path}`] : []
  return [`*** Update File: ${path}`, ...moved, ...lines.slice(Math.max(0, firstHunk))]
}

/** The changes that Codex reports, as the patch that `apply_patch` takes, so that all its edits have one form. */
const patchFor = (changes: JsonObject): string =>
  [
    "*** Begin Patch",
    ...Object.entries(changes).flatMap(([path, change]) => partFor(path, objectOf(change))),
    "*** End Patch",
  ].join("\n")

/** The texts of a message or an output, one a line. Inline pictures go to the blob store. */
export const contentText = (piece: Piece, content: unknown, media: Array<Media>): string => {
  const partText = (part: unknown): string => {
    if (!isObject(part)) return typeof part === "string" ? part : jsonText(part)
    if (typeof part.text === "string") return part.text
    const inline = dataUrlParts(textOf(part.image_url) ?? "")
    const picture = inline ?? (part.type === "image" ? [String(part.data), String(part.mimeType)] : undefined)
    return (picture && piece.attach(media, picture[0], picture[1])) ?? jsonText(part)
  }
  return blocksIn(content).map(partText).join("\n")
}

export const argumentsOf = (given: unknown): JsonObject => {
  const parsed = typeof given === "string" ? parseInnerJson(given) : (given ?? {})
  if (parsed === undefined) return { input: given }
  return isObject(parsed) ? parsed : { value: parsed }
}

/** Codex's `input_tokens` includes cache reads and writes, and its `output_tokens` includes reasoning. */
export const usageOf = (counts: JsonObject): Usage => {
  const cache_read = tokensOf(counts.cached_input_tokens ?? counts.cache_read_input_tokens)
  const cache_creation = tokensOf(counts.cache_write_input_tokens)
  const input = Math.max(0, tokensOf(counts.input_tokens) - cache_read - cache_creation)
  return { input, output: tokensOf(counts.output_tokens), cache_read, cache_creation, cache_creation_1h: 0 }
}

const HEADER_CHARACTERS = 512
/** Failures that state no exit code. */
const FAILURE_TEXT =
  /^(?:Script failed|apply_patch verification failed|patch rejected|(?:exec_command|write_stdin|collab \w+) failed|failed (?:in sandbox|to parse function arguments)|unsupported call:|execution error:|Full-history forked agents inherit)/

/** What the tool wrote before the command's own output, which could say anything. */
const headerOf = (text: string): string => {
  const end = text.search(/^Output:/m)
  if (end < 0) return text.slice(0, HEADER_CHARACTERS)
  const opensWithHeader = /^(?:Command|Chunk ID|Exit code|Wall time):/.test(text)
  return text.slice(0, opensWithHeader ? end : Math.min(end, HEADER_CHARACTERS))
}

interface CodexOutcome extends Outcome {
  /** The id under which a command that is still running reports later. */
  readonly runningAs: string | undefined
}

/** `reported` is what an event said of the same call. */
export const outcomeOf = (
  piece: Piece,
  output: unknown,
  reported: JsonObject | undefined,
  ts: number | null,
): CodexOutcome => {
  const wrapper = objectOf(typeof output === "string" && output.startsWith("{") ? parseInnerJson(output) : output)
  const media: Array<Media> = []
  const content = contentText(piece, wrapper.output ?? (isObject(output) ? output.content : undefined) ?? output, media)
  const header = headerOf(content)
  const runningAs = /^Process running with session ID (\d+)/m.exec(header)?.[1]
  const stated = /^(?:Process exited with code|Exit code:) (-?\d{1,9})\r?$/m.exec(header)?.[1]
  // A running command's failure belongs to the later call that reports it, so that it counts once.
  const event = runningAs === undefined ? objectOf(reported) : {}
  const exitCode =
    integerOf(objectOf(wrapper.metadata).exit_code) ??
    (stated === undefined ? integerOf(event.exit_code) : Number(stated))
  const failed =
    event.status === "failed" ||
    event.status === "declined" ||
    event.success === false ||
    wrapper.success === false ||
    wrapper.isError === true ||
    objectOf(event.result).isError === true ||
    FAILURE_TEXT.test(content)
  const succeeded = event.status === "completed" || content.startsWith("Script completed")
  const isError = exitCode !== null ? exitCode !== 0 : failed || (succeeded ? false : null)
  return { content, ts, isError, exitCode, media, runningAs }
}

/** A call that an `exec` script made, from the item that reports it. */
export const nestedCall = (
  item: JsonObject,
): { readonly tool: string; readonly input: JsonObject; readonly output: unknown } | undefined => {
  if (item.type === "CommandExecution") {
    const words = listOf(item.command)
    const cmd = textOf(item.command) ?? (/^-l?c$/.test(String(words[1])) ? words.slice(2) : words).join(" ")
    return { tool: "exec_command", input: { cmd }, output: item.aggregated_output ?? item.stdout }
  }
  if (item.type === "FileChange") {
    const output = joined(textOf(item.stdout), textOf(item.stderr))
    return { tool: "apply_patch", input: { input: patchFor(objectOf(item.changes)) }, output }
  }
  if (item.type !== "McpToolCall") return undefined
  const output = objectOf(item.result).content ?? objectOf(item.error).message
  return { tool: `mcp__${item.server}__${item.tool}`, input: argumentsOf(item.arguments), output }
}

const INJECTED =
  /^\s*(?:<(?:environment_context|user_instructions|turn_aborted|subagent_notification|codex_internal_context|user_shell_command|user_action|hook_prompt|skill|recommended_plugins)\b|# AGENTS\.md instructions)/

/** Whether Codex itself added a message in the user's role. Newer versions say where each part came from. */
export const isInjected = (message: JsonObject, text: string): boolean => {
  const parts = objectsOf(objectOf(message.internal_chat_message_metadata_passthrough).content_item_metadata)
  return (
    INJECTED.test(text) || (parts.length > 0 && parts.every((part) => objectOf(part.provenance).type === "harness"))
  )
}

/** The oldest rollouts name their folder only in such a text. */
export const folderNamedIn = (message: JsonObject): string | null =>
  /<cwd>(.+?)<\/cwd>/.exec(textOf(objectOf(listOf(message.content)[0]).text) ?? "")?.[1] ?? null
