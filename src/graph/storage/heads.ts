import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isoTime } from "../../platform/mod.ts"
import { findOne, hasRows, Ids, json, Num, type Query, query, type RowOf, Text, trusted } from "../../store/mod.ts"
import type { Counts } from "../rules/model.ts"

/** A project's latest revision id, the latest time at which any was recorded, and how often each subgraph has changed. */
const Head = { last_id: Num, recorded_at: Text, versions: json(trusted<Counts>()) }
export type Head = RowOf<typeof Head>

export const loadHead = (project: string): Query<Head> =>
  Effect.map(
    findOne(Head)`select * from graph_heads where project_id = ${project}`,
    (head) => head ?? { last_id: 0, recorded_at: "", versions: {} },
  )

/** Clocks that work differ by less than this. */
const DRIFT_MS = 5 * 60_000

/**
 * Now, for a project. A clock that drifts never takes it back, or a read of the past could change. Further behind the
 * last write, one of the two clocks was wrong, and today's is believed: one bad date must not spread to later writes.
 */
export const timeAfter = ({ recorded_at }: Head): Effect.Effect<string> =>
  Effect.map(Clock.currentTimeMillis, (now) => {
    const behind = Date.parse(recorded_at) - now
    return isoTime(behind > 0 && behind <= DRIFT_MS ? now + behind + 1 : now)
  })

/** What a change to a project's memory starts from, its time, and its id. */
export const beginChange = Effect.fnUntraced(function* (project: string) {
  const head = yield* loadHead(project)
  return { head, now: yield* timeAfter(head), mutation_id: `mutation:${yield* (yield* Ids).hex(12)}` }
})

/** Its time never goes back, so that reads can tell when revisions are dated after the present. */
export const saveHead = (project: string, head: Head): Query<void> =>
  query((sql) => {
    const row = { project_id: project, ...head, versions: JSON.stringify(head.versions) }
    return sql`insert into graph_heads ${sql.insert(row)}
      on conflict (project_id) do update set last_id = excluded.last_id, versions = excluded.versions,
        recorded_at = case when excluded.recorded_at > graph_heads.recorded_at
          then excluded.recorded_at else graph_heads.recorded_at end`
  })

export const bumped = (versions: Counts, changed: Iterable<string>): Counts => ({
  ...versions,
  ...Object.fromEntries(Array.from(changed, (subgraph) => [subgraph, (versions[subgraph] ?? 0) + 1])),
})

/** Whether anything was ever written to the project's memory. */
export const hasMemory = (project: string): Query<boolean> =>
  hasRows`select 1 from graph_heads where project_id = ${project}`
