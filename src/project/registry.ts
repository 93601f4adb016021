import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { folderKey, isoNow, StringOrNull, unique } from "../platform/mod.ts"
import { Flag, findAll, findColumn, json, jsonList, type Query, query, Text, trusted, upsert } from "../store/mod.ts"
import type { Focus } from "./focus.ts"
import { isInPlace, isLinkOf, isSameDirectory, keysOf, Link } from "./links.ts"
import type { Identity, Repository } from "./repository.ts"
import { firstFreeName, foldName, Project, type Registry, wantedName } from "./resolution.ts"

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

const placeKeyOf = (git_dir: string | null): string => (git_dir === null ? "" : folderKey(git_dir))

const linksWhere = (condition: Fragment): Query<ReadonlyArray<Link>> =>
  Effect.map(
    findAll(StoredLink)`
      select 'default' as kind, project_id, git_dir, remote, nullif(identity, '') as identity, bound_at
      from repository_bindings where ${condition}
      union all
      select 'source', project_id, git_dir, remote, nullif(identity, ''), created_at
      from project_sources where kind = 'repo' and ${condition}`,
    (rows) => rows.map((row) => ({ ...row, identity: row.identity ?? undefined })),
  )

// Ordered by an expression, since SQLite may otherwise read the whole index of names to spare itself a sort.
const projectsWhere = (condition: Fragment): Query<ReadonlyArray<Project>> =>
  findAll({ ...Project.fields, active: Flag })`select * from projects where ${condition} order by folded_name || ''`

export const loadRegistry: Query<Registry> = query((sql) =>
  Effect.all({ projects: projectsWhere(sql`true`), links: linksWhere(sql`true`) }),
)

/** No condition for an empty list, so that every one which is left has an index to use. */
const among = (sql: SqlClient, column: string, values: ReadonlyArray<string>): ReadonlyArray<Fragment> =>
  values.length === 0 ? [] : [sql`${sql.literal(column)} in ${jsonList(sql, unique(values))}`]

export const loadLinks = ({ repositories = [], links_of = [] }: Focus): Query<ReadonlyArray<Link>> =>
  query((sql) => {
    const keys = repositories.map(keysOf)
    const all = (kind: keyof (typeof keys)[number]) => keys.flatMap((each) => each[kind])
    const conditions = [
      ...(keys.length > 0 ? ["place_key is null"] : []),
      ...among(sql, "place_key", all("places")),
      ...among(sql, "remote", all("remotes")),
      ...among(sql, "identity_id", all("identities")),
      ...among(sql, "project_id", links_of),
    ]
    return conditions.length === 0 ? Effect.succeed([]) : linksWhere(sql.or(conditions))
  })

/** The part of the registry that a look-up bears on. Its cost does not depend on the size of the rest. */
export const loadPart = Effect.fnUntraced(function* (focus: Focus): Effect.fn.Return<Registry, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const { refs = [], active } = focus
  const links = yield* loadLinks(focus)
  const conditions = [
    ...among(sql, "id", [...refs, ...links.map(({ project_id }) => project_id)]),
    ...among(sql, "folded_name", refs.map(foldName)),
    ...(active ? ["active = 1"] : []),
  ]
  return { links, projects: conditions.length === 0 ? [] : yield* projectsWhere(sql.or(conditions)) }
})

/** As `freeName`, from only the names that could be in the way. */
export const findFreeName = (repository: Pick<Repository, "name"> | undefined): Query<string> => {
  const wanted = wantedName(repository)
  const start = foldName(`${wanted}-`)
  // A colon sorts just after the digits.
  return Effect.map(
    findColumn(Text)`select folded_name from projects
      where folded_name = ${foldName(wanted)} or (folded_name > ${`${start}0`} and folded_name < ${`${start}:`})`,
    (taken) => firstFreeName(wanted, new Set(taken)),
  )
}

export const saveProject = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<Project, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const row = { ...project, folded_name: foldName(project.name), active: Number(project.active) }
  if (project.active) yield* sql`update projects set active = 0 where active = 1`
  yield* upsert("projects", "id", row)
  return project
})

const rowOf = (sql: SqlClient, { project_id, git_dir, identity }: Link) =>
  sql`project_id = ${project_id} and git_dir = ${git_dir} and identity = ${stored(identity)}`

const deleteDefaults = Effect.fnUntraced(function* (
  repository: Repository,
  matches: (link: Link, repository: Repository) => boolean,
) {
  const sql = yield* SqlClient
  const near = yield* loadLinks({ repositories: [repository] })
  for (const link of near.filter((link) => link.kind === "default" && matches(link, repository)))
    yield* sql`delete from repository_bindings where ${rowOf(sql, link)}`
})

/** Clones share a default, so this clears theirs too. */
export const clearDefault = (repository: Repository): Query<void> => deleteDefaults(repository, isLinkOf)

const isOwnLink = (link: Link, repository: Repository): boolean =>
  isInPlace(link, repository) || isSameDirectory(link, repository)

export const saveDefault = Effect.fnUntraced(function* (
  repository: Repository,
  project: Project,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const { git_dir, remote, identity } = repository
  const bound_at = yield* isoNow
  const row = { git_dir, identity: stored(identity), remote, project_id: project.id, bound_at }
  yield* deleteDefaults(repository, isOwnLink)
  yield* upsert("repository_bindings", "git_dir, identity", {
    ...row,
    place_key: placeKeyOf(git_dir),
    identity_id: identity?.id ?? null,
  })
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
      ? sql`update repository_bindings set identity = ${now}, identity_id = ${own.id}, remote = ${remote} where ${rowOf(sql, link)}`
      : sql`update project_sources set identity = ${now}, identity_id = ${own.id} where kind = 'repo' and ${rowOf(sql, link)}`
  }
})

export const loadSources = (project: Project): Query<ReadonlyArray<Source>> =>
  findAll(Source.fields)`select * from project_sources
      where project_id = ${project.id} order by created_at, id`

/** Gives their keys to the links that an earlier release stored. */
const keyOldLinks = Effect.fnUntraced(function* (table: string) {
  const sql = yield* SqlClient
  const rows = yield* findAll({ ...Struct.pick(StoredLink, "project_id", "git_dir", "identity"), text: Text })`
    select project_id, git_dir, nullif(identity, '') as identity, identity as text
    from ${sql.literal(table)} where place_key is null`
  for (const { project_id, git_dir, identity, text } of rows) {
    yield* sql`update ${sql(table)} set place_key = ${placeKeyOf(git_dir)}, identity_id = ${identity?.id ?? null}
      where project_id = ${project_id} and coalesce(git_dir, '') = ${git_dir ?? ""} and identity = ${text}`
  }
})

/** A source that is saved without an identity keeps the one that it has. */
export const saveSource = Effect.fnUntraced(function* (
  source: Source,
  identity: Identity | undefined,
): Effect.fn.Return<void, SqlError, SqlClient> {
  for (const table of ["repository_bindings", "project_sources"]) yield* keyOldLinks(table)
  const row = { ...source, place_key: placeKeyOf(source.git_dir) }
  yield* upsert(
    "project_sources",
    "id",
    identity ? { ...row, identity: stored(identity), identity_id: identity.id } : row,
  )
})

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
