import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  isStale,
  NonBlank,
  notReadField,
  operationWithLocalStep,
  optional,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { asText, columns, counted, fileErrors, readUserText, Strings, withoutSecrets } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { queryErrors, trinoErrors } from "../errors.ts"
import { DuckDb } from "../sql/duckdb.ts"
import { userQuery } from "../sql/user-query.ts"
import { selectedIds } from "../storage/sessions.ts"
import { Examples, exampleFilters, examplesFor, examplesTable, examplesText } from "./schema.ts"
import { agentField, answering, filterErrors, filtersOf, rawField, readerFields } from "./shared.ts"

const Answer = Schema.Struct({
  columns: Strings,
  rows: Schema.Array(Schema.Array(Schema.Unknown)),
  ...notReadField,
})

const cellText = (cell: unknown): string => (cell === null ? "" : asText(cell))

const queryFields = {
  sql: optional(NonBlank, "a statement over the views that `trace schema` lists, or - for standard input"),
  examples: toggle("list example queries instead"),
  ...exampleFilters,
  ...agentField,
  ...rawField,
  ...readerFields,
}

export const traceQuery = operationWithLocalStep({
  path: "trace query",
  description: "run one reading SQL statement on the corpus, in a sandbox, or on what a team has published",
  effect: "reads",
  access: { reach: "transcripts", sandbox: "whole" },
  input: Schema.Struct(queryFields),
  cli: { positionals: ["sql"], negatable: ["refresh"] },
  output: Schema.Union(Answer, Examples),
  errors: [...filterErrors, ...queryErrors, ...trinoErrors, ...fileErrors],
  unredacted: { rows: "the query's own process has redacted them, and Trino's are redacted as they arrive" },
  // Trino is asked from here, so that a server never lends its own access to a caller.
  local: {
    args: Schema.Struct({
      ...queryFields,
      engine: withDefault(Schema.Literal("duckdb", "trino"), "duckdb", "trino asks the published tables"),
    }),
    run: ({ engine, ...args }, send) =>
      Effect.gen(function* () {
        const input = args.sql === "-" ? { ...args, sql: yield* readUserText("-") } : args
        if (engine === "duckdb") return yield* send(input)
        const { sql, refresh: _, raw, ...filters } = input
        if (
          sql === undefined ||
          Object.values(filters).some(Boolean) ||
          (yield* Caller).project?.source === "--project"
        )
          return yield* new BadUsage({ message: "--engine trino takes a statement alone; narrow it with WHERE" })
        const answer = yield* (yield* Effect.promise(() => import("../publish/trino.ts"))).queryTrino(sql)
        return raw ? answer : yield* withoutSecrets(answer)
      }),
  },
  run: ({ sql, examples, raw, ...input }) =>
    Effect.gen(function* () {
      if (examples) return examplesFor(input)
      if (sql === undefined)
        return yield* new BadUsage({ message: "give a SQL statement", hint: command`trace examples` })
      if (input.category ?? input.requires)
        return yield* new BadUsage({ message: "--category and --requires go with --examples" })
      yield* (yield* DuckDb).prepareApart
      return yield* Effect.gen(function* () {
        const { selection } = yield* filtersOf(input)
        return yield* userQuery(sql, {
          sessions: yield* selectedIds(selection),
          redacted: !raw,
        })
      }).pipe(answering(input))
    }),
  isPartial: (output) => "rows" in output && isStale(output),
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
