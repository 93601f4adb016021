import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { accessOf } from "../../src/contract/mod.ts"
import { routeOf } from "../../src/team/mod.ts"
import { claim, ok } from "../graph/support.ts"
import { orlop } from "../support/cli.ts"
import { allCommands, allSteps } from "../support/commands.ts"
import { newKey, scenario, served } from "../support/server.ts"

const commands = await Effect.runPromise(allCommands)
const steps = await Effect.runPromise(allSteps)
const routes = [...commands.filter(({ localOnly }) => !localOnly), ...steps]

const twoProjects = Effect.forEach(["project create ours --use", "project create theirs"], (line) => ok(line))

const from = (claims) => ({ "orlop-caller": encodeURIComponent(JSON.stringify(claims)) })
const repository = (name, remote = `github.com/acme/${name}`) => ({ name, root: "/app", git_dir: "/app/.git", remote })

scenario("every route refuses no key, a wrong key, another project's key, and a read key on a write", function* () {
  yield* twoProjects
  const reader = yield* newKey("reader", "--role", "read", "--all-projects", "--transcripts")
  const outsider = yield* newKey("outsider", "--role", "admin", "--project", "theirs", "--transcripts")
  const { call } = yield* served()
  expect(routes.length).toBeGreaterThan(100)
  for (const { path, effect } of [...routes, { path: "project registry", effect: "reads" }]) {
    const status = (key) => Effect.map(call(`${routeOf(path)}?project=ours`, { key }), ({ status }) => status)
    expect(yield* status(undefined), path).toBe(401)
    expect(yield* status("orlop_guess"), path).toBe(401)
    expect(yield* status(outsider), path).toBe(403)
    if (effect !== "reads") expect(yield* status(reader), path).toBe(403)
  }
  expect((yield* call("/mcp")).status).toBe(401)
  expect((yield* call("/v1/task/list?project=ours", { key: reader })).status).toBe(200)
})

scenario("what is local only is not served, even to an admin", function* () {
  const key = yield* newKey("root", "--role", "admin")
  const { call } = yield* served()
  const local = commands.filter(({ localOnly }) => localOnly).map(({ path }) => path)
  expect(local).toEqual(expect.arrayContaining(["config set", "task criteria trust", "engine plugins test", "serve"]))
  for (const path of local) expect((yield* call(routeOf(path), { key })).status, path).toBe(404)
  expect(yield* call("/v1/task/add", { key, body: { title: "x", file: "/etc/hostname" } })).toMatchObject({
    status: 400,
  })
})

scenario("transcripts need the grant, the engine needs every project, and no request picks a folder", function* () {
  const writer = yield* newKey("writer", "--all-projects")
  const limited = yield* newKey("limited", "--role", "read", "--transcripts")
  const limitedAdmin = yield* newKey("lead", "--role", "admin", "--project", "default")
  const admin = yield* newKey("root", "--role", "admin")
  const { call } = yield* served()
  const status = (path, key, body?) => Effect.map(call(routeOf(path), { key, body }), ({ status }) => status)
  for (const { path, input } of routes.filter(
    (each) => each.path.startsWith("trace ") || accessOf(each).reach === "transcripts",
  )) {
    expect(yield* status(path, writer), path).toBe(403)
    expect(yield* status(path, limitedAdmin), path).toBe(403)
    if ("corpus_root" in input.fields) expect(yield* status(path, admin, { corpus_root: "/" }), path).toBe(403)
  }
  expect(yield* status("trace list", limited)).toBe(200)
  expect(yield* status("trace list", admin)).toBe(200)
  for (const { path, effect } of routes.filter(({ path }) => /^(engine|key) /.test(path))) {
    expect(yield* status(path, limitedAdmin), path).toBe(403)
    if (effect !== "reads" || path.startsWith("key")) expect(yield* status(path, writer), path).toBe(403)
  }
  expect(yield* status("graph forget", writer)).toBe(403)
  expect(yield* status("ledger sources add", limitedAdmin, { name: "acme/shop" })).toBe(200)
  expect(yield* status("ledger sources add", writer, { name: "acme/shop", rotate: true })).toBe(403)
})

it("no served input has a field that could name a place on the server", () => {
  const suspects = routes.flatMap((each) =>
    Object.keys(each.input.fields ?? {})
      .filter(
        (field) => /(^|_)(root|dir|folder|path|out|output|url)$/.test(field) && !/^(corpus|source)_root$/.test(field),
      )
      .map((field) => `${each.path} ${field}`),
  )
  // These are matched against the paths that claims are about. They also run in a worker, which has no files.
  expect(suspects).toEqual(["graph nudge path", "graph nudge other_path", "graph rules path"])
  expect(routes.filter((each) => accessOf(each).reach === "transcripts" && each.effect !== "reads")).toEqual([])
})

scenario("a limited key cannot find, name or rebind another project", function* () {
  yield* twoProjects
  const admin = yield* newKey("root", "--role", "admin")
  const key = yield* newKey("lead", "--role", "admin", "--project", "ours")
  const { call } = yield* served()
  yield* call("/v1/project/default/set", { key: admin, body: { ref: "theirs", repository: repository("secret") } })

  expect((yield* call("/v1/project/list", { key })).json.projects).toMatchObject([{ name: "ours" }])
  for (const [path, body] of [
    ["project reset", { ref: "theirs", confirm: true }],
    ["project archive", { ref: "theirs" }],
    ["project rename", { ref: "their", new_name: "mine" }],
    ["use", { ref: "theirs" }],
    ["project create", { name: "more" }],
    ["project default clear", { repository: repository("secret") }],
    ["project default set", { ref: "ours", repository: repository("secret") }],
  ]) {
    const { status, json } = yield* call(routeOf(path), { key, body })
    expect(status, path).toBe(403)
    expect(json.message).not.toContain("did you mean")
  }
  expect(
    (yield* call("/v1/project/linked", { key, body: { repository: repository("secret") } })).json.projects,
  ).toEqual([])
  expect((yield* call("/v1/task/list", { key, headers: from({ repository: repository("secret") }) })).status).toBe(403)
})

scenario("repositories never share a project by accident, even at the same path", function* () {
  yield* twoProjects
  const [limited, everyone] = [yield* newKey("ci"), yield* newKey("ada", "--all-projects")]
  const { call } = yield* served()
  const add = (key, name) =>
    call("/v1/task/add", { key, body: { title: name }, headers: from({ repository: repository(name) }) })
  expect((yield* add(limited, "shop")).json.id).toBe("ours-1")
  expect(yield* add(limited, "diary")).toMatchObject({ status: 403, json: { hint: "orlop project default set ours" } })
  expect((yield* add(everyone, "blog")).json.id).toBe("blog-1")
  expect((yield* add(everyone, "wiki")).json.id).toBe("wiki-1")
  expect((yield* add(everyone, "blog")).json.id).toBe("blog-2")
  expect((yield* add(everyone, "shop")).json.id).toBe("ours-2")
})

scenario("each key has its own active project", function* () {
  yield* twoProjects
  const [ada, bo] = [yield* newKey("ada", "--also", "theirs"), yield* newKey("bo", "--all-projects")]
  const { call } = yield* served()
  expect((yield* call("/v1/use", { key: ada, body: { ref: "theirs" } })).json.project.active).toBe(true)
  expect((yield* call("/v1/task/add", { key: ada, body: { title: "A" } })).json.id).toBe("theirs-1")
  expect((yield* call("/v1/task/add", { key: bo, body: { title: "B" } })).json.id).toBe("ours-1")
  expect((yield* ok("project info")).project.name).toBe("ours")
})

scenario("a key names the actor and the approver", function* () {
  const [ada, bo] = [yield* newKey("ada"), yield* newKey("bo")]
  const { call } = yield* served()
  const post = (key, path, body, headers?) =>
    Effect.map(call(routeOf(path), { key, body, headers }), ({ json }) => json)
  const { id } = yield* post(ada, "task add", { title: "Mine" })
  expect((yield* post(ada, "task claim", { id })).claim.actor).toBe("ada")
  expect(yield* post(bo, "task done", { id, as: "ada" })).toMatchObject({ error: "claimed" })
  expect(yield* post(bo, "task done", { id }, from({ actor: "ada" }))).toMatchObject({ error: "claimed" })
  expect(yield* post(ada, "task claim", { id, as: "second" })).toMatchObject({ error: "claimed" })
  expect((yield* post(bo, "task note", { id, text: "Hi", as: "ada" })).notes[0].actor).toBe("bo/ada")

  const batch = { operations: [claim("service:a", "DEPENDS_ON", "service:b")] }
  const plan = yield* post(bo, "graph mutate", { batch, approved_by: "ada" })
  expect(plan).toMatchObject({ created_by: "bo", approved_by: "bo" })
})

scenario("a key is shown once, stops when it expires or is revoked, and its name is taken once", function* () {
  const [brief, lasting] = [yield* newKey("brief", "--expires-in", "1h"), yield* newKey("Lasting")]
  expect(JSON.stringify(yield* ok("key list"))).not.toContain(brief.slice(6, 30))
  expect(yield* orlop(["key", "create", "lasting"])).toMatchObject({ exitCode: 2, json: { error: "key_exists" } })
  expect((yield* orlop(["key", "create", "ada/agent"])).exitCode).toBe(64)
  const { call } = yield* served()
  const statuses = Effect.forEach([brief, lasting], (key) =>
    Effect.map(call("/v1/whoami", { key }), ({ status }) => status),
  )
  yield* TestClock.adjust(3_599_999)
  expect(yield* statuses).toEqual([200, 200])
  yield* TestClock.adjust(1)
  expect(yield* statuses).toEqual([401, 200])
  yield* ok("key rm lasting")
  expect(yield* statuses).toEqual([401, 401])
})
