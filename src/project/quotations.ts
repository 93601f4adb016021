// Finds erased text where something else has quoted it: in a log, an engine's record, an event of the ledger.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { groupBy, oneLine, unique } from "../platform/mod.ts"
import { findAll, type Query, Text } from "../store/mod.ts"

/** What stands in the place of erased text. */
export const FORGOTTEN = "[forgotten]"

/** Shorter ones are common words, which others use without quoting anything. */
const SHORTEST_TEXT = 8
const SHORTEST_LINE = 12
/** A quotation that was cut short has at least this much. */
const SHORTEST_CUT = 60

const spellingsOf = (text: string): ReadonlyArray<string> => {
  const whole = [text.trim(), oneLine(text)].filter(({ length }) => length >= SHORTEST_TEXT)
  const lines = text.split("\n").map((line) => line.trim())
  const plain = [...whole, ...lines.filter(({ length }) => length >= SHORTEST_LINE)]
  return [...plain, ...plain.map((each) => JSON.stringify(each).slice(1, -1))]
}

const isInWord = (text: string, at: number): boolean => /^[a-z0-9]{2}$/i.test(text.slice(Math.max(at - 1, 0), at + 1))

/** Gives the function that takes these texts out of another. */
export const withoutQuotations = (texts: ReadonlyArray<string>): ((text: string) => string) => {
  const byStart = groupBy(
    unique(texts.flatMap(spellingsOf)).filter((each) => each !== FORGOTTEN),
    (each) => each.slice(0, SHORTEST_TEXT),
  )
  const quotedAt = (text: string, at: number): number => {
    let longest = 0
    for (const erased of byStart.get(text.slice(at, at + SHORTEST_TEXT)) ?? []) {
      let length = SHORTEST_TEXT
      while (length < erased.length && erased[length] === text[at + length]) length++
      const isWhole = length === erased.length && !isInWord(text, at + length)
      if (isWhole || length >= SHORTEST_CUT) longest = Math.max(longest, length)
    }
    return longest
  }
  return (text) => {
    let [kept, from] = ["", 0]
    for (let at = 0; byStart.size > 0 && at < text.length; at++) {
      const length = quotedAt(text, at)
      if (length === 0) continue
      kept += text.slice(from, at) + FORGOTTEN
      from = at + length
      at = from - 1
    }
    return kept + text.slice(from)
  }
}

/** States, ids and paths are one word, and must stay as they are for their record to be read. */
const isProse = (name: string, value: string): boolean =>
  /\s/.test(value) || /^(?:title|summary|body|message|description)$/.test(name)

const inProse = (json: string, clear: (text: string) => string): string => {
  let hasChanged = false
  const cleared = JSON.parse(json, (name, value: unknown) => {
    const now = Predicate.isString(value) && isProse(name, value) ? clear(value) : value
    hasChanged ||= now !== value
    return now
  })
  return hasChanged ? JSON.stringify(cleared) : json
}

const ENGINE_RECORDS = "goals enrollments proposals attempts brain_calls shadows examples candidates routines events"

/** Each table of the engine that can quote, with the columns that name a row. */
const ENGINE_TABLES: Readonly<Record<string, ReadonlyArray<string>>> = {
  ...Object.fromEntries(ENGINE_RECORDS.split(" ").map((name) => [`engine_${name}`, ["seq"]])),
  engine_state: ["name"],
  engine_snapshots: ["revision"],
  engine_target_revisions: ["id"],
  engine_signals: ["id"],
  engine_runs: ["run", "name"],
  engine_plugin_values: ["owner", "name"],
}

const PAGE = 500

const clearColumn = Effect.fnUntraced(function* (
  { table, column, key }: { readonly table: string; readonly column: string; readonly key: ReadonlyArray<string> },
  clear: (text: string) => string,
  project?: string,
) {
  const sql = yield* SqlClient
  const order = sql.literal(key.join())
  const scope = project === undefined ? sql`true` : sql`project_id = ${project}`
  const keyOf = (row: Readonly<Record<string, unknown>>) => sql.in(key.map((name) => row[name]))
  const columns = { ...Object.fromEntries(key.map((name) => [name, Schema.Unknown])), json: Text }
  const after = (last?: Readonly<Record<string, unknown>>) => findAll(columns)`
      select ${order}, ${sql(column)} as json from ${sql(table)}
      where ${scope} and ${last ? sql`(${order}) > ${keyOf(last)}` : sql`true`} order by ${order} limit ${PAGE}`
  for (let rows = yield* after(); rows.length > 0; rows = yield* after(rows.at(-1))) {
    for (const row of rows) {
      const json = inProse(row.json, clear)
      if (json !== row.json)
        yield* sql`update ${sql(table)} set ${sql(column)} = ${json} where ${scope} and (${order}) = ${keyOf(row)}`
    }
  }
})

export const clearEngineRecords = (clear: (text: string) => string): Query =>
  Effect.forEach(Object.entries(ENGINE_TABLES), ([table, key]) => clearColumn({ table, column: "data", key }, clear), {
    discard: true,
  })

/** The events stay, so none is taken in a second time. */
export const clearLedger = (project: string, clear: (text: string) => string): Query =>
  clearColumn({ table: "ledger_events", column: "payload", key: ["seq"] }, clear, project)
