import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { ANYONE, NoticeKind } from "../rules/notices.ts"
import { type EventRow, eventOf, lastSeq } from "./journal.ts"
import { listIn } from "./tasks.ts"
import { type Query, query } from "./transaction.ts"

export const ActorProfile = Schema.Struct({
  name: Schema.String,
  capabilities: Schema.Array(Schema.String),
  claims: Schema.Array(Schema.String),
  last_active_at: Schema.NullOr(Schema.String),
})
export type ActorProfile = typeof ActorProfile.Type

export const capabilitiesOf = (name: string): Query<ReadonlyArray<string>> =>
  query(({ sql, project }) =>
    Effect.map(
      sql<{
        capabilities: string
      }>`select capabilities from task_actors where project_id = ${project.id} and name = ${name}`,
      ([row]) => listIn(row?.capabilities ?? null),
    ),
  )

export const saveCapabilities = (name: string, capabilities: ReadonlyArray<string>): Query<unknown> =>
  query(
    ({ sql, project }) => sql`insert into task_actors (project_id, name, capabilities)
      values (${project.id}, ${name}, ${JSON.stringify(capabilities)})
      on conflict (project_id, name) do update set capabilities = excluded.capabilities`,
  )

export const allActors: Query<ReadonlyArray<ActorProfile>> = query(({ sql, project }) =>
  Effect.gen(function* () {
    const actors = yield* sql<{ name: string; capabilities: string; last_active_at: string | null }>`
      select name, capabilities, last_active_at from task_actors where project_id = ${project.id}
      order by coalesce(last_active_at, '') desc, name`
    const held = yield* sql<{ id: string; holder: string }>`
      select id, holder from tasks where project_id = ${project.id} and status = 'in_progress'`
    return actors.map(({ name, capabilities, last_active_at }) => ({
      name,
      capabilities: listIn(capabilities),
      claims: held.filter(({ holder }) => holder === name).map(({ id }) => id),
      last_active_at,
    }))
  }),
)

export const InboxItem = Schema.Struct({
  seq: Schema.Int,
  at: Schema.String,
  kind: NoticeKind,
  task: Schema.String,
  title: Schema.String,
  from: Schema.String,
  text: Schema.NullOr(Schema.String),
})
export type InboxItem = typeof InboxItem.Type

/** What the actor has not acknowledged, oldest first. A review leaves once it is no longer wanted. */
export const unreadItems: Query<ReadonlyArray<InboxItem>> = query(({ sql, project, by }) =>
  Effect.map(
    sql<EventRow & Pick<InboxItem, "kind" | "title">>`
      select e.*, n.kind, t.title from task_notices n cross join task_events e cross join tasks t
      where n.project_id = ${project.id} and n.recipient in (${by.actor}, ${ANYONE})
        and n.seq > coalesce((select acknowledged from task_actors where project_id = ${project.id} and name = ${by.actor}), 0)
        and e.project_id = n.project_id and e.seq = n.seq and t.project_id = e.project_id and t.id = e.task
        and (n.kind <> 'review' or (t.status = 'in_review' and e.actor <> ${by.actor}))
      order by n.seq, n.kind`,
    (rows) =>
      rows.map((row) => {
        const { seq, at, task, actor, data, reason } = eventOf(row)
        return { seq, at, kind: row.kind, task, title: row.title, from: actor, text: data.text ?? reason }
      }),
  ),
)

/** Marks items as read up to an event. One that has not happened yet cannot be acknowledged. */
export const acknowledge = (seq: number): Query<unknown> =>
  query(({ sql, project, by }) =>
    Effect.flatMap(
      lastSeq,
      (last) => sql`insert into task_actors (project_id, name, acknowledged)
        values (${project.id}, ${by.actor}, ${Math.min(seq, last)})
        on conflict (project_id, name) do update set acknowledged = excluded.acknowledged
        where task_actors.acknowledged < excluded.acknowledged`,
    ),
  )
