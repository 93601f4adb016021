import * as Schema from "effect/Schema"
import { NumberOrNull, StringOrNull, Strings } from "../../platform/mod.ts"
import { Id, listOf, orDefault, Time, Values } from "./fields.ts"

const Grade = Schema.Literal("OBSERVED", "DERIVED", "INFERRED", "UNKNOWN", "STALE", "CONFLICTING")

const Relation = Schema.Struct({ type: Id, from: Id, to: Id })

const Coverage = Schema.Literal("complete", "partial")

/** What a provider says of its target. */
export const Report = Schema.Struct({
  target_id: Id,
  /** Left out, the engine numbers the changes itself. */
  revision: Schema.optional(Schema.NonNegativeInt),
  entities: listOf(Schema.Struct({ id: Id, type: Id, attributes: orDefault(Values, {}) })),
  relations: listOf(Relation),
  observations: listOf(
    Schema.Struct({
      entity_id: Id,
      property: Id,
      value: Schema.Unknown,
      unit: Schema.optional(Schema.String),
      source: Schema.optional(Schema.String),
      /** Left out, the value is as new as the report. */
      observed_at: Schema.optional(Time),
      grade: orDefault(Grade, "OBSERVED"),
    }),
  ),
  coverage: Coverage,
  available: orDefault(Schema.Boolean, true),
})
export type Report = typeof Report.Type

export const Entity = Schema.Struct({
  id: Schema.String,
  target_id: Schema.String,
  type: Schema.String,
  attributes: Values,
})
export type Entity = typeof Entity.Type

export const Observation = Schema.Struct({
  id: Schema.String,
  entity_id: Schema.String,
  property: Schema.String,
  value: Schema.Unknown,
  unit: StringOrNull,
  source: Schema.String,
  observed_at: Schema.NullOr(Time),
  grade: Grade,
  /** When it took this value. */
  since: Time,
})
export type Observation = typeof Observation.Type

/** A part of the world, as plugins and brains are given it. */
export const WorldView = Schema.Struct({
  entities: Schema.Array(Entity),
  relations: Schema.Array(Relation),
  observations: Schema.Array(Observation),
})
export type WorldView = typeof WorldView.Type

/** One stored revision of a target. */
export const Content = Schema.Struct({ ...WorldView.fields, coverage: Coverage })
export type Content = typeof Content.Type

export const Target = Schema.Struct({
  id: Schema.String,
  plugin_id: Schema.String,
  /** Null if it has never answered. */
  available: Schema.NullOr(Schema.Boolean),
  reason: StringOrNull,
  /** The stored revision, which moves only when the meaning does. */
  revision: NumberOrNull,
  reported_revision: NumberOrNull,
  fingerprint: StringOrNull,
  confirmed_at: Schema.NullOr(Time),
  /** Since when it has been observed without a gap. */
  watched_since: Schema.NullOr(Time),
  freshness_seconds: Schema.Number,
  families: Strings,
})
export type Target = typeof Target.Type

export const Snapshot = Schema.Struct({
  revision: Schema.Number,
  created_at: Time,
  targets: Schema.Array(
    Schema.Struct({ ...Target.pick("id", "revision", "available", "reason").fields, stale: Schema.Boolean }),
  ),
})
export type Snapshot = typeof Snapshot.Type
