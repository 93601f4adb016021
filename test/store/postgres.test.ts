import { once } from "node:events"
import { createServer } from "node:net"
import { SqlClient } from "@effect/sql/SqlClient"
import { describe, expect, it } from "@effect/vitest"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { Lengthy } from "../../src/contract/mod.ts"
import { openPostgres } from "../../src/hosts/node/postgres.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { lockPart } from "../../src/store/mod.ts"
import { keepsApartFromApp } from "../support/app-database.ts"
import { answer, orlop } from "../support/cli.ts"
import { hasPgBouncer, hasPostgres, pooled, queryPostgres, scopedDatabase } from "../support/postgres.ts"

const notes = { name: "notes", statements: ["create table notes (text text primary key, size integer)"] }
const run = (build) => Effect.flatMap(SqlClient, build)
const insert = (text) => run((sql) => sql`insert into notes values (${text}, ${2 ** 40})`)
const texts = run((sql) => sql`select text from notes order by text`.values).pipe(Effect.map((rows) => rows.flat()))
const append = Effect.flatMap(texts, ({ length }) => insert(`n${length}`))
const ask = (url, text) => Effect.promise(() => queryPostgres(url, text))

/** Starts a transaction, and keeps it open until `finish`. */
const holding = (transaction, body) =>
  Effect.gen(function* () {
    const [begun, released] = [yield* Deferred.make(), yield* Deferred.make()]
    const fiber = yield* Effect.forkScoped(transaction(Effect.all([body, Deferred.succeed(begun, 0), released])))
    yield* begun
    return { fiber, finish: Effect.zipRight(Deferred.succeed(released, 0), Fiber.join(fiber)) }
  })

const untilWaiting = (url, count) =>
  Effect.repeat(
    ask(url, "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"),
    {
      until: ({ length }) => length === count,
    },
  )

const onPostgres = (url) => Effect.provide(layerTest({ env: { ORLOP_BACKEND: "postgres", ORLOP_DATABASE_URL: url } }))

const untilSleeping = (url, count) =>
  Effect.repeat(
    ask(url, "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"),
    { until: ({ length }) => length === count },
  )

const stall = run((sql) => sql`select pg_sleep(3600)`)
const inProject = (db, name) => (body) => db.writeShared(Effect.zipRight(lockPart(name), body))

/** `reach` gives the URL by which Orlop comes to a database. */
const suite = (reach) => () => {
  /** Two pools on one database, as two servers have. */
  const test = (name, body) =>
    it.scopedLive(name, () =>
      Effect.gen(function* () {
        const url = yield* scopedDatabase
        yield* body(yield* openPostgres(reach(url), [notes]), yield* openPostgres(reach(url), [notes]), url)
      }),
    )

  test("servers that start together migrate once, and each writer sees what the last one wrote", function* (one, two) {
    const writes = [one, two].flatMap((db) => [
      db.write(append),
      db.writeShared(Effect.zipRight(lockPart("p"), append)),
    ])
    yield* Effect.all(Array(10).fill(writes).flat(), { concurrency: "unbounded" })
    expect(yield* one.read(texts)).toHaveLength(40)
  })

  test("a write that fails, dies or is interrupted leaves nothing, and a nested one rolls back alone", function* (db) {
    expect((yield* Effect.flip(db.write(Effect.zipRight(insert("a"), insert("a")))))._tag).toBe("store_failed")
    yield* Effect.exit(db.write(Effect.zipRight(insert("b"), Effect.die("bug"))))
    yield* Fiber.interrupt((yield* holding(db.write, insert("c"))).fiber)
    const inner = db.write(Effect.zipRight(insert("inner"), insert("inner")))
    yield* db.write(Effect.all([insert("before"), Effect.ignore(inner), db.write(insert("after"))]))
    expect(yield* db.read(texts)).toEqual(["after", "before"])
  })

  test("a project's writer holds up its own project and whole-store writers, and nobody else", function* (one, two, url) {
    const { finish } = yield* holding(inProject(one, "a"), insert("a"))
    yield* inProject(two, "b")(insert("b"))
    expect(yield* two.read(texts)).toEqual(["b"])
    const waiting = yield* Effect.forkAll([inProject(two, "a")(texts), two.write(texts)])
    yield* untilWaiting(url, 2)
    yield* finish
    expect(yield* Fiber.join(waiting)).toEqual([
      ["a", "b"],
      ["a", "b"],
    ])
  })

  test("shared writes that each come to need the whole store take turns, and apply once", function* (one, two) {
    const widening = (db, n) => db.writeShared(Effect.zipRight(insert(`own${n}`), db.write(append)))
    yield* Effect.forEach([one, two, one, two, one, two], widening, { concurrency: "unbounded" })
    expect(yield* one.read(texts)).toHaveLength(12)
  })

  test("a write never seems to commit after a fault, even one that its body ignored", function* (db) {
    const careless = Effect.all([insert("a"), Effect.ignore(insert("a"))])
    expect((yield* Effect.flip(db.write(careless)))._tag).toBe("store_failed")
    const refused = db.write(Effect.all([insert("b"), insert("b"), Effect.fail("no")]))
    yield* db.write(Effect.all([insert("kept"), Effect.ignore(refused)]))
    expect(yield* db.read(texts)).toEqual(["kept"])
  })

  test("a change that fails says so at once", function* (db) {
    const twice = Effect.zipRight(insert("a"), Effect.isFailure(insert("a")))
    expect(yield* Effect.flip(db.write(Effect.flatMap(twice, Effect.fail)))).toBe(true)
  })

  test("an app's transaction and Orlop's each keep their own statements", function* (db) {
    yield* keepsApartFromApp(db, insert, texts)
  })

  test("writers that are interrupted while they wait for a connection lose none", function* (db) {
    const busy = yield* Effect.forEach([1, 2, 3, 4], () => holding(db.writeShared, texts))
    yield* Effect.replicateEffect(Effect.timeoutOption(db.writeShared(texts), "5 millis"), 4)
    yield* Effect.forEach(busy, ({ finish }) => finish)
    yield* db.write(insert("kept"))
    expect(yield* db.read(texts)).toEqual(["kept"])
  })

  test("a key that is too long to index is named as such", function* (db) {
    const key = Array.from({ length: 200 }, () => crypto.randomUUID()).join("")
    expect((yield* Effect.flip(db.write(insert(key))))._tag).toBe("over_store_limit")
  })

  test("a read sees one snapshot", function* (one, two) {
    const twice = Effect.all([texts, two.write(insert("late")), texts])
    expect(yield* one.read(twice)).toEqual([[], [], []])
  })

  test("a lost connection fails its own write as retryable, and the next one works", function* (db, _, url) {
    const { finish } = yield* holding(db.write, insert("lost"))
    yield* ask(
      url,
      "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = current_database() and state = 'idle in transaction'",
    )
    expect(yield* Effect.flip(finish)).toMatchObject({ _tag: "store_down", errorClass: "unavailable" })
    yield* db.write(insert("kept"))
    expect(yield* db.read(texts)).toEqual(["kept"])
  })

  const impatient = (url) => openPostgres(`${reach(url)}?statement_timeout=300`, [notes])

  test("a statement that stalls is stopped, and the write that waits for its lock goes through", function* (_, __, url) {
    const db = yield* impatient(url)
    yield* db.migrate
    const { fiber, finish } = yield* holding(
      (body) => inProject(db, "a")(Effect.zipRight(body, stall)),
      insert("stalled"),
    )
    const next = yield* Effect.fork(inProject(db, "a")(insert("next")))
    expect(yield* Effect.flip(finish)).toMatchObject({ _tag: "store_down" })
    yield* Effect.all([Fiber.await(fiber), Fiber.join(next)])
    expect(yield* db.read(texts)).toEqual(["next"])
    expect((yield* Effect.flip(db.read(stall))).message).toContain("raise statement_timeout")
  })

  test("a writer that freezes loses its lock to the next, unless its work is lengthy", function* (_, __, url) {
    const db = yield* impatient(url)
    const frozen = yield* holding(db.write, insert("frozen"))
    yield* db.write(insert("next"))
    expect((yield* Effect.flip(frozen.finish))._tag).toBe("store_down")
    const slow = Effect.zipRight(
      run((sql) => sql`select pg_sleep(0.4)`),
      insert("slow"),
    )
    yield* db.writeShared(Effect.provideService(db.writeShared(slow), Lengthy, true))
    expect(yield* db.read(texts)).toEqual(["next", "slow"])
  })

  test("an interrupt ends a statement on the server, and a wait for a lock", function* (one, two, url) {
    const stalled = yield* Effect.fork(one.write(Effect.zipRight(insert("stalled"), stall)))
    yield* untilSleeping(url, 1)
    const waiting = yield* Effect.fork(two.write(insert("waiting")))
    yield* untilWaiting(url, 1)
    yield* Fiber.interrupt(waiting)
    yield* untilWaiting(url, 0)
    yield* untilSleeping(url, 1)
    yield* Fiber.interrupt(stalled)
    yield* untilSleeping(url, 0)
    yield* one.write(insert("kept"))
    expect(yield* two.read(texts)).toEqual(["kept"])
  })

  test("text sorts and numbers read as in SQLite, apart from the database's other tables", function* (db, _, url) {
    yield* ask(url, "create table if not exists public.notes (theirs integer)")
    yield* db.write(Effect.forEach(["b", "_", "B", "a-2", "a1"], insert))
    expect(yield* db.read(texts)).toEqual(["B", "_", "a-2", "a1", "b"])
    expect(yield* db.read(run((sql) => sql`select count(*) as n, sum(size) as size from notes`))).toEqual([
      { n: 5, size: 5 * 2 ** 40 },
    ])
  })

  test("scrubbing removes deleted text from the table's file", function* (db, _, url) {
    const isOnDisk = ask(url, "checkpoint").pipe(
      Effect.zipRight(ask(url, "select pg_read_binary_file(pg_relation_filepath('orlop.notes')) as bytes")),
      Effect.map(([{ bytes }]) => bytes.includes("regrettable")),
    )
    yield* db.write(insert("regrettable"))
    const earlier = yield* holding(
      db.read,
      run((sql) => sql`select 1`),
    )
    yield* db.write(run((sql) => sql`delete from notes`))
    expect(yield* isOnDisk).toBe(true)
    yield* Effect.all([db.scrub, Effect.delay(earlier.finish, "200 millis")], { concurrency: 2 })
    expect(yield* isOnDisk).toBe(false)
  })

  it.scoped("text that PostgreSQL cannot hold is still taken", () =>
    Effect.flatMap(scopedDatabase, (url) =>
      Effect.gen(function* () {
        const body = "a\0b \ud800 \\u0000"
        const plan = (task) => ({ stdin: JSON.stringify({ plan: "p", tasks: [{ key: "k", title: "T", ...task }] }) })
        yield* answer(["task", "apply", "-"], plan({ body }))
        expect(yield* answer(["task", "show", "default-1"])).toMatchObject({ body })
      }).pipe(onPostgres(reach(url))),
    ),
  )

  it.scoped("a wrong password or database is the operator's to mend, and no password is printed", () =>
    Effect.gen(function* () {
      const url = new URL(reach(yield* scopedDatabase))
      for (const change of [{ password: "wrong-password" }, { pathname: "absent" }]) {
        const given = Object.assign(new URL(url), change)
        const { exitCode, stderr } = yield* onPostgres(given.href)(runCli(["task", "list"]))
        expect(exitCode).toBe(78)
        expect(stderr).toContain("ORLOP_DATABASE_URL")
        expect(stderr).not.toContain(given.password)
      }
      for (const argv of [
        ["backend", "status"],
        ["config", "show"],
        ["context", "show"],
      ])
        expect((yield* onPostgres(url.href)(runCli(argv))).stdout).not.toContain(url.password)
    }),
  )
}

describe.skipIf(!hasPostgres)(
  "on PostgreSQL",
  suite((url) => url),
)
describe.skipIf(!hasPgBouncer)("behind PgBouncer in transaction mode", suite(pooled))

it.scoped("a server that does not answer is unavailable, and a bad URL is named but not repeated", () =>
  Effect.gen(function* () {
    const server = yield* Effect.acquireRelease(
      Effect.sync(() => createServer((socket) => socket.destroy()).listen(0, "127.0.0.1")),
      (started) => Effect.sync(() => started.close()),
    )
    yield* Effect.promise(() => once(server, "listening"))
    const down = yield* onPostgres(`postgres://me:hunter2@127.0.0.1:${server.address().port}/db`)(
      orlop(["task", "list"]),
    )
    expect(down).toMatchObject({ exitCode: 69, json: { error: "store_down" } })
    const bad = yield* onPostgres("mysql://me:hunter2@127.0.0.1/db")(orlop(["task", "list"]))
    expect(bad).toMatchObject({ exitCode: 78, json: { message: expect.stringContaining("ORLOP_DATABASE_URL") } })
    expect(JSON.stringify([down, bad])).not.toContain("hunter2")
  }),
)
