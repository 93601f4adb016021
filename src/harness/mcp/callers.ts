// Who makes a call over stdio, and where. A connection starts outside the agent's shell and sandbox, in a folder of the
// client's choosing, so neither can be taken from this process alone.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { accessOf, command, type Description, NeedsOperator } from "../../contract/mod.ts"
import { Machine, resolvePath } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import type { McpCaller } from "../agents/harness.ts"
import { harnesses } from "../agents/mod.ts"

/** The agent that a call's `_meta` names, if it names one. */
export const mcpCallerIn = (meta: unknown): McpCaller | undefined =>
  Object.values(harnesses).flatMap(({ mcpCaller }) => mcpCaller?.(meta) ?? [])[0]

export class NoWorkspace extends NeedsOperator("no_workspace") {}

/** The caller that Orlop would have if it had been started in another folder, or with more variables. */
const callerOn = (machine: Machine["Type"]) =>
  Caller.pipe(Effect.provide(Caller.layer({ via: "mcp" })), Effect.provideService(Machine, machine))

/** Runs a call under the actor and session that the same agent's shell has, where the call says which that is. */
export const asAgent =
  (agent: McpCaller | undefined) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.gen(function* () {
      if (!agent) return yield* effect
      const [machine, connection] = yield* Effect.all([Machine, Caller])
      const shell = yield* callerOn({ ...machine, env: { ...machine.env, ...agent.variables } })
      return yield* Effect.provideService(effect, Caller, {
        ...connection,
        ...(shell.actor.named && { actor: shell.actor, session: shell.session }),
        via: agent.isSandboxed ? "sandbox" : connection.via,
      })
    })

export interface AgentFolder {
  readonly folder: string
  /** Why no project can be told from it, if none can. */
  readonly doubt: string | undefined
}

/** The folder that was named, else the current one. Clients start a global server in the home folder or above it. */
export const agentFolderAt = Effect.fnUntraced(function* (
  named: string | undefined,
): Effect.fn.Return<AgentFolder, never, Machine | FileSystem | Path> {
  const [{ cwd, userHome }, fs, { relative }] = yield* Effect.all([Machine, FileSystem, Path])
  const real = (path: string) => Effect.orElseSucceed(fs.realPath(path), () => undefined)
  const folder = yield* real(named?.trim() ? yield* resolvePath(named) : cwd)
  if (folder === undefined) return { folder: cwd, doubt: `was given the folder ${named}, which does not exist` }
  const holdsHome = !relative(folder, (yield* real(userHome)) ?? userHome).startsWith("..")
  return { folder, doubt: holdsHome ? `was started in ${folder}, which is not a project's folder` : undefined }
})

export const inAgentFolder =
  ({ folder }: AgentFolder) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.gen(function* () {
      const machine = { ...(yield* Machine), cwd: folder }
      const { repository } = yield* callerOn(machine)
      return yield* effect.pipe(
        Effect.updateService(Caller, (caller) => ({ ...caller, repository })),
        Effect.provideService(Machine, machine),
      )
    })

export const requireAgentFolder = (
  { doubt }: AgentFolder,
  operation: Description,
): Effect.Effect<void, NoWorkspace, Caller> =>
  Effect.flatMap(Caller, ({ project }) =>
    doubt === undefined || project !== undefined || accessOf(operation).reach !== "project"
      ? Effect.void
      : new NoWorkspace({
          message: `the MCP server ${doubt}, and will not guess a project; a person should give it --folder or --project`,
          hint: command`setup --mcp`,
        }),
  )
