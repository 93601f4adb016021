import * as Effect from "effect/Effect"
import { isoTime, unique } from "../../platform/mod.ts"
import { findAll, findColumn, jsonList, Text } from "../../store/mod.ts"
import { type SessionClaim, stintsOf } from "../rules/stints.ts"
import { EventRow } from "./journal.ts"
import { type Query, query } from "./transaction.ts"

/** From now on, unless an earlier time is given. */
export const linkSession = (task: string, session: string, since?: number): Query<unknown> =>
  query(
    ({ sql, project, by }) => sql`insert into task_sessions (project_id, task_id, session, claimed_at)
      values (${project.id}, ${task}, ${session}, ${isoTime(since ?? by.now)}) on conflict do nothing`,
  )

interface Among {
  readonly tasks?: ReadonlyArray<string>
  readonly sessions?: ReadonlyArray<string>
}

const moves = ({ tasks, sessions }: Among) =>
  query(
    ({ sql, project }) => findAll(EventRow)`select * from task_events
      where project_id = ${project.id} and type in ('transitioned', 'claim_taken')
        and ${tasks ? sql`task in ${jsonList(sql, tasks)}` : sessions ? sql`session in ${jsonList(sql, sessions)}` : sql`session is not null`}`,
  )

/** Claims that named their session, that a hook reported, or that were `seen` in a transcript. */
const claimsAmong = (among: Among, seen: ReadonlyArray<SessionClaim>) =>
  query(function* ({ sql, project }) {
    const { tasks, sessions } = among
    const logged = (yield* moves(among)).flatMap(({ task, session, at, data }) =>
      session !== null && data.new.claim ? { task, session, at } : [],
    )
    const linked = yield* findAll({ task: Text, session: Text, at: Text })`
        select task_id as task, session, claimed_at as at from task_sessions where project_id = ${project.id}
          and ${tasks ? sql`task_id in ${jsonList(sql, tasks)}` : sessions ? sql`session in ${jsonList(sql, sessions)}` : sql`true`}`
    const wanted = seen.filter(
      ({ task, session }) => (tasks?.includes(task) ?? true) && (sessions?.includes(session) ?? true),
    )
    const named = wanted.map(({ task }) => task)
    const ids = new Set(
      yield* findColumn(Text)`select id from tasks where project_id = ${project.id} and id in ${jsonList(sql, named)}`,
    )
    return [...logged, ...linked, ...wanted.filter(({ task }) => ids.has(task))]
  })

/** The stints on one task, or on all. What else its sessions claimed is read too, since that ends a stint. */
export const loadStints = Effect.fnUntraced(function* (task: string | undefined, seen: ReadonlyArray<SessionClaim>) {
  const own = yield* claimsAmong(task === undefined ? {} : { tasks: [task] }, seen)
  if (own.length === 0) return []
  const claims = task === undefined ? own : yield* claimsAmong({ sessions: own.map(({ session }) => session) }, seen)
  const history = yield* moves({ tasks: unique(claims.map((claim) => claim.task)) })
  const endings = history.filter(({ data }) => data.old.status === "in_progress" && data.new.status !== "in_progress")
  return stintsOf(claims, endings).filter((stint) => stint.task === (task ?? stint.task))
})
