import * as Effect from "effect/Effect"
import { hooksEdit } from "../edits/hooks.ts"
import { mcpServersEdit } from "../edits/mcp.ts"
import { HOOK_TIMEOUT_SECONDS, type HookProtocol } from "../hooks/protocol.ts"
import { nativeShell } from "../platform.ts"
import type { Harness } from "./harness.ts"

export const cursorHooks: HookProtocol = {
  name: "cursor",
  events: [
    { event: "sessionStart", moment: "start" },
    { event: "postToolUse", moment: "after_tool", matcher: "Shell|Read|Write" },
    { event: "postToolUseFailure", moment: "tool_failed", matcher: "Shell" },
    { event: "preCompact", moment: "compact" },
  ],
  loads: { files: ["AGENTS.md"] },
  tellsAt: "after_tool",
  reply: (context) => ({ additional_context: context }),
  // It also runs the hooks that were set up for Claude Code.
  ownField: "cursor_version",
}

export const cursor: Harness = {
  title: "Cursor",
  aliases: [],
  userFolder: () => "~/.cursor",
  projectFolder: ".cursor",
  skills: ({ folder, join }) => join(folder, "skills"),
  instructions: "AGENTS.md",
  connections: ({ root, folder, machine, join }, launcher) =>
    Effect.succeed([
      {
        part: "hooks",
        file: join(folder, "hooks.json"),
        edit: hooksEdit(cursorHooks, launcher, {
          shell: nativeShell(machine.env),
          version: 1,
          entry: (command, matcher) => ({ command, matcher, timeout: HOOK_TIMEOUT_SECONDS }),
        }),
      },
      {
        part: "mcp",
        file: join(folder, "mcp.json"),
        // Cursor may start a server of the user's own in the home folder.
        edit: mcpServersEdit(launcher, { flags: root === null ? ["--folder", `\${workspaceFolder}`] : [] }),
      },
    ]),
}
