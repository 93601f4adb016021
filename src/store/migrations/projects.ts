import type { Migration } from "../migrator.ts"

export const projects: Migration = {
  name: "0001_projects",
  statements: [
    `create table projects (
      id text primary key,
      name text not null,
      folded_name text not null unique,
      created_at text not null,
      archived_at text,
      active integer not null default 0
    )`,
    `create table repository_defaults (
      git_dir text primary key,
      remote text,
      project_id text not null references projects (id)
    )`,
    `create table project_sources (
      id text primary key,
      project_id text not null references projects (id),
      kind text not null,
      location text not null,
      name text not null,
      git_dir text,
      remote text,
      created_at text not null,
      unique (project_id, kind, location)
    )`,
  ],
}
