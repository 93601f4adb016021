import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { isoNow, StringOrNull } from "../platform/mod.ts"
import { Flag, findAll, json, type Query, Text, trusted, upsert } from "../store/mod.ts"
import { isInPlace, isLinkOf, isSameDirectory, Link } from "./links.ts"
import type { Identity, Repository } from "./repository.ts"
import { foldName, Project, type Registry } from "./resolution.ts"

export const Source = Schema.Struct({
  id: Schema.String,
  project_id: Schema.String,
  kind: Schema.String,
  location: Schema.String,
  name: Schema.String,
  git_dir: StringOrNull,
  remote: StringOrNull,
  created_at: Schema.String,
})
export type Source = typeof Source.Type

const stored = (identity: Identity | undefined): string =>
  identity ? JSON.stringify({ ...identity, earlier: [], siblings: undefined }) : ""

const StoredLink = {
  ...Struct.pick(Link.fields, "kind", "project_id", "git_dir", "remote"),
  identity: Schema.NullOr(json(trusted<Identity>())),
  bound_at: Text,
}

const loadLinks: Query<ReadonlyArray<Link>> = Effect.map(
  findAll(StoredLink)`
    select 'default' as kind, project_id, git_dir, remote, nullif(identity, '') as identity, bound_at from repository_bindings
    union all
    select 'source', project_id, git_dir, remote, nullif(identity, ''), created_at from project_sources where kind = 'repo'`,
  (rows) => rows.map((row) => ({ ...row, identity: row.identity ?? undefined })),
)

export const loadRegistry: Query<Registry> = Effect.all({
  projects: findAll({ ...Project.fields, active: Flag })`select * from projects order by folded_name`,
  links: loadLinks,
})

export const saveProject = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<Project, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const row = { ...project, folded_name: foldName(project.name), active: Number(project.active) }
  if (project.active) yield* sql`update projects set active = 0`
  yield* upsert("projects", "id", row)
  return project
})

const rowOf = (sql: SqlClient, { project_id, git_dir, identity }: Link) =>
  sql`project_id = ${project_id} and git_dir = ${git_dir} and identity = ${stored(identity)}`

const deleteDefaults = Effect.fnUntraced(function* (matches: (link: Link) => boolean) {
  const sql = yield* SqlClient
  for (const link of (yield* loadLinks).filter((link) => link.kind === "default" && matches(link)))
    yield* sql`delete from repository_bindings where ${rowOf(sql, link)}`
})

/** Clones share a default, so this clears theirs too. */
export const clearDefault = (repository: Repository): Query<void> =>
  deleteDefaults((link) => isLinkOf(link, repository))

const isOwnLink = (link: Link, repository: Repository): boolean =>
  isInPlace(link, repository) || isSameDirectory(link, repository)

export const saveDefault = Effect.fnUntraced(function* (
  repository: Repository,
  project: Project,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const { git_dir, remote, identity } = repository
  const bound_at = yield* isoNow
  const row = { git_dir, identity: stored(identity), remote, project_id: project.id, bound_at }
  yield* deleteDefaults((link) => isOwnLink(link, repository))
  yield* upsert("repository_bindings", "git_dir, identity", row)
})

/** Records how a bound repository has changed, so that a later move or clone still finds its project. */
export const refreshLinks = Effect.fnUntraced(function* (
  links: ReadonlyArray<Link>,
  repository: Repository,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const own = repository.identity
  for (const link of links) {
    if (!own || !isOwnLink(link, repository)) continue
    const { identity = own } = link
    // A source keeps its first remote, which older sessions name.
    const remote = link.kind === "default" ? (repository.remote ?? link.remote) : link.remote
    // Its times stay, since they say from when the path has been its own.
    const now = stored({ ...identity, id: own.id, first_commit: own.first_commit })
    if (now === stored(link.identity) && remote === link.remote) continue
    yield* link.kind === "default"
      ? sql`update repository_bindings set identity = ${now}, remote = ${remote} where ${rowOf(sql, link)}`
      : sql`update project_sources set identity = ${now} where kind = 'repo' and ${rowOf(sql, link)}`
  }
})

export const loadSources = (project: Project): Query<ReadonlyArray<Source>> =>
  findAll(Source.fields)`select * from project_sources
      where project_id = ${project.id} order by created_at, id`

/** A source that is saved without an identity keeps the one that it has. */
export const saveSource = (source: Source, identity: Identity | undefined): Query<void> =>
  upsert("project_sources", "id", identity ? { ...source, identity: stored(identity) } : source)

export const deleteSource = Effect.fnUntraced(function* ({
  id,
  project_id,
  git_dir,
  remote,
}: Source): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  yield* sql`delete from project_sources where id = ${id}`
  yield* sql`delete from repository_bindings
      where project_id = ${project_id} and (git_dir = ${git_dir} or remote = ${remote})`
})
