import * as Schema from "effect/Schema"
import { wholeNumber } from "../../contract/mod.ts"
import { Line, Name, Prose, ShellCommand } from "../operations/shared.ts"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

const PlanCriterion = Schema.Union(Line, Schema.Struct({ text: maybe(Line), verify: maybe(ShellCommand) }))

export const PlanEntry = Schema.Struct({
  key: Name,
  title: Line,
  body: maybe(Prose),
  priority: maybe(wholeNumber(0, 4)),
  type: maybe(Name),
  labels: maybe(Schema.Array(Name)),
  criteria: maybe(Schema.Array(PlanCriterion)),
  verify: maybe(Schema.Array(ShellCommand)),
  after: maybe(Schema.Array(Name)),
  parent: maybe(Name),
  from: maybe(Name),
  assignee: maybe(Name),
  needs: maybe(Schema.Array(Name)),
  defer: maybe(Name),
})
export type PlanEntry = typeof PlanEntry.Type

export const Plan = Schema.Struct({ plan: Name, tasks: Schema.Array(PlanEntry) })
export type Plan = typeof Plan.Type

/** Where in a plan a mistake is, for whoever holds the file to turn into a line. */
export const PlanPlace = Schema.Struct({ path: Schema.Array(Schema.Union(Schema.String, Schema.Number)) })
export type PlanPath = typeof PlanPlace.Type.path
