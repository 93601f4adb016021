import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { canonical, labelled, type Style } from "../../platform/mod.ts"
import { Overlap, UnknownId, WrongState } from "../errors.ts"
import { isIn, LIVE_ROUTINE_STATES, Routine } from "../rules/records.ts"
import { closeRoutine, promoteRoutine } from "../runtime/routines.ts"
import { requireUnenrolled } from "../storage/authority.ts"
import { Routines } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { callerName, onOne, reading, readsRecords, writing } from "./shared.ts"

export const list = operation({
  ...readsRecords,
  path: "engine routines list",
  description: "list routines, and the candidates that are being tried in shadow",
  input: NoArguments,
  output: Schema.Struct({ routines: Schema.Array(Routine) }),
  errors: [],
  run: () => reading(Effect.all({ routines: Routines.list() })),
  render: ({ routines }, style) => [
    ...tableOr(style, "No routine has been noticed.", routines, ({ id, state, goal, reason }) => ({
      id,
      state,
      does: goal.intent,
      why: reason,
    })),
    style.next(command`engine status`),
  ],
})

const onRoutine = {
  ...onOne("routine"),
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

const closing = (from: ReadonlyArray<Routine["state"]>, to: "rejected" | "rolled_back") =>
  Effect.fnUntraced(function* ({ id }: { readonly id: string }) {
    return yield* closeRoutine(yield* routineIn(from, id), to, `by ${yield* callerName}`)
  }, writing)

export const inspect = operation({
  ...readsRecords,
  ...onRoutine,
  path: "engine routines inspect",
  description: "show one routine or candidate, and how its shadow went",
  errors: [UnknownId],
  run: ({ id }) => reading(Routines.get(id)),
})

export const approve = operation({
  ...onRoutine,
  path: "engine routines approve",
  description: "let a candidate that proved itself act, with a mandate for one year",
  grants: true,
  effect: "writes",
  errors: [UnknownId, WrongState, Overlap],
  run: Effect.fnUntraced(function* ({ id }) {
    const routine = yield* routineIn(["ready_for_approval"], id)
    yield* requireUnenrolled(routine.resources)
    return yield* promoteRoutine(routine, yield* callerName)
  }, writing),
})

export const reject = operation({
  ...onRoutine,
  path: "engine routines reject",
  description: "turn a candidate down; only new examples can bring it back",
  effect: "writes",
  errors: [UnknownId, WrongState],
  run: closing(["shadow", "ready_for_approval"], "rejected"),
})

export const rollback = operation({
  ...onRoutine,
  path: "engine routines rollback",
  description: "stop a live routine and revoke its mandate; its record stays",
  effect: "writes",
  errors: [UnknownId, WrongState],
  run: closing(LIVE_ROUTINE_STATES, "rolled_back"),
})
