import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operation, optional } from "../../contract/mod.ts"
import { type Style, wrap } from "../../platform/mod.ts"
import { definitions, exampleOf, signatureOf } from "../sql/definitions.ts"
import { tableOf } from "../text/reports.ts"

const Category = Schema.Literal("view", "table-macro", "scalar-macro")
const Requires = Schema.Literal("core", "analytics", "vss")

export const exampleFilters = {
  category: optional(Category, "only examples of this kind"),
  requires: optional(
    Requires,
    "only examples that need this: core needs nothing, vss `trace embed`, analytics `trace analyze`",
  ),
}

export const Examples = Schema.Struct({
  note: Schema.String,
  examples: Schema.Array(
    Schema.Struct({
      name: Schema.String,
      sql: Schema.String,
      description: Schema.String,
      requires: Requires,
      category: Category,
    }),
  ),
})
export type Examples = typeof Examples.Type

export const examplesFor = (wanted: { readonly category?: string; readonly requires?: string }): Examples => ({
  note: "Every example runs on any corpus. Those that require vss or analytics have no rows until trace embed or trace analyze has run.",
  examples: definitions
    .filter(
      ({ category, requires }) =>
        category === (wanted.category ?? category) && requires === (wanted.requires ?? requires),
    )
    .map((each) => ({
      name: each.name,
      sql: exampleOf(each),
      description: each.description,
      requires: each.requires,
      category: each.category,
    })),
})

export const examplesTable = ({ examples }: Examples) =>
  tableOf(examples, ["name", "category", "requires", "description", "sql"])

export const examplesText = ({ examples, note }: Examples, style: Style): ReadonlyArray<string> => [
  ...Requires.literals.flatMap((group) => {
    const own = examples.filter(({ requires }) => requires === group)
    return own.length === 0
      ? []
      : [
          style.bold(group),
          ...own.flatMap(({ description, sql }) => [style.dim(`  -- ${description}`), `  ${sql}`]),
          "",
        ]
  }),
  ...wrap(note, style.width),
  style.next(command`trace query ${examples[0]?.sql ?? "from sessions"}`),
]

export const traceExamples = operation({
  path: "trace examples",
  description: "list an example query for each view and macro",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true },
  input: Schema.Struct(exampleFilters),
  output: Examples,
  errors: [],
  run: (wanted) => Effect.succeed(examplesFor(wanted)),
  table: examplesTable,
  render: examplesText,
})

const Column = Schema.Struct({ name: Schema.String, type: Schema.String })
const described = { name: Schema.String, description: Schema.String, requires: Requires, columns: Schema.Array(Column) }

export const traceSchema = operation({
  path: "trace schema",
  description: "list the SQL views with their columns, and the macros",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true },
  input: Schema.Struct({}),
  output: Schema.Struct({
    views: Schema.Array(Schema.Struct(described)),
    macros: Schema.Array(Schema.Struct({ ...described, signature: Schema.String, category: Category })),
    examples_hint: Schema.String,
  }),
  errors: [],
  run: () =>
    Effect.sync(() => {
      const shown = definitions.map((each) => ({ ...each, signature: signatureOf(each) }))
      return {
        views: shown
          .filter(({ category }) => category === "view")
          .map(({ name, description, requires, columns }) => ({ name, description, requires, columns })),
        macros: shown
          .filter(({ category }) => category !== "view")
          .map(({ sql: _sql, parameters: _parameters, ...macro }) => macro),
        examples_hint: command`trace examples`,
      }
    }),
  table: ({ views, macros }) => ({
    columns: ["name", "column", "type"],
    rows: [...views, ...macros.map((macro) => ({ ...macro, name: macro.signature }))].flatMap(({ name, columns }) =>
      columns.length > 0 ? columns.map((column) => [name, column.name, column.type]) : [[name, null, null]],
    ),
  }),
  render: ({ views, macros, examples_hint }, style) => [
    ...[...views, ...macros.map((macro) => ({ ...macro, name: macro.signature }))].flatMap(
      ({ name, description, columns }) => [
        `${style.bold(name)} ${style.dim(description)}`,
        ...wrap(
          columns
            .map((column) => (column.type === "VARCHAR" ? column.name : `${column.name}:${column.type}`))
            .join(", "),
          style.width - 2,
        ).flatMap((line) => (line ? [`  ${line}`] : [])),
      ],
    ),
    style.dim("A column with no type is VARCHAR. Times are UTC."),
    style.next(examples_hint),
  ],
})
