import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { keysOf, sumOf } from "../../platform/mod.ts"
import {
  findAll,
  findColumn,
  findValue,
  json,
  Num,
  type Query,
  query,
  Text,
  TextOrNull,
  trusted,
} from "../../store/mod.ts"
import { Counts } from "../rules/model.ts"
import type { Plan } from "../rules/mutation/plan.ts"
import { predicates } from "../rules/ontology.ts"
import { holds } from "./revisions.ts"

export const MemoryCounts = Schema.Struct({
  entities: Schema.Number,
  /** Claims that are true now. */
  claims: Schema.Number,
  claims_by_subgraph: Counts,
  open_plans: Schema.Number,
  /** Inbox items that are pending or claimed. */
  inbox: Schema.Number,
})
export type MemoryCounts = typeof MemoryCounts.Type

export const countMemory = Effect.fnUntraced(function* (
  project: string,
  now: string,
): Effect.fn.Return<MemoryCounts, SqlError, SqlClient> {
  const rows = yield* query(
    (sql) => findAll({ kind: Text, name: Text, count: Num })`
        select 'claims' as kind, subgraph as name, count(*) as count from graph_claims
          where project_id = ${project} and replaced_at is null
            and ${holds(sql, { project, asOf: now, hasLaterWrites: true })}
          group by subgraph
        union all select 'entities', '', count(distinct key) from graph_entities where project_id = ${project}
        union all select 'inbox', '', count(*) from graph_inbox
          where project_id = ${project} and status in ('pending', 'claimed')`,
  )
  const open = yield* findColumn(json(trusted<Plan>()))`
      select body from graph_plans where project_id = ${project} and status in ('validated', 'review_required')`
  const of = (kind: string) => rows.filter((row) => row.kind === kind)
  const total = (kind: string) => sumOf(of(kind), ({ count }) => count)
  return {
    entities: total("entities"),
    claims: total("claims"),
    claims_by_subgraph: Object.fromEntries(of("claims").map(({ name, count }) => [name, count])),
    open_plans: open.filter(({ expires_at }) => expires_at > now).length,
    inbox: total("inbox"),
  } satisfies MemoryCounts
})

/** When the oldest claim became true. Asked predicate by predicate, the index answers without reading a claim. */
export const firstValidAt = (project: string): Query<string | null> =>
  Effect.map(
    Effect.forEach(
      keysOf(predicates),
      (predicate) =>
        findValue(TextOrNull)`
          select min(valid_at) from graph_claims where project_id = ${project} and predicate = ${predicate}`,
    ),
    (times) => times.flatMap((time) => time ?? []).sort()[0] ?? null,
  )
