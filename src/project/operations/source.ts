import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  didYouMean,
  marked,
  NoArguments,
  NonBlank,
  nearMatches,
  operation,
  operationWithLocalStep,
  optional,
  required,
} from "../../contract/mod.ts"
import { columns, exists, resolvePath, type Style } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { Caller } from "../caller.ts"
import { NotARepository, projectErrors, SourceNotFound } from "../errors.ts"
import { currentProject, type NewSource, Projects, repositorySource } from "../projects.ts"
import { deleteSource, loadSources, Source, saveDefault } from "../registry.ts"
import { normaliseRemote, Repository } from "../repository.ts"
import { repositoryAt } from "./shared.ts"

const currentSources = Effect.gen(function* () {
  const project = yield* currentProject
  return project ? yield* (yield* Store).read(loadSources(project)) : []
})

const findSource = (sources: ReadonlyArray<Source>, ref: string) => {
  const matches = sources.filter(({ id, name }) => id === ref || name === ref)
  if (matches.length === 1 && matches[0]) return Effect.succeed(matches[0])
  const names = sources.flatMap(({ id, name }) => [id, name])
  const near = matches.length > 1 ? matches.map(({ id }) => id) : nearMatches(ref, names)
  return new SourceNotFound({ message: `no one source is named ${ref}${didYouMean(near)}`, hint: command`source list` })
}

/** A location without the password or token that a URL may carry. */
const withoutCredentials = (location: string): string =>
  location
    .replace(/^([a-z][a-z+]*:\/\/)[^/]*@/i, "$1")
    .replace(/(?<=[?&])[\w-]*(?:token|key|secret|password|sig|signature)=[^&#]*&?/gi, "")
    .replace(/[?&]$/, "")

const kind = required(NonBlank, "what it is: repo, or any other word, such as docs or url")
const name = optional(NonBlank, "a name to show")

export const add = operationWithLocalStep({
  path: "source add",
  description: "register a repository or other source with the project; nothing is read from it",
  effect: "writes",
  access: { reach: "project" },
  input: marked(
    "exact",
    Schema.Struct({
      source: Schema.Struct({
        ...Source.pick("kind", "location", "name", "git_dir", "remote").fields,
        identity: Repository.fields.identity,
      }),
      default_for: Schema.optional(Repository),
    }),
  ),
  output: Schema.Struct({ source: Source, project: Schema.String, default: Schema.Boolean }),
  errors: [...projectErrors, NotARepository, BadUsage],
  cli: { positionals: ["kind", "location"], negatable: ["default"] },
  local: {
    args: Schema.Struct({
      kind,
      location: required(NonBlank, "a folder, a file or a URL"),
      name,
      default: optional(Schema.Boolean, "make the project that repository's default, as happens unless you say no"),
    }),
    run: Effect.fnUntraced(function* (args, send) {
      const sourceKind = args.kind.trim().toLowerCase()
      const remote = sourceKind === "repo" ? normaliseRemote(args.location) : null
      const named = (source: NewSource) => ({ ...source, name: args.name ?? source.name })
      if (sourceKind === "repo" && remote === null) {
        const repository = yield* repositoryAt(args.location)
        return yield* send({
          source: named(repositorySource(repository)),
          default_for: args.default === false ? undefined : repository,
        })
      }
      if (args.default) return yield* new BadUsage({ message: "default: needs a repository's folder on this machine" })
      const path = yield* resolvePath(args.location)
      const isLocal = yield* exists(path)
      const location = remote ?? (isLocal ? path : withoutCredentials(args.location))
      const lastPart = location.split("/").findLast((part) => part !== "") ?? location
      return yield* send({ source: named({ kind: sourceKind, location, name: lastPart, git_dir: null, remote }) })
    }),
  },
  run: Effect.fnUntraced(function* ({ source, default_for }) {
    const projects = yield* Projects
    const caller = yield* Caller
    // This is how a project made by hand gets its first repository. A second joins only where it is named.
    const { projects: all, links } = yield* projects.registry
    const active = all.find(({ id, active }) => active && !links.some(({ project_id }) => project_id === id))
    const joins = source.kind === "repo" && active && Option.isNone(yield* projects.current)
    const asked = joins ? { ref: active.id, source: "active project" } : caller.project
    return yield* projects
      .write((project) =>
        Effect.gen(function* () {
          if (default_for) yield* saveDefault(default_for, project)
          return {
            source: yield* projects.addSource(project, source),
            project: project.name,
            default: default_for !== undefined,
          }
        }),
      )
      .pipe(Effect.provideService(Caller, { ...caller, project: asked }))
  }),
  render: (output, style) => [
    `Registered ${output.source.kind} ${output.source.location} with project ${style.bold(output.project)}${output.default ? ", now its default" : ""}.`,
    style.next(command`source list`),
  ],
})

const none = (style: Style) => ["This project has no sources.", style.next(command`source add repo .`)]

export const list = operation({
  path: "source list",
  description: "list the project's sources",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: NoArguments,
  output: Schema.Struct({ sources: Schema.Array(Source) }),
  errors: projectErrors,
  run: () => Effect.map(currentSources, (sources) => ({ sources })),
  render: ({ sources }, style) =>
    sources.length === 0
      ? none(style)
      : [
          ...columns(
            style,
            sources.map((source) => [source.id, source.kind, source.name, source.location]),
            { header: ["id", "kind", "name", "location"] },
          ),
          style.next(command`source status`),
        ],
})

const selection = Schema.Struct({ id: optional(NonBlank, "one source's id or name") })

export const status = operationWithLocalStep({
  path: "source status",
  description: "say whether each source is still on this machine",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: selection,
  output: Schema.Struct({
    sources: Schema.Array(Schema.Struct({ ...Source.fields, status: Schema.Literal("present", "missing", "remote") })),
  }),
  errors: [...projectErrors, SourceNotFound],
  cli: { positionals: ["id"] },
  local: {
    args: selection,
    run: Effect.fnUntraced(function* (args, send) {
      const paths = yield* Path
      const sources = yield* Effect.forEach((yield* send(args)).sources, (source) => {
        const path = source.git_dir ?? source.location
        if (!paths.isAbsolute(path)) return Effect.succeed(source)
        return Effect.map(exists(path), (isThere) => ({ ...source, status: isThere ? "present" : "missing" }) as const)
      })
      return { sources }
    }),
  },
  run: Effect.fnUntraced(function* ({ id }) {
    const all = yield* currentSources
    const sources = id === undefined ? all : [yield* findSource(all, id)]
    return { sources: sources.map((source) => ({ ...source, status: "remote" as const })) }
  }),
  render: ({ sources }, style) =>
    sources.length === 0
      ? none(style)
      : columns(
          style,
          sources.map((source) => [source.id, source.name, source.status, source.location]),
          { header: ["id", "name", "status", "location"] },
        ),
})

export const remove = operation({
  path: "source remove",
  description: "unregister a source; its files and the project's data stay",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({ id: required(NonBlank, "the source's id or name") }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({ removed: Source }),
  errors: [...projectErrors, SourceNotFound],
  run: Effect.fnUntraced(function* ({ id }) {
    const removed = yield* (yield* Projects).write((project) =>
      loadSources(project).pipe(
        Effect.flatMap((sources) => findSource(sources, id)),
        Effect.tap(deleteSource),
      ),
    )
    return { removed }
  }),
  render: ({ removed }, style) => [`Removed ${removed.kind} ${removed.location}.`, style.next(command`source list`)],
})
