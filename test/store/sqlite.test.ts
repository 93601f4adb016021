import { mkdtempSync, readFileSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { SafeIntegers, SqlClient } from "@effect/sql/SqlClient"
import { expect, it } from "@effect/vitest"
import Sqlite from "better-sqlite3"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { localDatabases, openSqlite } from "../../src/hosts/node/sqlite.ts"
import { inRealTime } from "../../src/platform/real-time.ts"
import { LocalDatabases, LockPatience, sqliteError } from "../../src/store/mod.ts"
import { keepsApartFromApp } from "../support/app-database.ts"

const notes = { name: "notes", statements: ["create table notes (text text primary key)"] }
const newPath = () => join(mkdtempSync(join(process.env.HOME, "db-")), "test.db")
const insert = (text) => Effect.flatMap(SqlClient, (sql) => sql`insert into notes values (${text})`)
const texts = Effect.flatMap(SqlClient, (sql) => sql`select text from notes order by text`.values).pipe(
  Effect.map((rows) => rows.flat()),
)

const test = (name, body) =>
  it.scoped(name, () =>
    Effect.gen(function* () {
      const path = newPath()
      yield* body(yield* openSqlite(path, [notes]), path)
    }),
  )

test("a write that fails, dies or is interrupted leaves nothing", function* (db) {
  const failure = yield* Effect.flip(db.write(Effect.zipRight(insert("a"), insert("a"))))
  expect(failure).toMatchObject({ _tag: "store_failed", message: expect.stringContaining("UNIQUE") })
  yield* Effect.exit(db.write(Effect.zipRight(insert("b"), Effect.die("bug"))))
  const begun = yield* Deferred.make()
  const stuck = yield* Effect.fork(db.write(Effect.all([insert("c"), Deferred.succeed(begun, 0), Effect.never])))
  yield* begun
  yield* Fiber.interrupt(stuck)
  expect(yield* db.read(texts)).toEqual([])
})

test("a nested write rolls back alone", function* (db) {
  const inner = db.write(Effect.zipRight(insert("inner"), Effect.fail("no")))
  yield* db.write(Effect.all([insert("before"), Effect.ignore(inner), db.write(insert("after"))]))
  expect(yield* db.read(texts)).toEqual(["after", "before"])
})

test("fibers take turns, so each sees what the last one wrote", function* (db) {
  const append = db.write(
    Effect.flatMap(Effect.zipLeft(texts, Effect.yieldNow()), ({ length }) => insert(`n${length}`)),
  )
  yield* Effect.replicateEffect(append, 30, { concurrency: "unbounded" })
  expect(yield* db.read(texts)).toHaveLength(30)
})

test("a reader neither waits for a writer nor sees its half-done work", function* (db, path) {
  const other = yield* openSqlite(path, [notes])
  yield* db.write(insert("old"))
  expect(yield* db.write(Effect.zipRight(insert("new"), other.read(texts)))).toEqual(["old"])
})

test("a write that waits for the lock holds up no read, can be interrupted, and gives up in time", function* (db, path) {
  yield* db.write(insert("old"))
  const holder = new Sqlite(path).exec("begin immediate")
  const [patient, interrupted] = yield* Effect.forEach(["patient", "no"], (text) => Effect.fork(db.write(insert(text))))
  yield* inRealTime(Effect.sleep("20 millis"))
  expect(yield* db.read(texts)).toEqual(["old"])
  yield* Fiber.interrupt(interrupted)
  holder.exec("rollback")
  yield* Fiber.join(patient)
  expect(yield* db.read(texts)).toEqual(["old", "patient"])
  holder.exec("begin immediate")
  const late = Effect.provideService(db.write(insert("late")), LockPatience, 20)
  expect((yield* Effect.flip(late))._tag).toBe("store_busy")
  holder.close()
})

test("a statement that could not be prepared works once its table is there", function* (db, path) {
  const tags = Effect.flatMap(SqlClient, (sql) => sql`select name from tags`)
  expect((yield* Effect.flip(db.read(tags))).message).toContain("no such table")
  new Sqlite(path).exec("create table tags (name text); insert into tags values ('new')").close()
  expect(yield* db.read(tags)).toEqual([{ name: "new" }])
})

test("an app's transaction and Orlop's each keep their own statements", function* (db) {
  yield* keepsApartFromApp(db, insert, texts)
})

test("integers are numbers, whatever an app asked of its own client", function* (db) {
  const one = db.read(Effect.flatMap(SqlClient, (sql) => sql`select 1 as one`))
  expect(yield* Effect.provideService(one, SafeIntegers, true)).toEqual([{ one: 1 }])
})

test("an upgrade keeps the data, and one that fails changes nothing", function* (db, path) {
  yield* db.write(insert("kept"))
  const tags = { name: "tags", statements: ["create table tags (name text)"] }
  const broken = yield* openSqlite(path, [notes, tags, { name: "broken", statements: ["not sql"] }])
  expect((yield* Effect.flip(broken.migrate))._tag).toBe("store_failed")
  const upgraded = yield* openSqlite(path, [notes, tags])
  expect(yield* upgraded.pending).toEqual(["tags"])
  expect(yield* upgraded.read(texts)).toEqual(["kept"])
  expect(yield* upgraded.pending).toEqual([])
})

test("scrubbing removes deleted text from the database and its log", function* (db, path) {
  const bytes = () => readFileSync(path, "latin1") + readFileSync(`${path}-wal`, "latin1")
  yield* db.write(insert("regrettable"))
  yield* db.write(Effect.flatMap(SqlClient, (sql) => sql`delete from notes`))
  expect(bytes()).toContain("regrettable")
  yield* db.scrub
  expect(bytes()).not.toContain("regrettable")
})

it.effect("a lock has one holder until its scope closes", () =>
  Effect.gen(function* () {
    const lock = (yield* LocalDatabases).lock(newPath())
    expect((yield* Effect.scoped(Effect.zipRight(lock, Effect.flip(lock))))._tag).toBe("store_busy")
    yield* Effect.scoped(lock)
  }).pipe(Effect.provideService(LocalDatabases, localDatabases)),
)

it.effect("an addon that this Node cannot load is blamed on the installation, not on the database", () =>
  Effect.gen(function* () {
    const nativeBinding = join(mkdtempSync(join(tmpdir(), "addon-")), "better_sqlite3.node")
    writeFileSync(nativeBinding, "built for another Node")
    const { error } = yield* Effect.flip(Effect.try(() => new Sqlite(":memory:", { nativeBinding })))
    expect(sqliteError("orlop.db", error).message).toMatch(/^SQLite's addon .* install Orlop again/)
  }),
)
