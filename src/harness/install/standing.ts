import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Agent, InstallScope, scopeOf, type Target } from "../agents.ts"
import { skillStatuses } from "../skills/install.ts"
import type { Skill } from "../skills/skill.ts"
import { stateOf, WireState } from "./wiring.ts"

const Wiring = Schema.Struct({ path: Schema.String, state: WireState, problem: Schema.optional(Schema.String) })
const Ids = Schema.Array(Schema.String)

export const Standing = Schema.Struct({
  agent: Agent,
  scope: InstallScope,
  hooks: Wiring,
  mcp: Wiring,
  skills: Schema.Struct({ installed: Ids, missing: Ids, outdated: Ids, modified: Ids }),
})
export type Standing = typeof Standing.Type

const standingAt = (target: Target, skills: ReadonlyArray<Skill>) =>
  Effect.gen(function* () {
    const statuses = yield* skillStatuses(target, skills)
    const idsOf = (wanted: string) => statuses.filter(({ state }) => state === wanted).map(({ id }) => id)
    const standing: Standing = {
      agent: target.agent,
      scope: scopeOf(target),
      hooks: yield* stateOf(target, "hooks"),
      mcp: yield* stateOf(target, "mcp"),
      skills: {
        installed: idsOf("installed"),
        missing: idsOf("missing"),
        outdated: idsOf("outdated"),
        modified: idsOf("modified"),
      },
    }
    return standing
  })

export const hasOrlop = ({ hooks, skills }: Standing): boolean =>
  hooks.state === "installed" ||
  hooks.state === "outdated" ||
  skills.installed.length + skills.outdated.length + skills.modified.length > 0

/** How far an agent is set up in each scope that has anything of Orlop's, else in the user's own. */
export const standingsOf = (agent: Agent, root: string | undefined, skills: ReadonlyArray<Skill>) =>
  Effect.gen(function* () {
    const own = yield* standingAt({ agent, root: null }, skills)
    const shared = root === undefined ? undefined : yield* standingAt({ agent, root }, skills)
    // A home folder that is a repository has the same files in both scopes.
    if (!shared || !hasOrlop(shared) || shared.hooks.path === own.hooks.path) return [own]
    return hasOrlop(own) || own.hooks.state === "unreadable" ? [own, shared] : [shared]
  })

export const needsSetup = ({ hooks, mcp, skills }: Standing): boolean =>
  hooks.state !== "installed" || mcp.state === "outdated" || skills.missing.length + skills.outdated.length > 0

export const standingText = (standing: Standing): string => {
  const { hooks, mcp, skills } = standing
  if (!hasOrlop(standing) && hooks.state === "missing") return "not set up"
  const counts = Object.entries(skills).flatMap(([state, ids]) => (ids.length > 0 ? `${ids.length} ${state}` : []))
  const server = mcp.state === "installed" || mcp.state === "outdated" ? `; MCP server ${mcp.state}` : ""
  return `hooks ${hooks.state}; skills ${counts.join(", ")}${server}`
}
