import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  isStale,
  notReadField,
  operation,
  operationWithLocalStep,
  optional,
  refreshField,
  repeated,
  required,
} from "../../contract/mod.ts"
import { columns, localTime } from "../../platform/mod.ts"
import { lookupErrors } from "../errors.ts"
import { joined, refreshed, TaskTranscripts } from "../needs.ts"
import { Name } from "../rules/fields.ts"
import { SessionClaim, Stint } from "../rules/stints.ts"
import { linkSession, loadStints } from "../storage/sessions.ts"
import { getTask } from "../storage/tasks.ts"
import { reading, writing } from "../storage/transaction.ts"
import { id } from "./shared.ts"

export const sessionAdd = operation({
  path: "task session add",
  description: "count an agent session's cost towards a task from now on; hooks do this on a claim",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id, session: required(Name, "the session's id") }),
  cli: { positionals: ["id", "session"] },
  output: Schema.Struct({ task: Schema.String, session: Schema.String }),
  errors: lookupErrors,
  run: ({ id, session }) =>
    writing({}, () =>
      Effect.flatMap(getTask(id), (task) => Effect.as(linkSession(task.id, session), { task: task.id, session })),
    ),
  render: ({ task, session }, style) => [`${session} is working on ${task}.`, style.next(command`task show ${task}`)],
})

/** For a run, which holds the claim itself, and learns of its agent's sessions only after they have begun. */
export const countSessionsTowards = (task: string, sessions: ReadonlyArray<string>, since: number) =>
  writing({}, () => Effect.forEach(sessions, (session) => linkSession(task, session, since), { discard: true }))

const anyTask = optional(Name, "the task's id (default: all)")

export const sessionList = operationWithLocalStep({
  path: "task session list",
  description: "list the agent sessions that worked on a task, and when",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: Schema.Struct({ id: anyTask, seen: repeated(SessionClaim, "claims that the caller's transcripts show") }),
  cli: { positionals: ["id"], negatable: ["refresh"] },
  output: Schema.Struct({ stints: Schema.Array(Stint), ...notReadField }),
  errors: lookupErrors,
  local: {
    args: Schema.Struct({ id: anyTask, ...refreshField }),
    run: Effect.fnUntraced(function* ({ id, refresh }, send) {
      const notRead = yield* refreshed(refresh)
      const seen = yield* joined(TaskTranscripts, ({ claims }) => claims, [])
      return { ...(yield* send({ id, seen })), ...notRead }
    }),
  },
  run: ({ id, seen }) =>
    reading({}, function* () {
      return { stints: yield* loadStints(id === undefined ? id : (yield* getTask(id)).id, seen) }
    }),
  isPartial: isStale,
  render: ({ stints }, style) => [
    ...(stints.length === 0
      ? ["No agent session is known to have claimed it."]
      : columns(
          style,
          stints.map(({ task, session, from, until }) => [
            task,
            session,
            localTime(from),
            until ? localTime(until) : "",
          ]),
          { header: ["task", "session", "from", "until"] },
        )),
    style.next(command`trace usage --by task`),
  ],
})
