import type { Migration } from "../migrator.ts"

/** A run has a record for its plan, one for each task that it began, and one each for why it stopped and how it ended. */
export const runs: Migration = {
  name: "0015_runs",
  statements: [
    `create table engine_runs (
      run integer not null,
      name text not null,
      project_id text not null references projects (id),
      data text not null,
      primary key (run, name)
    )`,
    "create index engine_runs_by_name on engine_runs (name, project_id, run)",
  ],
}
