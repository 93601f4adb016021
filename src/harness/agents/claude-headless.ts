import * as Effect from "effect/Effect"
import {
  cloudVariablesFor,
  commandsOf,
  type HeadlessOf,
  isPlainCheck,
  USUAL_VARIABLES,
  variablesIn,
} from "./headless-parts.ts"

/** Not `CLAUDE_CODE_*`, some of which would tell it that it runs inside another session. */
const VARIABLES = [
  ...["ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "CLAUDE_CODE_USE_*"],
  ...["BEDROCK", "VERTEX", "FOUNDRY"].map((cloud) => `CLAUDE_CODE_SKIP_${cloud}_AUTH`),
  ...["CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS", "CLAUDE_CODE_TMPDIR"],
  ...["CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_MAX_RETRIES", "API_TIMEOUT_MS"],
  ...["CLAUDE_CODE_DISABLE_*", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING", "DISABLE_TELEMETRY"],
]

export const claudeHeadless: HeadlessOf = ({ env, settings }) =>
  Effect.map(settings("settings.json"), (text) => {
    const providers = variablesIn(`${Object.keys(env).join(" ")} ${text}`, /(CLAUDE_CODE_USE_\w+)/g)
    return {
      // With `--print`, whatever would need a person's answer is refused, and folder trust is not asked for.
      command: ({ checks }) => [
        ...["claude", "--print", "--permission-mode", "acceptEdits"],
        ...commandsOf(checks).flatMap((command) => ["--allowedTools", `Bash(${command})`]),
      ],
      mayRun: isPlainCheck,
      passes: [...USUAL_VARIABLES, ...VARIABLES, ...cloudVariablesFor(providers.join(" "))],
      allows: "edit files in the worktree, and run the verify commands and commands that only read",
    }
  })
