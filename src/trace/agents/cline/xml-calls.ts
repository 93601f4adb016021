// Without a provider's own tool calls, the model writes its calls in its text, as XML.
import type { JsonObject } from "../../../platform/mod.ts"

const TOOLS = `execute_command read_file write_to_file replace_in_file apply_diff apply_patch insert_content edit_file
  search_and_replace search_files list_files list_code_definition_names codebase_search browser_action web_fetch
  web_search use_mcp_tool access_mcp_resource load_mcp_documentation ask_followup_question attempt_completion
  plan_mode_respond plan_mode_response act_mode_respond new_task switch_mode fetch_instructions update_todo_list
  summarize_task condense new_rule use_skill run_slash_command`.split(/\s+/)
const XML_CALL = new RegExp(`^[ \\t]*<(${TOOLS.join("|")})>`, "gm")

const parametersIn = (xml: string): JsonObject => {
  const parameters: Record<string, string> = {}
  const opening = /<(\w+)>/g
  for (let found = opening.exec(xml); found; found = opening.exec(xml)) {
    const [, name = ""] = found
    // A file's content may hold its own closing tag.
    const end = xml[/^(?:content|diff)$/.test(name) ? "lastIndexOf" : "indexOf"](`</${name}>`)
    if (end < opening.lastIndex) continue
    const value = xml.slice(opening.lastIndex, end).trim()
    Object.assign(parameters, name === "args" || name === "file" ? parametersIn(value) : { [name]: value })
    opening.lastIndex = end
  }
  return parameters
}

/** A text's XML calls as blocks of their own. */
export const withCallsApart = (text: string, id: string): ReadonlyArray<JsonObject> => {
  const blocks: Array<JsonObject> = []
  let taken = 0
  for (const { 0: tag, 1: name, index } of text.matchAll(XML_CALL)) {
    const end = index < taken ? -1 : text.indexOf(`</${name}>`, index)
    if (end < 0) continue
    const input = parametersIn(text.slice(index + tag.length, end))
    blocks.push(
      { text: text.slice(taken, index).trim() },
      { type: "tool_use", id: `${id}:${blocks.length}`, name, input },
    )
    taken = end + `</${name}>`.length
  }
  return [...blocks, { text: text.slice(taken).trim() }]
}
