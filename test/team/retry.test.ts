import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { serverUrl } from "../../src/team/login.ts"
import { attempt, ok } from "../graph/support.ts"
import { newKey, scenario, served, testServer } from "../support/server.ts"

const withId = (id) => ({ "idempotency-key": id })

/** Runs commands on a client of a server whose handler is wrapped. */
const clientOf = (wrap) =>
  Effect.gen(function* () {
    const { url, there } = yield* testServer({}, { wrap })
    const env = { ORLOP_URL: url, ORLOP_API_KEY: yield* there(newKey("ada")) }
    return { there, here: (line) => Effect.provide(attempt(line), layerTest({ env })) }
  })

scenario("a write whose answer is lost on the way is sent again, and applies once", function* () {
  let requests = 0
  const { here, there } = yield* clientOf((handler) => async (request, { outgoing }) => {
    const response = await handler(request)
    if (++requests % 3 === 1) outgoing.destroy()
    return requests % 3 === 2 ? new Response("Bad Gateway", { status: 502 }) : response
  })
  expect((yield* here("task add One")).json.id).toBe("default-1")
  expect((yield* here("task add Two")).json.id).toBe("default-2")
  expect((yield* here("task claim --next")).json.id).toBe("default-1")
  expect(requests).toBe(9)
  expect((yield* there(ok("task list"))).tasks.map(({ status }) => status)).toEqual(["in_progress", "open"])
})

scenario("the client follows no redirect, and sends no key over plain HTTP to another machine", function* () {
  const paths = []
  const { here } = yield* clientOf(() => async ({ url }) => {
    paths.push(new URL(url).pathname)
    return new Response(null, { status: 307, headers: { location: "/elsewhere" } })
  })
  expect(yield* here("task list")).toMatchObject({ exitCode: 78, json: { error: "server_mismatch" } })
  expect(paths).toEqual(["/v1/task/list"])

  expect(yield* Effect.flip(serverUrl("http://orlop.example.com"))).toMatchObject({
    hint: "orlop config set allow_http true",
  })
  expect(yield* Effect.flip(serverUrl("https://ada:secret@example.com"))).toMatchObject({ _tag: "invalid_server" })
  expect(yield* serverUrl(" Orlop.Example.com/team/ ")).toBe("https://orlop.example.com/team")
  expect(yield* serverUrl("localhost:7433")).toBe("http://localhost:7433")
})

scenario("a proxy's limit on size is named as one", function* () {
  const { here } = yield* clientOf(() => async () => new Response("<h1>Too large</h1>", { status: 413 }))
  expect(yield* here("task add One")).toMatchObject({ exitCode: 65, json: { error: "too_large" } })
})

scenario("an Idempotency-Key belongs to one request of one key, even when duplicates race", function* () {
  const [ada, bo] = [yield* newKey("ada"), yield* newKey("bo")]
  const { call } = yield* served()
  const add = (key, title, id = "same") => call("/v1/task/add", { key, body: { title }, headers: withId(id) })
  const duplicates = yield* Effect.all([add(ada, "A"), add(ada, "A"), add(ada, "A")], { concurrency: 3 })
  expect(duplicates.map(({ json }) => json.id)).toEqual(["default-1", "default-1", "default-1"])
  expect(yield* add(ada, "B")).toMatchObject({ status: 422, json: { error: "idempotency_key_reused" } })
  expect((yield* add(bo, "A")).json.id).toBe("default-2")
  yield* TestClock.adjust("61 minutes")
  yield* add(ada, "Sweeps old receipts", "later")
  expect((yield* add(ada, "B")).status).toBe(200)
})

scenario("forgetting erases the receipts' copies too, and a late retry still changes nothing", function* () {
  const key = yield* newKey("ada")
  const { call } = yield* served()
  const body = { type: "preference", summary: "The launch is called Bluebird" }
  const record = call("/v1/record", { key, body, headers: withId("one") })
  yield* ok(`graph forget ${(yield* record).json.entity_key} --force -m secret`)
  expect(yield* record).toMatchObject({ status: 409, json: { error: "already_applied" } })
  expect((yield* ok("search Bluebird")).items).toEqual([])
})
