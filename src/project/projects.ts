import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { StoreError } from "../contract/mod.ts"
import { command, type Problem } from "../contract/mod.ts"
import { isoNow } from "../platform/mod.ts"
import { Ids, lockPart, Store } from "../store/mod.ts"
import { Caller } from "./caller.ts"
import { NoProject, ProjectArchived, type ProjectError, ProjectExists } from "./errors.ts"
import { type Focus, focusOfCaller } from "./focus.ts"
import * as Rows from "./registry.ts"
import type { Repository } from "./repository.ts"
import { findProject, foldName, type Project, type Registry, type Resolved, resolveProject } from "./resolution.ts"

const ROLL_BACK = "roll back" as const

/** As `Projects.write`. A dry run does all the same work and then rolls it back, so its preview cannot differ. */
export const writeOrPreview = Effect.fnUntraced(function* <A, E extends Problem | SqlError, R>(
  dryRun: boolean,
  body: (project: Project) => Effect.Effect<A, E, R>,
) {
  const projects = yield* Projects
  if (!dryRun) return yield* projects.write(body)
  const preview = yield* Deferred.make<A>()
  const undone = (project: Project) =>
    Effect.flatMap(body(project), (result) =>
      Effect.zipRight(Deferred.succeed(preview, result), Effect.fail(ROLL_BACK)),
    )
  return yield* Effect.catchAll(projects.write(undone), (error) =>
    typeof error === "string" ? Deferred.await(preview) : Effect.fail(error),
  )
})

/** How much of each thing a project holds, which only the systems know. The host provides it. */
export class ProjectCounts extends Context.Tag("orlop/ProjectCounts")<
  ProjectCounts,
  { readonly count: (project: Project) => Effect.Effect<Readonly<Record<string, number>>, StoreError> }
>() {}

export type NewSource = Pick<Rows.Source, "kind" | "location" | "name" | "git_dir" | "remote"> &
  Pick<Repository, "identity">

export const repositorySource = ({ name, root, git_dir, remote, identity }: Repository): NewSource => ({
  kind: "repo",
  location: remote ?? root,
  name,
  git_dir,
  remote,
  identity,
})

export const requireOpen = (project: Project): Effect.Effect<Project, ProjectArchived> =>
  project.archived_at === null
    ? Effect.succeed(project)
    : new ProjectArchived({
        project: project.name,
        message: `project ${project.name} is archived, so it can be read but not changed`,
        hint: command`project archive ${project.name} --undo`,
      })

type Outcome<A, E = never, R = never> = Effect.Effect<A, E | StoreError, R>

/** Reads a part of the registry, or with no focus all of it. */
type Read<E, R> = (focus?: Focus) => Effect.Effect<Registry, E, R>

/** Chooses a project from a part of the registry. Only to suggest a name for one that is not found is the rest read. */
export const resolveIn = Effect.fnUntraced(function* <E, R>(
  read: Read<E, R>,
  asked: Caller["Type"]["project"],
  repository: Option.Option<Repository>,
) {
  const part = yield* read(focusOfCaller(asked?.ref, Option.getOrUndefined(repository)))
  const registry = asked && Either.isLeft(findProject(part.projects, asked.ref)) ? yield* read() : part
  return { registry, resolved: yield* resolveProject(registry, asked, repository) }
})

const currentIn = Effect.fnUntraced(function* (read: Read<StoreError, never>) {
  const caller = yield* Caller
  return (yield* resolveIn(read, caller.project, yield* caller.repository)).resolved
})

const namedOrCurrentIn = Effect.fnUntraced(function* (read: Read<StoreError, never>, ref: string | undefined) {
  const resolved =
    ref === undefined ? yield* currentIn(read) : (yield* resolveIn(read, { ref, source: "" }, Option.none())).resolved
  if (Option.isSome(resolved)) return resolved.value.project
  return yield* new NoProject({ message: "no project is selected here", hint: command`project list` })
})

/** The ways to find a project in a registry, wherever that is read from. */
export const lookupsIn = (
  read: Read<StoreError, never>,
): Pick<Projects["Type"], "registry" | "about" | "current" | "get"> => ({
  registry: Effect.suspend(() => read()),
  about: read,
  current: currentIn(read),
  get: (ref) => namedOrCurrentIn(read, ref),
})

const readRows: Read<SqlError, SqlClient> = (focus) => (focus ? Rows.loadPart(focus) : Rows.loadRegistry)

export class Projects extends Context.Tag("orlop/Projects")<
  Projects,
  {
    /** Every project and link, of which there may be thousands. */
    readonly registry: Outcome<Registry>
    /** A part of the registry with at least what the focus names. */
    readonly about: (focus: Focus) => Outcome<Registry>
    /** The caller's project, for a read. With none, the read is empty. */
    readonly current: Outcome<Option.Option<Resolved>, ProjectError, Caller>
    /** The project named, else the caller's; with neither, an error. */
    readonly get: (ref: string | undefined) => Outcome<Project, ProjectError | NoProject, Caller>
    /**
     * Runs `body` in one write transaction on the caller's project, creating and binding one if there is none.
     * If the body fails, that project is not created. Writers of other projects need not wait for it.
     */
    readonly write: <A, E, R>(
      body: (project: Project) => Effect.Effect<A, E, R>,
    ) => Outcome<A, Exclude<E, SqlError> | ProjectError, Exclude<R, SqlClient> | Caller>
    readonly create: (name: string) => Outcome<Project, ProjectExists>
    readonly update: (
      project: Project,
      changes: Partial<Pick<Project, "name" | "active" | "archived_at">>,
    ) => Outcome<Project, ProjectExists>
    /** Registers a source. Registering it again keeps its id, and records where it now is. */
    readonly addSource: (project: Project, source: NewSource) => Outcome<Rows.Source>
    /** Makes a project the repository's default, and the repository one of its sources. */
    readonly bind: (repository: Repository, project: Project) => Outcome<void>
  }
>() {
  static readonly make: Effect.Effect<Projects["Type"], never, Store | Ids> = Effect.gen(function* () {
    const store = yield* Store
    const ids = yield* Ids

    const saveUnique = Effect.fnUntraced(function* (project: Project) {
      const { projects } = yield* Rows.loadPart({ refs: [project.name] })
      const holder = projects.find(({ id, name }) => id !== project.id && foldName(name) === foldName(project.name))
      if (!holder) return yield* Rows.saveProject(project)
      return yield* new ProjectExists({
        project: holder.name,
        message: `a project named ${holder.name} already exists`,
        hint: command`project info --project ${holder.name}`,
      })
    }, store.write)

    const fresh = Effect.fnUntraced(function* (name: string) {
      const id = `proj_${yield* ids.hex(12)}`
      return { id, name: name.trim(), created_at: yield* isoNow, archived_at: null, active: false }
    })

    const addSource = Effect.fnUntraced(function* (project: Project, { identity, ...added }: NewSource) {
      const ofKind = (yield* Rows.loadSources(project)).filter(({ kind }) => kind === added.kind)
      const known =
        ofKind.find(({ location }) => location === added.location) ??
        ofKind.find(({ git_dir }) => git_dir !== null && git_dir === added.git_dir)
      const source = known
        ? { ...known, ...added, git_dir: added.git_dir ?? known.git_dir }
        : { id: `src_${yield* ids.hex(12)}`, project_id: project.id, ...added, created_at: yield* isoNow }
      yield* Rows.saveSource(source, identity)
      return source
    }, store.write)

    const bind = (repository: Repository, project: Project) =>
      store.write(
        Effect.zipRight(addSource(project, repositorySource(repository)), Rows.saveDefault(repository, project)),
      )

    const ensure = Effect.fnUntraced(function* (
      asked: Caller["Type"]["project"],
      repository: Option.Option<Repository>,
    ) {
      const { registry, resolved } = yield* resolveIn(readRows, asked, repository)
      if (Option.isSome(resolved)) {
        yield* lockPart(resolved.value.project.id)
        if (Option.isSome(repository)) yield* Rows.refreshLinks(registry.links, repository.value)
        return yield* requireOpen(resolved.value.project)
      }
      const name = yield* Rows.findFreeName(Option.getOrUndefined(repository))
      const project = yield* store.write(
        Rows.saveProject({ ...(yield* fresh(name)), active: Option.isNone(repository) }),
      )
      if (Option.isSome(repository)) yield* bind(repository.value, project)
      return project
    })

    return Projects.of({
      ...lookupsIn((focus) => store.read(readRows(focus))),
      write: Effect.fnUntraced(function* (body) {
        const caller = yield* Caller
        // Looked up first: a transaction does not wait on the file system.
        const repository = yield* caller.repository
        return yield* store.writeShared(Effect.flatMap(ensure(caller.project, repository), body))
      }),
      create: (name) => Effect.flatMap(fresh(name), saveUnique),
      update: (project, changes) => saveUnique({ ...project, ...changes }),
      addSource,
      bind,
    })
  })

  static readonly layer: Layer.Layer<Projects, never, Store | Ids> = Layer.effect(this, this.make)
}

/** The caller's project, if there is one yet. */
export const currentProject: Outcome<Project | undefined, ProjectError, Projects | Caller> = Effect.map(
  Effect.flatMap(Projects, ({ current }) => current),
  (resolved) => Option.getOrUndefined(resolved)?.project,
)
