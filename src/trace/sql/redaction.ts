import { SECRET_CLUE } from "../../platform/mod.ts"
import { sqlText } from "./duckdb.ts"

/** Tables are joined on these, and they hold nothing that a person or a tool wrote. */
export const isIdentifier = (column: string): boolean => /(^|_)(id|uuid)s?$/.test(column)

/** SQL that is true of every text that redaction would change. */
export const hasClue = (text: string): string => `regexp_matches(${text}, ${sqlText(SECRET_CLUE)}, 'i')`

/** DuckDB looks for a clue on all its threads, and only the texts that have one go to the rules, which run on one. */
export const REDACTING_MACRO = `create macro _redacted(cell, is_json) as
  case when ${hasClue("cell")} then coalesce(_without_secrets(cell, is_json), cell) else cell end`

/** SQL for a cell without its secrets. It works only on a connection from `connectApart`. */
export const redactedCell = (column: string, cell: string, isJson: boolean): string =>
  isIdentifier(column) ? cell : `_redacted(${cell}, ${isJson})`
