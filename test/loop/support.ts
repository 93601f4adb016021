import { join } from "node:path"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { writeTranscript } from "./transcript.ts"

/** A repository on the test machine, with the commands that an agent and its harness would run there. */
export const repository = (name = "shop") =>
  Effect.map(Machine, (machine) => {
    const cwd = makeRepository(join(machine.cwd, name))
    const raw = (harness, event, env = {}) =>
      runCli(["hook", harness], { env, stdin: JSON.stringify({ session_id: "s1", cwd, ...event }) })
    return {
      cwd,
      run: (...argv: Array<string>) => answer(argv, { cwd }),
      text: (...argv: Array<string>) => Effect.map(runCli(argv, { cwd }), ({ stdout }) => stdout),
      transcript: (session: string, happenings, options = {}) =>
        writeTranscript(machine.env.CLAUDE_CONFIG_DIR, { session, cwd, ...options }, happenings),
      raw,
      /** What Claude Code's agent is told, or "". */
      told: (event, env?) =>
        Effect.map(
          raw("claude", event, env),
          ({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext,
        ),
    }
  })

export const failure = (command: string, output: string, session_id = "s1") => ({
  hook_event_name: "PostToolUseFailure",
  session_id,
  tool_name: "Bash",
  tool_input: { command },
  error: `Exit code 1\n${output}`,
})

export const success = (command: string, stdout = "", session_id = "s1") => ({
  hook_event_name: "PostToolUse",
  session_id,
  tool_name: "Bash",
  tool_input: { command },
  tool_response: { stdout, stderr: "", interrupted: false },
})

export const editing = (file_path: string, session_id = "s1") => ({
  hook_event_name: "PreToolUse",
  session_id,
  tool_name: "Edit",
  tool_input: { file_path },
})
