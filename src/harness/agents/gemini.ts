import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { listOf, objectOf, textField } from "../../platform/plain-json.ts"
import { hooksEdit, inGroup, orlopHandlersIn } from "../edits/hooks.ts"
import { valueAt } from "../edits/json.ts"
import { mcpServersEdit, STORE_VARIABLES } from "../edits/mcp.ts"
import { additionalContext, HOOK_TIMEOUT_SECONDS, type HookProtocol } from "../hooks/protocol.ts"
import { destinationOf, isWithin } from "../install/disk.ts"
import { nativeShell } from "../platform.ts"
import { geminiHeadless } from "./gemini-headless.ts"
import type { Harness, Inspection } from "./harness.ts"

/** The lines that follow a command's output in what the model is shown. The exit code is left out when it is 0. */
const TRAILER = /^(?:Exit Code|Signal|Background PIDs|Process Group PGID): |^<\/untrusted_context>$/

export const geminiHooks: HookProtocol = {
  name: "gemini",
  events: [
    // Not SessionStart: its context goes in front of a headless prompt, and a resume then drops that whole message.
    { event: "BeforeAgent", moment: "start" },
    {
      event: "AfterTool",
      moment: "after_tool",
      matcher: "^(run_shell_command|read_file|read_many_files|replace|write_file)$",
    },
    // With the trigger `auto` it fires before every request, whether or not anything is then compressed.
    { event: "PreCompress", moment: "compact", matcher: "manual" },
  ],
  loads: { files: ["GEMINI.md"], imports: true },
  tellsAt: "after_tool",
  reply: additionalContext,
  resultOf: (response) => {
    const shown = textField(response, "llmContent")?.replace(/^<untrusted_context>\n/, "") ?? ""
    // It was cancelled, or is still running.
    if (!shown.startsWith("Output: ")) return { output: "", exitCode: undefined }
    const lines = shown.slice("Output: ".length).split("\n")
    const trailer = lines.splice(Math.max(1, lines.findLastIndex((line) => !TRAILER.test(line)) + 1)).join("\n")
    const exitCode = /^Exit Code: (-?\d+)/m.exec(trailer)?.[1] ?? (/^Signal: /m.test(trailer) ? 128 : 0)
    return { output: lines.join("\n").replace(/^\(empty\)$/, ""), exitCode: Number(exitCode) }
  },
}

/** By the longest rule that covers the folder. */
const isListedAsTrusted = ({ userFolder, here, machine, join, read }: Inspection) =>
  Effect.gen(function* () {
    const { dirname } = yield* Path
    const list = yield* read(machine.env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(userFolder, "trustedFolders.json"))
    const rules = yield* Effect.filter(Object.entries(objectOf(valueAt(list, []))), ([folder, level]) =>
      Effect.flatMap(destinationOf(level === "TRUST_PARENT" ? dirname(folder) : folder), (top) => isWithin(top, here)),
    )
    const level = rules.sort(([one], [other]) => other.length - one.length)[0]?.[1]
    return level === "TRUST_FOLDER" || level === "TRUST_PARENT"
  })

const obstacles = (inspection: Inspection) =>
  Effect.gen(function* () {
    const { folder, userFolder, here, machine, join, read, systemFolder } = inspection
    const { env } = machine
    const system = systemFolder({
      linux: "/etc/gemini-cli",
      mac: "/Library/Application Support/GeminiCli",
      windows: "C:\\ProgramData\\gemini-cli",
    })
    const shared = join(here, ".gemini", "settings.json")
    const weakestFirst = [
      env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH ?? join(system, "system-defaults.json"),
      join(userFolder, "settings.json"),
      shared,
      env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? join(system, "settings.json"),
    ]
    const files = yield* Effect.forEach(weakestFirst, (path) => Effect.map(read(path), (file) => ({ path, file })))
    const settings = (...key: ReadonlyArray<string>) =>
      files.map(({ path, file }) => ({ path, value: valueAt(file, key) })).filter(({ value }) => value !== undefined)

    // A repository cannot vouch for itself.
    const asksTrust =
      settings("security", "folderTrust", "enabled").findLast(({ path }) => path !== shared)?.value !== false
    const isTrusted =
      env.GEMINI_RESTRICTED_MODE !== "true" &&
      env.GEMINI_CLI_TRUST_WORKSPACE !== "false" &&
      (env.GEMINI_CLI_TRUST_WORKSPACE === "true" || !asksTrust || (yield* isListedAsTrusted(inspection)))
    const enabled = settings("hooksConfig", "enabled").at(-1)
    const names = orlopHandlersIn(yield* read(join(folder, "settings.json"))).map(
      ({ fields }) => fields.name ?? fields.command,
    )
    const disabling = settings("hooksConfig", "disabled").find(({ value }) =>
      listOf(value).some((name) => names.includes(name)),
    )
    return [
      !isTrusted &&
        `Gemini CLI runs no hook or MCP server in ${here} until you trust that folder: run /permissions in it`,
      enabled?.value === false && `${enabled.path} sets hooksConfig.enabled to false, so no hook runs`,
      disabling && `${disabling.path} lists Orlop's hook in hooksConfig.disabled, so it does not run`,
    ]
  })

export const gemini: Harness = {
  title: "Gemini CLI",
  aliases: ["gemini-cli"],
  transcripts: "gemini-cli",
  userFolder: (env) => `${env.GEMINI_CLI_HOME ?? "~"}/.gemini`,
  projectFolder: ".gemini",
  // Codex's folder. Gemini CLI reads it as well as its own, and warns at every start of each skill that is in both.
  skills: ({ root, userFolder, join }) => join(root ?? join(userFolder, ".."), ".agents", "skills"),
  instructions: "GEMINI.md",
  connections: ({ folder, machine, join }, launcher) => {
    const file = join(folder, "settings.json")
    const layout = { shell: nativeShell(machine.env), entry: inGroup(HOOK_TIMEOUT_SECONDS * 1000) }
    // A server gets no variable that looks like a secret, and on GitHub Actions next to none, unless it is named.
    const env = Object.fromEntries(STORE_VARIABLES.map((name) => [name, `\${${name}:-}`]))
    return Effect.succeed([
      { part: "hooks", file, edit: hooksEdit(geminiHooks, launcher, layout) },
      { part: "mcp", file, edit: mcpServersEdit(launcher, { env }) },
    ])
  },
  obstacles,
  headless: geminiHeadless,
}
