// What is particular to Deno and workerd. The behaviour suite covers what they share with the rest.

import { SqlClient } from "@effect/sql/SqlClient"
import { describe, expect, it } from "@effect/vitest"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import { layerDurableObject } from "../../src/hosts/cloudflare/storage.ts"
import { workerOperations } from "../../src/hosts/http/mod.ts"
import { Store } from "../../src/store/mod.ts"
import { routeOf } from "../../src/team/mod.ts"
import { hasRuntimes, onDeno, onWorkerd, scratchFolder } from "../support/runtimes.ts"
import { post } from "../support/server.ts"

const key = "runtimes-".repeat(4)
const env = { ORLOP_SERVER_ADMIN_KEY: key }

const call = (url, path, body = {}, id = crypto.randomUUID()) =>
  Effect.promise(() => post(fetch, url + routeOf(path), { key, body, headers: { "idempotency-key": id } }))

describe.skipIf(!hasRuntimes).each([
  ["Deno", onDeno],
  ["workerd", onWorkerd],
])("on %s", (_, start) => {
  it.scopedLive("data and receipts outlast a restart, and every route needs a key and runs without a fault", () =>
    Effect.gen(function* () {
      const folder = yield* scratchFolder
      const add = (url) => call(url, "task add", { title: "Kept" }, "once")
      const first = yield* Effect.scoped(Effect.flatMap(start(env, folder), add))
      const url = yield* start(env, folder)
      expect(yield* add(url)).toEqual(first)
      expect((yield* call(url, "task list")).json.tasks).toMatchObject([{ title: "Kept" }])

      for (const { path } of yield* workerOperations) {
        expect((yield* Effect.promise(() => post(fetch, url + routeOf(path)))).status, path).toBe(401)
        const { status, json } = yield* call(url, path)
        expect(status, `${path}: ${json.message}`).toBeLessThan(500)
      }
    }),
  )
})

describe.skipIf(!hasRuntimes)("limits", () => {
  it.scopedLive("workerd names its limit on a row, and keeps nothing of the write", () =>
    Effect.gen(function* () {
      const url = yield* onWorkerd(env)
      const operations = Array.from({ length: 200 }, (_, n) => ({
        op: "assert_claim",
        subject: `bug_pattern:b${n}`,
        predicate: "REPRODUCES",
        object: "service:api",
        description: "word ".repeat(3000),
      }))
      expect(yield* call(url, "graph propose", { batch: { operations } })).toMatchObject({
        status: 422,
        json: { error: "over_store_limit", message: expect.stringContaining("2 MB") },
      })
      expect((yield* call(url, "project list")).json.projects).toEqual([])
    }),
  )
})

it.live("in a Durable Object, a transaction that waits is undone and never resumes", () => {
  const database = new Sqlite(":memory:")
  const exec = (text, ...parameters) => {
    const statement = database.prepare(text)
    const rows = statement.reader ? statement.all(parameters) : statement.run(parameters) && []
    return { toArray: () => rows, raw: () => rows.map(Object.values) }
  }
  const storage = { sql: { exec }, transactionSync: (body) => database.transaction(body)() }
  const note = (name) => Effect.flatMap(SqlClient, (sql) => sql`insert into engine_state values (${name}, '')`)
  return Effect.gen(function* () {
    const waiting = Effect.all([note("before"), Effect.promise(async () => {}), note("after")])
    const defect = yield* Effect.catchAllDefect((yield* Store).write(waiting), Effect.succeed)
    yield* Effect.sleep(1)
    expect(defect.message).toContain("had to wait")
    expect(database.prepare("select * from engine_state").all()).toEqual([])
  }).pipe(Effect.provide(layerDurableObject(storage)))
})
