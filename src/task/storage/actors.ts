import * as Schema from "effect/Schema"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { findAll, findValue, Text, TextOrNull, upsert } from "../../store/mod.ts"
import { ANYONE, NoticeKind } from "../rules/notices.ts"
import { EventRow, lastSeq } from "./journal.ts"
import { heldTasks, List } from "./tasks.ts"
import { type Query, query } from "./transaction.ts"

export const ActorProfile = Schema.Struct({
  name: Schema.String,
  capabilities: Strings,
  claims: Strings,
  last_active_at: StringOrNull,
})
export type ActorProfile = typeof ActorProfile.Type

export const capabilitiesOf = (name: string): Query<ReadonlyArray<string>> =>
  query(function* ({ project }) {
    const stored = findValue(
      List,
    )`select capabilities from task_actors where project_id = ${project.id} and name = ${name}`
    return (yield* stored) ?? []
  })

export const saveCapabilities = (name: string, capabilities: ReadonlyArray<string>): Query<unknown> =>
  query(({ project }) =>
    upsert("task_actors", "project_id, name", {
      project_id: project.id,
      name,
      capabilities: JSON.stringify(capabilities),
    }),
  )

export const allActors: Query<ReadonlyArray<ActorProfile>> = query(function* ({ project }) {
  const actors = yield* findAll({ name: Text, capabilities: List, last_active_at: TextOrNull })`
      select name, capabilities, last_active_at from task_actors where project_id = ${project.id}
      order by coalesce(last_active_at, '') desc, name`
  const held = yield* heldTasks
  return actors.map(({ name, capabilities, last_active_at }) => ({
    name,
    capabilities,
    claims: held.filter(({ claim }) => claim?.actor === name).map(({ id }) => id),
    last_active_at,
  }))
})

export const InboxItem = Schema.Struct({
  seq: Schema.Int,
  at: Schema.String,
  kind: NoticeKind,
  task: Schema.String,
  title: Schema.String,
  from: Schema.String,
  text: StringOrNull,
})
export type InboxItem = typeof InboxItem.Type

/** What the actor has not acknowledged, oldest first. A review leaves once it is no longer wanted. */
export const unreadItems: Query<ReadonlyArray<InboxItem>> = query(function* ({ project, by }) {
  const rows = yield* findAll({ ...EventRow, kind: NoticeKind, title: Text })`
      select e.*, n.kind, t.title from task_notices n cross join task_events e cross join tasks t
      where n.project_id = ${project.id} and n.recipient in (${by.actor}, ${ANYONE})
        and n.seq > coalesce((select acknowledged from task_actors where project_id = ${project.id} and name = ${by.actor}), 0)
        and e.project_id = n.project_id and e.seq = n.seq and t.project_id = e.project_id and t.id = e.task
        and (n.kind <> 'review' or (t.status = 'in_review' and e.actor <> ${by.actor}))
      order by n.seq, n.kind`
  return rows.map(({ seq, at, kind, task, title, actor: from, data, reason }) => {
    return { seq, at, kind, task, title, from, text: data.text ?? reason }
  })
})

/** Marks items as read up to an event. One that has not happened yet cannot be acknowledged. */
export const acknowledge = (seq: number): Query<void> =>
  query(function* ({ sql, project, by }) {
    yield* sql`insert into task_actors (project_id, name, acknowledged)
        values (${project.id}, ${by.actor}, ${Math.min(seq, yield* lastSeq)})
        on conflict (project_id, name) do update set acknowledged = excluded.acknowledged
        where task_actors.acknowledged < excluded.acknowledged`
  })
