// What Claude Code adds to a prompt besides the conversation, for the profile.
import { type JsonObject, jsonText, listOf, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"
import { hookKey } from "../../convert/outline.ts"
import type { Piece } from "../../convert/piece.ts"

const textsOf = (value: unknown): ReadonlyArray<string> =>
  (Array.isArray(value) ? value : [value]).flatMap((each) => textOf(each) ?? [])

/** A server's name as its tools spell it. */
const serverKey = (name: string): string => `MCP server: ${name.replace(/[^\w-]/g, "_")}`

export const serverKeyOfTool = (tool: string): string | undefined => {
  const server = /^mcp__(.+?)__/.exec(tool)?.[1]
  return server && serverKey(server)
}

/** Each text that an attachment sends to the model, with what it is. Newer versions keep any other as `rendered`. */
const textsIn = (attachment: JsonObject, rendered: unknown): ReadonlyArray<readonly [key: string, text: string]> => {
  const { type, content, addedNames, addedLines } = attachment
  const named = (key: string, value: unknown) => textsOf(value).map((text) => [key, text] as const)
  switch (type) {
    case "skill_listing":
      return named("list of skills", content)
    case "agent_listing_delta":
      return named("list of subagents", addedLines)
    case "deferred_tools_delta":
      return textsOf(addedLines).map((line) => [serverKeyOfTool(line) ?? "list of tools", line])
    case "mcp_instructions_delta":
      return textsOf(attachment.addedBlocks).map((block, at) => [serverKey(String(listOf(addedNames)[at])), block])
    case "instructions":
      return objectsOf(attachment.files).flatMap((file) => named(`instructions: ${textOf(file.path)}`, file.content))
    case "nested_memory":
      return named(`instructions: ${textOf(attachment.path)}`, jsonText(content ?? ""))
    case "hook_success":
    case "hook_additional_context":
      return textsOf(content).map((text) => [hookKey(text), text])
    case "file":
    case "edited_text_file":
      return named("attached and changed files", attachment.snippet ?? jsonText(content ?? ""))
    case "diagnostics":
    case "task_reminder":
    case "todo_reminder":
      return named("plans, commands and notices", jsonText(attachment))
    case "queued_command":
      return []
    default:
      return objectsOf(rendered).flatMap((each) => named("plans, commands and notices", each.content))
  }
}

export const outlineAttachment = (piece: Piece, record: JsonObject): void => {
  const attachment = objectOf(record.attachment)
  const type = String(attachment.type)
  if (attachment.hookName === "SessionStart:resume") piece.sign("resume")
  if (type === "deferred_tools_delta" || type === "mcp_instructions_delta") piece.sign("tools_change")
  if (/^(?:plan|auto)_mode/.test(type)) piece.sign("mode_change")
  const lengths = new Map<string, number>()
  for (const [key, text] of textsIn(attachment, record.rendered))
    lengths.set(key, (lengths.get(key) ?? 0) + text.length)
  for (const [key, length] of lengths) piece.added(key, length)
}
