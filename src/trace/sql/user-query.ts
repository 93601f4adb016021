import * as Effect from "effect/Effect"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { parseJson } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { mayBeDamage } from "../corpus/recovery/damage.ts"
import { type CorpusFault, type EngineFailed, type QueryError, SqlInvalid, SqlSyntax } from "../errors.ts"
import { queryMemorySetting, queryTimeSetting } from "../settings.ts"
import { definitions } from "./definitions.ts"
import { type Connection, type ConnectionApart, DuckDb, rowsOf } from "./duckdb.ts"
import {
  answerTooLarge,
  cellSize,
  checkAnswerSize,
  checkStatementSize,
  outOfMemory,
  withinTimeLimit,
} from "./limits.ts"
import { judge, refusal, withoutExplain } from "./sandbox.ts"
import { createViews, type ViewOptions, whenCorpusChanged } from "./views.ts"

const publicNames = definitions.map(({ name }) => name)

/** A query that lists the views needs them all to exist. */
const LISTS_VIEWS = /^(?:show|tables|information_schema|sqlite_master|pg_\w+|duckdb_\w+)$/

const unknownName = (name: string): SqlInvalid =>
  new SqlInvalid({
    message: `there is no view or macro named ${name}${didYouMean(nearMatches(name, publicNames))}`,
    hint: command`trace schema`,
  })

const classified = (error: EngineFailed): QueryError | CorpusFault => {
  const [, kind = "", rest = error.message] = /([A-Z][\w ]*?) Error: (.*)/s.exec(error.message) ?? []
  const message = rest.trim()
  const unknown = /^(?:Table|Table Function|Scalar Function) with name (.+?) does not exist/.exec(message)?.[1]
  if (kind === "Parser") return new SqlSyntax({ message, hint: command`trace examples` })
  if (kind === "Permission") return refusal("a query can reach no file, network or setting")
  if (kind === "Answer Size") return answerTooLarge()
  if (kind === "" || kind === "Out of Memory") return error
  if (/IO|INTERNAL|FATAL/.test(kind) || (/^Invalid/.test(kind) && mayBeDamage(message))) return whenCorpusChanged(error)
  // For a mistyped function of DuckDB's own, its message has the better suggestion.
  const isOurs = unknown && (!message.startsWith("Scalar") || nearMatches(unknown, publicNames).length > 0)
  return isOurs ? unknownName(unknown) : new SqlInvalid({ message, hint: command`trace schema` })
}

const firstCell = (connection: Connection, sql: string, parameter: string) =>
  Effect.map(rowsOf(connection, sql, [parameter]), ([row]) => row?.[0])

/** Fails unless the sandbox may run the statement. */
const admit = Effect.fnUntraced(function* (connection: Connection, sql: string) {
  // DuckDB would run the text before it, and drop the rest without a word.
  if (sql.includes("\0")) return yield* new SqlSyntax({ message: "the statement holds a NUL character" })
  const tree = yield* firstCell(connection, "select json_serialize_sql(?::VARCHAR)", withoutExplain(sql))
  const barred = yield* judge(parseJson(String(tree)) ?? { error: true })
  if (barred === undefined) return
  const exists = yield* firstCell(connection, "select true from duckdb_functions() where function_name = ?", barred)
  return yield* exists
    ? refusal(`${barred}() is not one of the table macros, and a query can reach no file, network or setting`)
    : unknownName(barred)
})

const answerOn = Effect.fnUntraced(function* (
  connection: ConnectionApart,
  sql: string,
  options: ViewOptions | undefined,
) {
  yield* admit(connection, sql)

  const words: ReadonlyArray<string> = sql.toLowerCase().match(/\w+/g) ?? []
  const named = words.some((word) => LISTS_VIEWS.test(word))
    ? publicNames
    : publicNames.filter((name) => words.includes(name))
  yield* createViews(connection, named, options)

  const rows: Array<ReadonlyArray<unknown>> = []
  let bytes = 0
  const stream = options?.redacted ? connection.streamRedacted : connection.stream
  const columns = yield* stream(sql, [], (batch, names) => {
    rows.push(...batch)
    // As JSON, every row repeats the columns' names.
    bytes += batch.length * names.join("").length
    for (const row of batch) for (const cell of row) bytes += cellSize(cell)
    return checkAnswerSize(rows.length, bytes)
  }).pipe(Effect.catchTag("duckdb_failed", (error) => Effect.fail(classified(error))))
  return { columns, rows }
})

/** Runs a user's SQL in the sandbox, within the limits of time and memory. */
export const userQuery = Effect.fnUntraced(function* (sql: string, options?: ViewOptions) {
  yield* checkStatementSize(sql)
  const { get } = yield* Settings
  const memoryMb = yield* get(queryMemorySetting)
  const connection = yield* (yield* DuckDb).connectApart(memoryMb, (yield* get(queryTimeSetting)) * 1000)
  return yield* Effect.mapError(withinTimeLimit(answerOn(connection, sql, options)), (problem) =>
    problem.message.startsWith("Out of Memory Error") ? outOfMemory(memoryMb) : problem,
  )
}, Effect.scoped)
