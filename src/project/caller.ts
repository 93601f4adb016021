import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { flow } from "effect/Function"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { CallerIsAgent } from "../contract/mod.ts"
import { type Environment, Machine } from "../platform/mod.ts"
import { AGENT_SESSIONS, isAgentOn } from "./agent-sessions.ts"
import { noteCheckout } from "./checkouts.ts"
import type { Repository } from "./repository.ts"

export const Actor = Schema.Struct({
  name: Schema.String,
  /** False for the local user, who may be any of several agents that gave no name. */
  named: Schema.Boolean,
  /** Several agents may be calling under this name, though they may act for no other. */
  shared: Schema.optional(Schema.Boolean),
  source: Schema.String,
})
export type Actor = typeof Actor.Type

const harnessSession = (env: Environment) =>
  Object.entries(AGENT_SESSIONS).flatMap(([harness, { variable, parentVariable = variable }]) => {
    const id = env[variable]
    return id === undefined ? [] : [{ id, sessionId: env[parentVariable] ?? id, variable, harness }]
  })[0]

const actorIn = (env: Environment, userName: string): Actor => {
  const name = env.ORLOP_ACTOR?.trim()
  if (name) return { name, named: true, source: "ORLOP_ACTOR" }
  const session = harnessSession(env)
  // The end of an id: Codex's are time-ordered, so sessions started together share their beginning.
  if (session) return { name: `${session.harness}-${session.id.slice(-8)}`, named: true, source: session.variable }
  return { name: userName, named: false, source: "local user" }
}

/** Who is calling, and from where. It is all that an operation's portable part knows of the caller. */
export class Caller extends Context.Tag("orlop/Caller")<
  Caller,
  {
    /** The project asked for, by name or id, and what asked for it. */
    readonly project: { readonly ref: string; readonly source: string } | undefined
    readonly repository: Effect.Effect<Option.Option<Repository>>
    readonly actor: Actor
    /** The harness session that the call comes from. */
    readonly session: string | undefined
    /** The entry point, for event logs: `cli`, `library`. */
    readonly via: string
  }
>() {
  /** The caller on this machine, and whether that is an agent. */
  static readonly here = (options: {
    readonly via: string
    readonly project?: string
  }): Effect.Effect<Context.Context<Caller>, never, Machine | FileSystem | Path | Scope.Scope> =>
    Effect.gen(function* () {
      const machine = yield* Machine
      const { env: own, notedSession, cwd, userName } = machine
      const env = notedSession && !harnessSession(own) ? { ...own, ...(yield* notedSession) } : own
      const files = yield* Effect.context<Machine | FileSystem | Path>()
      const scope = yield* Effect.scope
      const noted = Effect.provide(noteCheckout(cwd), files)
      // The first command makes the home, and only then can its repository be noted there.
      const notedInTheEnd = Effect.catchAll(Context.get(files, FileSystem).access(machine.home), () =>
        Scope.addFinalizer(scope, noted),
      )
      const ref = options.project ?? env.ORLOP_PROJECT
      return Context.make(Caller, {
        project: ref === undefined ? undefined : { ref, source: options.project ? "--project" : "ORLOP_PROJECT" },
        repository: yield* Effect.cached(Effect.zipRight(notedInTheEnd, noted)),
        actor: actorIn(env, userName),
        session: harnessSession(env)?.sessionId,
        via: options.via,
      }).pipe(Context.add(CallerIsAgent, isAgentOn(machine)))
    })

  static readonly layer = flow(this.here, Layer.scopedContext)
}

/** The repository that the caller is in, if any. */
export const callerRepository: Effect.Effect<Repository | undefined, never, Caller> = Effect.flatMap(
  Caller,
  ({ repository }) => Effect.map(repository, Option.getOrUndefined),
)
