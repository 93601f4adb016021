// The private relations under the views. Each is made only when a query needs it.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import type { PriceList } from "../../model/mod.ts"
import { jsonText } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { SOURCE_SENIORITY } from "../corpus/committing/ownership.ts"
import { sumBy } from "../rules/sums.ts"
import { usageSlices } from "../usage/slices.ts"
import { type Column, columnsIn } from "./relation.ts"

interface Loading {
  /** Only these sessions' rows are wanted. */
  readonly sessions: ReadonlyArray<string> | undefined
  readonly prices: PriceList
}

/** A table that is filled from the catalog. Its rows are a JSON list of lists, or several if one would be too long. */
export interface Loaded {
  readonly name: string
  readonly columns: ReadonlyArray<Column>
  readonly needsPrices?: boolean
  readonly rows: (loading: Loading) => Query<string | ReadonlyArray<string>>
}

/** A relation that DuckDB works out. A table is for narrow rows that several views would each work out again. */
interface Derived {
  readonly name: string
  readonly as: "view" | "table"
  readonly sql: string
}

export const fromCatalog = (name: string, columnList: string, select: string): Loaded => {
  const columns = columnsIn(columnList)
  const inScope = "(:scope is null or session_id in (select value from json_each(:scope)))".replaceAll(":scope", "?")
  const values = columns.map((column) => column.name).join(", ")
  return {
    name,
    columns,
    rows: ({ sessions }) =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        const scope = sessions ? JSON.stringify(sessions) : null
        const [loaded] = yield* sql.unsafe<{ rows: string }>(
          `select json_group_array(json_array(${values})) as rows from (${select}) where ${inScope}`,
          [scope, scope],
        )
        return loaded?.rows ?? "[]"
      }),
  }
}

export const loadedTables: ReadonlyArray<Loaded> = [
  fromCatalog(
    "_pieces",
    "piece BIGINT, source_id BIGINT, seniority BIGINT, copies BIGINT",
    `select pieces.id as piece, source_id, session_id, row_number() over (order by ${SOURCE_SENIORITY}) as seniority,
      sum(ordinal = 0) over (partition by session_id, subagent) as copies
    from pieces join sources on sources.id = source_id
    where session_id in (select id from sessions)`,
  ),
  fromCatalog(
    "_sources",
    "source_id BIGINT, session_id, source_file, subagent, role, meta JSON",
    "select id as source_id, session_id, name as source_file, subagent, role, meta from sources where expired_at is null",
  ),
  fromCatalog(
    "_copied_responses",
    "piece BIGINT, seq BIGINT",
    "select piece, seq, session_id from responses where is_outranked or is_borrowed",
  ),
  fromCatalog(
    "_sessions",
    `session_id, agent, agent_version, title, cwd, git_branch, model, started_at BIGINT, ended_at BIGINT,
      reported_cost_usd DOUBLE, git_dir, remote`,
    "select id as session_id, * from sessions",
  ),
  fromCatalog(
    "_losses",
    "session_id, facts JSON, subagent_files BIGINT, convertible_files BIGINT, workflow_files BIGINT",
    `select sessions.id as session_id, json_remove(facts, '$.agent', '$.trajectory') as facts,
      count(distinct name) filter (where subagent is not null) as subagent_files,
      count(distinct name) filter (where subagent is not null and first_ts is not null) as convertible_files,
      count(distinct name) filter (where subagent is not null and instr(name, '/workflows/')) as workflow_files
    from sessions join sources on session_id = sessions.id and role = 'transcript' group by sessions.id`,
  ),
  fromCatalog(
    "_archived",
    "session_id, name, size BIGINT, blob_path",
    `select distinct session_id, name, size, blobs.path as blob_path
    from sources join blobs on source_id = id where role = 'tool-output'`,
  ),
  {
    name: "_costs",
    columns: columnsIn(
      "session_id, total DOUBLE, estimate DOUBLE, priced_steps BIGINT, unpriced_steps BIGINT, recorded DOUBLE",
    ),
    needsPrices: true,
    rows: ({ prices, sessions }) =>
      Effect.map(usageSlices({ selection: { sessions }, perSession: true, prices }), (slices) =>
        jsonText(
          sumBy(slices, prices, ({ session }) => session).map((sum) => [
            ...[
              sum.key,
              sum.cost_usd,
              sum.priced_responses > 0 || sum.priced_cost_usd > 0 ? sum.priced_cost_usd : null,
            ],
            ...[sum.priced_responses, sum.unpriced_responses, sum.recorded_cost_usd],
          ]),
        ),
      ),
  },
]

/** The rows that lose to another with the same id. Only ids that repeat are ranked. */
const repeats = (table: string, joins: string, preference: string): string => `
  select piece, n, tool_use_id from ${table} join _pieces using (piece) ${joins}
  where tool_use_id in (select tool_use_id from ${table} group by all having count(*) > 1)
  qualify row_number() over (
    partition by scope, tool_use_id order by ${preference}, seniority, piece, n) > 1`

export const derivedRelations: ReadonlyArray<Derived> = [
  {
    // A step that its session holds twice is shown once. One that another session made first is a copy.
    // An id with an `@` was made from a place in a file, where another copy of the file may have another step.
    // A response that a progress record relayed gives way to the subagent's own file.
    // A fork that never marks the end of its replay has ended it after the last response that its parent has.
    // A prompt that shares its parent with a later one was taken back, and so was all that followed it.
    name: "_order",
    as: "table",
    sql: `
      with once as (
        select piece, seq, source_id, session_id, step_uuid as uuid, parent_uuid, ts, position, source, is_sidechain, is_foreign,
          is_inherited, agent_id, seniority, source_file, prompt_tokens is not null as is_billed,
          copied.piece is not null as is_outranked
        from (
          select *, if(copies > 1 and contains(uuid, '@'), concat(uuid, '#', epoch_ms(ts)), uuid) as step_uuid
          from _stored_steps join _pieces using (piece)
        ) stored
        join (select source_id, source_file, subagent from _sources) using (source_id)
        left join _copied_responses copied using (piece, seq)
        where not (is_sidechain and is_foreign and is_outranked and subagent is null and exists (
          from _sources own where own.session_id = stored.session_id and own.subagent = agent_id))
        qualify row_number() over (
          partition by session_id, step_uuid order by is_outranked, is_inherited, is_foreign, seniority, seq) = 1
      ),
      rewinds as (
        select source_id, seq as taken_back, lead(seq) over (partition by source_id, parent_uuid order by seq) as retried
        from once where source = 'user' and not is_sidechain and parent_uuid is not null
        qualify retried is not null
      ),
      unmarked_forks as (
        select source_id, coalesce(max(seq) filter (is_outranked), -1) as replay_end
        from once where is_inherited and is_billed group by source_id having bool_or(not is_outranked)
      )
      select piece, seq, source_id, session_id, uuid, ts, source, is_sidechain, agent_id,
        row_number() over (partition by session_id order by position, source_file, seniority, seq) as step_id,
        case when is_billed then is_outranked else (is_inherited and seq <= coalesce(replay_end, seq)) or row_number() over (
          partition by uuid order by is_inherited, ts, is_foreign, seniority) > 1 end as is_copy,
        not is_sidechain and exists (
          from rewinds where rewinds.source_id = once.source_id and seq >= taken_back and seq < retried
        ) as is_abandoned
      from once left join unmarked_forks using (source_id)`,
  },
  {
    name: "_repeated_calls",
    as: "table",
    sql: repeats(
      "_stored_calls",
      "left join (select piece, seq as step_seq, true as in_copy from _copied_responses) using (piece, step_seq)",
      "in_copy nulls first, is_foreign, ts",
    ),
  },
  {
    name: "_repeated_results",
    as: "table",
    sql: repeats(
      "_stored_results",
      "left join (select distinct piece, tool_use_id, true as of_copy from _repeated_calls) using (piece, tool_use_id)",
      "step_seq is null, of_copy nulls first, is_foreign, result_ts",
    ),
  },
  {
    name: "_calls",
    as: "view",
    sql: "select * from _stored_calls join _pieces using (piece) anti join _repeated_calls using (piece, n)",
  },
  {
    name: "_results",
    as: "view",
    sql: "select * from _stored_results join _pieces using (piece) anti join _repeated_results using (piece, n)",
  },
  {
    name: "_step_ids",
    as: "view",
    sql: "select source_id, seq as step_seq, step_id, uuid as step_uuid, agent_id as step_agent from _order",
  },
  {
    name: "_steps",
    as: "view",
    sql: `select * from (select * exclude (uuid) from _stored_steps)
      join (select piece, seq, uuid, source_id, step_id, is_copy, is_abandoned from _order) using (piece, seq)`,
  },
]
