import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { Strings } from "../../platform/mod.ts"
import { skillStatuses } from "../skills/install.ts"
import type { Skill } from "../skills/skill.ts"
import { Agent, InstallScope, scopeOf, sharersOf, type Target } from "../targets.ts"
import { isHooked, isPresent, Wiring, wiringsOf } from "./wiring.ts"

export const SetupState = Schema.Struct({
  agent: Agent,
  scope: InstallScope,
  hooks: Wiring,
  mcp: Wiring,
  /** Those two, and whatever else setup connects for this agent. */
  connections: Schema.Array(Wiring),
  skills: Schema.Struct({
    installed: Strings,
    missing: Strings,
    outdated: Strings,
    modified: Strings,
    retired: Strings,
  }),
})
export type SetupState = typeof SetupState.Type

const setupStateAt = Effect.fnUntraced(function* (target: Target, skills: ReadonlyArray<Skill>) {
  const statuses = yield* skillStatuses(target, skills)
  const idsOf = (wanted: string) => statuses.filter(({ state }) => state === wanted).map(({ id }) => id)
  const connections = yield* wiringsOf(target)
  const partOf = (part: Wiring["part"]): Wiring =>
    connections.find((each) => each.part === part) ?? { part, path: "", state: "missing" }
  return {
    agent: target.agent,
    scope: scopeOf(target),
    hooks: partOf("hooks"),
    mcp: partOf("mcp"),
    connections,
    skills: {
      installed: idsOf("installed"),
      missing: idsOf("missing"),
      outdated: idsOf("outdated"),
      modified: idsOf("modified"),
      retired: idsOf("retired"),
    },
  } satisfies SetupState
})

const hasOrlop = ({ hooks, skills }: SetupState): boolean =>
  isPresent(hooks) || [skills.installed, skills.outdated, skills.modified, skills.retired].flat().length > 0

/** Skills in a shared folder may be there only for another agent. */
export const isSetUp = Effect.fnUntraced(function* (setup: SetupState, root: string | undefined) {
  const target = { agent: setup.agent, root: setup.scope === "project" ? (root ?? null) : null }
  return hasOrlop(setup) && ((yield* isHooked(target)) || !(yield* Effect.exists(yield* sharersOf(target), isHooked)))
})

/** How far an agent is set up in each scope that has anything of Orlop's, else in the user's own. */
export const setupStatesOf = Effect.fnUntraced(function* (
  agent: Agent,
  root: string | undefined,
  skills: ReadonlyArray<Skill>,
) {
  const own = yield* setupStateAt({ agent, root: null }, skills)
  const shared = root === undefined ? undefined : yield* setupStateAt({ agent, root }, skills)
  // A home folder that is a repository has the same files in both scopes.
  if (!shared || !(yield* isSetUp(shared, root)) || shared.hooks.path === own.hooks.path) return [own]
  return (yield* isSetUp(own, root)) || own.hooks.state === "unreadable" ? [own, shared] : [shared]
})

const needsConnecting = ({ connections }: SetupState): boolean =>
  connections.some(({ part, state }) => (part === "mcp" ? state === "outdated" : state !== "installed"))

export const needsSetup = (setup: SetupState): boolean =>
  needsConnecting(setup) || [setup.skills.missing, setup.skills.outdated, setup.skills.retired].flat().length > 0

const partsText = (setup: SetupState): string => {
  const { hooks, mcp, connections, skills } = setup
  if (!hasOrlop(setup) && hooks.state === "missing") return "not set up"
  const counts = Object.entries(skills).flatMap(([state, ids]) => (ids.length > 0 ? `${ids.length} ${state}` : []))
  const server = isPresent(mcp) ? `; MCP server ${mcp.state}` : ""
  const parts = new Set(connections.flatMap(({ part, state }) => (part === "mcp" ? [] : `${part} ${state}`)))
  return `${[...parts].join("; ")}; skills ${counts.join(", ")}${server}`
}

export const setupText = (setup: SetupState): string =>
  partsText(setup) + (setup.scope === "project" ? " (this repository)" : "")

export const mendingCommand = (setup: SetupState): string => {
  const flags = ["--agent", setup.agent, ...(setup.scope === "project" ? ["--scope", "project"] : [])]
  return setup.skills.retired.length > 0 && !needsConnecting(setup)
    ? command`skills update ${flags}`
    : command`setup ${flags}`
}
