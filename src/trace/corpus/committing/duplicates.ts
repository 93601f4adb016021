// One transcript may be read at several paths: it was moved, copied, or imported. A duplicate that adds nothing gives way.

import * as Effect from "effect/Effect"
import { findAll, findColumn, jsonList, Num, type RowOf, Text } from "../../../store/mod.ts"
import { connectForUpkeep, parquetFiles, rowsOf } from "../../sql/duckdb.ts"
import { Corpus, readCatalog, writeCatalog } from "../corpus.ts"
import { RECOVERED, segmentPath } from "../job.ts"
import { dropRowsOf } from "./commit.ts"

/** Two files of one session that begin alike. The lesser has no more records, and no response of its own. */
const Pair = { lesser: Num, greater: Num }

const likelyPairs = readCatalog(findAll(Pair)`
    with alike as materialized (
      select sources.id, session_id, subagent, first_ts, size,
        sum((facts ->> 'converted') + (facts ->> 'captured') + (facts ->> 'dropped')) as records
      from sources join pieces on source_id = sources.id
      where agent <> 'atif' and session_id in (
        select session_id from sources where first_ts is not null group by session_id, subagent having count(*) > 1)
      group by sources.id
    )
    select one.id as lesser, other.id as greater from alike one join alike other using (session_id, first_ts)
    where one.subagent is other.subagent and (one.records, one.size, one.id) < (other.records, other.size, other.id)
      and not exists (
        select 1 from pieces join responses on piece = pieces.id 
        where source_id = one.id and seq >= 0 and not is_contested)`)

/** The lesser files whose every record the greater has too. Copies that each went on in their own way both stay. */
const contained = Effect.fnUntraced(function* (pairs: ReadonlyArray<RowOf<typeof Pair>>) {
  const { pathOf } = yield* Corpus
  const sources = pairs.flatMap(({ lesser, greater }) => [lesser, greater])
  const pieces = yield* readCatalog(
    (sql) => findAll({ piece: Num, source: Num, segment: Text })`
        select id as piece, source_id as source, segment from pieces join segments on name = segment
        where source_id in ${jsonList(sql, sources)} and instr(tables, 'edges')`,
  )
  const files = new Set(pieces.map(({ segment }) => pathOf(segmentPath(segment, "edges"))))
  const found = yield* rowsOf(
    yield* connectForUpkeep,
    `with pairs as (select unnest(from_json(?, '[{"lesser": "BIGINT", "greater": "BIGINT"}]'), recursive := true)),
      pieces as (select unnest(from_json(?, '[{"piece": "BIGINT", "source": "BIGINT"}]'), recursive := true)),
      records as (
        select source, hash(uuid, message_id, type, ts) as record from ${parquetFiles([...files])} join pieces using (piece)
      ),
      lacking as (
        select lesser, greater, record from pairs join records on source = lesser
        except select lesser, greater, record from pairs join records on source = greater
      )
      select distinct lesser from pairs anti join lacking using (lesser, greater)`,
    [JSON.stringify(pairs), JSON.stringify(pieces)],
  )
  return found.map(([id]) => Number(id))
}, Effect.scoped)

/** An imported trajectory gives way to its session's own transcript, unless that is an older copy, which ends sooner. */
const outdatedForms = readCatalog(findColumn(Num)`
    select distinct iif(
      trajectory.last_ts > (select max(last_ts) from sources where session_id = own.session_id and agent <> 'atif'),
      own.id, trajectory.id) as id
    from sources trajectory join sources own using (session_id)
    where trajectory.agent = 'atif' and exists (select 1 from pieces where source_id = trajectory.id)
      and own.agent <> 'atif' and own.subagent is null and own.first_ts is not null`)

const rebuiltBesideOthers = (sessions: ReadonlyArray<string>) =>
  readCatalog(
    (sql) => findAll({ id: Num, session_id: Text })`
      select id, session_id from sources rebuilt
      where session_id in ${jsonList(sql, sessions)} and key glob ${`${RECOVERED}*`}
        and exists (select 1 from pieces where source_id = rebuilt.id)
        and exists (select 1 from sources where session_id = rebuilt.session_id and key not glob ${`${RECOVERED}*`})`,
  )

/** Drops the rows of every file that another repeats, after these sessions were read. The caller holds the writer's lock. */
export const dropDuplicates = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>) {
  const rebuilt = yield* rebuiltBesideOthers(sessions)
  if (rebuilt.length > 0)
    yield* (yield* Effect.promise(() => import("../recovery/superseded.ts"))).dropSuperseded(rebuilt)
  const pairs = yield* likelyPairs
  const duplicates = [...(pairs.length > 0 ? yield* contained(pairs) : []), ...(yield* outdatedForms)]
  if (duplicates.length > 0) yield* writeCatalog(dropRowsOf(duplicates))
})
