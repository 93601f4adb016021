import * as Schema from "effect/Schema"
import { marked } from "../../contract/mod.ts"
import { grouped } from "../../platform/mod.ts"
import type { PlanPlace } from "../errors.ts"
import { Line, maybe, Name, Priority, Prose, ShellCommand } from "../rules/fields.ts"

const LONGEST_LIST = 1000

const list = <A, I>(item: Schema.Schema<A, I>) =>
  maybe(
    Schema.Array(item).pipe(
      Schema.filter(({ length }) => length <= LONGEST_LIST || `must hold at most ${grouped(LONGEST_LIST)} items`),
    ),
  )

const PlanCriterion = Schema.Union(Line, Schema.Struct({ text: maybe(Line), verify: maybe(ShellCommand) }))

export const PlanEntry = Schema.Struct({
  key: marked("exact", Name),
  title: Line,
  body: maybe(Prose),
  priority: maybe(Priority),
  type: maybe(Name),
  labels: list(Name),
  criteria: list(PlanCriterion),
  verify: list(ShellCommand),
  after: list(Name),
  parent: maybe(Name),
  from: maybe(Name),
  assignee: maybe(Name),
  needs: list(Name),
  defer: marked("time", maybe(Name)),
})
export type PlanEntry = typeof PlanEntry.Type

export const commandsIn = ({ verify = [], criteria = [] }: PlanEntry): ReadonlyArray<string> => [
  ...criteria.flatMap((criterion) => (typeof criterion === "string" ? [] : (criterion.verify ?? []))),
  ...verify,
]

export const Plan = Schema.Struct({ plan: Name, tasks: Schema.Array(PlanEntry) })
export type Plan = typeof Plan.Type

/** Where in a plan a mistake is, for whoever holds the file to turn into a line. */
export type PlanPath = typeof PlanPlace.Type.path
