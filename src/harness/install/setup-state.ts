import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { skillStatuses } from "../skills/install.ts"
import type { Skill } from "../skills/skill.ts"
import { Agent, InstallScope, scopeOf, sharersOf, type Target } from "../targets.ts"
import { isHooked, Wiring, wiringsOf } from "./wiring.ts"

const Ids = Schema.Array(Schema.String)

export const Standing = Schema.Struct({
  agent: Agent,
  scope: InstallScope,
  hooks: Wiring,
  mcp: Wiring,
  /** Those two, and whatever else setup connects for this agent. */
  connections: Schema.Array(Wiring),
  skills: Schema.Struct({ installed: Ids, missing: Ids, outdated: Ids, modified: Ids }),
})
export type Standing = typeof Standing.Type

const standingAt = (target: Target, skills: ReadonlyArray<Skill>) =>
  Effect.gen(function* () {
    const statuses = yield* skillStatuses(target, skills)
    const idsOf = (wanted: string) => statuses.filter(({ state }) => state === wanted).map(({ id }) => id)
    const connections = yield* wiringsOf(target)
    const partOf = (part: Wiring["part"]): Wiring =>
      connections.find((each) => each.part === part) ?? { part, path: "", state: "missing" }
    const standing: Standing = {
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
      },
    }
    return standing
  })

const hasOrlop = ({ hooks, skills }: Standing): boolean =>
  hooks.state === "installed" ||
  hooks.state === "outdated" ||
  skills.installed.length + skills.outdated.length + skills.modified.length > 0

/** Skills in a shared folder may be there only for another agent. */
export const isSetUp = (standing: Standing, root: string | undefined) =>
  Effect.gen(function* () {
    const target = { agent: standing.agent, root: standing.scope === "project" ? (root ?? null) : null }
    return (
      hasOrlop(standing) && ((yield* isHooked(target)) || !(yield* Effect.exists(yield* sharersOf(target), isHooked)))
    )
  })

/** How far an agent is set up in each scope that has anything of Orlop's, else in the user's own. */
export const standingsOf = (agent: Agent, root: string | undefined, skills: ReadonlyArray<Skill>) =>
  Effect.gen(function* () {
    const own = yield* standingAt({ agent, root: null }, skills)
    const shared = root === undefined ? undefined : yield* standingAt({ agent, root }, skills)
    // A home folder that is a repository has the same files in both scopes.
    if (!shared || !(yield* isSetUp(shared, root)) || shared.hooks.path === own.hooks.path) return [own]
    return (yield* isSetUp(own, root)) || own.hooks.state === "unreadable" ? [own, shared] : [shared]
  })

export const needsSetup = ({ connections, skills }: Standing): boolean =>
  connections.some(({ part, state }) => (part === "mcp" ? state === "outdated" : state !== "installed")) ||
  skills.missing.length + skills.outdated.length > 0

export const standingText = (standing: Standing): string => {
  const { hooks, mcp, connections, skills } = standing
  if (!hasOrlop(standing) && hooks.state === "missing") return "not set up"
  const counts = Object.entries(skills).flatMap(([state, ids]) => (ids.length > 0 ? `${ids.length} ${state}` : []))
  const server = mcp.state === "installed" || mcp.state === "outdated" ? `; MCP server ${mcp.state}` : ""
  const parts = new Set(connections.flatMap(({ part, state }) => (part === "mcp" ? [] : `${part} ${state}`)))
  return `${[...parts].join("; ")}; skills ${counts.join(", ")}${server}`
}
