import type { Migration } from "../migrator.ts"

export const loop: Migration = {
  name: "0006_loop",
  statements: [
    `create table session_marks (
      project_id text not null references projects (id),
      session text not null,
      kind text not null,
      key_hash text not null,
      marked_at text not null,
      forgotten_at text not null default ''
    )`,
    "create index session_marks_by_session on session_marks (project_id, session, kind, key_hash)",
    "create index session_marks_by_key on session_marks (project_id, kind, key_hash)",
    `create index graph_standing_rules on graph_claims (project_id, predicate, valid_at)
      where path is null and predicate = 'POLICY_APPLIES_TO'`,
    `create table task_sessions (
      project_id text not null references projects (id),
      task_id text not null,
      session text not null,
      claimed_at text not null,
      primary key (project_id, task_id, session, claimed_at)
    )`,
  ],
}
