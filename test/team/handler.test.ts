import { isBuiltin } from "node:module"
import { Validator } from "@cfworker/json-schema"
import { expect, it } from "@effect/vitest"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { build } from "rolldown"
import { vi } from "vitest"
import { Forbidden } from "../../src/contract/faults.ts"
import { createWorker, json, readText, workerOperations } from "../../src/hosts/http/mod.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { routeOf } from "../../src/team/mod.ts"
import { bug, ok } from "../graph/support.ts"
import { allCommands, allSteps } from "../support/commands.ts"
import { root } from "../support/data.ts"
import { newKey, post, scenario, served } from "../support/server.ts"

const commands = await Effect.runPromise(allCommands)
const steps = await Effect.runPromise(allSteps)
const get = (handler, path, headers = {}) =>
  Effect.promise(() => handler(new Request(`http://localhost${path}`, { headers })))

scenario("a route answers with what --json prints, under the contract's statuses", function* () {
  const key = yield* newKey("ada")
  const { call, handler } = yield* served()
  const added = yield* call("/v1/task/add", { key, body: { title: "Ship", criterion: ["Shipped"] } })
  expect(added).toEqual({ status: 200, json: expect.objectContaining({ id: "default-1" }) })
  expect((yield* call("/v1/task/list", { key, body: "" })).json).toEqual(yield* ok("task list"))
  expect((yield* call("/v1/graph/export", { key })).json).toEqual(yield* ok("graph export -"))

  for (const [path, body, status] of [
    ["/v1/task/done", { id: "default-1" }, 409],
    ["/v1/task/show", { id: "default-2" }, 404],
    ["/v1/task/add", {}, 400],
    ["/v1/task/add", "{oops", 400],
    ["/v1/task/add", "[]", 400],
    ["/v1/task/list?limit=1", {}, 400],
    ["/v1/graph/mutate", { batch: { operations: 1 } }, 422],
    ["/v1/task/ad", {}, 404],
    ["/healthz", {}, 405],
  ]) {
    expect(yield* call(path, { key, body }), path).toMatchObject({
      status,
      json: { error: expect.any(String), message: expect.any(String) },
    })
  }
  expect((yield* call("/v1/task/list", { key, headers: { "orlop-caller": "%7B" } })).status).toBe(400)
  expect((yield* get(handler, "/healthz")).status).toBe(200)
})

scenario("OpenAPI describes every route, and real requests and answers fit it", function* () {
  const key = yield* newKey("ada")
  const { call, handler } = yield* served()
  const response = yield* get(handler, "/openapi.json")
  const { paths } = yield* Effect.promise(() => response.json())
  expect(Object.keys(paths)).toEqual(
    [...commands, ...steps].filter(({ localOnly }) => !localOnly).map(({ path }) => routeOf(path)),
  )
  expect(JSON.stringify(paths)).not.toMatch(/"corpus_root"|#\/\$defs/)
  const errorsIn = ({ content }, value) =>
    new Validator(content["application/json"].schema, "2020-12").validate(value).errors
  for (const [path, body] of [
    ["/v1/task/add", { title: "Ship", label: ["api"] }],
    ["/v1/task/claim", { next: true }],
    ["/v1/task/log", {}],
    ["/v1/record", { type: "fix", summary: "Retry the upload", symptom_signature: "upload timed out" }],
    ["/v1/search", { query: "upload" }],
  ]) {
    const { requestBody, responses } = paths[path].post
    const answer = yield* call(path, { key, body })
    expect([answer.status, ...errorsIn(requestBody, body), ...errorsIn(responses[200], answer.json)], path).toEqual([
      200,
    ])
  }
  expect(errorsIn(paths["/v1/task/add"].post.requestBody, { title: 1 })).not.toEqual([])
})

scenario(
  "an unknown Host, or another site's page, is refused even with a key",
  function* () {
    const key = yield* newKey("ada")
    const { handler } = yield* served()
    const status = (host, headers = {}) =>
      Effect.promise(async () => (await post(handler, `http://${host}/v1/task/list`, { key, headers })).status)
    for (const host of ["localhost:7433", "127.0.0.1", "[::1]:80", "Orlop.Example.com"])
      expect(yield* status(host)).toBe(200)
    for (const host of ["example.org", "localhost.example.org", "127.0.0.1.example.org"])
      expect(yield* status(host)).toBe(403)
    expect(yield* status("localhost", { host: "example.org" })).toBe(403)
    expect(yield* status("localhost:7433", { origin: "http://localhost:7433" })).toBe(200)
    for (const origin of ["https://example.org", "http://localhost:3000", "null"])
      expect(yield* status("localhost:7433", { origin })).toBe(403)
  },
  { ORLOP_SERVER_HOSTS: "orlop.example.com" },
)

scenario("a body past the limit is refused without being read to its end", function* () {
  const key = yield* newKey("ada")
  const { call, handler } = yield* served()
  let pulled = 0
  const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(100_000).fill(32, 0, ++pulled)) })
  const headers = { authorization: `Bearer ${key}` }
  const endless = new Request("http://localhost/v1/task/add", { method: "POST", headers, body, duplex: "half" })
  expect((yield* Effect.promise(() => handler(endless))).status).toBe(413)
  expect(pulled).toBeLessThan(20)
  expect((yield* call("/v1/task/add", { key, headers: { "content-length": "1000001" } })).status).toBe(413)
  const padded = `${JSON.stringify({ batch: { operations: [bug("b", "A bug")] } })}${" ".repeat(2_000_000)}`
  expect((yield* call("/v1/graph/propose", { key, body: padded })).status).toBe(200)
})

scenario(
  "a key that is too fast waits, and holds up no other",
  function* () {
    const [ada, bo] = [yield* newKey("ada"), yield* newKey("bo")]
    const { call } = yield* served()
    const statuses = (...keys) =>
      Effect.forEach(keys, (key) => Effect.map(call("/v1/whoami", { key }), ({ status }) => status))
    expect(yield* statuses(ada, ada, ada, "x", "y", "z", bo)).toEqual([200, 200, 429, 401, 401, 429, 200])
    yield* TestClock.adjust(500)
    expect(yield* statuses(ada, ada)).toEqual([200, 429])
  },
  { ORLOP_SERVER_RATE_LIMIT: "2" },
)

scenario("a host mounts routes with their own authentication, and credentials that carry a grant", function* () {
  const viewer = { id: "viewer", name: "viewer", role: "read", projects: null, transcripts: true, active_project: null }
  const { call, handler } = yield* served({
    credentials: (request) => Effect.succeed(request.headers.get("cookie") === "session=1" ? viewer : undefined),
    routes: [
      {
        method: "GET",
        path: "/pages/*",
        handle: ({ url, key }) => Effect.map(key, ({ name }) => json([name, url.pathname])),
      },
      {
        method: "POST",
        path: "/signed",
        handle: ({ request }) =>
          request.headers.has("signature")
            ? Effect.map(readText(request), json)
            : new Forbidden({ message: "unsigned" }),
      },
    ],
  })
  const headers = { cookie: "session=1" }
  expect(yield* call("/signed", { body: "hello", headers: { signature: "1" } })).toEqual({ status: 200, json: "hello" })
  expect((yield* call("/signed")).status).toBe(403)
  expect((yield* get(handler, "/pages/a")).status).toBe(401)
  expect((yield* get(handler, "/pages/a", headers)).status).toBe(200)
  expect((yield* call("/v1/trace/list", { headers })).status).toBe(200)
  expect((yield* call("/v1/task/add", { headers, body: { title: "No" } })).status).toBe(403)
})

scenario("the official client speaks MCP over HTTP, within what its key allows", function* () {
  const [writer, reader] = [yield* newKey("ada"), yield* newKey("bo", "--role", "read")]
  const { handler } = yield* served()
  const connect = async (key) => {
    const client = new Client({ name: "agent", version: "1" })
    const options = {
      fetch: (url, init) => handler(new Request(url, init)),
      requestInit: { headers: { authorization: `Bearer ${key}` } },
    }
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), options))
    const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent
    return { call, names: (await client.listTools()).tools.map(({ name }) => name) }
  }
  yield* Effect.promise(async () => {
    const [one, two, watcher] = [await connect(writer), await connect(writer), await connect(reader)]
    const { id } = await one.call("task_add", { title: "Ship", verify: ["true"] })
    expect((await one.call("task_claim", { id })).claim.actor).toMatch(/^ada\/agent-[0-9a-f]{8}$/)
    expect(await two.call("task_claim", { id })).toMatchObject({ error: "claimed", hint: "orlop task claim --next" })
    expect(await one.call("task_done", { id })).toMatchObject({ error: "verify_required" })
    expect(await one.call("task_done", { id, runs: [] })).toMatchObject({ error: "usage" })
    expect(watcher.names.sort()).toEqual(["prime", "resolve", "search", "task_list", "task_ready", "task_show"])
    expect(await watcher.call("task_note", { id, text: "Hi" })).toMatchObject({ error: "forbidden" })
    await expect(connect("orlop_guess")).rejects.toThrow(/unauthenticated/)
  })
})

it("orlop/worker serves every command that needs only a store, and bundles without Node", async () => {
  const portable = (list) => list.filter(({ localOnly }) => !localOnly).map(({ path }) => path)
  const nodeOnly = /^(trace|engine|cloud skills) |^(learn recurrences|task cost|why)$/
  expect(portable(await Effect.runPromise(workerOperations)).sort()).toEqual(
    portable([...commands, ...steps])
      .filter((path) => !nodeOnly.test(path))
      .sort(),
  )

  const external = (id) => isBuiltin(id) || id.endsWith(".node")
  const input = "dist/lib/hosts/http/mod.js"
  const { output } = await build({ cwd: root, input, platform: "browser", external, write: false })
  const imported = output.flatMap(({ imports = [], dynamicImports = [] }) => [...imports, ...dynamicImports])
  expect(imported.filter(external)).toEqual([])
})

scenario("an input that nests without end is refused, and is no fault", function* () {
  const key = yield* newKey("ada")
  const body = `{"title": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`
  expect(yield* (yield* served()).call("/v1/task/add", { key, body })).toMatchObject({
    status: 400,
    json: { message: expect.stringContaining("levels deep") },
  })
})

it("a worker with a bad setting says so, and names it only in its log, without a secret's value", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {})
  const worker = createWorker({ storage: layerTest(), env: { ORLOP_SERVER_ADMIN_KEY: "hunter2" } })
  expect(await post(worker.fetch, "http://localhost/v1/whoami")).toMatchObject({
    status: 412,
    json: { error: "worker_not_set_up" },
  })
  await worker.dispose()
  expect(logged.mock.calls).toEqual([[expect.stringMatching(/^ORLOP_SERVER_ADMIN_KEY(?!.*hunter2)/)]])
  logged.mockRestore()
})
