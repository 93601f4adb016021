// The projects as one key sees them. Pure rules.
import { command, Forbidden } from "../contract/mod.ts"
import { type Focus, isLinkOf, type Link, linkedProjects, type Registry, type Repository } from "../project/mod.ts"
import { covers, type Key } from "./key.ts"

/** Machines reuse paths, such as /app, so on a server two different remotes are two repositories. */
const toldApart = (registry: Registry, repository: Repository | undefined): Registry => ({
  ...registry,
  links: registry.links.map((link) =>
    repository?.remote && link.remote && link.remote !== repository.remote ? { ...link, git_dir: null } : link,
  ),
})

const ownersOf = (registry: Registry, repository: Repository) =>
  (["default", "source"] as const).flatMap((kind) => linkedProjects(toldApart(registry, repository), kind, repository))

const soleProject = ({ projects }: Key): string | undefined => (projects?.length === 1 ? projects[0] : undefined)

/** What `registryFor` needs of the registry for a key, besides the links of the caller's repository. */
export const focusOfKey = (key: Key): Focus => {
  const sole = soleProject(key)
  const active = key.active_project ?? sole
  return { refs: active === undefined ? [] : [active], links_of: sole === undefined ? [] : [sole] }
}

/** A key's only project takes in the first repository that writes to it. A second one must be bound by hand. */
export const adopter = (key: Key, registry: Registry, repository: Repository): string | undefined => {
  const sole = soleProject(key)
  const isFree = !registry.links.some(({ project_id }) => project_id === sole)
  return isFree && ownersOf(registry, repository).length === 0 ? sole : undefined
}

export const registryFor = (key: Key, registry: Registry, repository: Repository | undefined): Registry => {
  const active = key.active_project ?? soleProject(key)
  const adopting = repository && adopter(key, registry, repository)
  const adoption: ReadonlyArray<Link> = adopting
    ? [{ kind: "source", project_id: adopting, git_dir: repository.git_dir, remote: repository.remote }]
    : []
  return {
    projects: registry.projects
      .filter(({ id }) => covers(key, id))
      .map((project) => (active === undefined ? project : { ...project, active: project.id === active })),
    links: [...toldApart(registry, repository).links.filter(({ project_id }) => covers(key, project_id)), ...adoption],
  }
}

export const outOfReach = (key: Key, what: string): Forbidden =>
  new Forbidden({ message: `${what} is not among the projects of the key ${key.name}`, hint: command`whoami` })

/** Whether a repository belongs to projects, and the key has none of them. */
export const belongsToOthers = (key: Key, registry: Registry, repository: Repository): boolean => {
  const owners = ownersOf(registry, repository)
  return owners.length > 0 && !owners.some(({ id }) => covers(key, id))
}

/** Whether setting or clearing a repository's default would take it from a project that the key does not have. */
export const rebindsOthers = (key: Key, { links }: Registry, repository: Repository): boolean =>
  links.some((link) => link.kind === "default" && !covers(key, link.project_id) && isLinkOf(link, repository))
