import type { Migration } from "../migrator.ts"

export const ledger: Migration = {
  name: "0007_ledger",
  statements: [
    `create table ledger_sources (
      source_id text primary key,
      project_id text not null references projects (id),
      provider text not null,
      display_name text not null,
      secret text,
      head text,
      heard_at text,
      unique (project_id, provider, display_name)
    )`,
    `create table ledger_events (
      project_id text not null,
      seq integer not null,
      source_id text not null references ledger_sources (source_id),
      event_id text not null,
      kind text not null,
      occurred_at text not null,
      payload text not null,
      primary key (project_id, seq),
      unique (source_id, event_id)
    )`,
    `create table ledger_cursors (
      project_id text not null references projects (id),
      source_id text not null,
      terms text not null,
      seq integer not null,
      primary key (project_id, source_id, terms)
    )`,
  ],
}
