import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Struct from "effect/Struct"
import { currentProject, identifyRepository, Projects } from "../../project/mod.ts"
import { filterFields, listSessions, rootOf, summarise } from "../../trace/mod.ts"

/** The daemon keeps the corpus up to date, so these read it as it is. */
export const pageRead = {
  effect: "reads",
  localOnly: true,
  isStep: true,
  access: { reach: "transcripts", explorer: true },
  render: () => "",
} as const

export const filters = Struct.pick(filterFields, "agent", "since", "until")

export const summariesOf = (ids: ReadonlyArray<string>) => Effect.flatMap(listSessions({ sessions: ids }), summarise)

/** The first of the project's repositories that is on this machine. A page has no folder of its own. */
export const repositoryOfProject = Effect.gen(function* () {
  const project = yield* currentProject
  if (!project) return Option.none()
  const { links } = yield* (yield* Projects).about({ links_of: [project.id] })
  const roots = links.flatMap(({ project_id, git_dir }) =>
    project_id === project.id && git_dir ? rootOf(git_dir) : [],
  )
  return Option.firstSomeOf(yield* Effect.forEach(roots, identifyRepository))
})
