import type { Migration } from "../migrator.ts"

export const team: Migration = {
  name: "0005_team",
  statements: [
    `create table api_keys (
      id text primary key,
      name text not null,
      folded_name text not null unique,
      hash text not null unique,
      role text not null,
      projects text,
      transcripts integer not null,
      any_actor integer not null,
      active_project text,
      created_at text not null,
      expires_at text
    )`,
    `create table receipts (
      id text primary key,
      fingerprint text not null,
      status integer,
      body text,
      created_at text not null
    )`,
    "create index receipts_by_age on receipts (created_at)",
  ],
}
