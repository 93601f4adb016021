import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { focusOfCaller } from "../../src/project/focus.ts"
import { Projects } from "../../src/project/projects.ts"
import { findFreeName, loadPart, loadRegistry } from "../../src/project/registry.ts"
import { freeName, resolveProject } from "../../src/project/resolution.ts"
import { linkKeys } from "../../src/store/migrations/link-keys.ts"
import { Ids, query, Store, storeMigrations } from "../../src/store/mod.ts"
import { onBothDatabases } from "../support/migrations.ts"

const AT = "2026-01-01T00:00:00.000Z"
const times = { made_at: AT, seen_at: AT, configured_at: AT, begun_at: null }
const identity = (id, earlier = []) => ({ id, earlier, first_commit: `first-${id}`, ...times })
const repository = (git_dir, remote, own?) => ({ name: "app", root: "/app", git_dir, remote, identity: own })

const projectsOn = (store) =>
  Projects.make.pipe(Effect.provideService(Store, store), Effect.provideService(Ids, Ids.random))

const bound = (projects, name, place) =>
  Effect.flatMap(projects.create(name), (project) => projects.bind(place, project))

/** Every way to come back to the repository at C:\Code\App, and one that is another. */
const VISITS = [
  [repository("c:/code/app/.git", null), "old"],
  [repository("/clone/.git", "example.com/acme/old"), "old"],
  [repository("/moved/.git", null, identity("old")), "old"],
  [repository("/copy/.git", null, identity("copy", ["old"])), "old"],
  [repository("/other/.git", "example.com/acme/other", identity("other")), undefined],
]

const expectEveryVisit = (store) =>
  Effect.forEach(VISITS, ([place, name]) =>
    Effect.gen(function* () {
      const part = yield* store.read(loadPart(focusOfCaller(undefined, place)))
      for (const registry of [part, yield* store.read(loadRegistry)]) {
        const resolved = yield* resolveProject(registry, undefined, Option.some(place))
        expect(Option.getOrUndefined(resolved)?.project.name, place.git_dir).toBe(name)
      }
      return part.projects.map(({ name }) => name)
    }),
  )

onBothDatabases("a look-up finds a link of an earlier release, and then reads no other project's rows", (open) =>
  Effect.gen(function* () {
    const earlier = yield* open(storeMigrations.slice(0, storeMigrations.indexOf(linkKeys)))
    const link = { project_id: "p", git_dir: "C:\\Code\\App\\.git", remote: "example.com/acme/old" }
    const row = { ...link, identity: JSON.stringify(identity("old")) }
    const source = { ...row, id: "s", kind: "repo", location: link.remote, name: "old", created_at: AT }
    yield* earlier.write(
      query((sql) =>
        Effect.all([
          sql`insert into projects (id, name, folded_name, created_at) values ('p', 'old', 'old', ${AT})`,
          sql`insert into repository_bindings ${sql.insert({ ...row, bound_at: AT })}`,
          sql`insert into project_sources ${sql.insert(source)}`,
        ]),
      ),
    )
    const store = yield* open(storeMigrations)
    yield* expectEveryVisit(store)

    const projects = yield* projectsOn(store)
    for (const name of ["a", "b", "c"])
      yield* bound(projects, name, repository(`/${name}/.git`, `example.com/acme/${name}`, identity(name)))
    expect(yield* expectEveryVisit(store)).toEqual([["old"], ["old"], ["old"], ["old"], []])
    expect(yield* projects.about({ refs: [" B "] })).toMatchObject({ projects: [{ name: "b" }], links: [] })
    expect((yield* projects.about({ links_of: ["p"] })).links).toMatchObject([link, link])
  }),
)

onBothDatabases("a new project takes the first free number after its repository's name", (open) =>
  Effect.gen(function* () {
    const store = yield* open(storeMigrations)
    const projects = yield* projectsOn(store)
    for (const name of ["App", "app-1", "app-2", "APP-4", "app-03", "app-5x", "app-web", "app-12"])
      yield* projects.create(name)
    const given = []
    for (let count = 0; count < 9; count++) {
      const name = yield* store.read(findFreeName({ name: "app" }))
      expect(name).toBe(freeName(yield* projects.registry, { name: "app" }))
      given.push((yield* projects.create(name)).name.slice("app-".length))
    }
    expect(given.map(Number)).toEqual([3, 5, 6, 7, 8, 9, 10, 11, 13])
  }),
)
