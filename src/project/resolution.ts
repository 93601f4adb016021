import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { command, didYouMean, nearMatches } from "../contract/mod.ts"
import { StringOrNull } from "../platform/mod.ts"
import { AmbiguousProject, ProjectNotFound } from "./errors.ts"
import { closestLinks, holderAt, type Link, linksNear, type Recognisable } from "./links.ts"
import type { Repository } from "./repository.ts"

/** A project: the tasks and memory that some repositories share. */
export const Project = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  created_at: Schema.String,
  archived_at: StringOrNull,
  /** The project used outside any repository. */
  active: Schema.Boolean,
})
export type Project = typeof Project.Type

export interface Registry {
  readonly projects: ReadonlyArray<Project>
  readonly links: ReadonlyArray<Link>
}

export interface Resolved {
  readonly project: Project
  /** The rule that chose it, in words. */
  readonly source: string
}

/** Names are unique without regard to letter case or Unicode form. */
export const foldName = (name: string): string => name.trim().normalize("NFC").toLowerCase()

export const findProject = (projects: ReadonlyArray<Project>, ref: string): Either.Either<Project, ProjectNotFound> => {
  const found = projects.find(({ id }) => id === ref) ?? projects.find(({ name }) => foldName(name) === foldName(ref))
  if (found) return Either.right(found)
  const names = projects.map(({ name }) => name)
  const message = `no project is named ${ref}${didYouMean(nearMatches(ref, names))}`
  return Either.left(new ProjectNotFound({ message, hint: command`project list --all` }))
}

/** Where each project is in a list, which never changes. */
const positions = new WeakMap<Registry["projects"], ReadonlyMap<string, number>>()

/** The projects that a repository is linked to. */
export const linkedProjects = (
  { projects, links }: Registry,
  kind: Link["kind"],
  repository: Recognisable,
): ReadonlyArray<Project> => {
  const position = positions.get(projects) ?? new Map(projects.map(({ id }, at) => [id, at]))
  positions.set(projects, position)
  const found = closestLinks(
    linksNear(links, repository).filter((link) => link.kind === kind && position.has(link.project_id)),
    repository,
  )
  const inOrder = found.flatMap(({ project_id }) => position.get(project_id) ?? []).sort((a, b) => a - b)
  return [...new Set(inOrder)].flatMap((at) => projects[at] ?? [])
}

const isActive = ({ active }: Project): boolean => active

/** Chooses the caller's project. A repository never falls back on the active one, so two never share by accident. */
export const resolveProject = (
  registry: Registry,
  asked: { readonly ref: string; readonly source: string } | undefined,
  repository: Option.Option<Recognisable & Pick<Repository, "name">>,
): Either.Either<Option.Option<Resolved>, ProjectNotFound | AmbiguousProject> => {
  const chosen = (project: Project | undefined, source: string) =>
    Option.map(Option.fromNullable(project), (found) => ({ project: found, source }))
  if (asked) return Either.map(findProject(registry.projects, asked.ref), (project) => chosen(project, asked.source))
  if (Option.isNone(repository)) return Either.right(chosen(registry.projects.find(isActive), "active project"))

  const defaults = linkedProjects(registry, "default", repository.value)
  const linked = defaults.length > 0 ? defaults : linkedProjects(registry, "source", repository.value)
  const open = linked.filter(({ archived_at }) => archived_at === null)
  const candidates = open.length > 0 ? open : linked
  const winner = candidates.length > 1 ? candidates.find(isActive) : candidates[0]
  if (candidates.length > 1 && !winner) {
    return Either.left(
      new AmbiguousProject({
        projects: candidates.map(({ name }) => name),
        message: `repository ${repository.value.name} belongs to ${candidates.length} projects; choose its default`,
        missing: candidates.map(({ name }) => name),
        hint: command`project default set ${candidates[0]?.name}`,
      }),
    )
  }
  return Either.right(chosen(winner, defaults.length > 0 ? "repository default" : "registered repository"))
}

/** The project of the repository that a session was in at a time. */
export const projectOfSession = (
  registry: Registry,
  { git_dir, remote }: Pick<Link, "git_dir" | "remote">,
  at: number,
): Project | undefined => {
  const repository = { name: "", ...holderAt(registry.links, { git_dir: git_dir ?? "", remote }, at) }
  const resolved = Either.getRight(resolveProject(registry, undefined, Option.some(repository)))
  return Option.getOrUndefined(Option.flatten(resolved))?.project
}

export const wantedName = (repository: Pick<Repository, "name"> | undefined): string =>
  repository?.name.replace(/^-+/, "") || "default"

/** `taken` holds folded names. */
export const firstFreeName = (wanted: string, taken: ReadonlySet<string>): string => {
  if (!taken.has(foldName(wanted))) return wanted
  const start = foldName(`${wanted}-`)
  let suffix = 2
  while (taken.has(start + suffix)) suffix++
  return `${wanted}-${suffix}`
}

/** A name for a repository's first project: its own, or `name-2` and so on where that is taken. */
export const freeName = ({ projects }: Registry, repository: Pick<Repository, "name"> | undefined): string =>
  firstFreeName(wantedName(repository), new Set(projects.map(({ name }) => foldName(name))))
