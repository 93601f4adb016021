import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  Flag,
  findAll,
  findColumn,
  findNumber,
  findOne,
  insertAll,
  json,
  MostParameters,
  Num,
  replacing,
  Text,
  trusted,
  upsert,
} from "../../src/store/mod.ts"
import { onBothDatabases } from "../support/migrations.ts"

const notes = {
  name: "notes",
  statements: ["create table notes (id integer primary key, is_pinned integer, tags text)"],
}
const Note = { id: Num, is_pinned: Flag, tags: json(Schema.Array(Text)) }
const note = (id: number, tags = "[]") => ({ id, is_pinned: id % 2, tags })

const withNotes = (name, body) => onBothDatabases(name, (open) => Effect.flatMap(open([notes]), Effect.fn(body)))

withNotes("a row has the values of its columns' Schemas, and no other columns", function* (db) {
  yield* db.write(insertAll("notes", [note(2 ** 40 + 1, '["a"]'), note(2)]))
  expect(yield* db.read(findAll(Note)`select *, 7 as other from notes order by id`)).toEqual([
    { id: 2, is_pinned: false, tags: [] },
    { id: 2 ** 40 + 1, is_pinned: true, tags: ["a"] },
  ])
  expect(yield* db.read(findNumber`select sum(id) from notes`)).toBe(2 ** 40 + 3)
  expect(yield* db.read(findNumber`select max(id) from notes where id < 0`)).toBe(0)
})

withNotes("a cell that does not decode is damage, named by its place and never quoted", function* (db) {
  yield* db.write(insertAll("notes", [note(1, '{"secret":1}'), note(2, "secret")]))
  for (const id of [1, 2]) {
    const error = yield* Effect.flip(db.read(findOne(Note)`select * from notes where id = ${id}`))
    expect(error).toMatchObject({ _tag: "store_damaged", message: expect.stringContaining("tags in notes") })
    expect(error.message).not.toContain("secret")
  }
  const unchecked = (id) => db.read(findColumn(json(trusted()))`select tags from notes where id = ${id}`)
  expect(yield* unchecked(1)).toEqual([{ secret: 1 }])
  expect((yield* Effect.flip(unchecked(2)))._tag).toBe("store_damaged")
})

withNotes("more rows than one statement binds are all inserted, or replace those with their key", function* (db) {
  const many = (tags) => Array.from({ length: 70 }, (_, id) => note(id, tags))
  const writes = [
    insertAll("notes", many("[]").slice(0, 66)),
    insertAll("notes", many('["new"]'), replacing("id", ["tags"])),
    upsert("notes", "id", { id: 0, tags: "[]" }),
  ]
  yield* db.write(Effect.provideService(Effect.all(writes), MostParameters, 100))
  expect(yield* db.read(findNumber`select count(*) from notes where tags = '["new"]'`)).toBe(69)
  expect(yield* db.read(findOne(Note)`select * from notes where id = 0`)).toEqual({ id: 0, is_pinned: false, tags: [] })
})
