import { SqlClient } from "@effect/sql/SqlClient"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { taskIdentity } from "../../src/store/migrations/task-identity.ts"
import { storeMigrations } from "../../src/store/mod.ts"
import { uidOfOrigin } from "../../src/task/rules/task.ts"
import { onBothDatabases } from "../support/migrations.ts"

const AT = "2026-01-01T00:00:00.000Z"

const migrates = (open) =>
  Effect.gen(function* () {
    const earlier = yield* open(storeMigrations.slice(0, storeMigrations.indexOf(taskIdentity)))
    yield* earlier.write(
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`insert into projects (id, name, folded_name, created_at) values ('p', 'p', 'p', ${AT})`
        for (const [id, source] of [["T-1"], ["t-2", "b-7"], ["t-10", "t-1"]]) {
          yield* sql`insert into tasks
            (project_id, id, folded_id, status, priority, title, created_at, dependents, search_text, document)
            values ('p', ${id}, ${id.toLowerCase()}, 'open', 2, '', ${AT}, 0, '', '{}')`
          if (source) yield* sql`insert into task_terms values ('p', 'source', ${source}, ${id})`
        }
      }),
    )
    const upgraded = yield* open(storeMigrations)
    const rows = yield* upgraded.read(Effect.flatMap(SqlClient, (sql) => sql`select id, uid from tasks`.values))
    expect(Object.fromEntries(rows)).toEqual({
      "T-1": uidOfOrigin(AT, "T-1"),
      "t-2": uidOfOrigin(AT, "b-7"),
      "t-10": `${uidOfOrigin(AT, "t-1")}/t-10`,
    })
  })

onBothDatabases("a stored task takes the uid that its old exports have, and a duplicate one of its own", migrates)
