// The agents that Orlop can be set up in, and where each keeps its files.

import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Machine, resolvePath } from "../project/mod.ts"
import { HOOK_HARNESSES } from "./hooks/mod.ts"
import { exists } from "./install/disk.ts"
import { onPath } from "./installation.ts"

export const Agent = Schema.Literal(...HOOK_HARNESSES)
export type Agent = typeof Agent.Type
export const agents: ReadonlyArray<Agent> = Agent.literals

export const agentTitles: Readonly<Record<Agent, string>> = {
  claude: "Claude Code",
  codex: "Codex",
  cursor: "Cursor",
  opencode: "OpenCode",
}

/** An agent as a caller may name it. */
export const AgentChoice = Schema.Literal(...agents, "claude-code", "all")

export const InstallScope = Schema.Literal("global", "project")

/** One agent's files: the user's own, or with a `root`, those of a repository. */
export const Target = Schema.Struct({ agent: Agent, root: Schema.NullOr(Schema.String) })
export type Target = typeof Target.Type

export const scopeOf = ({ root }: Target): typeof InstallScope.Type => (root === null ? "global" : "project")

export const isSameTarget = (one: Target, other: Target): boolean =>
  one.agent === other.agent && one.root === other.root

export interface Places {
  readonly hooks: string
  readonly mcp: string
  readonly skills: string
  readonly instructions: string | undefined
}

type Here<A> = Effect.Effect<A, never, Machine | FileSystem | Path>

const userFolder = (agent: Agent): Here<string> =>
  Effect.flatMap(Machine, ({ env }) =>
    resolvePath(
      {
        // Transcripts may be read from several folders; the first is the one that Claude Code uses.
        claude: env.CLAUDE_CONFIG_DIR?.split(",")[0]?.trim() || "~/.claude",
        codex: env.CODEX_HOME ?? "~/.codex",
        cursor: "~/.cursor",
        opencode: `${env.XDG_CONFIG_HOME ?? "~/.config"}/opencode`,
      }[agent],
    ),
  )

export const placesOf = ({ agent, root }: Target): Here<Places> =>
  Effect.gen(function* () {
    const { join } = yield* Path
    const { env, userHome } = yield* Machine
    const folder = root === null ? yield* userFolder(agent) : join(root, `.${agent}`)
    const skills = join(folder, "skills")
    const inRoot = (name: string) => (root === null ? undefined : join(root, name))
    switch (agent) {
      case "claude": {
        const mcp = inRoot(".mcp.json") ?? join(env.CLAUDE_CONFIG_DIR ? folder : userHome, ".claude.json")
        return { hooks: join(folder, "settings.json"), mcp, skills, instructions: inRoot("CLAUDE.md") }
      }
      case "codex":
        return {
          hooks: join(folder, "hooks.json"),
          mcp: join(folder, "config.toml"),
          skills: join(root ?? userHome, ".agents", "skills"),
          instructions: inRoot("AGENTS.md"),
        }
      case "cursor":
        return {
          hooks: join(folder, "hooks.json"),
          mcp: join(folder, "mcp.json"),
          skills,
          instructions: inRoot("AGENTS.md"),
        }
      case "opencode": {
        const config = join(root ?? folder, "opencode.json")
        const mcp = (yield* exists(`${config}c`)) ? `${config}c` : config
        return { hooks: join(folder, "plugins", "orlop.js"), mcp, skills, instructions: undefined }
      }
    }
  })

/** The agents that have a settings folder or a program on this machine. */
export const agentsFound: Here<ReadonlyArray<Agent>> = Effect.filter(agents, (agent) =>
  Effect.zipWith(
    Effect.flatMap(userFolder(agent), exists),
    onPath(agent),
    (hasFolder, program) => hasFolder || Option.isSome(program),
  ),
)

/** The agents named; else those found; else Claude Code. */
export const chooseAgents = (named: ReadonlyArray<typeof AgentChoice.Type>): Here<ReadonlyArray<Agent>> => {
  const isNamed = (agent: Agent) => named.some((name) => name === "all" || name.replace("-code", "") === agent)
  return named.length > 0
    ? Effect.succeed(agents.filter(isNamed))
    : Effect.map(agentsFound, (found) => (found.length > 0 ? found : ["claude"]))
}
