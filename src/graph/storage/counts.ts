import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { keysOf } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"
import { Counts } from "../rules/model.ts"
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

export const countMemory = (project: string, now: string): Query<MemoryCounts> =>
  Effect.gen(function* () {
    const rows = yield* query(
      (sql) => sql<{ kind: string; name: string; count: number }>`
        select 'claims' as kind, subgraph as name, cast(count(*) as integer) as count from graph_claims
          where project_id = ${project} and replaced_at is null
            and ${holds(sql, { project, asOf: now, hasLaterWrites: true })}
          group by subgraph
        union all select 'entities', '', cast(count(distinct key) as integer) from graph_entities where project_id = ${project}
        union all select 'inbox', '', cast(count(*) as integer) from graph_inbox
          where project_id = ${project} and status in ('pending', 'claimed')`,
    )
    const open = yield* query(
      (sql) => sql<{ body: string }>`
        select body from graph_plans where project_id = ${project} and status in ('validated', 'review_required')`,
    )
    const of = (kind: string) => rows.filter((row) => row.kind === kind)
    const total = (kind: string) => of(kind).reduce((sum, { count }) => sum + count, 0)
    return {
      entities: total("entities"),
      claims: total("claims"),
      claims_by_subgraph: Object.fromEntries(of("claims").map(({ name, count }) => [name, count])),
      open_plans: open.filter(({ body }) => JSON.parse(body).expires_at > now).length,
      inbox: total("inbox"),
    }
  })

/** When the oldest claim became true. Asked predicate by predicate, the index answers without reading a claim. */
export const firstValidAt = (project: string): Query<string | null> =>
  Effect.map(
    Effect.forEach(keysOf(predicates), (predicate) =>
      query(
        (sql) => sql<{ first: string | null }>`
          select min(valid_at) as first from graph_claims where project_id = ${project} and predicate = ${predicate}`,
      ),
    ),
    (rows) => rows.flatMap(([row]) => row?.first ?? []).sort()[0] ?? null,
  )

/** Whether anything was ever written to the project's memory. */
export const hasMemory = (project: string): Query<boolean> =>
  Effect.map(
    query((sql) => sql`select 1 as found from graph_heads where project_id = ${project}`),
    (rows) => rows.length > 0,
  )
