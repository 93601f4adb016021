import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { commandsOf } from "../../src/harness/agents/headless-parts.ts"
import { layerHeadlessAgents } from "../../src/harness/mod.ts"
import { HeadlessAgents } from "../../src/run/mod.ts"
import { onMachine, put } from "../trace/fixtures.ts"

const agents = Effect.provide(HeadlessAgents, layerHeadlessAgents)

const passes = (agent, name) =>
  agent.passes.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each))

describe("agents that run by name", () => {
  it.effect(
    "are found by their aliases, and get no parent's session and no cloud that they do not use",
    onMachine(function* () {
      const { names, find } = yield* agents
      expect(names).toEqual(["claude", "codex", "opencode", "gemini"])
      expect([find("Claude-Code"), find("gemini-cli"), find("cursor")]).toEqual([
        find("claude"),
        find("gemini"),
        undefined,
      ])
      const withheld = [
        ...[
          "CLAUDECODE",
          "CLAUDE_CODE_SESSION_ID",
          "CLAUDE_CODE_SKIP_PROMPT_HISTORY",
          "CODEX_THREAD_ID",
          "CODEX_SANDBOX",
        ],
        ...["OPENCODE", "OPENCODE_SESSION_ID", "OPENCODE_PERMISSION", "GEMINI_CLI", "GEMINI_SESSION_ID"],
        ...["AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "SSH_AUTH_SOCK"],
      ]
      for (const name of names) expect(withheld.filter((each) => passes(find(name), each))).toEqual([])
    }),
  )

  it.effect(
    "get the variables that their own settings need",
    onMachine(function* ({ env }) {
      put(join(env.CLAUDE_CONFIG_DIR, "settings.json"), '{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1" } }')
      put(
        join(env.CODEX_HOME, "config.toml"),
        '\uFEFF[model_providers.own]\r\nenv_key = \'OWN_KEY\'\r\nenv_http_headers = { "X-Team" = "OWN_TEAM" }\r\n',
      )
      put(join(env.HOME, ".config/opencode/opencode.jsonc"), '{ "apiKey": "{env:OTHER_KEY}" }')
      const { find } = yield* agents
      const given = (name) =>
        ["AWS_PROFILE", "OWN_KEY", "OWN_TEAM", "OTHER_KEY"].filter((each) => passes(find(name), each))
      expect(["claude", "codex", "opencode"].map(given)).toEqual([
        ["AWS_PROFILE"],
        ["OWN_KEY", "OWN_TEAM"],
        ["OTHER_KEY"],
      ])
    }),
  )

  it("are allowed each command of a plain check", () => {
    expect(commandsOf(["npm run build && npm test\r\n", "cd web; pytest -k 'a or b'", "npm test"])).toEqual([
      "npm run build",
      "npm test",
      "cd web",
      "pytest -k 'a or b'",
    ])
  })

  it.each([
    "*",
    "rm ?",
    "npm:*",
    "a), Bash(b",
    "a,b",
    "cat x | sh",
    "a > b",
    "a $B",
    "a `b`",
    "a\\",
    "a 'b; sh; c'",
    "a &",
    "",
  ])("are allowed nothing by the check %j", (check) => expect(commandsOf([check])).toEqual([]))
})
