import type { Migration } from "../migrator.ts"

/** `task_events` is the record. A task's `document` is its events replayed, and every other column is an index on that. */
export const tasks: Migration = {
  name: "0002_tasks",
  statements: [
    `create table task_events (
      project_id text not null references projects (id),
      seq integer not null,
      task text not null,
      at text not null,
      actor text not null,
      type text not null,
      reason text,
      forced integer not null,
      source text not null,
      session text,
      data text not null,
      primary key (project_id, seq)
    )`,
    "create index task_events_by_task on task_events (project_id, task, seq)",
    `create table tasks (
      project_id text not null references projects (id),
      id text not null,
      folded_id text not null,
      status text not null,
      priority integer not null,
      title text not null,
      labels text,
      assignee text,
      needs text,
      defer_until text,
      holder text,
      expires_at text,
      created_at text not null,
      closed_at text,
      blocked_by text,
      dependents integer not null,
      search_text text not null,
      document text not null,
      primary key (project_id, folded_id)
    )`,
    "create unique index tasks_by_id on tasks (project_id, id)",
    "create index tasks_by_status on tasks (project_id, status, closed_at)",
    `create index tasks_unblocked on tasks (
      project_id, status, priority, dependents desc, created_at, length(id), id, defer_until, assignee, needs
    ) where blocked_by is null`,
    `create table task_terms (
      project_id text not null,
      kind text not null,
      term text not null,
      task text not null,
      primary key (project_id, kind, term, task)
    )`,
    `create table task_numbers (
      project_id text primary key references projects (id),
      prefix text not null,
      last_number integer not null
    )`,
    `create table task_actors (
      project_id text not null references projects (id),
      name text not null,
      capabilities text not null default '[]',
      last_active_at text,
      acknowledged integer not null default 0,
      primary key (project_id, name)
    )`,
    `create table task_notices (
      project_id text not null,
      recipient text not null,
      seq integer not null,
      kind text not null,
      primary key (project_id, recipient, seq, kind)
    )`,
  ],
}
