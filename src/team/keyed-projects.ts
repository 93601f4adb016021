import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command } from "../contract/mod.ts"
import {
  Caller,
  type Focus,
  findFreeName,
  focusOfCaller,
  isWithin,
  joinFocus,
  lookupsIn,
  type Project,
  ProjectNotFound,
  type Projects,
  type Registry,
  type Repository,
  repositorySource,
  requireOpen,
  resolveIn,
} from "../project/mod.ts"
import { type Database, lockPart } from "../store/mod.ts"
import type { Key } from "./key.ts"
import { setActiveProject } from "./keys.ts"
import { adopter, focusOfKey, registryFor } from "./view.ts"

interface Visit {
  readonly key: Key
  readonly repository: Repository | undefined
  /** For a call that only reads, the part of the registry that was read with the key. */
  readonly seen: { readonly focus: Focus; readonly registry: Registry } | undefined
}

/** The registry, or enough of it for the focus and for the key's rules. Others' projects are still in it. */
const readFor = (own: Projects["Type"], { key, repository, seen }: Visit, focus?: Focus) => {
  if (!focus) return own.registry
  if (seen && isWithin(focus, seen.focus)) return Effect.succeed(seen.registry)
  return own.about(joinFocus([focus, focusOfKey(key), { repositories: repository ? [repository] : [] }]))
}

const visibleTo = (own: Projects["Type"], visit: Visit, focus?: Focus) =>
  Effect.map(readFor(own, visit, focus), (registry) => registryFor(visit.key, registry, visit.repository))

const firstProject = Effect.fnUntraced(function* (own: Projects["Type"], visit: Visit) {
  const { key, repository } = visit
  if (key.projects !== null) {
    const name = (yield* visibleTo(own, visit, { refs: key.projects })).projects[0]?.name
    return yield* new ProjectNotFound({
      message: `${repository ? `the repository ${repository.name} belongs to` : "you have chosen"} none of this key's projects`,
      hint: repository ? command`project default set ${name}` : command`use ${name}`,
    })
  }

  const project = yield* Effect.orDie(own.create(yield* findFreeName(repository)))
  if (!repository) return yield* Effect.orDie(own.update(project, { active: true }))
  return yield* Effect.as(own.bind(repository, project), project)
})

/** The project that a write goes to, locked. Making the first one locks the whole store. */
const targetOf = Effect.fnUntraced(function* (own: Projects["Type"], visit: Visit) {
  const { key, repository } = visit
  const asked = (yield* Caller).project
  const focus = focusOfCaller(asked?.ref, repository)
  const registry = yield* readFor(own, { ...visit, seen: undefined }, focus)
  const read = (part?: Focus) => visibleTo(own, { ...visit, seen: { focus, registry } }, part)
  const { resolved } = yield* resolveIn(read, asked, Option.fromNullable(repository))
  if (Option.isNone(resolved)) return yield* firstProject(own, visit)
  const project = yield* requireOpen(resolved.value.project)
  if (repository && adopter(key, registry, repository)) yield* own.addSource(project, repositorySource(repository))
  yield* lockPart(project.id)
  return project
})

/** `Projects` for one served call: nothing outside the key's projects can be found, listed or written. */
export const keyedProjects = (own: Projects["Type"], store: Database, visit: Visit): Projects["Type"] => {
  const { repository, seen } = visit
  let { key } = visit

  /** The store's own active project stays as it is, unless the project is archived or the key is not a stored one. */
  const update: Projects["Type"]["update"] = (project, { active, ...changes }) =>
    store.write(
      Effect.gen(function* () {
        const { projects } = yield* own.about({ refs: [project.id] })
        const stored: Project = projects.find(({ id }) => id === project.id) ?? project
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
    ...lookupsIn((focus) => Effect.suspend(() => visibleTo(own, { key, repository, seen }, focus))),
    update,
    write: (body) => store.writeShared(Effect.flatMap(targetOf(own, { key, repository, seen }), body)),
  }
}
