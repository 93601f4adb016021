import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, NonBlank, operation, optional, personOnly, repeated, toggle } from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { labelled, localTime, StringOrNull, Strings } from "../../platform/mod.ts"
import { NoProject, NotARepository, projectErrors } from "../../project/mod.ts"
import { acceptEnrollment, offerEnrollment } from "../grants/enrollment.ts"
import { acceptGoal, offerGoal } from "../grants/goal.ts"
import { rememberManifests, survey } from "../grants/survey.ts"
import { ChoresSetup } from "../needs.ts"
import { PrivacyClass, Values } from "../rules/fields.ts"
import { Budget, Enrollment, Goal, GoalSpec, Mode, Scope } from "../rules/records.ts"
import { endEnrollment, overlaps } from "../storage/authority.ts"
import * as State from "../storage/state.ts"
import { enabledEnrollments } from "../storage/tables.ts"
import { idleNotice } from "../text/records.ts"
import { budgetFlag, callerName, grantErrors, jsonFlag, reading, writing } from "./shared.ts"

const Input = Schema.Struct({
  workspace: toggle("let the built-in chores keep this project in order"),
  agent: optional(NonBlank, "with --workspace: offer ready tasks labelled agent to this entry of engine.agents"),
  leave: toggle("with --workspace: stop serving this project"),
  plugin: optional(NonBlank, "the plugin's id"),
  target: optional(NonBlank, "one of its targets"),
  entity: optional(NonBlank, "an entity of that target"),
  capability: optional(NonBlank, "the family of actions that the goal may use"),
  template: optional(NonBlank, "a goal template of the plugin, which needs no model"),
  params: optional(NonBlank, "the template's parameters, as JSON"),
  intent: optional(NonBlank, "the goal in your words; without --template it is sent to the language model"),
  learning: optional(NonBlank, "a preference that the engine may learn from what you do"),
  privacy: repeated(PrivacyClass, "a class of observations to grant besides public and local"),
  budget: budgetFlag,
  activate: personOnly(toggle("store the grant; without this it is only shown")),
})
type Input = typeof Input.Type

const GOAL_FLAGS = [
  "plugin",
  "target",
  "entity",
  "capability",
  "template",
  "params",
  "intent",
  "learning",
  "budget",
] as const

const usage = (message: string, missing?: ReadonlyArray<string>) => new BadUsage({ message, missing })

const askOf = Effect.fnUntraced(function* (input: Input) {
  const { plugin, target, entity, capability, template, intent, learning, privacy } = input
  if (input.workspace) {
    const stray = GOAL_FLAGS.find((flag) => input[flag] !== undefined) ?? (privacy.length > 0 ? "privacy" : undefined)
    if (stray) return yield* usage(`--${stray} does not go with --workspace`)
    if (input.leave && input.activate) return yield* usage("--leave does not go with --activate")
    // Leaving asks for nothing, so it works for an agent that is no longer in the settings.
    if (input.leave) return undefined
    return yield* (yield* ChoresSetup).ask(input.agent)
  }
  if (input.agent !== undefined || input.leave) return yield* usage("--agent and --leave need --workspace")
  if (!plugin || !target || !entity || !capability || !(template ?? intent)) {
    const absent = GOAL_FLAGS.slice(0, 4).flatMap((flag) => (input[flag] ? [] : [`--${flag}`]))
    return yield* usage("give --workspace, or say which goal to set", [
      ...absent,
      ...((template ?? intent) ? [] : ["--template or --intent"]),
    ])
  }
  if (input.params !== undefined && !template) return yield* usage("--params needs --template")
  const from = template ? { template, parameters: yield* jsonFlag("--params", Values, input.params) } : undefined
  const budget = yield* jsonFlag("--budget", Budget, input.budget)
  const ids = { plugin_id: plugin, target_id: target, entity_id: entity, family: capability }
  return { goals: [{ ...ids, from, intent, learning, privacy, budget }], enrollments: [], allows: [] }
})

const flagsOf = (input: Input): ReadonlyArray<string> =>
  Object.entries(input).flatMap(([name, given]) =>
    [given].flat().flatMap((value) => (typeof value === "string" ? [`--${name}`, value] : value ? [`--${name}`] : [])),
  )

export const setup = operation({
  path: "engine setup",
  description: "give the engine a goal and the mandate for it, or this workspace's chores",
  grants: "sometimes",
  effect: "writes",
  localOnly: true,
  input: Input,
  output: Schema.Struct({
    activated: Schema.Boolean,
    mode: Mode,
    /** The project that the chores now serve, or no longer do. */
    project: StringOrNull,
    allows: Strings,
    preview: Schema.Array(
      Schema.Struct({ goal: GoalSpec, scope: Scope, finding: Schema.String, expires_at: Schema.String }),
    ),
    goals: Schema.Array(Goal),
    enrollments: Schema.Array(Enrollment),
  }),
  errors: [...grantErrors, ...modelErrors, ...projectErrors, NotARepository, NoProject, BadUsage],
  run: Effect.fnUntraced(function* (input) {
    const asked = yield* askOf(input)
    const chores = yield* ChoresSetup
    const { mode } = yield* reading(State.autonomy.get)
    const nothing = { activated: false, mode, project: null, allows: [], preview: [], goals: [], enrollments: [] }
    if (!asked) return { ...nothing, project: yield* chores.serve(input.agent, false) }

    const by = yield* callerName
    const seen = yield* survey
    const goals = yield* Effect.forEach(asked.goals, (each) => offerGoal(each, seen, by))
    const enrollments = yield* Effect.forEach(asked.enrollments, (each) => offerEnrollment(each, seen, by))
    const preview = goals.map(({ spec, scope, finding, terms }) => ({
      goal: spec,
      scope,
      finding,
      expires_at: terms.expires_at,
    }))
    const shown = { ...nothing, allows: asked.allows, preview }
    if (!input.activate) return shown

    const project = input.workspace ? yield* chores.serve(input.agent, true) : null
    const stored = yield* Effect.gen(function* () {
      yield* rememberManifests(seen.registry)
      for (const earlier of yield* enabledEnrollments) {
        const isRenewed = enrollments.some(
          (each) => each.strategy_id === earlier.strategy_id && overlaps(each.resources)(earlier),
        )
        if (isRenewed) yield* endEnrollment(earlier.id, "disabled", "it was set up anew")
      }
      return {
        goals: yield* Effect.forEach(goals, acceptGoal),
        enrollments: yield* Effect.forEach(enrollments, acceptEnrollment),
      }
    }).pipe(writing)
    return { ...shown, ...stored, activated: true, project }
  }),
  render: ({ activated, mode, project, allows, preview, goals, enrollments }, style, input) => {
    if (input.leave)
      return [
        `Project ${project} is no longer served by ${input.agent ?? "the chores"}.`,
        style.next(command`engine status`),
      ]
    const until = enrollments[0]?.expires_at
    const notice = idleNotice(style, mode)
    return [
      ...(input.workspace
        ? [
            `The engine ${activated ? "may now" : "would be allowed to"}${project ? `, in project ${project}` : ""}:`,
            ...allows.map((line) => `  - ${line}`),
          ]
        : preview.flatMap(({ goal, scope, finding, expires_at }, at) =>
            labelled(style, [
              [goals[at]?.id ?? "goal", `${goal.intent} (${goal.mode})`],
              ["now", finding],
              ["may use", `${scope.families.join(", ")} on ${scope.entity_ids.join(", ")}`],
              ["until", localTime(expires_at)],
            ]),
          )),
      until !== undefined && `This lasts until ${localTime(until)}; run the same command to renew it.`,
      "",
      ...(activated
        ? [...notice, style.next(command`engine run --once`)]
        : ["This is a preview: nothing was granted.", style.next(command`engine setup ${flagsOf(input)} --activate`)]),
    ]
  },
})
