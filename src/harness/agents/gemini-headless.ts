import * as Effect from "effect/Effect"
import { commandsOf, GOOGLE_CLOUD_VARIABLES, type HeadlessOf, isPlainCheck, USUAL_VARIABLES } from "./headless-parts.ts"

/** Not `GEMINI_*`: `GEMINI_CLI` marks a parent's shell. */
const VARIABLES = [
  ...["GEMINI_API_KEY*", "GOOGLE_API_KEY", "GOOGLE_GENAI_*", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"],
  ...[
    "GEMINI_MODEL",
    "GEMINI_SANDBOX*",
    "GEMINI_FORCE_*",
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_*",
    "GEMINI_CLI_CUSTOM_HEADERS",
  ],
]

export const geminiHeadless: HeadlessOf = () =>
  Effect.succeed({
    // Not `auto_edit`, which would also let it fetch from the web. It will not start in a folder that is not trusted.
    command: ({ checks }) => [
      ...["gemini", "--skip-trust", "--approval-mode", "default", "--allowed-tools", "replace,write_file"],
      ...commandsOf(checks).flatMap((command) => ["--allowed-tools", `run_shell_command(${command})`]),
    ],
    mayRun: isPlainCheck,
    passes: [...USUAL_VARIABLES, ...VARIABLES, ...GOOGLE_CLOUD_VARIABLES],
    allows: "edit files in the worktree, search the web, and run the verify commands with any further arguments",
  })
