// What in Codex's own settings keeps it from Orlop. Trust is the user's to give, so it is only read here.

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { fitsGlob, listOf, objectOf, sha256 } from "../../platform/mod.ts"
import { type Handler, orlopHandlersIn } from "../edits/hooks.ts"
import { isStrictJson } from "../edits/json.ts"
import { STORE_VARIABLES } from "../edits/mcp.ts"
import { destinationOf } from "../install/disk.ts"
import { relayFoldersIn } from "../sandbox/folders.ts"
import { tomlIn } from "../toml.ts"
import { RELAY_SERVER } from "./codex-config.ts"
import type { Inspection } from "./harness.ts"

const DEFAULT_TIMEOUT_SECONDS = 600

const at = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => objectOf(inner)[key], value)

const snakeCase = (event: string): string => event.replace(/\B[A-Z]/g, "_$&").toLowerCase()

/** What Codex stores when a person trusts a hook: the hash of its settings, as JSON with the keys in order. */
const hashOf = ({ event, matcher, command, fields }: Handler): string => {
  const { async = false, statusMessage, timeout = DEFAULT_TIMEOUT_SECONDS, additionalContextLimit } = fields
  const hook = { additionalContextLimit, async, command, statusMessage, timeout, type: "command" }
  return `sha256:${sha256(JSON.stringify({ event_name: snakeCase(event), hooks: [hook], matcher }))}`
}

const HOOK_FAULTS = {
  untrusted: "until you trust them",
  modified: "until you trust them again, since they have changed",
  disabled: "while they are turned off",
}

const hookObstacles = (file: string, handlers: ReadonlyArray<Handler>, states: unknown): ReadonlyArray<string> => {
  const faultOf = (handler: Handler) => {
    const { enabled, trusted_hash } = objectOf(
      at(states, [file, snakeCase(handler.event), ...handler.position].join(":")),
    )
    if (enabled === false) return "disabled"
    return trusted_hash === undefined ? "untrusted" : trusted_hash === hashOf(handler) ? undefined : "modified"
  }
  return Object.entries(HOOK_FAULTS).flatMap(([fault, until]) => {
    const events = handlers.filter((handler) => faultOf(handler) === fault).map(({ event }) => event)
    return events.length > 0 ? `Codex skips Orlop's hooks (${events.join(", ")}) ${until}: run /hooks in Codex` : []
  })
}

/** Whether `shell_environment_policy` lets a variable through to the agent's commands. */
const reachesShell = (policy: unknown, name: string): boolean => {
  const { inherit = "all", exclude, include_only, ignore_default_excludes } = objectOf(policy)
  const isAmong = (patterns: unknown) => listOf(patterns).some((each) => fitsGlob(name, String(each).toUpperCase()))
  const isDropped = isAmong(exclude) || (ignore_default_excludes === false && /KEY|SECRET|TOKEN/.test(name))
  const isThere = at(policy, "set", name) !== undefined || (inherit === "all" && !isDropped)
  return isThere && (listOf(include_only).length === 0 || isAmong(include_only))
}

const variableObstacles = (env: Environment, policy: unknown, server: unknown) => {
  const inUse = STORE_VARIABLES.filter((name) => env[name] !== undefined)
  const fromShell = inUse.filter((name) => !reachesShell(policy, name))
  const fromServer = inUse.filter(
    (name) => !listOf(at(server, "env_vars")).includes(name) && at(server, "env", name) === undefined,
  )
  return [
    fromShell.length > 0 &&
      `shell_environment_policy in config.toml keeps ${fromShell.join(", ")} from Codex's commands`,
    server !== undefined &&
      fromServer.length > 0 &&
      `the MCP server does not get ${fromServer.join(", ")}: add to env_vars of mcp_servers.orlop in config.toml`,
  ]
}

type SettingAt = (...keys: ReadonlyArray<string>) => { readonly path: string; readonly value: unknown } | undefined

/** What keeps the sandbox from the relay, or lets it past. */
const sandboxObstacles = (setting: SettingAt, { root, machine: { home }, join }: Inspection) => {
  const { requests } = relayFoldersIn(home, join)
  const profile = setting("default_permissions")
  const roots = setting("sandbox_workspace_write", "writable_roots")
  const relay = setting("mcp_servers", RELAY_SERVER)
  if (/danger-full-access$/.test(String((profile ?? setting("sandbox_mode"))?.value))) return []
  const tooWide = listOf(roots?.value).find((folder) => join(home, "/").startsWith(join(String(folder), "/")))

  const causeOf = () => {
    if (relay === undefined)
      return root !== null && `your own settings lack the relay: run ${command`setup --agent codex`}`
    if (at(relay.value, "enabled") === false) return `${relay.path} turns mcp_servers.${RELAY_SERVER} off`
    if (profile === undefined)
      return roots && !listOf(roots.value).includes(requests) && `writable_roots in ${roots.path} lacks ${requests}`
    const access = setting("permissions", String(profile.value), "filesystem", requests)?.value
    return (
      access !== "write" && `${profile.path} sets default_permissions, and that profile has to let it write ${requests}`
    )
  }
  const cause = causeOf()
  return [
    cause && `Codex's sandbox cannot reach the store: ${cause}`,
    Boolean(tooWide) &&
      `writable_roots in ${roots?.path} has ${tooWide}, so an agent can change what Orlop runs outside the sandbox; take it out`,
  ]
}

export const codexObstacles = Effect.fnUntraced(function* (inspection: Inspection) {
  const { root, userFolder, here, mainWorktree, machine, join, read, systemFolder } = inspection
  const readToml = (path: string) =>
    Effect.map(read(path), ({ text = "" }) => ({ path, table: Either.getOrUndefined(tomlIn(text)) }))
  const system = systemFolder({ linux: "/etc/codex", mac: "/etc/codex", windows: "C:\\ProgramData\\OpenAI\\Codex" })
  const required = yield* readToml(join(system, "requirements.toml"))
  const own = yield* readToml(join(userFolder, "config.toml"))
  if (own.table === undefined) return [`${own.path} is not valid TOML, so Codex does not start`]
  const trustOf = (folder: string) => at(own.table, "projects", folder, "trust_level")
  const isTrusted = (trustOf(here) ?? trustOf(mainWorktree)) === "trusted"
  const shared = isTrusted ? [yield* readToml(join(here, ".codex", "config.toml"))] : []
  const weakestFirst = [yield* readToml(join(system, "config.toml")), own, ...shared]
  const setting = (...keys: ReadonlyArray<string>) =>
    weakestFirst
      .map(({ path, table }) => ({ path, value: at(table, ...keys) }))
      .findLast(({ value }) => value !== undefined)

  // In a linked worktree, Codex runs the hooks of the main one.
  const file = join(root === null ? yield* destinationOf(userFolder) : join(mainWorktree, ".codex"), "hooks.json")
  const hooks = yield* read(file)
  const handlers = orlopHandlersIn(hooks)
  const feature = setting("features", "hooks") ?? setting("features", "codex_hooks")
  return [
    root !== null &&
      !isTrusted &&
      `Codex reads nothing in .codex until you trust ${here}, which it asks when you start it there`,
    feature?.value === false && `${feature.path} turns the hooks feature off, so no hook runs`,
    at(required.table, "allow_managed_hooks_only") === true &&
      `${required.path} sets allow_managed_hooks_only, so Orlop's hooks do not run`,
    root !== null &&
      here !== mainWorktree &&
      handlers.length === 0 &&
      `Codex takes a worktree's hooks from ${file}, which has none of Orlop's`,
    handlers.length > 0 &&
      !isStrictJson(hooks.text ?? "") &&
      `Codex ignores ${file}, since it takes no comment, trailing comma or byte-order mark there`,
    ...hookObstacles(file, handlers, at(own.table, "hooks", "state")),
    ...sandboxObstacles(setting, inspection),
    ...variableObstacles(
      machine.env,
      setting("shell_environment_policy")?.value,
      setting("mcp_servers", "orlop")?.value,
    ),
  ]
})
