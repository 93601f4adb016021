// What only a person may do. It guards against an agent's mistakes, not against one that hides what it is.

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Description } from "./description.ts"
import { OwnerOnly } from "./faults.ts"
import { fieldsMarked, givenMarked, marked, type Shaped } from "./marks.ts"

/** Whether an agent makes this call: from its shell, over MCP, through the relay or a server, or for the engine. */
export class CallerIsAgent extends Context.Reference<CallerIsAgent>()("orlop/CallerIsAgent", {
  defaultValue: (): boolean => false,
}) {}

/** Turns an agent away. `what` is the command or flag, as it is typed. */
export const requirePerson = (what: string): Effect.Effect<void, OwnerOnly> =>
  Effect.flatMap(CallerIsAgent, (isAgent) =>
    isAgent
      ? new OwnerOnly({
          message: `${what} is for a person only, and this is an agent's session; ask the person to do it in their own terminal`,
        })
      : Effect.void,
  )

/** Marks an argument that no agent may give: `write: personOnly(toggle("…"))`. Help says so, and no tool lists it. */
export const personOnly = <Field>(field: Parameters<typeof marked<Field>>[1]): Field => marked("person", field)

const FOR_A_PERSON = ["person", "approval", "secrets"] as const

export const personOnlyFields = (schema: Shaped): ReadonlyArray<string> => fieldsMarked(schema, ...FOR_A_PERSON)

/** The part of a call that is for a person only, as it is typed, if any is. */
export const personOnlyPart = ({ path, grants }: Description, schema: Shaped, given: unknown): string | undefined => {
  if (grants === true) return path
  const [first] = givenMarked(schema, given, ...FOR_A_PERSON)
  return first && `${path} --${first.field.replaceAll("_", "-")}`
}
