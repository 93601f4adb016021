import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  NoArguments,
  NonBlank,
  operation,
  optional,
  repeated,
  required,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { canonical, labelled, localTime, type Style } from "../../platform/mod.ts"
import { UnknownId } from "../errors.ts"
import { acceptEnrollment, offerEnrollment } from "../grants/enrollment.ts"
import { rememberManifests, survey } from "../grants/survey.ts"
import { PrivacyClass, reasons, Values } from "../rules/fields.ts"
import { Budget, CognitionRoute, Enrollment } from "../rules/records.ts"
import { endEnrollment } from "../storage/authority.ts"
import { Enrollments } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { budgetFlag, callerName, grantErrors, jsonFlag, onOne, reading, readsRecords, writing } from "./shared.ts"

const describe = (each: Enrollment, style: Style) => [
  ...labelled(style, [
    [each.id, `${each.strategy_id} (${each.cognition_route})`],
    ["state", `${each.state}: ${each.reason}`],
    ["may use", `${each.families.join(", ")} on ${each.entity_ids.join(", ")}`],
    [
      "may",
      reasons(
        each.instantiate_goal_templates && `set goals from ${each.template_ids.join(", ")}`,
        each.control_existing_goals && "drive existing goals",
        each.promote_proven_routines && "promote proven routines",
      ).join("; "),
    ],
    ["sees", [...each.privacy, ...each.context_plugin_ids].join(", ")],
    ["limits", Object.keys(each.limits).length > 0 && canonical(each.limits)],
    ["budget", Object.keys(each.budget).length > 0 && canonical(each.budget)],
    ["until", `${localTime(each.expires_at)}, from ${each.granted_by}`],
  ]),
  style.next(command`engine status`),
]

const some = (description: string) => required(Schema.Array(NonBlank).pipe(Schema.minItems(1)), description)

export const enroll = operation({
  path: "engine autonomy enroll",
  description: "let a strategy look after exact entities by itself, at low risk and for a limited time",
  grants: true,
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    plugin: required(NonBlank, "the plugin's id"),
    strategy: required(NonBlank, "one of its strategies"),
    target: some("a target of the plugin"),
    entity: some("an entity of those targets"),
    capability: some("a family of actions that the strategy may use"),
    template: repeated(NonBlank, "a goal template that it may use; all of its own if none is named"),
    context_plugin: repeated(NonBlank, "another plugin whose world it may read"),
    privacy: repeated(PrivacyClass, "a class of observations that it may see; public and local if none is named"),
    cognition_route: optional(CognitionRoute, "must be the strategy's own route"),
    limits: optional(
      NonBlank,
      'JSON: a range for a parameter, such as {"count":{"max":3}}, or a setting for the strategy',
    ),
    budget: budgetFlag,
    expires_hours: withDefault(
      Schema.Number.pipe(Schema.filter((hours) => (hours > 0 && hours <= 8760) || "must be above 0, and at most 8760")),
      24,
      "how long it lasts",
    ),
    control_existing_goals: toggle("let it drive goals that are already set on these entities"),
    instantiate_goal_templates: toggle("let it set goals from its templates"),
    promote_proven_routines: toggle("let routines that proved themselves start unasked, in delegated mode"),
  }),
  output: Enrollment,
  errors: grantErrors,
  run: Effect.fnUntraced(function* (input) {
    const asked = {
      plugin_id: input.plugin,
      strategy_id: input.strategy,
      target_ids: input.target,
      entity_ids: input.entity,
      families: input.capability,
      template_ids: input.template,
      context_plugin_ids: input.context_plugin,
      privacy: input.privacy,
      cognition_route: input.cognition_route,
      limits: yield* jsonFlag("--limits", Values, input.limits),
      budget: yield* jsonFlag("--budget", Budget, input.budget),
      hours: input.expires_hours,
      control_existing_goals: input.control_existing_goals,
      instantiate_goal_templates: input.instantiate_goal_templates,
      promote_proven_routines: input.promote_proven_routines,
    }
    const seen = yield* survey
    const offer = yield* offerEnrollment(asked, seen, yield* callerName)
    return yield* writing(Effect.zipRight(rememberManifests(seen.registry), acceptEnrollment(offer)))
  }),
  render: describe,
})

export const list = operation({
  ...readsRecords,
  path: "engine autonomy list",
  description: "list enrollments, past and present",
  input: NoArguments,
  output: Schema.Struct({ enrollments: Schema.Array(Enrollment) }),
  errors: [],
  run: () => reading(Effect.all({ enrollments: Enrollments.list() })),
  render: ({ enrollments }, style) => [
    ...tableOr(style, "Nothing is enrolled.", enrollments, ({ id, state, strategy_id, expires_at, reason }) => ({
      id,
      state,
      strategy: strategy_id,
      until: localTime(expires_at),
      "last word": reason,
    })),
    style.next(command`engine autonomy strategies list`),
  ],
})

export const inspect = operation({
  ...readsRecords,
  path: "engine autonomy inspect",
  description: "show all that one enrollment allows",
  ...onOne("enrollment"),
  output: Enrollment,
  errors: [UnknownId],
  run: ({ id }) => reading(Enrollments.get(id)),
  render: describe,
})

export const disable = operation({
  path: "engine autonomy disable",
  description: "end an enrollment at once, with the goals that it set",
  effect: "writes",
  ...onOne("enrollment"),
  output: Enrollment,
  errors: [UnknownId],
  run: Effect.fnUntraced(function* ({ id }) {
    return yield* endEnrollment((yield* Enrollments.get(id)).id, "disabled", `by ${yield* callerName}`)
  }, writing),
  render: ({ id, state }, style) => [`${id} is ${state}.`, style.next(command`engine status`)],
})
