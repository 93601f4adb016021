import {
  isObject,
  type JsonObject,
  joined,
  jsonText,
  objectOf,
  objectsOf,
  parseJson,
  present,
  textOf,
  tokensOf,
} from "../../../platform/mod.ts"
import type { Media } from "../../convert/media.ts"
import type { Outcome, Piece } from "../../convert/piece.ts"
import { blocksIn } from "../../convert/turns.ts"

/** A content block as text. Pictures and documents go to the blob store; an unknown block becomes its JSON. */
export const blockText = (piece: Piece, block: unknown, media: Array<Media>): string => {
  if (!isObject(block)) return typeof block === "string" ? block : jsonText(block)
  if (block.type === "text" && typeof block.text === "string") return block.text
  const { data, media_type, type } = objectOf(block.source)
  const isMedia = (block.type === "image" || block.type === "document") && type === "base64"
  return (isMedia && piece.attach(media, textOf(data) ?? "", textOf(media_type) ?? "")) || jsonText(block)
}

const CONTEXT = /^\s*<(?:system-reminder|ide_\w+)>/

/** Parts a prompt's blocks into what was typed and what Claude Code or an editor added. With only one kind, all is `typed`. */
export const withoutContext = (texts: ReadonlyArray<string>): { readonly typed: string; readonly context: string } => {
  if (texts.length < 2) return { typed: texts[0] ?? "", context: "" }
  const typed = joined(...texts.filter((text) => !CONTEXT.test(text)))
  const context = joined(...texts.filter((text) => CONTEXT.test(text)))
  return typed.trim() === "" ? { typed: context, context: "" } : { typed, context }
}

const OPENROUTER = "openrouter.reasoning:"

const openRouterReasoning = (data: string): string => {
  try {
    const bytes = Uint8Array.from(atob(data.slice(OPENROUTER.length)), (character) => character.charCodeAt(0))
    return textOf(objectOf(parseJson(new TextDecoder().decode(bytes))).text) ?? ""
  } catch {
    return ""
  }
}

/** The text of a reasoning block, or `undefined` for any other kind. */
export const reasoningIn = (block: JsonObject): string | undefined => {
  if (block.type === "redacted_thinking") {
    return typeof block.data === "string" && block.data.startsWith(OPENROUTER) ? openRouterReasoning(block.data) : ""
  }
  if (block.type !== "thinking" && block.type !== "reasoning" && block.type !== "analysis") return undefined
  return textOf(block[block.type]) ?? textOf(block.text) ?? ""
}

/** The searches behind a WebSearch result. Older versions give no count, only a list of links for each. */
export const searchesIn = ({ searchCount, results }: JsonObject): number =>
  searchCount === undefined ? objectsOf(results).length : tokensOf(searchCount)

const SHOWN_APART = new Set(["stdout", "stderr", "exitCode", "interrupted", "isImage"])
const LONGEST_METADATUM = 200

/** The short values of `toolUseResult`. The long ones repeat the result, the call or the file that was edited. */
const metadataOf = (details: JsonObject, text: string): string | undefined => {
  const kept: Record<string, unknown> = {}
  for (const key in details) {
    const value = details[key]
    if (SHOWN_APART.has(key) || !value || typeof value === "object") continue
    if (typeof value !== "string" || (value.length <= LONGEST_METADATUM && !text.includes(value))) kept[key] = value
  }
  const metadata = present(kept)
  return metadata && `[metadata] ${jsonText(metadata)}`
}

/** A `tool_result` block, with whatever its record's `toolUseResult` adds to it. */
export const outcomeOf = (piece: Piece, block: JsonObject, details: JsonObject, ts: number | null): Outcome => {
  const media: Array<Media> = []
  const text = joined(...blocksIn(block.content).map((item) => blockText(piece, item, media).trim()))
  const file = objectOf(details.file)
  const picture =
    media.length === 0 && textOf(file.base64) && piece.attach(media, String(file.base64), String(file.type))
  const stream = (name: "stdout" | "stderr") => {
    const output = textOf(details[name])?.trim()
    return output && !(details.isImage && name === "stdout") && !text.includes(output) && `[${name}]\n${output}`
  }
  const isError = block.is_error === true
  const notes = [
    stream("stdout"),
    stream("stderr"),
    typeof details.exitCode === "number" && details.exitCode !== 0 && `[exit_code] ${details.exitCode}`,
    details.interrupted === true && "[interrupted] True",
    details.isImage === true && "[is_image] True",
    metadataOf(details, text),
  ]
  const exitCode = isError ? /^(?:Error: )?Exit code (-?\d{1,9})\b/.exec(text)?.[1] : undefined
  return {
    content: joined(text, picture, notes.filter(Boolean).join("\n"), isError && "[error] tool reported failure"),
    ts,
    isError,
    exitCode: exitCode === undefined ? null : Number(exitCode),
    interrupted: typeof details.interrupted === "boolean" ? details.interrupted : null,
    agentId: textOf(details.agentId),
    media,
  }
}
