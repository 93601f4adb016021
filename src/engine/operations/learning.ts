import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  labelled,
  NoArguments,
  NonBlank,
  operation,
  operationWithLocalStep,
  required,
  type Style,
} from "../../contract/mod.ts"
import { OwnerOnly } from "../../project/mod.ts"
import { InvalidParameters, Overlap, UnknownId, WrongState } from "../errors.ts"
import { canonical } from "../rules/fingerprint.ts"
import { Candidate, Goal, isIn, LIVE_ROUTINE_STATES, Routine } from "../rules/records.ts"
import { correct as correctPreference, rollBack } from "../runtime/learning.ts"
import { closeRoutine, promoteRoutine } from "../runtime/routines.ts"
import { requireUnenrolled } from "../storage/authority.ts"
import { Candidates, Routines } from "../storage/tables.ts"
import { asOwner, idArgument, jsonFlag, reading, tableOr, writing } from "./shared.ts"

export const status = operation({
  path: "engine learning status",
  description: "list the preferences that the engine is trying, has adopted or has dropped",
  effect: "reads",
  input: NoArguments,
  output: Schema.Struct({ candidates: Schema.Array(Candidate) }),
  errors: [],
  run: () => reading(Effect.all({ candidates: Candidates.list() })),
  render: ({ candidates }, style) => [
    ...tableOr(
      style,
      "Nothing has been learned. It takes five like examples over three days.",
      ["id", "state", "goal", "preference", "value", "why"],
      candidates.map((each) => [
        each.id,
        each.state,
        each.goal_id,
        each.preference,
        canonical(each.value),
        each.reason,
      ]),
    ),
    style.next(command`engine routines list`),
  ],
})

const Correction = Schema.Struct({
  goal: required(NonBlank, "the goal's id"),
  preference: required(NonBlank, "one of its preferences"),
  value: required(NonBlank, "the new value, as JSON"),
})

export const correct = operationWithLocalStep({
  path: "engine learning correct",
  description: "set one of a goal's preferences now, as a new version of the goal",
  grants: true,
  effect: "writes",
  input: Correction,
  output: Goal,
  errors: [UnknownId, WrongState, InvalidParameters, OwnerOnly],
  local: asOwner(Correction),
  run: ({ goal, preference, value }) =>
    Effect.flatMap(jsonFlag("--value", Schema.Unknown, value), (json) =>
      writing((by) => correctPreference(goal, preference, json, by)),
    ),
  render: ({ id, version, preferences }, style, { preference }) => [
    `${id} is at version ${version}, with ${preference} = ${canonical(preferences[preference])}.`,
    style.next(command`engine run --once`),
  ],
})

export const rollback = operation({
  path: "engine learning rollback",
  description: "undo a learned preference, unless it has been changed since",
  effect: "writes",
  input: Schema.Struct({ candidate: required(NonBlank, "the candidate's id") }),
  output: Schema.Struct({ candidate: Candidate, goal: Goal }),
  errors: [UnknownId, WrongState],
  run: ({ candidate }) => writing((by) => rollBack(candidate, by)),
  render: ({ candidate: { preference }, goal }, style) => [
    `${goal.id} is at version ${goal.version}, with ${preference} back at ${canonical(goal.preferences[preference])}.`,
    style.next(command`engine learning status`),
  ],
})

export const routinesList = operation({
  path: "engine routines list",
  description: "list routines, and the candidates that are being tried in shadow",
  effect: "reads",
  input: NoArguments,
  output: Schema.Struct({ routines: Schema.Array(Routine) }),
  errors: [],
  run: () => reading(Effect.all({ routines: Routines.list() })),
  render: ({ routines }, style) => [
    ...tableOr(
      style,
      "No routine has been noticed.",
      ["id", "state", "does", "why"],
      routines.map((each) => [each.id, each.state, each.goal.intent, each.reason]),
    ),
    style.next(command`engine status`),
  ],
})

const onRoutine = {
  input: idArgument("routine"),
  cli: { positionals: ["id"] },
  output: Routine,
  render: (each: Routine, style: Style) => [
    ...labelled(style, [
      [each.id, each.goal.intent],
      ["state", `${each.state}: ${each.reason}`],
      ["pattern", canonical(each.pattern)],
      ["daily", each.recurrence && `${each.recurrence.from} to ${each.recurrence.until}`],
      ["may use", `${each.scope.families.join(", ")} on ${each.scope.entity_ids.join(", ")}`],
      ["shadow", `${each.trial.agreed} agreed, ${each.trial.missed} missed`],
      ["goal", each.goal_id],
    ]),
    style.next(
      each.state === "ready_for_approval" ? command`engine routines approve ${each.id}` : command`engine routines list`,
    ),
  ],
} as const

const routineIn = (states: ReadonlyArray<Routine["state"]>, id: string) =>
  Effect.filterOrFail(
    Routines.get(id),
    (routine) => isIn(states, routine),
    (routine) =>
      new WrongState({
        message: `${routine.id} is ${routine.state}, and this needs ${states.join(" or ")}`,
        hint: command`engine routines inspect ${routine.id}`,
      }),
  )

export const routinesInspect = operation({
  ...onRoutine,
  path: "engine routines inspect",
  description: "show one routine or candidate, and how its shadow went",
  effect: "reads",
  errors: [UnknownId],
  run: ({ id }) => reading(Routines.get(id)),
})

export const routinesApprove = operationWithLocalStep({
  ...onRoutine,
  path: "engine routines approve",
  description: "let a candidate that proved itself act, with a mandate for one year",
  grants: true,
  effect: "writes",
  errors: [UnknownId, WrongState, Overlap, OwnerOnly],
  local: asOwner(onRoutine.input),
  run: ({ id }) =>
    writing((by) =>
      routineIn(["ready_for_approval"], id).pipe(
        Effect.tap(({ resources }) => requireUnenrolled(resources)),
        Effect.flatMap((routine) => promoteRoutine(routine, by)),
      ),
    ),
})

export const routinesReject = operation({
  ...onRoutine,
  path: "engine routines reject",
  description: "turn a candidate down; only new examples can bring it back",
  effect: "writes",
  errors: [UnknownId, WrongState],
  run: ({ id }) =>
    writing((by) =>
      Effect.flatMap(routineIn(["shadow", "ready_for_approval"], id), (each) =>
        closeRoutine(each, "rejected", `by ${by}`),
      ),
    ),
})

export const routinesRollback = operation({
  ...onRoutine,
  path: "engine routines rollback",
  description: "stop a live routine and revoke its mandate; its record stays",
  effect: "writes",
  errors: [UnknownId, WrongState],
  run: ({ id }) =>
    writing((by) =>
      Effect.flatMap(routineIn(LIVE_ROUTINE_STATES, id), (each) => closeRoutine(each, "rolled_back", `by ${by}`)),
    ),
})
