import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ProjectService } from "../../loop/mod.ts"
import { mayExist } from "../../platform/mod.ts"
import {
  Caller,
  findProject,
  freeName,
  type ProjectError,
  Projects,
  type Registry,
  type Repository,
  resolveProject,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"

export const ProjectStep = Schema.Struct({
  name: Schema.String,
  /** `bind` makes a project that exists the repository's default. */
  action: Schema.Literal("keep", "bind", "create"),
  /** The project that the repository used until now, if that was another. */
  replaces: Schema.optional(Schema.String),
})
export type ProjectStep = typeof ProjectStep.Type

/** Only `--project` moves a repository to another project: a variable may have been set for some other reason. */
const stepFor = (
  registry: Registry,
  asked: Caller["Type"]["project"],
  repository: Repository | undefined,
): Either.Either<ProjectStep, ProjectError> =>
  Either.gen(function* () {
    const resolved = resolveProject(registry, undefined, Option.fromNullable(repository))
    const own = Option.getOrUndefined(
      yield* asked ? Either.orElse(resolved, () => Either.right(Option.none())) : resolved,
    )
    if (own && asked?.source !== "--project") return { name: own.project.name, action: "keep" }
    if (!asked) return { name: freeName(registry, repository), action: "create" }
    const named = Either.getOrUndefined(findProject(registry.projects, asked.ref))
    if (named && named.id === own?.project.id) return { name: named.name, action: "keep" }
    return { name: named?.name ?? asked.ref, action: named ? "bind" : "create", replaces: own?.project.name }
  })

export const planProject = Effect.fnUntraced(function* (repository: Repository | undefined) {
  const { location, server } = yield* Store
  const isFile = !server && (yield* Path).isAbsolute(location)
  // Reading would create the database, and a dry run makes nothing.
  const isNew = isFile && !(yield* mayExist(location))
  const registry = isNew ? { projects: [], links: [] } : yield* (yield* Projects).registry
  return yield* stepFor(registry, (yield* Caller).project, repository)
})

/** Through operations, so that it works on a server too. Outside a repository the project becomes the active one. */
export const settleProject = Effect.fnUntraced(function* (
  { name, action }: ProjectStep,
  repository: Repository | undefined,
) {
  if (action === "keep") return
  if (action === "create") yield* ProjectService.create({ name })
  if (repository) yield* ProjectService.defaultSet({ ref: name, repo: repository.root })
  else yield* ProjectService.use({ ref: name })
})

/** Runs an effect as if it were called from a repository, on a project if one is named. */
export const asCalledFrom =
  (repository: Repository | undefined, project?: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Caller> =>
    Effect.updateService(effect, Caller, (caller) => ({
      ...caller,
      project: project === undefined ? undefined : { ref: project, source: "setup" },
      repository: Effect.succeed(Option.fromNullable(repository)),
    }))
