import type { Migration } from "../migrator.ts"

/** Each holds JSON records, numbered in order, beside the three fields that they are looked up by. */
const RECORD_TABLES = [
  "goals",
  "mandates",
  "enrollments",
  "proposals",
  "attempts",
  "brain_calls",
  "shadows",
  "examples",
  "candidates",
  "routines",
  "events",
]

export const engine: Migration = {
  name: "0004_engine",
  statements: [
    ...RECORD_TABLES.flatMap((name) => [
      `create table engine_${name} (
        seq integer primary key,
        state text not null,
        subject text not null,
        created_at text not null,
        data text not null
      )`,
      `create index engine_${name}_by_state on engine_${name} (state, created_at)`,
      `create index engine_${name}_by_subject on engine_${name} (subject, created_at)`,
    ]),
    "create table engine_state (name text primary key, data text not null)",
    "create table engine_snapshots (revision integer primary key, created_at text not null, data text not null)",
    `create table engine_target_revisions (
      id text primary key,
      data text not null
    )`,
    "create table engine_signals (id text primary key, data text not null)",
    `create table engine_plugin_values (
      owner text not null,
      name text not null,
      schema_version integer not null,
      data text not null,
      primary key (owner, name)
    )`,
  ],
}
