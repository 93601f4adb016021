import { mkdirSync, renameSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { normaliseRemote } from "../../src/project/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"

const REMOTE = "git@example.com:acme/shop.git"

/** The body gets the path of a name in a scratch folder. */
const test = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const { cwd } = yield* Machine
      yield* body((path) => join(cwd, path))
    }).pipe(Effect.provide(layerTest())),
  )

const ok = (line, cwd, env) => answer(line.split(" "), { cwd, env })
const attempt = (line, cwd) => orlop(line.split(" "), { cwd })
const write = (cwd) => Effect.map(ok("source add url https://example.com/wiki", cwd), ({ project }) => project)
const projectIn = (cwd) => Effect.map(ok("context show", cwd), ({ project }) => project?.name)

describe("which project", () => {
  test("a repository has none until its first write that succeeds", function* (at) {
    const shop = makeRepository(at("shop"))
    expect(yield* ok("source list", shop)).toEqual({ sources: [] })
    expect((yield* attempt("source remove nothing", shop)).exitCode).toBe(3)
    expect(yield* ok("project list", shop)).toEqual({ projects: [] })
    expect(yield* write(shop)).toBe("shop")
  })

  test("two repositories share nothing, with each other or with the active project", function* (at) {
    expect(yield* write(at("."))).toBe("default")
    expect(yield* write(makeRepository(at("a/shop")))).toBe("shop")
    expect(yield* write(makeRepository(at("b/Shop")))).toBe("Shop-2")
  })

  test("subfolders and worktrees share one, and a nested repository has its own", function* (at) {
    const shop = makeRepository(at("shop"))
    git(shop, "worktree", "add", at("feature"))
    mkdirSync(at("shop/src"))
    expect(yield* write(at("feature"))).toBe("shop")
    expect(yield* projectIn(at("shop/src"))).toBe("shop")
    expect(yield* projectIn(makeRepository(at("shop/vendor")))).toBeUndefined()
  })

  test("a moved or new clone is known by its remote, even one added later", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* write(shop)
    git(shop, "remote", "add", "origin", REMOTE)
    yield* write(shop)
    renameSync(shop, at("moved"))
    expect(yield* projectIn(at("moved"))).toBe("shop")
    expect(yield* projectIn(makeRepository(at("again"), "https://example.com/Acme/shop"))).toBe("shop")
    expect(yield* projectIn(makeRepository(at("fork"), "https://example.com/ada/shop"))).toBeUndefined()
  })

  test("--project beats ORLOP_PROJECT, which beats the repository's default", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* Effect.all([write(shop), ok("project create one"), ok("project create two")])
    const env = { ORLOP_PROJECT: "ONE" }
    expect((yield* ok("context show", shop, env)).project).toMatchObject({ name: "one", source: "ORLOP_PROJECT" })
    expect((yield* ok("context show --project two", shop, env)).project.name).toBe("two")
    expect(yield* attempt("source add url x --project shpo", shop)).toMatchObject({
      exitCode: 3,
      json: { message: "no project is named shpo; did you mean shop?" },
    })
  })

  test("a repository in two projects is refused until it has a default", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* ok("project create one --repo .", shop)
    expect(yield* projectIn(shop)).toBe("one")
    yield* ok("project create two --repo .", shop)
    expect(yield* attempt("source list", shop)).toMatchObject({ exitCode: 2, json: { missing: ["one", "two"] } })
    yield* ok("project default set two", shop)
    expect((yield* ok("project linked", shop)).projects).toMatchObject([
      { name: "two", default: true },
      { name: "one" },
    ])
    yield* ok("project default clear", shop)
    expect((yield* ok("project default show", shop)).project).toBeNull()
  })

  test("`use` says when the repository goes on with another project", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* Effect.all([write(shop), ok("project create other")])
    expect(yield* ok("use other", shop)).toMatchObject({ repository_differs: true, repository_uses: "shop" })
    expect([yield* projectIn(shop), yield* projectIn(at("."))]).toEqual(["shop", "other"])
    yield* ok("use other --also-default-for-current-repo", shop)
    expect(yield* projectIn(shop)).toBe("other")
  })
})

describe("projects", () => {
  test("names are unique in any letter case, and a rename keeps the id", function* () {
    const { project } = yield* ok("project create shop")
    yield* ok("project create other")
    expect((yield* attempt("project create SHOP")).json.error).toBe("project_exists")
    expect((yield* attempt("project rename other Shop")).json.error).toBe("project_exists")
    expect((yield* ok("project rename shop Shop")).project).toEqual({ ...project, name: "Shop" })
  })

  test("an archived one is hidden and read-only, and the hint brings it back", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* Effect.all([write(shop), ok("project archive shop")])
    expect((yield* ok("project list")).projects).toEqual([])
    expect((yield* ok("source list", shop)).sources).toHaveLength(2)
    const { exitCode, json } = yield* attempt("source add url x", shop)
    expect(exitCode).toBe(2)
    yield* ok(json.hint.replace("orlop ", ""))
    expect(yield* write(shop)).toBe("shop")
  })
})

describe("sources", () => {
  test("the active project takes its first repository, and a second only by name", function* (at) {
    yield* ok("project create team --use")
    expect((yield* ok("source add repo .", makeRepository(at("api")))).project).toBe("team")
    expect((yield* ok("source add repo .", makeRepository(at("hobby")))).project).toBe("hobby")
    yield* ok("source add repo . --project team", makeRepository(at("web")))
    expect(yield* projectIn(at("web"))).toBe("team")
  })

  test("a moved repository is missing until it is added again, under the same id", function* (at) {
    const { source } = yield* ok("source add repo .", makeRepository(at("shop"), REMOTE))
    renameSync(at("shop"), at("moved"))
    expect((yield* ok("source status", at("moved"))).sources).toMatchObject([{ status: "missing" }])
    yield* ok("source add repo .", at("moved"))
    expect((yield* ok("source status", at("moved"))).sources).toMatchObject([{ id: source.id, status: "present" }])
  })

  test("removing a repository unbinds it", function* (at) {
    const shop = makeRepository(at("shop"))
    yield* Effect.all([write(shop), ok("source remove shop", shop)])
    expect(yield* projectIn(shop)).toBeUndefined()
  })

  test("a URL is stored without its credentials, and cannot be a default", function* () {
    const { source } = yield* ok("source add docs https://ada:pw@example.com/a?api_key=k&page=2&token=t")
    expect(source.location).toBe("https://example.com/a?page=2")
    expect((yield* attempt(`source add repo ${REMOTE} --default`)).exitCode).toBe(64)
  })
})

it.each([
  REMOTE,
  "ssh://git@example.com:22/acme/shop.git",
  "https://ada:p@w@EXAMPLE.com/acme/shop/",
  "example.com:acme/shop",
])("%s is one remote", (url) => expect(normaliseRemote(url)).toBe("example.com/acme/shop"))

it.each(["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\shop"])("%s is no remote", (url) =>
  expect(normaliseRemote(url)).toBeNull(),
)
