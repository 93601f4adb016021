// What was rebuilt from Parquet alone gives way to the session's transcript, as far as that has the same steps.

import * as Effect from "effect/Effect"
import { unique } from "../../../platform/mod.ts"
import { findColumn, Num } from "../../../store/mod.ts"
import { queryForUpkeep } from "../../sql/views.ts"
import { dropRowsOf, resettle } from "../committing/commit.ts"
import { writeCatalog } from "../corpus.ts"

interface RecoveredSource {
  readonly id: number
  readonly session_id: string
}

interface Overlap {
  readonly source_id: number
  readonly is_contained: boolean
  /** JSON: for each step that both have, the piece and number of the rebuilt one, then those of the other. */
  readonly shared: string
}

const OVERLAPS = `
  with listed as (
    select *, source_id in (select unnest(from_json(?, '["BIGINT"]'))) as is_rebuilt
    from (select session_id, uuid, piece, seq from _stored_steps) join _pieces using (piece)
  )
  select rebuilt.source_id, bool_and(original.piece is not null) as is_contained,
    coalesce(to_json(list([rebuilt.piece, rebuilt.seq, original.piece, original.seq])
      filter (original.piece is not null))::VARCHAR, '[]') as shared
  from (from listed where is_rebuilt) rebuilt left join (from listed where not is_rebuilt) original using (session_id, uuid)
  group by all`

export const dropSuperseded = Effect.fnUntraced(function* (rebuilt: ReadonlyArray<RecoveredSource>) {
  const sessions = unique(rebuilt.map(({ session_id }) => session_id))
  const overlaps = yield* queryForUpkeep<Overlap>(OVERLAPS, [JSON.stringify(rebuilt.map(({ id }) => id))], {
    sessions,
  })
  yield* writeCatalog(
    Effect.gen(function* () {
      yield* dropRowsOf(overlaps.flatMap(({ source_id, is_contained }) => (is_contained ? source_id : [])))
      // With the keys that the transcript gives them, the responses that both have count once.
      const rekeyed = Effect.forEach(
        overlaps.filter(({ is_contained }) => !is_contained),
        ({ shared }) => findColumn(Num)`
          update responses set key = original.key, instance = original.instance
          from json_each(${shared}) cross join responses original on original.piece = value ->> 2 and original.seq = value ->> 3
          where responses.piece = value ->> 0 and responses.seq = value ->> 1 returning piece`,
      )
      yield* resettle(
        sessions,
        Effect.map(rekeyed, (pieces) => unique(pieces.flat())),
      )
    }),
  )
})
