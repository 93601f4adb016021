import { SqlClient } from "@effect/sql/SqlClient"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { rejectedTasks } from "../../src/store/migrations/rejected-tasks.ts"
import { storeMigrations } from "../../src/store/mod.ts"
import { replay } from "../../src/task/rules/event.ts"
import { onBothDatabases } from "../support/migrations.ts"

const AT = "2026-01-01T00:00:00.000Z"
const SESSION = "claude-5077df78"

/** As 0.2.0 logged them. */
const rejected = (assignee) => ({ old: { status: "in_review", assignee: null }, new: { status: "open", assignee } })
const assigned = (assignee) => ({ old: { assignee: null }, new: { assignee } })

const logs = {
  session: [rejected(SESSION), { old: { title: "" }, new: { title: "Café ☕" } }],
  remote: [rejected(`ada/${SESSION}`)],
  engine: [rejected("engine")],
  person: [rejected("mary-margaret")],
  chosen: [assigned(SESSION)],
  chosenSince: [rejected("engine"), assigned(SESSION)],
}
const events = Object.entries(logs).flatMap(([task, log]) => log.map((data) => ({ task, at: AT, data })))

const migrates = (open) =>
  Effect.gen(function* () {
    const earlier = yield* open(storeMigrations.slice(0, storeMigrations.indexOf(rejectedTasks)))
    yield* earlier.write(
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`insert into projects (id, name, folded_name, created_at) values ('p', 'p', 'p', ${AT})`
        for (const [at, { task, data }] of events.entries())
          yield* sql`insert into task_events (project_id, seq, task, at, actor, type, forced, source, data)
            values ('p', ${at + 1}, ${task}, ${AT}, 'user', 'edited', 0, 'cli', ${JSON.stringify(data)})`
        for (const [id, task] of replay(events))
          yield* sql`insert into tasks
            (project_id, id, uid, folded_id, status, priority, title, assignee, created_at, dependents, search_text, document)
            values ('p', ${id}, ${id}, ${id}, 'open', 2, '', ${task.assignee}, ${AT}, 0, '', ${JSON.stringify(task)})`
      }),
    )
    const upgraded = yield* open(storeMigrations)
    const read = (query) => upgraded.read(Effect.flatMap(SqlClient, (sql) => sql.unsafe(query)))
    const tasks = yield* read("select id, assignee, document from tasks")
    expect(Object.fromEntries(tasks.map(({ id, assignee }) => [id, assignee]))).toEqual({
      ...{ session: null, remote: null, engine: null },
      ...{ person: "mary-margaret", chosen: SESSION, chosenSince: SESSION },
    })
    const log = yield* read("select * from task_events order by seq")
    expect(new Map(tasks.map(({ id, document }) => [id, JSON.parse(document)]))).toEqual(
      replay(log.map((event) => ({ ...event, data: JSON.parse(event.data) }))),
    )
  })

onBothDatabases("a task that a rejection left with an agent's session is freed, by an event of its log", migrates)
