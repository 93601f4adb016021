import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NoArguments, operation, required } from "../../contract/mod.ts"
import { columns } from "../../platform/mod.ts"
import { allCommands } from "./commands.ts"
import { summaryOf } from "./help.ts"

export const list = operation({
  path: "commands",
  description: "list every command with its flags",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    commands: Schema.Array(
      Schema.Struct({ path: Schema.String, description: Schema.String, flags: Schema.Array(Schema.String) }),
    ),
  }),
  errors: [],
  run: () => Effect.map(allCommands, (all) => ({ commands: all.map(summaryOf) })),
  render: (output, style) =>
    columns(
      style,
      output.commands.map(({ path, description }) => [style.cyan(path), description]),
    ),
})

export const completions = operation({
  path: "completions",
  description: "print a completion script for your shell",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ shell: required(Schema.Literal("bash", "zsh", "fish"), "the shell that will load it") }),
  cli: { positionals: ["shell"] },
  output: Schema.Struct({ shell: Schema.String, completions: Schema.String }),
  errors: [],
  run: ({ shell }) =>
    Effect.gen(function* () {
      const { completionScript } = yield* Effect.promise(() => import("./completions.ts"))
      return { shell, completions: yield* completionScript(shell, yield* allCommands) }
    }),
  render: (output) => output.completions,
  verbatim: true,
})
