import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, NonBlank, operation, optional } from "../../contract/mod.ts"
import { canonical, labelled, localTime } from "../../platform/mod.ts"
import { UnknownId } from "../errors.ts"
import { leavesOf, resolve } from "../rules/condition.ts"
import { Goal, Mandate } from "../rules/records.ts"
import { closeRoutine } from "../runtime/routines.ts"
import { endGoal } from "../storage/authority.ts"
import { Goals, Mandates, Routines } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { callerName, idArgument, onOne, reading, readsRecords, writing } from "./shared.ts"

export const list = operation({
  path: "engine goals list",
  description: "list the engine's goals and where each stands",
  effect: "reads",
  access: { reach: "store", sandbox: true, explorer: true },
  input: NoArguments,
  output: Schema.Struct({ goals: Schema.Array(Goal) }),
  errors: [],
  run: () => reading(Effect.all({ goals: Goals.list() })),
  render: ({ goals }, style) => [
    ...tableOr(style, "There is no goal.", goals, ({ id, state, intent, reason: why }) => ({ id, state, intent, why })),
    style.next(
      goals.length > 0 ? command`engine goals inspect ${goals.at(-1)?.id}` : command`engine setup --workspace`,
    ),
  ],
})

export const inspect = operation({
  ...readsRecords,
  path: "engine goals inspect",
  description: "show one goal with its conditions, preferences and mandate",
  ...onOne("goal"),
  output: Schema.Struct({ ...Goal.fields, mandate: Mandate }),
  errors: [UnknownId],
  run: Effect.fnUntraced(function* ({ id }) {
    const goal = yield* Goals.get(id)
    return { ...goal, mandate: yield* Mandates.load(goal.mandate_id) }
  }, reading),
  render: ({ id, version, intent, mode, state, reason, desired_effects, preferences, mandate }, style) => [
    ...labelled(style, [
      [id, `${intent} (${mode}, version ${version})`],
      ["state", `${state}: ${reason}`],
      ...desired_effects.flatMap(({ condition, family }) =>
        leavesOf(condition).map(
          ({ path, op, value }) =>
            ["wants", `${path} ${op} ${canonical(resolve(value, preferences)) ?? ""}, by ${family}`] as const,
        ),
      ),
      ...Object.entries(preferences).map(([name, value]) => ["prefers", `${name} = ${canonical(value)}`] as const),
      ["scope", mandate.entity_ids.join(", ")],
      [
        "mandate",
        `${mandate.id} from ${mandate.granted_by}, ${mandate.revoked ? "revoked" : `until ${localTime(mandate.expires_at)}`}`,
      ],
    ]),
    style.next(command`engine log ${id}`),
  ],
})

export const abandon = operation({
  path: "engine goals abandon",
  description: "end a goal, revoke its mandate, and cancel what it has running",
  effect: "writes",
  input: Schema.Struct({ ...idArgument("goal").fields, reason: optional(NonBlank, "why, for the audit trail") }),
  cli: { positionals: ["id"] },
  output: Goal,
  errors: [UnknownId],
  run: Effect.fnUntraced(function* ({ id, reason }) {
    const goal = yield* Goals.get(id)
    const ended = yield* endGoal(goal.id, "abandoned", `by ${yield* callerName}${reason ? `: ${reason}` : ""}`)
    const routine = yield* Routines.find(goal.routine_id)
    if (routine?.decided_at === null) yield* closeRoutine(routine, "rolled_back", `${goal.id} was abandoned`)
    return ended
  }, writing),
  render: ({ id, state, enrollment_id }, style) => [
    `${id} is ${state}.`,
    enrollment_id !== null && `It came from ${enrollment_id}, which may set it again until that is disabled.`,
    style.next(enrollment_id ? command`engine autonomy disable ${enrollment_id}` : command`engine status`),
  ],
})
