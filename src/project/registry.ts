import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Query } from "../store/mod.ts"
import type { Repository } from "./repository.ts"
import { foldName, type Link, type Project, type Registry } from "./resolution.ts"

export const Source = Schema.Struct({
  id: Schema.String,
  project_id: Schema.String,
  kind: Schema.String,
  location: Schema.String,
  name: Schema.String,
  git_dir: Schema.NullOr(Schema.String),
  remote: Schema.NullOr(Schema.String),
  created_at: Schema.String,
})
export type Source = typeof Source.Type

export const loadRegistry: Query<Registry> = Effect.gen(function* () {
  const sql = yield* SqlClient
  const projects = yield* sql<Omit<Project, "active"> & { active: number }>`
    select id, name, created_at, archived_at, active from projects order by folded_name`
  const links = yield* sql<Link>`
    select 'default' as kind, project_id, git_dir, remote from repository_defaults
    union all
    select 'source', project_id, git_dir, remote from project_sources where kind = 'repo'`
  return { projects: projects.map((project) => ({ ...project, active: project.active === 1 })), links }
})

export const saveProject = (project: Project): Query<Project> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const row = { ...project, folded_name: foldName(project.name), active: Number(project.active) }
    if (project.active) yield* sql`update projects set active = 0`
    yield* sql`insert into projects ${sql.insert(row)} on conflict (id) do update set ${sql.update(row, ["id"])}`
    return project
  })

/** Clones of one remote share a default, so this clears theirs too. */
export const clearDefault = ({ git_dir, remote }: Repository): Query<void> =>
  Effect.flatMap(
    SqlClient,
    (sql) => sql`delete from repository_defaults where git_dir = ${git_dir} or remote = ${remote}`,
  )

export const saveDefault = ({ git_dir, remote }: Repository, project: Project): Query<void> =>
  Effect.flatMap(SqlClient, (sql) => {
    const row = { git_dir, remote, project_id: project.id }
    return sql`insert into repository_defaults ${sql.insert(row)} on conflict (git_dir) do update set ${sql.update(row)}`
  })

/** Records a remote that a bound repository gained or changed, so that a later move still finds its project. */
export const refreshRemote = ({ git_dir, remote }: Repository): Query<void> =>
  Effect.flatMap(
    SqlClient,
    (sql) => sql`update repository_defaults set remote = ${remote}
      where git_dir = ${git_dir} and coalesce(remote, '') <> coalesce(${remote}, remote, '')`,
  )

export const loadSources = (project: Project): Query<ReadonlyArray<Source>> =>
  Effect.flatMap(
    SqlClient,
    (sql) => sql<Source>`select * from project_sources where project_id = ${project.id} order by created_at, id`,
  )

export const saveSource = (source: Source): Query<void> =>
  Effect.flatMap(
    SqlClient,
    (sql) =>
      sql`insert into project_sources ${sql.insert(source)} on conflict (id) do update set ${sql.update(source, ["id"])}`,
  )

export const deleteSource = ({ id, project_id, git_dir, remote }: Source): Query<void> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    yield* sql`delete from project_sources where id = ${id}`
    yield* sql`delete from repository_defaults
      where project_id = ${project_id} and (git_dir = ${git_dir} or remote = ${remote})`
  })
