import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  columns,
  command,
  counted,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  type Style,
  toggle,
  withDefault,
  wrap,
} from "../../contract/mod.ts"
import { Caller, projectErrors } from "../../project/mod.ts"
import { inCorpus } from "../corpus/corpus.ts"
import { isEverything } from "../corpus/selection.ts"
import { listSessions } from "../corpus/sessions.ts"
import { queryErrors, TrinoDenied } from "../errors.ts"
import { definitions, exampleOf, signatureOf } from "../sql/definitions.ts"
import { userQuery } from "../sql/user-query.ts"
import { agentField, corpusField, filtersOf, tableOf } from "./shared.ts"

const Category = Schema.Literal("view", "table-macro", "scalar-macro")
const Requires = Schema.Literal("core", "analytics", "vss")

const exampleFilters = {
  category: optional(Category, "only examples of this kind"),
  requires: optional(
    Requires,
    "only examples that need this: core needs nothing, vss `trace embed`, analytics `trace analyze`",
  ),
}

const Examples = Schema.Struct({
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
type Examples = typeof Examples.Type

const examplesFor = (wanted: {
  readonly category?: string | undefined
  readonly requires?: string | undefined
}): Examples => ({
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

const examplesTable = ({ examples }: Examples) =>
  tableOf(examples, ["name", "category", "requires", "description", "sql"])

const examplesText = ({ examples, note }: Examples, style: Style): ReadonlyArray<string> => [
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

const Answer = Schema.Struct({ columns: Schema.Array(Schema.String), rows: Schema.Array(Schema.Array(Schema.Unknown)) })

const cellText = (cell: unknown): string =>
  cell === null ? "" : typeof cell === "string" ? cell : JSON.stringify(cell)

const queryFields = {
  sql: optional(NonBlank, "a statement over the views that `trace schema` lists"),
  examples: toggle("list example queries instead"),
  ...exampleFilters,
  ...agentField,
  ...corpusField,
}

export const traceQuery = operationWithLocalStep({
  path: "trace query",
  description: "run one reading SQL statement on the corpus, in a sandbox, or on what a team has published",
  effect: "reads",
  input: Schema.Struct(queryFields),
  cli: { positionals: ["sql"] },
  output: Schema.Union(Answer, Examples),
  errors: [BadUsage, ...queryErrors, TrinoDenied, ...projectErrors],
  // Trino is asked from here, so that a server never lends its own access to a caller.
  local: {
    args: Schema.Struct({
      ...queryFields,
      engine: withDefault(Schema.Literal("duckdb", "trino"), "duckdb", "trino asks the published tables"),
    }),
    run: ({ engine, ...input }, send) =>
      Effect.gen(function* () {
        if (engine === "duckdb") return yield* send(input)
        const { sql, ...filters } = input
        if (
          sql === undefined ||
          Object.values(filters).some(Boolean) ||
          (yield* Caller).project?.source === "--project"
        )
          return yield* new BadUsage({ message: "--engine trino takes a statement alone; narrow it with WHERE" })
        return yield* (yield* Effect.promise(() => import("../publish/trino.ts"))).queryTrino(sql)
      }),
  },
  run: ({ sql, examples, ...input }) =>
    Effect.gen(function* () {
      if (examples) return examplesFor(input)
      if (sql === undefined)
        return yield* new BadUsage({ message: "give a SQL statement", hint: command`trace examples` })
      if (input.category ?? input.requires)
        return yield* new BadUsage({ message: "--category and --requires go with --examples" })
      return yield* Effect.gen(function* () {
        const { selection } = yield* filtersOf(input)
        return yield* userQuery(sql, {
          sessions: isEverything(selection) ? undefined : (yield* listSessions(selection)).map(({ id }) => id),
        })
      }).pipe(inCorpus(input.corpus_root))
    }),
  json: (output) =>
    "note" in output
      ? output
      : output.rows.map((row) => Object.fromEntries(output.columns.map((name, at) => [name, row[at]]))),
  table: (output) => ("note" in output ? examplesTable(output) : output),
  render: (output, style) => {
    if ("note" in output) return examplesText(output, style)
    const right = output.columns.flatMap((_, at) =>
      output.rows.some((row) => typeof row[at] === "number") ? [at] : [],
    )
    return [
      ...columns(
        style,
        output.rows.map((row) => row.map(cellText)),
        { header: output.columns, right },
      ),
      style.dim(counted(output.rows.length, "row")),
    ]
  },
})
