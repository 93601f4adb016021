import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, operation, operationWithLocalStep, optional, required, toggle } from "../../contract/mod.ts"
import { CriterionNotFound, guardErrors, lookupErrors, VerifyOnly, WrongState } from "../errors.ts"
import { trustAsTyped } from "../local/trust.ts"
import { addCriterion, editCriterion, removeCriterion, tick } from "../rules/criteria.ts"
import { Index, Line, ShellCommand, unlessNone } from "../rules/fields.ts"
import { Criterion } from "../rules/task.ts"
import { getTask } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { criterionLines, withChecklist } from "../text/task.ts"
import { changesTask, changeTask, id, overridable, requestFor, short } from "./shared.ts"

const index = required(Index, "the criterion's number, counting from 0")
const errors = [...guardErrors, CriterionNotFound, WrongState] as const
const changesCriteria = { ...changesTask, errors, render: withChecklist }

export const check = operation({
  ...changesCriteria,
  path: "task check",
  description: "tick criteria that are now true; one with a verify command is ticked by done instead",
  coreTool: ["id", "index"],
  input: Schema.Struct({
    id,
    index: required(Schema.Array(Index), "the criteria's numbers, counting from 0"),
    undo: toggle("clear the ticks"),
    ...overridable,
  }),
  cli: { positionals: ["id", "index"], short },
  errors: [...errors, VerifyOnly],
  run: (input) =>
    changeTask(requestFor("check", input, "id", "index"), (task, by) => tick(task, by, input.index, !input.undo)),
})

export const criteriaList = operation({
  path: "task criteria list",
  description: "list what must be true before a task is done",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({ id: Schema.String, criteria: Schema.Array(Criterion) }),
  errors: lookupErrors,
  run: (input) => reading({}, () => Effect.map(getTask(input.id), ({ id, criteria }) => ({ id, criteria }))),
  render: ({ id, criteria }, style) =>
    criteria.length === 0 ? `${id} has no criteria` : criterionLines(style, criteria),
})

const AddInput = Schema.Struct({
  id,
  text: required(Line, "what must be true"),
  verify: optional(ShellCommand, "a command that proves it by exiting 0"),
  ...overridable,
})

export const criteriaAdd = operationWithLocalStep({
  ...changesCriteria,
  path: "task criteria add",
  description: "add something that must be true before a task is done",
  access: { reach: "project", sandbox: "whole" },
  input: AddInput,
  cli: { positionals: ["id", "text"], short },
  local: {
    args: AddInput,
    run: (args, send) =>
      Effect.tap(send(args), ({ project_id }) => trustAsTyped(project_id, args.verify ? [args.verify] : [], args)),
  },
  run: (input) =>
    changeTask(requestFor("criteria add", input, "id", "text"), (task, by) =>
      addCriterion(task, by, { text: input.text.trim(), verify: input.verify ?? null }),
    ),
})

const EditInput = Schema.Struct({
  id,
  index,
  text: optional(Line, "its new wording"),
  verify: optional(ShellCommand, "its new command, or none"),
  ...overridable,
})

export const criteriaEdit = operationWithLocalStep({
  ...changesCriteria,
  path: "task criteria edit",
  description: "reword a criterion or change its command, clearing its tick; needs -m once work has begun",
  access: { reach: "project", sandbox: "whole" },
  input: EditInput,
  cli: { positionals: ["id", "index", "text"], alsoFlags: ["text"], short },
  errors: [...errors, BadUsage],
  local: {
    args: EditInput,
    run: (args, send) =>
      Effect.tap(send(args), ({ project_id }) =>
        trustAsTyped(project_id, args.verify && unlessNone(args.verify) ? [args.verify] : [], args),
      ),
  },
  run: ({ verify, ...input }) =>
    changeTask(requestFor("criteria edit", { ...input, verify }, "id", "index"), function* (task, by) {
      if ((input.text ?? verify) === undefined) return yield* new BadUsage({ message: "give new text, or --verify" })
      return yield* editCriterion(task, by, input.index, {
        text: input.text?.trim(),
        verify: verify && unlessNone(verify) && verify,
      })
    }),
})

export const criteriaRm = operation({
  ...changesCriteria,
  path: "task criteria rm",
  description: "remove a criterion, leaving the others their numbers; needs -m once work has begun",
  input: Schema.Struct({ id, index, ...overridable }),
  cli: { positionals: ["id", "index"], short },
  run: (input) =>
    changeTask(requestFor("criteria rm", input, "id", "index"), (task, by) => removeCriterion(task, by, input.index)),
})
