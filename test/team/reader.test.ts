import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { readerWhenBusy, startReaderThread } from "../../src/hosts/node/reader/mod.ts"
import { layerNode } from "../../src/hosts/node/services.ts"
import { bug, ok, write } from "../graph/support.ts"
import { sandbox } from "../support/binary.ts"
import { newKey, scenario, served } from "../support/server.ts"

/** On a store in a file, which a second thread can open. */
const onDisk = (name: string, body) =>
  it.scopedLive(name, () => {
    const { env, folder } = sandbox()
    return Effect.provide(Effect.scoped(Effect.gen(body)), layerNode({ env, cwd: folder }))
  })

/** A server whose reader has begun to answer. `answered` lists the paths that the reader took from then on. */
const servedWith = (read, key) =>
  Effect.gen(function* () {
    const answered = []
    const reader = (call) => Effect.tap(read(call), (answer) => answer && answered.push(call.path))
    const { call } = yield* served({ reader })
    while (answered.length === 0) yield* Effect.all(Array(100).fill(call("/v1/whoami", { key })), { concurrency: 100 })
    answered.length = 0
    return { call, answered }
  })

onDisk(
  "the reader thread answers as the server does, sees each write at once, and is not missed once it ends",
  function* () {
    for (const name of ["blog", "shop"]) yield* ok(`project create ${name}`)
    yield* ok("use shop")
    yield* write(bug("deadlock", "Checkout deadlocks when two carts share a coupon"))
    const [key, other] = [yield* newKey("ada", "--project", "shop"), yield* newKey("bo", "--project", "blog")]
    const thread = yield* Effect.acquireRelease(startReaderThread, ({ stop }) => stop)
    const { call, answered } = yield* servedWith(thread.read, key)
    const alone = yield* served()

    for (const n of [1, 2, 3]) {
      yield* call("/v1/task/add", { key, body: { title: `Task ${n}` } })
      expect((yield* call("/v1/task/show", { key, body: { id: `shop-${n}` } })).json.title).toBe(`Task ${n}`)
    }
    for (const [path, request, status] of [
      ["/v1/task/ready", { key }, 200],
      ["/v1/task/show", { key: other, body: { id: "shop-1" } }, 404],
      ["/v1/task/show", { key, body: { di: "shop-1" } }, 400],
    ]) {
      expect(yield* call(path, request)).toEqual({ ...(yield* alone.call(path, request)), status })
    }
    expect((yield* call("/v1/search", { key, body: { query: "coupon" } })).json.items).toHaveLength(1)
    expect((yield* call("/v1/task/ready?project=shop", { key: other })).status).toBe(403)
    expect(answered).toEqual([...Array(3).fill("task show"), "task ready", "task show", "task show", "search"])

    const reads = Effect.all(Array(50).fill(call("/v1/task/list", { key })), { concurrency: 50 })
    const [during] = yield* Effect.all([reads, thread.stop], { concurrency: 2 })
    expect([...during, ...(yield* reads)].map(({ json }) => json.total)).toEqual(Array(100).fill(3))
  },
)

scenario(
  "a store in memory gets no reader, which would find it empty",
  function* () {
    expect(yield* Effect.withTracerEnabled(readerWhenBusy, false)).toBeUndefined()
  },
  { ORLOP_BACKEND: "memory" },
)
