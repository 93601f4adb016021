import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Fault } from "../contract/mod.ts"
import type { Caller, NoProject, NotARepository, ProjectError } from "../project/mod.ts"
import type { UnknownId } from "./errors.ts"
import type { EnrollmentAsk } from "./grants/enrollment.ts"
import type { GoalAsk } from "./grants/goal.ts"

export interface ChoresAsk {
  readonly enrollments: ReadonlyArray<EnrollmentAsk>
  readonly goals: ReadonlyArray<GoalAsk>
  /** What the grants allow, a line each, for the person who is about to give them. */
  readonly allows: ReadonlyArray<string>
}

type Outcome<A> = Effect.Effect<A, Fault | ProjectError | UnknownId | NotARepository | NoProject, Caller>

/** What `engine setup --workspace` needs of the plugin that joins the engine to the other systems. */
export class ChoresSetup extends Context.Tag("orlop/ChoresSetup")<
  ChoresSetup,
  {
    /** The chores' enrollments or, with an agent, a goal for each of its slots. */
    readonly ask: (agent: string | undefined) => Outcome<ChoresAsk>
    /** Adds the caller's project to those that the chores, or one agent, serve, or takes it away. Gives its name. */
    readonly serve: (agent: string | undefined, served: boolean) => Outcome<string>
  }
>() {}
