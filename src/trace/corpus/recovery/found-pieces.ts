// What a segment's Parquet files say of each piece in them.

import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { groupBy, sumOf } from "../../../platform/mod.ts"
import { type StepRow, type TableName, tableNames } from "../../convert/rows.ts"
import { connectForUpkeep } from "../../sql/duckdb.ts"
import { storedView, viewsOn } from "../../sql/views.ts"
import { Corpus } from "../corpus.ts"
import { segmentPath } from "../job.ts"

export interface FoundStep extends StepRow {
  readonly piece: number
  readonly session_id: string
  /** The id that the provider gave its response, where the transcript has one. */
  readonly message_id: string | null
  /** The web searches that its tool calls ran. */
  readonly searches: number
}

export interface FoundPiece {
  readonly id: number
  readonly segment: string
  readonly session: string
  /** In the order of their file. */
  readonly steps: ReadonlyArray<FoundStep>
  readonly recordCounts: Readonly<Record<string, number>>
  readonly events: number
  /** Its share of the segment. */
  readonly bytes: number
  /** Pictures, as JSON lists. */
  readonly images: ReadonlyArray<string>
}

const STEPS = `
  with ids as (select piece, uuid, any_value(message_id) as message_id from _stored_edges group by all),
  searches as (
    select piece, step_seq as seq, 1 as count from _stored_calls
    where tool_name = 'web_search_call' and coalesce(input ->> 'action_type', 'search') = 'search'
    union all
    select piece, step_seq, coalesce(
      try_cast(regexp_extract(content, '"searchCount":(\\d+)', 1) as integer),
      if(contains(content, '"durationSeconds":'), greatest(1, len(regexp_extract_all(content, '(?m)^Links: '))), 0))
    from _stored_results where tool_name = 'WebSearch' and not coalesce(is_error, false)
  )
  select step.* replace (epoch_ms(ts) as ts, if(source = 'user', left(message, 2000), '') as message, null as reasoning),
    message_id, coalesce(searches, 0)::integer as searches
  from _stored_steps step
  left join ids on ids.piece = step.piece and ids.uuid = split_part(step.uuid, '+', 1)
  left join (select piece, seq, sum(count) as searches from searches group by all) made
    on made.piece = step.piece and made.seq = step.seq
  order by step.piece, step.seq`

interface Tally {
  readonly piece: number
  readonly kind: "record" | "event" | "images"
  readonly name: string
  readonly count: number
}

const TALLIES = `
  select piece, 'record' as kind, type as name, count(*) as count from _stored_edges group by all
  union all select piece, 'event', '', count(*) from _stored_events group by all
  union all select piece, 'images', images, 1 from _stored_steps where images is not null
  union all select piece, 'images', images, 1 from _stored_results where images is not null`

/** The pieces that have steps, how many there are in all, and the size of the files. */
export const piecesIn = Effect.fnUntraced(function* (segment: string, tables: ReadonlyArray<TableName>) {
  const [corpus, fs] = [yield* Corpus, yield* FileSystem]
  const pathOf = (table: TableName) => corpus.pathOf(segmentPath(segment, table))
  const connection = yield* connectForUpkeep
  for (const table of tableNames)
    yield* connection.run(storedView(table, tables.includes(table) ? [pathOf(table)] : []))
  const { rows } = viewsOn(connection)
  const tallies = groupBy(yield* rows<Tally>(TALLIES), ({ piece }) => piece)
  const sizes = yield* Effect.allSuccesses(tables.map((table) => fs.stat(pathOf(table))))
  const bytes = sumOf(sizes, ({ size }) => Number(size))
  const all = yield* rows<FoundStep>(STEPS)
  const pieces = Array.from(
    groupBy(all, ({ piece }) => piece),
    ([id, steps]): FoundPiece => {
      const own = (wanted: Tally["kind"]) => (tallies.get(id) ?? []).filter(({ kind }) => kind === wanted)
      return {
        ...{ id, segment, session: steps[0]?.session_id ?? "", steps },
        bytes: Math.ceil((bytes * steps.length) / all.length),
        recordCounts: Object.fromEntries(own("record").map(({ name, count }) => [name, count])),
        events: own("event")[0]?.count ?? 0,
        images: own("images").map(({ name }) => name),
      }
    },
  )
  return { pieces, count: Math.max(pieces.length, tallies.size), bytes }
}, Effect.scoped)
