// Claude Code transcripts, written as what happened in them.
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"

export const passes = (command: string, output = "ok") => ({ tool: "Bash", input: { command }, output })
export const fails = (command: string, output: string) => ({
  ...passes(command, `Exit code 1\n${output}`),
  isError: true,
})
export const refused = (command: string, reason: string) => ({
  ...passes(
    command,
    `The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n${reason}`,
  ),
  isError: true,
})
export const edits = (file_path: string, old_string = "before", new_string = "after") => ({
  tool: "Edit",
  input: { file_path, old_string, new_string },
  output: "The file has been updated.",
})
export const says = (text: string) => ({ agent: text })
export const person = (text: string) => ({ person: text })

/** Each happening is one response of 1,000 output tokens, `apart` seconds after the last. */
export const writeTranscript = (
  claudeFolder: string,
  { session, cwd, from = "2026-01-15T09:00:00Z", apart = 10, ids = session },
  happenings: Array<object>,
) => {
  let parentUuid = null
  const lines = happenings.flatMap((each, at) => {
    const timestamp = new Date(Date.parse(from) + at * apart * 1000).toISOString()
    const record = (type, message) => {
      const line = { type, uuid: `${ids}-${at}-${type}`, parentUuid, sessionId: session, cwd, timestamp, message }
      parentUuid = line.uuid
      return JSON.stringify({ ...line, version: "2.1.0", requestId: `req-${ids}-${at}` })
    }
    const response = (block) =>
      record("assistant", {
        id: `msg-${ids}-${at}`,
        role: "assistant",
        model: "claude-sonnet-4-5",
        content: [block],
        usage: { input_tokens: 0, output_tokens: 1000 },
      })
    if (each.person) return record("user", { role: "user", content: each.person })
    if (each.agent) return response({ type: "text", text: each.agent })
    const id = `toolu_${ids}_${at}`
    const result = { type: "tool_result", tool_use_id: id, content: each.output, is_error: each.isError ?? false }
    return [
      response({ type: "tool_use", id, name: each.tool, input: each.input }),
      record("user", { role: "user", content: [result] }),
    ]
  })
  const folder = join(claudeFolder, "projects", cwd.replace(/\W/g, "-"))
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${session}.jsonl`), `${lines.join("\n")}\n`)
}

export const typeError = (file: string, line: number, name = "rows") =>
  `${file}:${line}\nTypeError: Cannot read properties of undefined (reading '${name}')\n    at query (${file}:${line}:7)`

/** A failure, and the command that mends it. */
export const poolEpisode = (cwd: string) => [
  person("Make the tests pass."),
  fails("npm test", typeError(`${cwd}/src/db.ts`, 12)),
  says("The pool has no tables yet."),
  passes("npm run migrate"),
  passes("npm test"),
]
