// What is in the parts of a Gemini CLI message: a person's words, text that the CLI added, and tools' results.
import { instantOf, isObject, type JsonObject, joined, jsonText, objectOf, textOf } from "../../../platform/mod.ts"
import type { Media } from "../../convert/media.ts"
import type { Outcome, Piece } from "../../convert/piece.ts"

/** Content is a text, a part, or a list of either. */
export const partsOf = (content: unknown): ReadonlyArray<JsonObject> =>
  [content ?? []].flat().map((part: unknown) => (isObject(part) ? part : { text: String(part) }))

export const plainText = (content: unknown): string =>
  partsOf(content).reduce((all, { text }) => joined(all, textOf(text)), "")

export const partsText = (piece: Piece, parts: ReadonlyArray<JsonObject>, media: Array<Media>): string =>
  parts.reduce((all, part) => {
    const { data, mimeType } = objectOf(part.inlineData)
    const { output, error } = objectOf(objectOf(part.functionResponse).response)
    const text = part.text ?? error ?? output
    if (typeof text === "string") return joined(all, text)
    return joined(all, (textOf(data) && piece.attach(media, String(data), String(mimeType))) || jsonText(part))
  }, "")

/** How the messages begin that the CLI writes in the user's role. */
const INJECTED_MESSAGE =
  /^(?:<session_context>|This is the Gemini CLI\. We are setting up|\[System: |System: (?:Please continue|Potential loop)|Please continue\.$|I ran the following shell command:|Here is (?:a summary of changes in )?the user's editor context)/
/** What it adds to a person's message: hooks' context, and the files named with `@`. */
const INJECTED_SPAN = /<hook_context>.*?(?:<\/hook_context>|$)|--- Content from referenced files ---.*/gs

/** Parts the text of a message in the user's role. */
export const typedAndInjected = (text: string): { readonly typed: string; readonly injected: string } => {
  const spans = text.match(INJECTED_SPAN) ?? []
  const rest = spans.length > 0 ? text.replace(INJECTED_SPAN, "").trim() : text
  return INJECTED_MESSAGE.test(rest.trim())
    ? { typed: "", injected: text }
    : { typed: rest, injected: spans.join("\n\n") }
}

const SHELL_TOOL = "run_shell_command"
const WRAPPED = /^<untrusted_context[^>\n]*>\n(.*)\n<\/untrusted_context>/s
/** The lines after a command's output. Newer versions leave out those that have nothing to say. */
const SHELL_TRAILER =
  /(?:\nError: \(none\))?(?:\nExit Code: (-?\d+|\(none\)))?(?:\nSignal: (.+))?(?:\nBackground PIDs: .+)?(?:\nProcess Group PGID: .+)?$/
const TRAILER_CHARACTERS = 2000

/** A command that ran has the status `success` however it ended, so its text must tell. */
const shellOutcome = (said: string): Pick<Outcome, "content" | "exitCode"> & { readonly hasFailed: boolean } => {
  const text = WRAPPED.exec(said)?.[1] ?? said.replace(/\n*<hook_context>.*<\/hook_context>\s*$/s, "").trimEnd()
  const [trailer = "", code, signal = "(none)"] = SHELL_TRAILER.exec(text.slice(-TRAILER_CHARACTERS)) ?? []
  if (trailer === "") return { content: text, hasFailed: text.startsWith("Command was automatically cancelled") }
  const isKilled = signal !== "(none)" && signal !== "0"
  const exitCode = code === "(none)" || (code === undefined && isKilled) ? null : Number(code ?? 0)
  const hasFailed = isKilled || (exitCode ?? 0) !== 0
  const output = text
    .slice(0, -trailer.length)
    .replace(/^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\)$)?/s, "")
  return { content: output || (hasFailed ? trailer.trim().replace(/\nProcess Group.*/, "") : ""), exitCode, hasFailed }
}

/** How a tool call ended. Nothing if it has not. */
export const outcomeOf = (piece: Piece, call: JsonObject): Outcome | undefined => {
  const { id, name, result, status, timestamp, agentId } = call
  if ((result ?? undefined) === undefined && status !== "error" && status !== "cancelled") return undefined
  const all = partsOf(result)
  // Calls that ran together may each hold the results of all.
  const isAnothers = ({ functionResponse }: JsonObject) => isObject(functionResponse) && functionResponse.id !== id
  const parts = all.some((part) => objectOf(part.functionResponse).id === id)
    ? all.filter((part) => !isAnothers(part))
    : all
  const media: Array<Media> = []
  const said = partsText(piece, parts, media)
  const { hasFailed, ...ending } = name === SHELL_TOOL ? shellOutcome(said) : { content: said, hasFailed: false }
  const interrupted = status === "cancelled" || ending.content.startsWith("Command was cancelled by user")
  const isError = status === "error" || (hasFailed && !interrupted)
  return { ...ending, ts: instantOf(timestamp), isError, interrupted, agentId: textOf(agentId), media }
}
