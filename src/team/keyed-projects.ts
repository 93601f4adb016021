import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command } from "../contract/mod.ts"
import {
  Caller,
  freeName,
  lookupsIn,
  type Project,
  ProjectNotFound,
  type Projects,
  type Registry,
  type Repository,
  repositorySource,
  requireOpen,
  resolveProject,
} from "../project/mod.ts"
import { type Database, lockPart } from "../store/mod.ts"
import type { Key } from "./key.ts"
import { setActiveProject } from "./keys.ts"
import { adopter, registryFor } from "./view.ts"

interface Visit {
  readonly key: Key
  readonly repository: Repository | undefined
  /** For a call that only reads, the registry as it was when the key was checked. */
  readonly seen: Registry | undefined
}

const firstProject = Effect.fnUntraced(function* (
  own: Projects["Type"],
  { key, repository }: Visit,
  registry: Registry,
) {
  if (key.projects !== null) {
    const name = registryFor(key, registry, repository).projects[0]?.name
    return yield* new ProjectNotFound({
      message: `${repository ? `the repository ${repository.name} belongs to` : "you have chosen"} none of this key's projects`,
      hint: repository ? command`project default set ${name}` : command`use ${name}`,
    })
  }

  const project = yield* Effect.orDie(own.create(freeName(registry, repository)))
  if (!repository) return yield* Effect.orDie(own.update(project, { active: true }))
  return yield* Effect.as(own.bind(repository, project), project)
})

/** The project that a write goes to, locked. Making the first one locks the whole store. */
const targetOf = Effect.fnUntraced(function* (own: Projects["Type"], visit: Visit) {
  const { key, repository } = visit
  const registry = yield* own.registry
  const visible = registryFor(key, registry, repository)
  const resolved = yield* resolveProject(visible, (yield* Caller).project, Option.fromNullable(repository))
  if (Option.isNone(resolved)) return yield* firstProject(own, visit, registry)
  const project = yield* requireOpen(resolved.value.project)
  if (repository && adopter(key, registry, repository)) yield* own.addSource(project, repositorySource(repository))
  yield* lockPart(project.id)
  return project
})

/** `Projects` for one served call: nothing outside the key's projects can be found, listed or written. */
export const keyedProjects = (own: Projects["Type"], store: Database, visit: Visit): Projects["Type"] => {
  const { repository, seen } = visit
  let { key } = visit
  const whole = seen ? Effect.succeed(seen) : own.registry

  /** The store's own active project stays as it is, unless the project is archived or the key is not a stored one. */
  const update: Projects["Type"]["update"] = (project, { active, ...changes }) =>
    store.write(
      Effect.gen(function* () {
        const stored: Project = (yield* own.registry).projects.find(({ id }) => id === project.id) ?? project
        const isKeptByKey = active === true && (yield* setActiveProject(key, project.id))
        if (isKeptByKey) key = { ...key, active_project: project.id }
        const saved = yield* own.update(stored, {
          ...changes,
          active: isKeptByKey ? stored.active : (active ?? stored.active),
        })
        return { ...saved, active: active ?? project.active }
      }),
    )

  return {
    ...own,
    ...lookupsIn(Effect.map(whole, (registry) => registryFor(key, registry, repository))),
    update,
    write: (body) => store.writeShared(Effect.flatMap(targetOf(own, { key, repository, seen }), body)),
  }
}
