import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, NonBlank, operation, required } from "../../contract/mod.ts"
import { canonical } from "../../platform/mod.ts"
import { InvalidParameters, UnknownId, WrongState } from "../errors.ts"
import { Candidate, Goal } from "../rules/records.ts"
import { correct as correctPreference, rollBack } from "../runtime/learning.ts"
import { Candidates } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { callerName, jsonFlag, reading, readsRecords, writing } from "./shared.ts"

export const status = operation({
  ...readsRecords,
  path: "engine learning status",
  description: "list the preferences that the engine is trying, has adopted or has dropped",
  input: NoArguments,
  output: Schema.Struct({ candidates: Schema.Array(Candidate) }),
  errors: [],
  run: () => reading(Effect.all({ candidates: Candidates.list() })),
  render: ({ candidates }, style) => [
    ...tableOr(
      style,
      "Nothing has been learned. It takes five like examples over three days.",
      candidates,
      ({ id, state, goal_id, preference, value, reason }) => ({
        id,
        state,
        goal: goal_id,
        preference,
        value: canonical(value),
        why: reason,
      }),
    ),
    style.next(command`engine routines list`),
  ],
})

const Correction = Schema.Struct({
  goal: required(NonBlank, "the goal's id"),
  preference: required(NonBlank, "one of its preferences"),
  value: required(NonBlank, "the new value, as JSON"),
})

export const correct = operation({
  path: "engine learning correct",
  description: "set one of a goal's preferences now, as a new version of the goal",
  grants: true,
  effect: "writes",
  input: Correction,
  output: Goal,
  errors: [UnknownId, WrongState, InvalidParameters],
  run: Effect.fnUntraced(function* ({ goal, preference, value }) {
    const json = yield* jsonFlag("--value", Schema.Unknown, value)
    return yield* writing(correctPreference(goal, preference, json, yield* callerName))
  }),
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
  run: ({ candidate }) => Effect.flatMap(callerName, (by) => writing(rollBack(candidate, by))),
  render: ({ candidate: { preference }, goal }, style) => [
    `${goal.id} is at version ${goal.version}, with ${preference} back at ${canonical(goal.preferences[preference])}.`,
    style.next(command`engine learning status`),
  ],
})
