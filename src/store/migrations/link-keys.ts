import type { Migration } from "../migrator.ts"

/**
 * A repository's links are found by index, however many projects there are. SQL cannot work out a `place_key`, so a
 * link from before has none, and is read by every look-up until `project/registry.ts` gives it one.
 */
export const linkKeys: Migration = {
  name: "0014_link_keys",
  statements: [
    ...["repository_bindings", "project_sources"].flatMap((table) => [
      `alter table ${table} add column place_key text`,
      `alter table ${table} add column identity_id text`,
      `create index ${table}_by_place on ${table} (place_key)`,
      `create index ${table}_by_identity on ${table} (identity_id) where identity_id is not null`,
      `create index ${table}_by_remote on ${table} (remote) where remote is not null`,
    ]),
    "create index repository_bindings_by_project on repository_bindings (project_id)",
    "create index projects_active on projects (active) where active = 1",
  ],
}
