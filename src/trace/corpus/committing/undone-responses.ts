// Some agents delete the messages that a person takes back. Their responses were billed, so they stay counted.
// They have no step any more, so their rows get a negative `seq`.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { groupBy, sumOf } from "../../../platform/mod.ts"
import { jsonList, query } from "../../../store/mod.ts"
import { type Agent, named } from "../../convert/agent.ts"
import { IS_TOTAL } from "../../convert/caveats.ts"
import type { ResponseRow } from "../../convert/rows.ts"
import type { ReadFile } from "../job.ts"

type Flags = "is_key_reused" | "is_foreign" | "is_sidechain" | "is_inherited"

type StoredResponse = Omit<ResponseRow, Flags> & Record<Flags, number> & { readonly source: string }

const isTotal = ({ caveats }: { readonly caveats: number }): boolean => (caveats & IS_TOTAL) !== 0

/** Cline's and Roo Code's names for what a restored checkpoint took away. Their other totals are of new work. */
const isSumOfUndone = (row: ResponseRow): boolean => isTotal(row) && /deleted_api_reqs|api_req_deleted/.test(row.key)

/** A request that has written no message yet has a `+` and more after its key. */
const ownIdOf = ({ key }: { readonly key: string }): string => key.replace(/\+.*/s, "")

/**
 * The stored responses that a file no longer accounts for. One is known by its key or by when it began, since either may
 * change until it is complete. An agent that restores a checkpoint writes the sum of what that takes away, so a new total
 * stands for the latest that are missing, as far as its output goes.
 */
const unaccountedIn = (responses: ReadonlyArray<ResponseRow>, stored: ReadonlyArray<StoredResponse>) => {
  const [times, ids] = [new Set(responses.map(({ ts }) => ts)), new Set(responses.map(ownIdOf))]
  const missing = stored.filter((row) => !times.has(row.ts) && !ids.has(ownIdOf(row)))
  const newSums = responses.filter((row) => isSumOfUndone(row) && !stored.some(({ key }) => key === row.key))
  if (newSums.length === 0) return missing
  let left = sumOf(newSums, ({ output }) => output)
  const summed = new Set<StoredResponse>()
  const latestFirst = missing.toReversed().sort((a, b) => Number(isTotal(a)) - Number(isTotal(b)))
  for (const row of latestFirst) {
    if (row.seq < 0 || row.output > left) continue
    left -= row.output
    summed.add(row)
  }
  // A pass may have come between the deletion and its sum. Those kept by it then add up to exactly the rest.
  const kept = latestFirst.filter(({ seq }) => seq < 0)
  const last = kept.findIndex((_, at) => sumOf(kept.slice(0, at + 1), ({ output }) => output) === left)
  for (const row of left > 0 ? kept.slice(0, last + 1) : []) summed.add(row)
  return missing.filter((row) => !summed.has(row))
}

const withMissing = (read: ReadFile, stored: ReadonlyArray<StoredResponse>): ReadFile => {
  const [first, ...rest] = read.pieces
  if (!first || stored.length === 0) return read
  const undone = unaccountedIn(
    read.pieces.flatMap(({ responses }) => responses),
    stored,
  ).map(
    (row, at): ResponseRow => ({
      ...row,
      seq: -1 - at,
      is_key_reused: row.is_key_reused === 1,
      is_foreign: row.is_foreign === 1,
      is_sidechain: row.is_sidechain === 1,
      is_inherited: row.is_inherited === 1,
    }),
  )
  return { ...read, pieces: [{ ...first, responses: [...first.responses, ...undone] }, ...rest] }
}

/** Adds to each file the responses that the catalog has from it and that it no longer holds. */
export const withUndoneResponses = Effect.fnUntraced(function* (
  files: ReadonlyArray<ReadFile>,
  agents: ReadonlyArray<Agent>,
): Effect.fn.Return<ReadonlyArray<ReadFile>, SqlError, SqlClient> {
  const mayHaveLostSome = ({ file, pieces }: ReadFile) =>
    pieces[0]?.ordinal === 0 && named(agents, file.agent)?.deletesUndone?.(file.path) === true
  const keys = files.filter(mayHaveLostSome).map(({ file }) => file.key)
  if (keys.length === 0) return files
  const stored = yield* query(
    (sql) => sql<StoredResponse>`
        select sources.key as source, responses.*
        from sources cross join pieces on source_id = sources.id cross join responses on piece = pieces.id
        where sources.key in ${jsonList(sql, keys)} and ts is not null
          and (input + output + cache_read + cache_creation > 0 or recorded_usd > 0)
        order by ts`,
  )
  const bySource = groupBy(stored, ({ source }) => source)
  return files.map((read) => withMissing(read, bySource.get(read.file.key) ?? []))
})
