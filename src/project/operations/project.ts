import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  NoArguments,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  required,
  toggle,
} from "../../contract/mod.ts"
import { columns, grouped, isoNow, labelled, recordOf, StringOrNull, type Style } from "../../platform/mod.ts"
import { isOnServer, onOwnStore, Store } from "../../store/mod.ts"
import { Caller } from "../caller.ts"
import { NoProject, NotARepository, ProjectExists, projectErrors } from "../errors.ts"
import { LoggedInServer, layerOnServer } from "../hosted.ts"
import { ProjectCounts, Projects, repositorySource, requireOpen } from "../projects.ts"
import { loadSources, Source } from "../registry.ts"
import { Repository } from "../repository.ts"
import { Project, resolveProject } from "../resolution.ts"
import { chooseHosted } from "../saving.ts"
import { atomically, repositoryAt } from "./shared.ts"

const Name = NonBlank.pipe(
  Schema.filter(
    (name) =>
      /^[^-\p{Cc}]\P{Cc}{0,99}$/u.test(name.trim()) ||
      "must be one line of at most 100 characters, not starting with -",
  ),
)

const ref = marked("exact", required(NonBlank, "the project's name or id"))
const alsoDefault = toggle("also make it the default of the repository that you are in")
const errors = [...projectErrors, NoProject, ProjectExists] as const

const places = {
  local: toggle("in this machine's store, even while you are logged in to a server"),
  managed: toggle("on the server that you are logged in to"),
}

/** Sends where `--local` or `--managed` says, else to the backend in use. */
const at = Effect.fnUntraced(function* <A, E>(
  { local, managed }: { readonly local: boolean; readonly managed: boolean },
  send: Effect.Effect<A, E>,
) {
  if (local && managed) return yield* new BadUsage({ message: "give --local or --managed, not both" })
  if (!managed || (yield* isOnServer)) return yield* local ? onOwnStore(send) : send
  return yield* Effect.provide(send, layerOnServer(yield* Effect.flatten(LoggedInServer)))
})

const all = toggle("include archived projects")

export const list = operationWithLocalStep({
  path: "project list",
  description: "list your projects",
  effect: "reads",
  access: { reach: "project", sandbox: "whole", explorer: true, anyRepository: true },
  input: Schema.Struct({ all }),
  output: Schema.Struct({ projects: Schema.Array(Project) }),
  errors: [BadUsage],
  local: { args: Schema.Struct({ all, ...places }), run: (args, send) => at(args, send({ all: args.all })) },
  run: Effect.fnUntraced(function* ({ all }) {
    const { projects } = yield* (yield* Projects).registry
    return { projects: projects.filter(({ archived_at }) => all || archived_at === null) }
  }),
  render: ({ projects }, style) =>
    projects.length === 0
      ? [
          "No projects yet. The first write in a repository creates one.",
          style.next(command`project create my-project`),
        ]
      : [
          ...columns(
            style,
            projects.map(({ id, name, created_at, archived_at, active }) => [
              name,
              id,
              created_at.slice(0, 10),
              archived_at ? "archived" : active ? "active" : "",
            ]),
            { header: ["name", "id", "created", ""] },
          ),
          style.next(command`context show`),
        ],
})

export const info = operation({
  path: "project info",
  description: "show the selected project, why it is selected, its sources and what it holds",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: NoArguments,
  output: Schema.Struct({
    project: Schema.NullOr(Project),
    selected_by: StringOrNull,
    sources: Schema.Array(Source),
    counts: recordOf(Schema.Number),
  }),
  errors: projectErrors,
  run: Effect.fnUntraced(function* () {
    const resolved = yield* (yield* Projects).current
    if (Option.isNone(resolved)) return { project: null, selected_by: null, sources: [], counts: {} }
    const { project, source } = resolved.value
    const sources = yield* (yield* Store).read(loadSources(project))
    return { project, selected_by: source, sources, counts: yield* (yield* ProjectCounts).count(project) }
  }),
  render: ({ project, selected_by, sources, counts }, style) =>
    project === null
      ? ["No project is selected here. The first write creates one.", style.next(command`project list`)]
      : [
          ...labelled(style, [
            ["project", `${style.bold(project.name)} (${project.id})`],
            ["selected by", selected_by],
            ["created", project.created_at],
            ["archived", project.archived_at],
            ["sources", sources.map(({ kind, location }) => `${kind} ${location}`).join("\n") || "none"],
            ...Object.entries(counts).map(([name, count]) => [name, grouped(count)] as const),
          ]),
          style.next(command`source status`),
        ],
})

/** The project, and whether the caller's repository goes on with another, or with none yet. */
const Selection = Schema.Struct({
  project: Project,
  repository_differs: Schema.Boolean,
  repository_uses: StringOrNull,
})

const selectionOf = Effect.fnUntraced(function* (project: Project) {
  const repository = yield* (yield* Caller).repository
  if (Option.isNone(repository)) return { project, repository_differs: false, repository_uses: null }
  const registry = yield* (yield* Projects).about({ repositories: [repository.value] })
  const resolved = Either.getOrUndefined(resolveProject(registry, undefined, repository))
  const here = resolved && Option.getOrUndefined(resolved)?.project
  return { project, repository_differs: here?.id !== project.id, repository_uses: here?.name ?? null }
})

const renderSelection =
  (done: string) =>
  ({ project, repository_differs, repository_uses }: typeof Selection.Type, style: Style) => [
    `${done} ${style.bold(project.name)}.`,
    repository_differs &&
      (repository_uses === null
        ? "This repository is not part of it, and would get a project of its own."
        : `This repository still uses ${repository_uses}.`),
    style.next(repository_differs ? command`project default set ${project.name}` : command`project info`),
  ]

const currentRepository = (wanted: boolean) => (wanted ? repositoryAt(".") : Effect.succeed(undefined))

const creation = { name: required(Name, "the new project's name"), use: toggle("make it the active project") }

export const create = operationWithLocalStep({
  path: "project create",
  description: "create a project: a separate set of tasks and memory",
  effect: "writes",
  access: { reach: "store", role: "write" },
  input: Schema.Struct({
    ...creation,
    repository: Schema.optional(Repository),
    default_for: Schema.optional(Repository),
  }),
  output: Selection,
  errors: [...errors, NotARepository],
  cli: { positionals: ["name"] },
  local: {
    args: Schema.Struct({
      ...creation,
      repo: optional(Schema.String, "register the repository at this folder as a source"),
      also_default_for_current_repo: alsoDefault,
    }),
    run: Effect.fnUntraced(function* ({ name, use, repo, also_default_for_current_repo }, send) {
      const repository = repo === undefined ? undefined : yield* repositoryAt(repo)
      const default_for = yield* currentRepository(also_default_for_current_repo)
      return yield* send({ name, use, repository, default_for })
    }),
  },
  run: ({ name, use, repository, default_for }) =>
    Effect.gen(function* () {
      const projects = yield* Projects
      const project = yield* projects.create(name)
      if (repository) yield* projects.addSource(project, repositorySource(repository))
      if (default_for) yield* projects.bind(default_for, project)
      return use ? yield* projects.update(project, { active: true }) : project
    }).pipe(atomically, Effect.flatMap(selectionOf)),
  render: renderSelection("Created project"),
})

const useOperation = (path: string, description: string) =>
  operationWithLocalStep({
    path,
    description,
    effect: "writes",
    access: { reach: "project" },
    input: Schema.Struct({ ref, default_for: Schema.optional(Repository) }),
    output: Selection,
    errors: [...errors, NotARepository, BadUsage],
    cli: { positionals: ["ref"] },
    local: {
      args: Schema.Struct({
        ref,
        also_default_for_current_repo: alsoDefault,
        local: toggle("in this machine's store, which commands then use"),
        managed: toggle("on the server that you are logged in to, which commands then use"),
      }),
      run: Effect.fnUntraced(function* (args, send) {
        const default_for = yield* currentRepository(args.also_default_for_current_repo)
        const selection = yield* at(args, send({ ref: args.ref, default_for }))
        if (args.local || args.managed) yield* chooseHosted(args.managed)
        return selection
      }),
    },
    run: (input) =>
      Effect.gen(function* () {
        const projects = yield* Projects
        const project = yield* requireOpen(yield* projects.get(input.ref))
        if (input.default_for) yield* projects.bind(input.default_for, project)
        return yield* projects.update(project, { active: true })
      }).pipe(atomically, Effect.flatMap(selectionOf)),
    render: renderSelection("The active project is"),
  })

export const use = useOperation("project use", "choose the active project, which is used outside any repository")
export const useShortcut = useOperation("use", "choose the active project; short for `project use`")

export const rename = operation({
  path: "project rename",
  description: "give a project another name; its id stays",
  effect: "writes",
  access: { reach: "project", role: "admin" },
  input: Schema.Struct({ ref, new_name: marked("exact", required(Name, "its new name")) }),
  cli: { positionals: ["ref", "new_name"] },
  output: Schema.Struct({ project: Project }),
  errors,
  run: Effect.fnUntraced(function* (input) {
    const projects = yield* Projects
    return { project: yield* projects.update(yield* projects.get(input.ref), { name: input.new_name.trim() }) }
  }, atomically),
  render: ({ project }, style) => [`Renamed to ${style.bold(project.name)}.`, style.next(command`project list`)],
})

export const archive = operation({
  path: "project archive",
  description: "hide a project and stop writes to it; nothing is deleted",
  effect: "writes",
  access: { reach: "project", role: "admin" },
  input: Schema.Struct({ ref, undo: toggle("bring it back") }),
  cli: { positionals: ["ref"] },
  output: Schema.Struct({ project: Project }),
  errors,
  run: Effect.fnUntraced(function* (input) {
    const projects = yield* Projects
    const project = yield* projects.get(input.ref)
    const archived_at = project.archived_at ?? (yield* isoNow)
    return {
      project: yield* projects.update(project, input.undo ? { archived_at: null } : { archived_at, active: false }),
    }
  }, atomically),
  render: ({ project }, style) => [
    `Project ${style.bold(project.name)} is ${project.archived_at ? "archived" : "open"}.`,
    style.next(command`project list --all`),
  ],
})
