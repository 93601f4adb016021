import { cpSync, mkdirSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { identifyRepositories } from "../../src/project/identity.ts"
import { loadRegistry } from "../../src/project/registry.ts"
import { LocalDatabases, query, Store, storeMigrations } from "../../src/store/mod.ts"
import { poolEpisode, writeTranscript } from "../loop/transcript.ts"
import { answer } from "../support/cli.ts"
import { git } from "../support/git.ts"

const [ACME, GLOBEX] = ["git@example.com:acme/app.git", "git@example.com:globex/app.git"]

const made = (folder, name, remote?) => {
  mkdirSync(folder, { recursive: true })
  git(folder, "init", "-b", "main")
  git(folder, "commit", "--allow-empty", "-m", `The start of ${name}`)
  if (remote) git(folder, "remote", "add", "origin", remote)
  return folder
}

/** Files are dated by the real clock, so the test clock follows it. */
const catchUp = Effect.gen(function* () {
  yield* Effect.promise(() => new Promise((done) => setTimeout(done, 12)))
  yield* TestClock.setTime(Date.now() - 6)
})

const test = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const machine = yield* Machine
      mkdirSync(machine.home)
      yield* body((path) => join(machine.cwd, path), machine)
    }).pipe(Effect.provide(layerTest())),
  )

const add = (cwd, title) => Effect.zipRight(catchUp, answer(["task", "add", title], { cwd }))
const titles = (cwd) => Effect.map(answer(["task", "list"], { cwd }), ({ tasks }) => tasks.map(({ title }) => title))

/** As 0.2.0 left it: a path and a remote, and no note. */
const asOldBinding = Effect.gen(function* () {
  rmSync(join((yield* Machine).home, "checkouts"), { recursive: true })
  for (const table of ["repository_bindings", "project_sources"])
    yield* (yield* Store).write(query((sql) => sql`update ${sql(table)} set identity = ''`))
})

describe.each([
  ["a binding", Effect.void],
  ["a binding of 0.2.0", asOldBinding],
])("%s", (_, age) => {
  for (const [first, second] of [
    [ACME, GLOBEX],
    [ACME, undefined],
    [undefined, GLOBEX],
  ]) {
    test(`is not inherited at its path, from the remote ${first} to ${second}`, function* (at) {
      yield* add(made(at("app"), "Acme", first), "Acme's plan")
      yield* age
      renameSync(at("app"), at("away"))
      made(at("app"), "Globex", second)
      const hook = { session_id: "s", cwd: at("app"), hook_event_name: "SessionStart" }
      expect((yield* runCli(["hook", "claude"], { stdin: JSON.stringify(hook) })).stdout).not.toContain("Acme")
      expect((yield* runCli(["prime"], { cwd: at("app") })).stdout).not.toContain("Acme")
      yield* add(at("app"), "Globex's plan")
      expect(yield* titles(at("app"))).toEqual(["Globex's plan"])
      if (second) expect(yield* titles(made(at("clone"), "a clone", second))).toEqual(["Globex's plan"])
      renameSync(at("app"), at("globex"))
      renameSync(at("away"), at("app"))
      expect(yield* titles(at("app"))).toEqual(["Acme's plan"])
      expect(yield* titles(at("globex"))).toEqual(["Globex's plan"])
    })
  }

  test("is not inherited by an older repository that is moved to its path", function* (at) {
    made(at("other"), "Globex", GLOBEX)
    yield* add(made(at("app"), "Acme", ACME), "Acme's plan")
    yield* age
    rmSync(at("app"), { recursive: true })
    renameSync(at("other"), at("app"))
    expect(yield* titles(at("app"))).toEqual([])
  })

  test("outlasts a change of its remote's URL, and then a move", function* (at) {
    yield* add(made(at("app"), "Acme", ACME), "One")
    yield* age
    git(at("app"), "remote", "set-url", "origin", "https://git.example.org/renamed/shop")
    yield* add(at("app"), "Two")
    renameSync(at("app"), at("moved"))
    expect(yield* titles(at("moved"))).toEqual(["One", "Two"])
  })

  test("outlasts a new clone at its path, with no remote", function* (at) {
    yield* add(made(at("app"), "Acme"), "One")
    yield* age
    git(at("."), "clone", "--bare", "--no-local", "app", "saved.git")
    rmSync(at("app"), { recursive: true })
    git(at("."), "clone", "--no-local", "saved.git", "app")
    expect(yield* titles(at("app"))).toEqual(["One"])
  })
})

test("a default that 0.2.0 stored is kept, with the time that it was bound", function* (at) {
  const { open } = yield* LocalDatabases
  const released = storeMigrations.filter(({ name }) => name < "0009")
  yield* Effect.gen(function* () {
    yield* (yield* open(at("old.db"), released)).write(
      query((sql) =>
        Effect.all([
          sql`insert into projects (id, name, folded_name, created_at) values ('p', 'app', 'app', '2026-01-01')`,
          sql`insert into repository_defaults values ('/app/.git', 'example.com/acme/app', 'p')`,
          sql`insert into project_sources values ('s', 'p', 'repo', '/app', 'app', '/app/.git', null, '2026-02-02')`,
        ]),
      ),
    )
    const { links } = yield* (yield* open(at("old.db"), storeMigrations)).read(loadRegistry)
    expect(links).toMatchObject([
      {
        kind: "default",
        project_id: "p",
        git_dir: "/app/.git",
        remote: "example.com/acme/app",
        bound_at: "2026-02-02",
      },
      { kind: "source", identity: undefined },
    ])
  }).pipe(Effect.scoped)
})

describe("a repository with no remote", () => {
  test("keeps its project when it is moved or cloned, and shares none with a new one at its path", function* (at) {
    yield* add(made(at("app"), "Acme"), "One")
    renameSync(at("app"), at("moved"))
    expect(yield* titles(made(at("app"), "Globex"))).toEqual([])
    expect(yield* titles(at("moved"))).toEqual(["One"])
    git(at("."), "clone", "--no-local", "moved", "clone")
    expect(yield* titles(at("clone"))).toEqual(["One"])
  })

  test("is known as the origin of a clone that is first seen together with it", function* (at) {
    made(at("app"), "Acme")
    made(at("other"), "Globex")
    git(at("."), "clone", "--no-local", "app", "packed")
    git(at("."), "clone", "app", "loose")
    const found = yield* identifyRepositories(["other", "app", "packed", "loose"].map(at))
    const [other, app, packed, loose] = found.map(({ value }) => value.identity)
    expect([other, app, packed, loose].map(({ earlier }) => earlier)).toEqual([
      [],
      [],
      [app.id],
      [app.id, packed.id].sort(),
    ])
  })

  test("hands its project to a copy only once it is gone", function* (at) {
    yield* add(made(at("app"), "Acme"), "One")
    cpSync(at("app"), at("copy"), { recursive: true })
    expect(yield* titles(at("copy"))).toEqual([])
    rmSync(at("app"), { recursive: true })
    expect(yield* titles(at("copy"))).toEqual(["One"])
  })
})

describe("two starts from one template", () => {
  const started = (at, folder, client, remote?) => {
    git(at("."), "clone", "template", folder)
    git(at(folder), "remote", ...(remote ? ["set-url", "origin", remote] : ["remove", "origin"]))
    git(at(folder), "commit", "--allow-empty", "-m", `Work for ${client}`)
    return at(folder)
  }

  for (const [first, second, folder] of [
    [ACME, GLOBEX, "app"],
    [undefined, undefined, "app"],
    [ACME, undefined, "elsewhere"],
  ])
    test(`share nothing once the first is gone, from the remote ${first} to ${second} in ${folder}`, function* (at) {
      made(at("template"), "a template")
      yield* add(started(at, "app", "Acme", first), "Acme's plan")
      rmSync(at("app"), { recursive: true })
      yield* add(started(at, folder, "Globex", second), "Globex's plan")
      expect(yield* titles(at(folder))).toEqual(["Globex's plan"])
    })

  test("are told from a new clone of the first, from a remote that has moved", function* (at) {
    made(at("template"), "a template")
    const app = started(at, "app", "Acme", ACME)
    git(at("."), "clone", "--bare", "app", "moved.git")
    git(app, "commit", "--allow-empty", "-m", "Never pushed")
    yield* add(app, "One")
    rmSync(app, { recursive: true })
    git(at("."), "clone", "moved.git", "app")
    git(app, "remote", "set-url", "origin", GLOBEX)
    expect(yield* titles(app)).toEqual(["One"])
  })
})

test("a repository does not learn from, or report, the sessions of the one before it", function* (at, { env }) {
  const cwd = made(at("app"), "Acme", ACME)
  yield* add(cwd, "One")
  writeTranscript(env.CLAUDE_CONFIG_DIR, { session: "acme", cwd }, poolEpisode(cwd))
  rmSync(cwd, { recursive: true })
  made(cwd, "Globex", GLOBEX)
  writeTranscript(env.CLAUDE_CONFIG_DIR, { session: "globex", cwd, from: new Date().toISOString() }, [{ agent: "Hi" }])
  expect((yield* answer(["learn"], { cwd })).lessons).toEqual([])
  expect((yield* answer(["learn", "--all"], { cwd })).lessons).toMatchObject([{ project: "app" }])
  yield* add(cwd, "Two")
  for (const [project, session] of [
    ["app", "acme"],
    ["app-2", "globex"],
  ])
    expect((yield* answer(["trace", "list", "--project", project])).sessions).toMatchObject([{ session_id: session }])
  const { rows } = yield* answer(["trace", "usage", "--by", "project"])
  expect(rows.map(({ key }) => key).sort()).toEqual(["app", "app-2"])
})
