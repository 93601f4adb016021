import * as Effect from "effect/Effect"
import { hooksEdit } from "../edits/hooks.ts"
import { isStrictJson, valueAt } from "../edits/json.ts"
import { mcpServersEdit } from "../edits/mcp.ts"
import { additionalContext, type HookProtocol } from "../hooks/protocol.ts"
import { claudeHeadless } from "./claude-headless.ts"
import type { Harness, Inspection } from "./harness.ts"

export const claudeHooks: HookProtocol = {
  name: "claude",
  events: [
    { event: "SessionStart", moment: "start" },
    { event: "PreToolUse", moment: "before_tool", matcher: "Read|Write|Edit|MultiEdit|NotebookEdit|Bash" },
    { event: "PostToolUse", moment: "after_tool", matcher: "Bash" },
    { event: "PostToolUseFailure", moment: "tool_failed", matcher: "Bash|Skill|Task|Agent|mcp__.*" },
    // Only for a notice: context here costs a turn, whose text would replace the answer of `claude -p`.
    { event: "Stop", moment: "turn_end" },
  ],
  loads: { files: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], imports: true },
  tellsAt: "before_tool",
  reply: additionalContext,
  notice: { reply: (systemMessage) => ({ systemMessage }), transcripts: "claude-code" },
  // A command that fails is another event.
  resultOf: (_, usual) => ({ ...usual, exitCode: usual.exitCode ?? 0 }),
}

const obstacles = ({ folder, userFolder, here, machine, join, read, systemFolder }: Inspection) =>
  Effect.gen(function* () {
    const system = systemFolder({
      linux: "/etc/claude-code",
      mac: "/Library/Application Support/ClaudeCode",
      windows: "C:\\Program Files\\ClaudeCode",
    })
    const managed = join(system, "managed-settings.json")
    const weakestFirst = [
      join(userFolder, "settings.json"),
      join(here, ".claude", "settings.json"),
      join(here, ".claude", "settings.local.json"),
      managed,
    ]
    const files = yield* Effect.forEach(weakestFirst, (path) => Effect.map(read(path), (file) => ({ path, file })))
    const ignored = files.filter(({ file: { text } }) => text?.trim() && !isStrictJson(text.trim()))
    const setting = (...key: ReadonlyArray<string>) =>
      files
        .filter((each) => !ignored.includes(each))
        .map(({ path, file }) => ({ path, value: valueAt(file, key) }))
        .findLast(({ value }) => value !== undefined)
    const [off, onlyManaged, home] = [
      setting("disableAllHooks"),
      setting("allowManagedHooksOnly"),
      setting("env", "ORLOP_HOME"),
    ]
    const own = join(folder, "settings.json")
    return [
      ignored.some(({ path }) => path === own) &&
        `Claude Code ignores ${own}, since it takes no comment or trailing comma there`,
      off?.value === true && `${off.path} sets disableAllHooks, so no hook runs`,
      onlyManaged?.value === true &&
        onlyManaged.path === managed &&
        `${managed} sets allowManagedHooksOnly, so Orlop's hooks do not run`,
      home &&
        ![machine.home, machine.env.ORLOP_HOME].includes(String(home.value)) &&
        `${home.path} sets ORLOP_HOME to ${home.value}, so Claude Code uses another store than ${machine.home}`,
    ]
  })

export const claude: Harness = {
  title: "Claude Code",
  aliases: ["claude-code"],
  transcripts: "claude-code",
  // Transcripts may be read from several folders; the first is the one that Claude Code uses.
  userFolder: (env) => env.CLAUDE_CONFIG_DIR?.split(",")[0]?.trim() || "~/.claude",
  projectFolder: ".claude",
  skills: ({ folder, join }) => join(folder, "skills"),
  instructions: "CLAUDE.md",
  connections: ({ root, folder, machine, join }, launcher) => {
    const ownServers = join(machine.env.CLAUDE_CONFIG_DIR ? folder : machine.userHome, ".claude.json")
    return Effect.succeed([
      { part: "hooks", file: join(folder, "settings.json"), edit: hooksEdit(claudeHooks, launcher) },
      { part: "mcp", file: root === null ? ownServers : join(root, ".mcp.json"), edit: mcpServersEdit(launcher) },
    ])
  },
  obstacles,
  headless: claudeHeadless,
}
