// What a published folder holds, and how Trino is told of it.

import { type Redact, redactJsonText } from "../../platform/mod.ts"
import { coreViews } from "../sql/core-views.ts"
import { sqlText } from "../sql/duckdb.ts"
import { hasClue, isIdentifier } from "../sql/redaction.ts"
import { type Column, columnsIn } from "../sql/relation.ts"

const holdsText = ({ name, type }: Column): boolean => !isIdentifier(name) && (type === "VARCHAR" || type === "JSON")

/** SQL for whether a row may hold a secret. DuckDB tells that many times faster than the rules would. */
export const mayHoldSecret = (columns: ReadonlyArray<Column>): string =>
  ["false", ...columns.filter(holdsText).map(({ name }) => hasClue(`${quotedName(name)}::VARCHAR`))].join(" or ")

/** Makes one column's cells fit to share. */
export const cellRedactor = (redact: Redact, column: Column): ((cell: unknown) => unknown) => {
  if (!holdsText(column)) return (cell) => cell
  return (cell) => {
    if (typeof cell !== "string") return cell
    // A cut can halve a character, which Parquet would refuse.
    return column.type === "JSON" ? redactJsonText(cell, redact) : redact(cell).replace(/\p{Cs}/gu, "\ufffd")
  }
}

export interface PublishedTable {
  readonly name: string
  readonly columns: ReadonlyArray<Column>
}

const NAMES = ["sessions", "steps", "messages", "tool_calls", "tool_results", "session_events"]

/** These point into one machine's corpus. */
const LEFT_OUT = ["trajectory_path", "corpus"]

export const publishedTables: ReadonlyArray<PublishedTable> = coreViews
  .filter(({ name }) => NAMES.includes(name))
  .map(({ name, columns }) => ({ name, columns: columns.filter((column) => !LEFT_OUT.includes(column.name)) }))

/** What a machine bills of each response, for the other machines to read. */
export const claimsTable: PublishedTable = {
  name: "_billed",
  columns:
    columnsIn(`session_id, mark, instance, at DOUBLE, prompt DOUBLE, input DOUBLE, output DOUBLE, cache_read DOUBLE,
    cache_creation DOUBLE, cache_creation_1h DOUBLE, searches DOUBLE, recorded_usd DOUBLE`),
}

export const writtenTables: ReadonlyArray<PublishedTable> = [...publishedTables, claimsTable]

/** Hive's Parquet has no JSON type. */
export const storedType = ({ type }: Column): string => (type === "JSON" ? "VARCHAR" : type)

export const UNDATED = "undated"

export const machineFolder = (table: string, machine: string): string => `${table}/machine=${machine}`

/** A session's rows are all under the day that it began, in UTC, so a change to it rewrites one file a table. */
export const dayFile = (day: string): string => `month=${day.slice(0, 7)}/${day}.parquet`

interface TrinoPlace {
  readonly catalog: string
  readonly schema: string
}

export const quotedName = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** The statements that make the folder at `location` a schema of a Hive catalog. */
export const definitionsFor = (location: string, place: TrinoPlace): ReadonlyArray<string> => {
  const schema = `${quotedName(place.catalog)}.${quotedName(place.schema)}`
  const tables = publishedTables.map(({ name, columns }) => {
    const own = columns.map((column) => `${quotedName(column.name)} ${storedType(column)}`)
    return `CREATE TABLE IF NOT EXISTS ${schema}.${name} (
  ${[...own, '"machine" VARCHAR', '"month" VARCHAR'].join(",\n  ")}
) WITH (
  format = 'PARQUET',
  external_location = ${sqlText(`${location.replace(/\/+$/, "")}/${name}`)},
  partitioned_by = ARRAY['machine', 'month']
)`
  })
  return [`CREATE SCHEMA IF NOT EXISTS ${schema}`, ...tables]
}

/** Trino reads only the partitions that it has been told to look for. */
export const partitionSync = (table: string, { catalog, schema }: TrinoPlace): string =>
  `CALL ${quotedName(catalog)}.system.sync_partition_metadata(${sqlText(schema)}, ${sqlText(table)}, 'FULL')`
