// Choosing agents, and finding their files on this machine.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { exists, Machine, resolvePath, StringOrNull } from "../platform/mod.ts"
import { AGENT_NAMES, DEFAULT_AGENT, harnesses } from "./agents/mod.ts"
import { onPath } from "./installation.ts"

export const Agent = Schema.Literal(...AGENT_NAMES)
export type Agent = typeof Agent.Type
export const agents: ReadonlyArray<Agent> = AGENT_NAMES

export const titleOf = (agent: Agent): string => harnesses[agent].title

/** An agent as a caller may name it. */
export const AgentChoice = Schema.Literal(...agents, ...agents.flatMap((agent) => harnesses[agent].aliases), "all")

export const InstallScope = Schema.Literal("global", "project")

/** One agent's files: the user's own, or with a `root`, those of a repository. */
export const Target = Schema.Struct({ agent: Agent, root: StringOrNull })
export type Target = typeof Target.Type

export const scopeOf = ({ root }: Target): typeof InstallScope.Type => (root === null ? "global" : "project")

export const isSameTarget = (one: Target, other: Target): boolean =>
  one.agent === other.agent && one.root === other.root

const userFolder = (agent: Agent) => Effect.flatMap(Machine, ({ env }) => resolvePath(harnesses[agent].userFolder(env)))

export const siteOf = Effect.fnUntraced(function* ({ agent, root }: Target) {
  const [{ join }, machine, own] = yield* Effect.all([Path, Machine, userFolder(agent)])
  const folder = root === null ? own : join(root, harnesses[agent].projectFolder)
  return { root, folder, userFolder: own, machine, join }
})

export const placesOf = (target: Target) =>
  Effect.map(siteOf(target), (site) => {
    const { skills, instructions } = harnesses[target.agent]
    return {
      skills: skills(site),
      instructions: site.root === null ? undefined : instructions && site.join(site.root, instructions),
    }
  })

/** The other agents that read the same folder of skills. */
export const sharersOf = (target: Target) =>
  Effect.filter(
    agents.flatMap((agent) => (agent === target.agent ? [] : { agent, root: target.root })),
    (other) => Effect.zipWith(placesOf(target), placesOf(other), (own, theirs) => own.skills === theirs.skills),
  )

/** The agents that have a settings folder or a program on this machine. */
export const agentsFound = Effect.filter(agents, (agent) =>
  Effect.zipWith(
    Effect.flatMap(userFolder(agent), exists),
    onPath(agent),
    (hasFolder, program) => hasFolder || Option.isSome(program),
  ),
)

/** The agents named; else those found; else the default. */
export const chooseAgents = (named: ReadonlyArray<typeof AgentChoice.Type>) => {
  const isNamed = (agent: Agent) => named.some((name) => ["all", agent, ...harnesses[agent].aliases].includes(name))
  return named.length > 0
    ? Effect.succeed(agents.filter(isNamed))
    : Effect.map(agentsFound, (found) => (found.length > 0 ? found : [DEFAULT_AGENT]))
}
