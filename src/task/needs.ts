// What other systems know of a task. The host provides these where it can; without them a task is shown alone.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Feedback, type NotRead, type Problem, type Redactor } from "../contract/mod.ts"
import { Totals } from "../model/mod.ts"
import { Strings } from "../platform/mod.ts"
import type { Caller, Project, Projects } from "../project/mod.ts"
import type { Ids, Store } from "../store/mod.ts"
import type { InvalidImport } from "./errors.ts"
import type { SessionClaim, Stint } from "./rules/stints.ts"

type Joined<A> = Effect.Effect<A, Problem, Caller | Projects | Store>

export const Remembered = Schema.Struct({ key: Schema.String, view: Schema.String, text: Schema.String })

interface Recalled {
  readonly entries: ReadonlyArray<typeof Remembered.Type>
  /** Lines that count what is left out, with the commands that show it. */
  readonly notices: ReadonlyArray<string>
}

/** Stores another tool's memories in the caller's transaction, and gives how many were new. */
type ImportMemories = (
  project: Pick<Project, "id" | "name">,
  tool: string,
  memories: ReadonlyArray<{ readonly key: string; readonly value: string }>,
) => Effect.Effect<number, InvalidImport | SqlError, SqlClient | Caller | Ids | Redactor>

export class TaskMemory extends Context.Tag("orlop/TaskMemory")<
  TaskMemory,
  {
    readonly about: (title: string) => Joined<Recalled | undefined>
    /** Loads what writes memory, which a transaction could not wait for. */
    readonly importer: Effect.Effect<ImportMemories>
  }
>() {}

export const TaskCost = Schema.Struct({
  /** Those on this machine. */
  sessions: Strings,
  /** In a shared project, the other machines whose totals are counted in. */
  machines: Schema.optional(Strings),
  ...Totals.fields,
})
export type TaskCost = typeof TaskCost.Type

/** This machine's transcripts. `claims` and `costOf` answer from what has been read. */
export class TaskTranscripts extends Context.Tag("orlop/TaskTranscripts")<
  TaskTranscripts,
  {
    /** Reads what is new. `quickly` waits for no other reader and leaves a large backlog, for an everyday command. */
    readonly refresh: (how: "wholly" | "quickly") => Joined<NotRead>
    readonly claims: Joined<ReadonlyArray<SessionClaim>>
    /** Whether each is seen to have run on this machine, and to be over. */
    readonly haveEnded: (sessions: ReadonlyArray<string>) => Joined<boolean>
    readonly costOf: (stints: ReadonlyArray<Stint>) => Joined<TaskCost | null>
  }
>() {}

/** Asks another system. Its trouble is worth a warning, and no reason for a task's command to fail. */
export const joined = <Id, Service, A, R>(
  tag: Context.Tag<Id, Service>,
  ask: (service: Service) => Effect.Effect<A, Problem, R>,
  otherwise: NoInfer<A>,
): Effect.Effect<A, never, R | Id | Feedback> =>
  Effect.catchAll(Effect.flatMap(tag, ask), ({ message }) =>
    Effect.flatMap(Feedback, ({ warn }) => Effect.as(warn(message), otherwise)),
  )

/** Reads what is new in the transcripts, if that is `wanted`, and names what it could not. */
export const refreshed = (
  wanted: boolean,
  how: "wholly" | "quickly" = "wholly",
): Effect.Effect<NotRead, never, Caller | Projects | Store | TaskTranscripts | Feedback> =>
  wanted ? joined(TaskTranscripts, ({ refresh }) => refresh(how), {}) : Effect.succeed({})
