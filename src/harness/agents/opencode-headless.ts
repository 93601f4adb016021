import * as Effect from "effect/Effect"
import {
  cloudVariablesFor,
  commandsOf,
  type HeadlessOf,
  isPlainCheck,
  USUAL_VARIABLES,
  variablesIn,
} from "./headless-parts.ts"

const PROVIDERS =
  "OPENCODE GEMINI GOOGLE GOOGLE_GENERATIVE_AI OPENROUTER AI_GATEWAY GROQ MISTRAL XAI DEEPSEEK CEREBRAS TOGETHER FIREWORKS MOONSHOT ZHIPU MINIMAX"

const VARIABLES = [
  ...["ANTHROPIC_*", "OPENAI_*", ...PROVIDERS.split(" ").map((provider) => `${provider}_API_KEY`)],
  ...["OPENCODE_CONFIG*", "OPENCODE_AUTH_CONTENT", "OPENCODE_DB", "OPENCODE_MODELS_*", "OPENCODE_DISABLE_*"],
  // It installs its providers' packages itself.
  ...["npm_config_registry", "npm_config_offline"],
]

/** By default it may do anything. The last rule that fits decides. Nothing is left to `ask`, which ends the session. */
const permissionsFor = (checks: ReadonlyArray<string>) => ({
  read: { "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" },
  edit: { "*": "allow", ".git": "deny" },
  bash: Object.fromEntries([["*", "deny"], ...commandsOf(checks).map((command) => [command, "allow"])]),
  external_directory: "deny",
  webfetch: "deny",
  websearch: "deny",
})

export const opencodeHeadless: HeadlessOf = ({ env, settings }) =>
  Effect.map(settings("config.json", "opencode.json", "opencode.jsonc"), (files) => {
    const config = `${files}\n${env.OPENCODE_CONFIG_CONTENT ?? ""}`
    return {
      // Without a title it pays a model for one, and records that nowhere. Only its log tells of a limit that it waits out.
      command: () => ["opencode", "run", "--title", "Unattended task", "--print-logs", "--log-level", "ERROR"],
      settings: ({ checks }) => ({ OPENCODE_PERMISSION: JSON.stringify(permissionsFor(checks)) }),
      mayRun: isPlainCheck,
      passes: [
        ...USUAL_VARIABLES,
        ...VARIABLES,
        ...variablesIn(config, /\{env:(\w+)\}/g),
        ...cloudVariablesFor(config),
      ],
      allows: "edit files in the worktree, and run the verify commands",
    }
  })
