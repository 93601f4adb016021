import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isoTime } from "../../platform/mod.ts"
import { type Query, query } from "../../store/mod.ts"
import type { Counts } from "../rules/model.ts"

/** A project's latest revision id, the latest time at which any was recorded, and how often each subgraph has changed. */
export interface Head {
  readonly last_id: number
  readonly recorded_at: string
  readonly versions: Counts
}

export const loadHead = (project: string): Query<Head> =>
  query(
    (sql) =>
      sql<Omit<Head, "versions"> & { versions: string }>`
        select last_id, recorded_at, versions from graph_heads where project_id = ${project}`,
  ).pipe(
    Effect.map(([row]) =>
      row ? { ...row, versions: JSON.parse(row.versions) } : { last_id: 0, recorded_at: "", versions: {} },
    ),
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
