// Reading the inbox. It is apart from `inbox.ts`, so that a hook that reads lessons loads no code that writes memory.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { findColumn, json, type Query, query } from "../../store/mod.ts"
import { allOf, isAmong, mentions } from "./sql.ts"

export const Status = Schema.Literal("pending", "claimed", "applied", "rejected", "closed")
export type Status = typeof Status.Type

export const Item = Schema.Struct({
  id: Schema.String,
  status: Status,
  /** What sort of item it is, for whoever adds many: `lesson`, say. */
  kind: StringOrNull,
  summary: Schema.String,
  details: StringOrNull,
  evidence: Strings,
  source_refs: Strings,
  subgraph: StringOrNull,
  /** A batch that is ready to apply, or null. */
  mutation: Schema.Unknown,
  /** Figures that whoever adds items of this kind keeps up to date. They hold no text, and so outlast an erasure. */
  figures: Schema.optional(Schema.Unknown),
  /** How many separate times it was reported. */
  occurrences: Schema.Number,
  created_by: Schema.String,
  created_at: Schema.String,
  last_seen_at: Schema.String,
  claimed_by: StringOrNull,
  claimed_at: StringOrNull,
  settled_by: StringOrNull,
  settled_at: StringOrNull,
  reason: StringOrNull,
  plan_id: StringOrNull,
  mutation_id: StringOrNull,
})
export type Item = typeof Item.Type

interface Filter {
  readonly statuses?: ReadonlyArray<Status>
  readonly kind?: string
  readonly claimed_by?: string
  readonly subgraph?: string
  readonly source_ref?: string
  readonly since?: string
  readonly until?: string
  readonly mentioning?: string
}

export const Body = json(Item)

export const isOpen = ({ status }: Item): boolean => status === "pending" || status === "claimed"

const passes = (item: Item, filter: Filter): boolean =>
  (["kind", "claimed_by", "subgraph"] as const).every((field) => (filter[field] ?? item[field]) === item[field]) &&
  (filter.source_ref === undefined || item.source_refs.includes(filter.source_ref))

/** Newest first. */
export const list = (project: string, filter: Filter = {}): Query<ReadonlyArray<Item>> =>
  query((sql) => {
    const conditions = allOf(sql, [
      sql`project_id = ${project}`,
      filter.kind !== undefined && mentions(sql, "body", filter.kind),
      filter.statuses && isAmong(sql, "status", filter.statuses),
      filter.since !== undefined && sql`created_at >= ${filter.since}`,
      filter.until !== undefined && sql`created_at < ${filter.until}`,
      filter.mentioning !== undefined && mentions(sql, "body", filter.mentioning),
    ])
    return findColumn(Body)`select body from graph_inbox where ${conditions} order by created_at desc, id`
  }).pipe(Effect.map((items) => items.filter((item) => passes(item, filter))))
