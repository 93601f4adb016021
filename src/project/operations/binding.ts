import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, marked, NonBlank, operationWithLocalStep, optional, toggle } from "../../contract/mod.ts"
import { columns, recordOf, type Style } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { Caller } from "../caller.ts"
import { NoProject, NotARepository, projectErrors } from "../errors.ts"
import { ProjectCounts, Projects, requireOpen } from "../projects.ts"
import { clearDefault, loadSources } from "../registry.ts"
import { Repository } from "../repository.ts"
import { linkedProjects, Project } from "../resolution.ts"
import { atomically, repoFolder, repositoryAt } from "./shared.ts"

const Binding = Schema.Struct({ repository: Repository, project: Schema.NullOr(Project) })
const errors = [...projectErrors, NoProject, NotARepository] as const

/** The local step: a folder becomes the repository that it is in. */
const inRepository = <Args extends { readonly repo: string }, A, E>(
  { repo, ...rest }: Args,
  send: (input: Omit<Args, "repo"> & { readonly repository: Repository }) => Effect.Effect<A, E>,
) => Effect.flatMap(repositoryAt(repo), (repository) => send({ ...rest, repository }))

const renderBinding = ({ repository, project }: typeof Binding.Type, style: Style) => [
  project
    ? `${repository.name} uses project ${style.bold(project.name)}.`
    : `${repository.name} has no default project.`,
  style.next(command`project linked`),
]

const aboutDefault = { output: Binding, errors, render: renderBinding }

export const defaultShow = operationWithLocalStep({
  ...aboutDefault,
  path: "project default show",
  description: "show which project a repository uses by default",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: Schema.Struct({ repository: Repository }),
  local: { args: Schema.Struct({ repo: repoFolder }), run: inRepository },
  run: Effect.fnUntraced(function* ({ repository }) {
    const [project = null] = linkedProjects(
      yield* (yield* Projects).about({ repositories: [repository] }),
      "default",
      repository,
    )
    return { repository, project }
  }),
})

const ref = marked("exact", optional(NonBlank, "the project's name or id; else --project, else the active project"))

export const defaultSet = operationWithLocalStep({
  ...aboutDefault,
  path: "project default set",
  description: "make a project the default of a repository and all its worktrees",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({ ref, repository: Repository }),
  cli: { positionals: ["ref"] },
  local: { args: Schema.Struct({ ref, repo: repoFolder }), run: inRepository },
  run: Effect.fnUntraced(function* (input) {
    const projects = yield* Projects
    const active = (yield* projects.about({ active: true })).projects.find((project) => project.active)
    const project = yield* requireOpen(yield* projects.get(input.ref ?? (yield* Caller).project?.ref ?? active?.id))
    yield* projects.bind(input.repository, project)
    return { repository: input.repository, project }
  }),
})

export const defaultClear = operationWithLocalStep({
  ...aboutDefault,
  path: "project default clear",
  description: "remove a repository's default; it stays a source of its projects",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({ repository: Repository }),
  local: { args: Schema.Struct({ repo: repoFolder }), run: inRepository },
  run: ({ repository }) => Effect.as(atomically(clearDefault(repository)), { repository, project: null }),
})

const summary = toggle("leave out the counts of what each project holds")

export const linked = operationWithLocalStep({
  path: "project linked",
  description: "list the projects that a repository belongs to",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: Schema.Struct({ repository: Repository, summary }),
  output: Schema.Struct({
    repository: Repository,
    projects: Schema.Array(
      Schema.Struct({
        ...Project.fields,
        default: Schema.Boolean,
        counts: Schema.optional(recordOf(Schema.Number)),
      }),
    ),
  }),
  errors,
  local: { args: Schema.Struct({ repo: repoFolder, summary }), run: inRepository },
  run: Effect.fnUntraced(function* (input) {
    const store = yield* Store
    const registry = yield* (yield* Projects).about({ repositories: [input.repository] })
    const defaults = linkedProjects(registry, "default", input.repository)
    const all = new Set([...defaults, ...linkedProjects(registry, "source", input.repository)])
    const countsOf = Effect.fnUntraced(function* (project: Project) {
      const { length: sources } = yield* store.read(loadSources(project))
      return { sources, ...(yield* (yield* ProjectCounts).count(project)) }
    })
    const projects = []
    for (const project of all) {
      const counts = input.summary ? undefined : yield* countsOf(project)
      projects.push({ ...project, default: defaults.includes(project), counts })
    }
    return { repository: input.repository, projects }
  }),
  render: ({ repository, projects }, style) =>
    projects.length === 0
      ? [`${repository.name} belongs to no project. The first write creates one.`, style.next(command`project list`)]
      : [
          ...columns(
            style,
            projects.map((project) => [
              project.name,
              project.default ? "default" : "",
              Object.entries(project.counts ?? {})
                .map(([name, count]) => `${name}: ${count}`)
                .join(", "),
            ]),
          ),
          style.next(command`project info`),
        ],
})
