import { SqlClient } from "@effect/sql/SqlClient"
import { expect, it } from "@effect/vitest"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { StoreFailed } from "../../src/contract/faults.ts"
import { Store } from "../../src/store/mod.ts"
import { batchingCalls } from "../../src/team/batches.ts"
import { commit, makeGate } from "../../src/team/mod.ts"
import { ok } from "../graph/support.ts"
import { newKey, scenario, served } from "../support/server.ts"

const together = (effects) => Effect.all(effects, { concurrency: "unbounded" })

it.effect("a caller never shares a run that began before it came, and outlives the first caller", () =>
  Effect.gen(function* () {
    const [started, release] = [yield* Deferred.make(), yield* Deferred.make()]
    const ask = batchingCalls((items) =>
      Effect.as(Effect.zipRight(Deferred.succeed(started, true), release), items.join()),
    )
    const [first, second] = [yield* Effect.fork(ask("a")), yield* Effect.fork(ask("b"))]
    yield* started
    const late = yield* Effect.fork(together([ask("c"), ask("d")]))
    yield* Fiber.interruptFork(first)
    yield* Deferred.succeed(release, true)
    expect([yield* second, yield* late]).toEqual(["a,b", ["c,d", "c,d"]])
  }),
)

it.effect("a crowd is served in batches of a bounded size, each caller once", () =>
  Effect.gen(function* () {
    const batches = []
    const ask = batchingCalls((items) => Effect.sync(() => batches.push(items)))
    const crowd = Array.from({ length: 150 }, (_, n) => n)
    yield* together(crowd.map(ask))
    expect(batches.map(({ length }) => length)).toEqual([64, 64, 22])
    expect(batches.flat()).toEqual(crowd)
  }),
)

scenario("of writes that come together, one that fails leaves nothing and takes no other with it", function* () {
  const store = yield* Store
  const run = (statement) => Effect.flatMap(SqlClient, (sql) => sql.unsafe(statement).values)
  yield* store.write(run("create table words (word text primary key)"))
  const add = (...words) =>
    Effect.forEach(words, (word) => run(`insert into words values ('${word}')`)).pipe(
      Effect.as({ status: 200, body: words.join() }),
      commit,
      Effect.match({ onSuccess: ({ body }) => body, onFailure: () => "failed" }),
    )

  expect(yield* together([add("a"), add("b"), add("c")])).toEqual(["a", "b", "c"])
  expect(yield* together([add("d"), add("half", "a"), add("e")])).toEqual(["d", "failed", "e"])
  expect((yield* store.read(run("select word from words order by word"))).flat()).toEqual(["a", "b", "c", "d", "e"])
})

scenario("a write whose commit may have landed is not run again", function* () {
  const store = yield* Store
  const unanswered = new StoreFailed({ message: "the pooler lost its connection" })
  const writeShared = (body) => Effect.zipRight(store.writeShared(body), unanswered)
  let runs = 0
  const write = commit(Effect.sync(() => ({ status: 200, body: `${++runs}` })))
  expect(yield* Effect.flip(Effect.provideService(write, Store, { ...store, writeShared }))).toBe(unanswered)
  expect(runs).toBe(1)
})

scenario("requests that come together each keep their own key, project and answer", function* () {
  for (const name of ["shop", "blog"]) yield* ok(`project create ${name}`)
  const [ada, bo] = [yield* newKey("ada", "--project", "shop"), yield* newKey("bo", "--project", "blog")]
  const { call } = yield* served()
  const answers = yield* together([
    call("/v1/task/add", { key: ada, body: { title: "A" } }),
    call("/v1/task/add", { key: "orlop_wrong", body: { title: "X" } }),
    call("/v1/task/add", { key: bo, body: { title: "B", after: ["nothing"] } }),
    call("/v1/task/add?project=shop", { key: bo, body: { title: "Y" } }),
    call("/v1/task/add", { key: bo, body: { title: "B" } }),
  ])
  expect(answers.map(({ status, json }) => json.id ?? status)).toEqual(["shop-1", 401, 404, 403, "blog-1"])
  expect((yield* ok("task log --project blog")).events).toMatchObject([{ actor: "bo" }])
})

scenario("a look-up of keys that hangs holds up no later request", function* () {
  const [key, store, hanging] = [yield* newKey("ada"), yield* Store, yield* Deferred.make()]
  const release = yield* Deferred.make()
  const read = (body) =>
    Effect.flatMap(Deferred.succeed(hanging, true), (isFirst) =>
      isFirst ? Effect.zipRight(release, store.read(body)) : store.read(body),
    )
  const gate = yield* Effect.provideService(makeGate, Store, { ...store, read })
  const first = yield* Effect.fork(gate(key))
  yield* hanging
  expect((yield* gate(key)).key.name).toBe("ada")
  yield* Deferred.succeed(release, true)
  expect((yield* first).key.name).toBe("ada")
})
