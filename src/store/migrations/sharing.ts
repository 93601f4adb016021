import type { Migration } from "../migrator.ts"

/**
 * A project that is shared through git has a row in `project_sharing`. With no `head`, the next sync reads all that
 * the remote has. `shared_facts` holds what each clone says of itself, such as its name and what its agents cost.
 */
export const sharing: Migration = {
  name: "0016_sharing",
  statements: [
    `create table project_sharing (
      project_id text primary key references projects (id),
      machine text not null,
      terms text not null,
      head text,
      progress text not null,
      untold text not null,
      tried_at text,
      synced_at text,
      totalled_at text
    )`,
    `create table shared_facts (
      project_id text not null references projects (id),
      kind text not null,
      subject text not null,
      machine text not null,
      body text not null,
      unsent integer not null,
      primary key (project_id, kind, subject, machine)
    )`,
    "alter table task_numbers add column tag text not null default ''",
    "alter table forgotten_tasks add column text_only integer not null default 0",
    "update forgotten_tasks set text_only = 1 where (project_id, task) in (select project_id, id from tasks)",
  ],
}
