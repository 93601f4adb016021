import type { Migration } from "../../../store/mod.ts"

export const countingTables: Migration = {
  name: "0003_counting",
  statements: [
    "alter table sources add column edition integer not null default 0",
    "alter table responses add column instance text",
    "alter table responses add column is_key_reused integer not null default 0",
    "create table reused_keys (key text primary key) without rowid",
    `create table cost_states (
      piece integer not null references pieces (id) on delete cascade,
      n integer not null,
      session_id text not null,
      started integer,
      at integer not null,
      until integer,
      opening text not null,
      totals text not null,
      primary key (piece, n)
    ) without rowid`,
    "create index cost_states_by_session on cost_states (session_id)",
    "create index cost_states_by_start on cost_states (started)",
  ],
}
