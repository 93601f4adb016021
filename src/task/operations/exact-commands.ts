import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { operation } from "../../contract/mod.ts"
import { REDACTED } from "../../platform/mod.ts"
import { lookupErrors } from "../errors.ts"
import { commandsOf } from "../rules/verification.ts"
import { getTask } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { id } from "./shared.ts"

export const exactCommands = operation({
  path: "task criteria commands",
  description: "give a task's verify commands exactly as they would run",
  effect: "reads",
  isStep: true,
  // A key that may finish the task is given them anyway.
  access: { reach: "project", role: "write" },
  unredacted: { command: "trust is given to a command's exact text" },
  input: Schema.Struct({ id }),
  output: Schema.Struct({ commands: Schema.Array(Schema.Struct({ index: Schema.Int, command: Schema.String })) }),
  errors: lookupErrors,
  run: (input) => reading({}, () => Effect.map(getTask(input.id), (task) => ({ commands: commandsOf(task) }))),
  render: () => "",
})

/** The text of a command that was shown, with any secret back in it. */
export const exactCommand = (task: string, shown: { readonly index: number; readonly command: string }) =>
  shown.command.includes(REDACTED)
    ? Effect.map(
        exactCommands.serve({ id: task }),
        ({ commands }) => commands.find(({ index }) => index === shown.index)?.command ?? shown.command,
      )
    : Effect.succeed(shown.command)
