// Some agents delete the messages that a person takes back. Their responses were billed, so they stay counted.
// They have no step any more, so their rows get a negative `seq`.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { groupBy } from "../../../platform/mod.ts"
import { jsonList, query } from "../../../store/mod.ts"
import { type Agent, named } from "../../convert/agent.ts"
import type { ResponseRow } from "../../convert/rows.ts"
import type { ReadFile } from "../job.ts"

type Flags = "is_key_reused" | "is_foreign" | "is_sidechain" | "is_inherited"

type StoredResponse = Omit<ResponseRow, Flags> & Record<Flags, number> & { readonly source: string }

/** A response is known by when it began, since its key changes until it is complete. */
const withMissing = (read: ReadFile, stored: ReadonlyArray<StoredResponse>): ReadFile => {
  const [first, ...rest] = read.pieces
  if (!first || stored.length === 0) return read
  const present = new Set(read.pieces.flatMap(({ responses }) => responses.map(({ ts }) => ts)))
  const undone = stored
    .filter(({ ts }) => !present.has(ts))
    .map(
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
    pieces[0]?.ordinal === 0 && named(agents, file.agent)?.deletesUndone === true
  const keys = files.filter(mayHaveLostSome).map(({ file }) => file.key)
  if (keys.length === 0) return files
  const stored = yield* query(
    (sql) => sql<StoredResponse>`
        select sources.key as source, responses.*
        from sources cross join pieces on source_id = sources.id cross join responses on piece = pieces.id
        where sources.key in ${jsonList(sql, keys)} and ts is not null
        order by ts`,
  )
  const bySource = groupBy(stored, ({ source }) => source)
  return files.map((read) => withMissing(read, bySource.get(read.file.key) ?? []))
})
