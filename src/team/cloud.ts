// Pairing a project on this machine with one on the server.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command } from "../contract/mod.ts"
import { Snapshots } from "../graph/mod.ts"
import {
  Caller,
  findProject,
  foldName,
  type Project,
  Projects,
  projectRegistry,
  type Registry,
  resolveProject,
} from "../project/mod.ts"
import { onOwnStore, Store } from "../store/mod.ts"
import { onServer } from "./client.ts"
import { ProjectsDiffer } from "./errors.ts"
import { cloudLogin } from "./login.ts"

const remotesOf = ({ links }: Registry, project: Project): ReadonlyArray<string> =>
  links.flatMap(({ project_id, remote }) => (project_id === project.id && remote) || [])

/** The server's project of the same name, unless the two are plainly of different repositories. */
const namesake = (here: Registry, there: Registry, own: Project) => {
  const found = there.projects.find(({ name }) => foldName(name) === foldName(own.name))
  const [ours, theirs] = [remotesOf(here, own), found ? remotesOf(there, found) : []]
  if (ours.length === 0 || theirs.length === 0 || ours.some((remote) => theirs.includes(remote)))
    return Effect.succeed(found)
  return new ProjectsDiffer({
    message: `the server's project ${own.name} is of ${theirs.join(", ")}, and yours of ${ours.join(", ")}; name the right one with --remote-project`,
    hint: command`project list --managed`,
  })
}

/** Either side may have no project yet. The server's is the one named, else the repository's, else the namesake. */
export const pairing = Effect.fnUntraced(function* (named: string | undefined) {
  const [login, caller, projects] = [yield* cloudLogin, yield* Caller, yield* onOwnStore(Projects)]
  const own = Option.getOrUndefined(yield* projects.current)?.project
  const repository = caller.project ? Option.none() : yield* caller.repository
  const visitor = { ...caller, project: undefined, repository: Effect.succeed(repository) }
  const visiting = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.provideService(onServer(login)(effect), Caller, visitor)
  const there = yield* visiting(projectRegistry.serve({}))
  const theirs = yield* Effect.gen(function* () {
    if (named !== undefined) return yield* findProject(there.projects, named)
    const resolved = Option.getOrUndefined(yield* resolveProject(there, undefined, repository))?.project
    if (!own || (resolved && Option.isSome(repository))) return resolved
    return yield* namesake(yield* projects.registry, there, own)
  })
  return {
    server: login.url,
    own,
    theirs,
    isInRepository: Option.isSome(repository),
    /** With no project there, a write in a repository makes one. */
    onTheirs: <A, E, R>(effect: Effect.Effect<A, E, R>) =>
      theirs ? onServer(login, theirs.id)(effect) : visiting(effect),
  }
})

export const ownSnapshot = ({ id }: Project) =>
  onOwnStore(Effect.flatMap(Store, (store) => store.read(Snapshots.take(id))))
