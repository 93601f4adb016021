// Which operations an agent is offered as tools, and with which fields.

import * as Effect from "effect/Effect"
import {
  accessOf,
  BadUsage,
  CallerIsAgent,
  fieldsMarked,
  givenMarked,
  type Offered,
  type Problem,
  personOnlyFields,
  withTextDefaults,
} from "../../contract/mod.ts"

/** An agent pays for every definition in every request, so `core` shows only the operations that have a `coreTool`. */
export const toolSets = ["core", "all"] as const
export type ToolSet = (typeof toolSets)[number]

type Run<R> = (args: Readonly<Record<string, unknown>>) => Effect.Effect<unknown, Problem, R>

/** How an operation is run as a tool: which Schema the arguments have, and what to do with them. */
export interface Binding<R> {
  readonly schema: Offered["input"]
  /** Shows the actor's field too, to agents that cannot be told apart without it. */
  readonly showsActor?: boolean
  readonly run: Run<R>
}

export interface Tool<R> extends Pick<Offered, "description" | "effect"> {
  readonly name: string
  readonly schema: Offered["input"]
  readonly isShown: (field: string) => boolean
  readonly call: Run<R>
}

const isTool = (operation: Offered): boolean =>
  !operation.localOnly && !operation.isStep && !operation.grants && accessOf(operation).role !== "admin"

const WITHHELD = ["approval", "folder", "report"] as const

/** An agent follows the hints that it is given, so one that needs a withheld field becomes advice to ask the person. */
const withoutPersonsHint =
  (operations: ReadonlyArray<Offered>) =>
  (problem: Problem): Problem => {
    const hint = `${problem.hint} `
    const isForPerson = operations
      .filter(({ path }) => hint.startsWith(`orlop ${path} `))
      .flatMap(({ input }) => fieldsMarked(input, ...WITHHELD))
      .some((field) => hint.includes(` --${field.replaceAll("_", "-")} `))
    return isForPerson
      ? Object.assign(problem, { message: `${problem.message}; ask the person`, hint: undefined })
      : problem
  }

export const toolsOf = <Each extends Offered, R>(
  operations: ReadonlyArray<Each>,
  set: ToolSet,
  bind: (operation: Each) => Binding<R>,
): ReadonlyArray<Tool<R>> =>
  operations
    .filter((operation) => isTool(operation) && (set === "all" || operation.coreTool))
    .map((operation): Tool<R> => {
      const { path, description, effect, input, coreTool = [] } = operation
      const { schema, showsActor, run } = bind(operation)
      return {
        name: path.replace(/[ -]/g, "_"),
        description,
        effect,
        schema,
        isShown: (field) =>
          ![...fieldsMarked(input, ...WITHHELD), ...personOnlyFields(schema)].includes(field) &&
          (set === "all" || [...coreTool, ...(showsActor ? fieldsMarked(schema, "actor") : [])].includes(field)),
        call: (given) => {
          // Models often write null for a field that they mean to leave out.
          const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null))
          const withheld =
            fieldsMarked(input, ...WITHHELD).find((field) => field in args) ??
            givenMarked(input, args, ...WITHHELD)[0]?.field
          if (withheld) return new BadUsage({ message: `${withheld}: cannot be given through a tool; ask a person` })
          // As in text output, a list is cut short unless more is asked for.
          return run(withTextDefaults(operation.cli, args)).pipe(
            Effect.provideService(CallerIsAgent, true),
            Effect.mapError(withoutPersonsHint(operations)),
            // Only the whole of a partial answer says what it lacks.
            Effect.map((output) => (operation.isPartial?.(output) ? output : (operation.json?.(output) ?? output))),
          )
        },
      }
    })
