import * as Effect from "effect/Effect"
import { cloudVariablesFor, type HeadlessOf, USUAL_VARIABLES, variablesIn } from "./headless-parts.ts"

/** Not `CODEX_*`, some of which name a parent's session and sandbox. */
const VARIABLES = [
  "OPENAI_*",
  "CODEX_API_KEY",
  "CODEX_ACCESS_TOKEN",
  "CODEX_CA_CERTIFICATE",
  "CODEX_SQLITE_HOME",
  "CODEX_OSS_*",
]

/** A provider's entry names the variables that hold its key and its headers. */
const providerVariablesIn = (config: string): ReadonlyArray<string> => [
  ...variablesIn(config, /\benv_key\s*=\s*["'](\w+)["']/g),
  ...variablesIn(config.match(/env_http_headers(?:\s*=\s*\{[^}]*|\][^[]*)/g)?.join() ?? "", /=\s*["'](\w+)["']/g),
]

export const codexHeadless: HeadlessOf = ({ env, settings }) =>
  Effect.map(settings("config.toml"), (config) => ({
    // Otherwise a reviewer that the user has set up could let a command out of the sandbox.
    command: () => [
      ...["codex", "exec", "--sandbox", "workspace-write", "--config", 'approval_policy="never"'],
      // One folder for temporary files is enough.
      ...(env.TMPDIR ? ["--config", "sandbox_workspace_write.exclude_slash_tmp=true"] : []),
      "-",
    ],
    mayRun: () => true,
    passes: [
      ...USUAL_VARIABLES,
      ...VARIABLES,
      ...providerVariablesIn(config),
      ...cloudVariablesFor(config.match(/^\s*model_provider\s*=.*bedrock/m)?.[0] ?? ""),
    ],
    allows:
      "run commands in its sandbox, which writes only to the worktree and the temporary folder, with no network unless your settings give it one",
  }))
