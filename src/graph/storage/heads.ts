import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isoTime } from "../../contract/mod.ts"
import { type Query, query } from "../../store/mod.ts"
import type { Counts } from "../model.ts"

/** A project's latest revision id, when that was recorded, and how often each subgraph has changed. */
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

/**
 * Now, for a project. It never goes back, whatever the clock does, or a read of the past could change. While the clock
 * is behind it still moves on, so that another copy can tell which of two changes is the later.
 */
export const timeAfter = ({ recorded_at }: Head): Effect.Effect<string> =>
  Effect.map(Clock.currentTimeMillis, (now) =>
    isoTime(now < Date.parse(recorded_at) ? Date.parse(recorded_at) + 1 : now),
  )

export const saveHead = (project: string, head: Head): Query<void> =>
  query((sql) => {
    const row = { ...head, versions: JSON.stringify(head.versions) }
    return sql`insert into graph_heads ${sql.insert({ project_id: project, ...row })}
      on conflict (project_id) do update set ${sql.update(row)}`
  })

export const bumped = (versions: Counts, changed: Iterable<string>): Counts => ({
  ...versions,
  ...Object.fromEntries(Array.from(changed, (subgraph) => [subgraph, (versions[subgraph] ?? 0) + 1])),
})
