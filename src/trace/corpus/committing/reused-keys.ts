// A response is known by the id that its provider gave it, but some relays give one id to many.
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { findColumn, jsonList, type Query, Text } from "../../../store/mod.ts"

const promptOf = (table: string): string => `(${table}.input + ${table}.cache_read + ${table}.cache_creation)`

/** The key of a call inside a response, such as an advisor's, is the response's id, a `+` and more. */
const OWN_ID = "substr(own.key, 1, instr(own.key || '+', '+') - 1)"

/**
 * Two records at two times are two responses if their prompts differ in size. Prompts of one size may be of a copy
 * with new records, unless the id has no digit, and so was not made to be unique.
 */
const ARE_TWO = `other.instance <> own.instance and other.ts <> own.ts and (
  (${promptOf("own")} <> ${promptOf("other")} and min(${promptOf("own")}, ${promptOf("other")}) > 0)
  or (${OWN_ID} not glob '*[0-9]*' and not (own.is_foreign or own.is_sidechain or other.is_foreign or other.is_sidechain)))`

/**
 * Of keys that are shared or were reused before, finds those that are not unique. Gives each of their responses a key
 * of its own, and names the new keys.
 */
export const separateReusedKeys = (suspects: ReadonlyArray<string>): Query<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const found = yield* findColumn(Text)`
      select value as key from json_each(${JSON.stringify(suspects)})
      where value in (select key from reused_keys) or exists (
        select 1 from responses own where own.key = value and not instr(value, '#' || instance) and (
          is_key_reused or exists (select 1 from responses other where other.key = own.key and ${sql.literal(ARE_TWO)})))`
    if (found.length === 0) return []
    const keys = jsonList(sql, found)
    yield* sql`insert or ignore into reused_keys select key from responses where key in ${keys}`
    const separated = yield* findColumn(Text)`
      update responses set key = key || '#' || instance where key in ${keys} and instance is not null returning key`
    // An earlier version stored one response for the id in each file, at the time of the first. Its transcript is gone.
    const older = yield* findColumn(Text)`
      update responses set key = coalesce(
        (select min(other.key) from responses other
          where other.key > responses.key || '#' and other.key < responses.key || '$'
            and (other.input, other.output, other.cache_read, other.cache_creation)
              = (responses.input, responses.output, responses.cache_read, responses.cache_creation)
            and other.piece in (select piece from responses first
              where first.key > responses.key || '#' and first.key < responses.key || '$' and first.ts = responses.ts)),
        key || '#' || coalesce(ts, piece))
      where key in ${keys} returning key`
    return [...separated, ...older]
  })
