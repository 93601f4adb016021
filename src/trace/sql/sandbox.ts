import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import { isObject, listOf, objectOf, textOf } from "../../platform/mod.ts"
import { SandboxRefused, SqlSyntax } from "../errors.ts"
import { definitions } from "./definitions.ts"

/** A SELECT can still write: `enable_logging` takes a path. So table functions are allowed by name, not refused. */
const HARMLESS =
  /^(?:range|generate_series|unnest|repeat|repeat_row|json_each|json_tree|histogram|histogram_values|pragma_table_info|pragma_version|duckdb_(?:columns|functions|keywords|tables|types|views))$/

function* tableFunctionsIn(node: unknown): Generator<string> {
  if (isObject(node) && node.type === "TABLE_FUNCTION")
    yield String(objectOf(node.function).function_name).toLowerCase()
  if (typeof node === "object" && node !== null) for (const child of Object.values(node)) yield* tableFunctionsIn(child)
}

/** DuckDB reads a file that is named in a table's place, and the corpus's own are not redacted. */
const namesFile = (node: unknown): boolean => {
  if (typeof node !== "object" || node === null) return false
  const { type, table_name, function: call } = objectOf(node)
  const { function_name, children } = objectOf(call)
  // These two take a table by its name, which an expression could spell.
  const isSpelled = (argument: unknown, at: number) => {
    const { alias, column_names, value } = objectOf(argument)
    const name = column_names === undefined ? objectOf(value).value : listOf(column_names).join(".")
    return (alias ? /^source$/i.test(String(alias)) : at === 0) && !/^\w+$/.test(textOf(name) ?? "")
  }
  return (
    /[/\\]|(?:^|\.)parquet\b/i.test(textOf(table_name) ?? "") ||
    (type === "TABLE_FUNCTION" && /^histogram/i.test(String(function_name)) && listOf(children).some(isSpelled)) ||
    Object.values(node).some(namesFile)
  )
}

/** Comments may nest. One that does is not skipped, so its EXPLAIN is refused. */
const BLANK = /\s|--[^\r\n]*[\r\n]|\/\*(?:[^*/]|\*(?!\/)|\/(?!\*))*\*\//
const EXPLAIN_OPTIONS = /analy[sz]e\s|\((?:analy[sz]e|format)\b[\w\s,]*\)/
const EXPLAIN = new RegExp(String.raw`^(?:${BLANK.source})*explain\s+(?:${EXPLAIN_OPTIONS.source})?`, "i")

/** DuckDB cannot give the tree of an EXPLAIN, so the statement that it explains is judged. */
export const withoutExplain = (sql: string): string => sql.replace(EXPLAIN, "")

export const refusal = (message: string): SandboxRefused => new SandboxRefused({ message, hint: command`trace schema` })

/**
 * Judges a statement by the tree that DuckDB's parser made of it, which it makes for reading statements only.
 * Gives the first table function in it that may not be called, if there is one.
 */
export const judge = (tree: unknown): Either.Either<string | undefined, SqlSyntax | SandboxRefused> => {
  const { error, error_type, error_message, statements } = objectOf(tree)
  if (error === true) {
    return Either.left(
      error_type === "parser"
        ? new SqlSyntax({ message: textOf(error_message) ?? "syntax error", hint: command`trace examples` })
        : refusal(
            "only reading statements run here: SELECT, WITH, FROM, DESCRIBE, SUMMARIZE, and PIVOT with an IN list",
          ),
    )
  }
  const count = listOf(statements).length
  if (count !== 1) return Either.left(new SqlSyntax({ message: `give one SQL statement, not ${count}` }))
  if (namesFile(statements)) return Either.left(refusal("a query can reach no file, network or setting"))
  const isAllowed = (name: string) => HARMLESS.test(name) || definitions.some((macro) => macro.name === name)
  return Either.right([...tableFunctionsIn(statements)].find((name) => !isAllowed(name)))
}
