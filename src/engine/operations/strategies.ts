import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { labelled } from "../../platform/mod.ts"
import { UnknownId } from "../errors.ts"
import { pick } from "../grants/survey.ts"
import { StrategySpec } from "../plugin/manifest.ts"
import { installedPlugins } from "../plugin/sources.ts"
import { tableOr } from "../text/records.ts"
import { onOne } from "./shared.ts"

const Strategy = Schema.typeSchema(Schema.Struct({ ...StrategySpec.fields, plugin_id: Schema.String }))

const strategies = Effect.map(installedPlugins, ({ plugins }) =>
  plugins.flatMap(({ manifest }) => manifest.strategies.map((each) => ({ ...each, plugin_id: manifest.id }))),
)

export const list = operation({
  path: "engine autonomy strategies list",
  description: "list the strategies that can be enrolled",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ strategies: Schema.Array(Strategy) }),
  errors: [],
  run: () => Effect.all({ strategies }),
  render: (output, style) => [
    ...tableOr(style, "No plugin has a strategy.", output.strategies, (each) => ({
      id: each.id,
      plugin: each.plugin_id,
      does: each.description ?? "",
    })),
    style.next(command`engine autonomy enroll --help`),
  ],
})

export const inspect = operation({
  path: "engine autonomy strategies inspect",
  description: "show what one strategy declares, which is the most that it can be granted",
  effect: "reads",
  localOnly: true,
  ...onOne("strategy"),
  output: Strategy,
  errors: [UnknownId],
  run: ({ id }) =>
    Effect.flatMap(strategies, (all) =>
      pick("strategy", id, all, (each) => each.id, command`engine autonomy strategies list`),
    ),
  render: (each, style) => [
    ...labelled(style, [
      ["strategy", `${each.id}, of ${each.plugin_id}`],
      ["does", each.description],
      ["route", each.cognition_route],
      ["capabilities", each.families.join(", ")],
      ["templates", each.templates.join(", ") || "none"],
      ["sees", [...each.privacy_classes, ...each.context_plugins].join(", ")],
      ["specialist", each.specialist],
    ]),
    style.next(command`engine autonomy enroll --help`),
  ],
})
