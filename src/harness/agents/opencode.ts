import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { exists } from "../../platform/mod.ts"
import { pluginEdit } from "../edits/hooks.ts"
import { mcpLocalEdit } from "../edits/mcp.ts"
import type { HookProtocol } from "../hooks/protocol.ts"
import { asset } from "../installation.ts"
import type { Harness } from "./harness.ts"
import { opencodeHeadless } from "./opencode-headless.ts"

/** OpenCode has plugins in place of hooks. Orlop's, `assets/opencode-plugin.js`, sends these in Claude Code's shape. */
export const opencodeHooks: HookProtocol = {
  name: "opencode",
  events: [
    { event: "SessionStart", moment: "start" },
    { event: "PreToolUse", moment: "before_tool" },
    { event: "PostToolUse", moment: "after_tool" },
  ],
  loads: { files: ["AGENTS.md", "CLAUDE.md"], firstOnly: true },
  tellsAt: "after_tool",
  reply: (context) => ({ context }),
  forgetsBriefing: true,
}

export const opencode: Harness = {
  title: "OpenCode",
  aliases: [],
  transcripts: "opencode",
  userFolder: (env) => `${env.XDG_CONFIG_HOME ?? "~/.config"}/opencode`,
  projectFolder: ".opencode",
  skills: ({ folder, join }) => join(folder, "skills"),
  connections: ({ root, folder, join }, launcher) =>
    Effect.gen(function* () {
      const plugin = yield* (yield* FileSystem)
        .readFileString(yield* asset("opencode-plugin.js"))
        .pipe(Effect.mapError(ioFailed("read the OpenCode plugin")))
      const config = join(root ?? folder, "opencode.json")
      return [
        { part: "hooks", file: join(folder, "plugins", "orlop.js"), edit: pluginEdit(plugin, launcher) },
        { part: "mcp", file: (yield* exists(`${config}c`)) ? `${config}c` : config, edit: mcpLocalEdit(launcher) },
      ]
    }),
  obstacles: ({ machine }) =>
    Effect.succeed(
      /^(1|true)$/i.test(machine.env.OPENCODE_PURE ?? "") ? ["OPENCODE_PURE is set, so no plugin runs"] : [],
    ),
  headless: opencodeHeadless,
}
