// How far each stage has got. A checkpoint only saves reading: what was paid for is known item by item.

import { backoffMs, MINUTE_MS } from "../../platform/mod.ts"
import { findAll, findValue, Num, NumOrNull, type Query, query, type RowOf, Text } from "../../store/mod.ts"

export interface SessionVersion {
  readonly id: string
  readonly steps: number
  /** Changes whenever any of the session's files is read again. */
  readonly version: string
}

/** `failures` counts the failed runs on this version. */
const Pending = { id: Text, steps: Num, version: Text, failures: Num, retry_at: NumOrNull }
export type PendingSession = RowOf<typeof Pending>

/** The sessions that a stage has not finished as they now are, newest first. With no stage, all of them. */
export const pendingSessions = (
  stage: string | null,
  endedSince = Number.MIN_SAFE_INTEGER,
): Query<ReadonlyArray<PendingSession>> =>
  findAll(Pending)`
      select id, steps, latest.version, coalesce(failures, 0) as failures, retry_at
      from sessions
      join (
        select session_id, count(*) || ':' || max(pieces.id) as version
        from sources join pieces on source_id = sources.id group by session_id
      ) latest on latest.session_id = id
      left join checkpoints on checkpoints.session_id = id and stage = ${stage} and checkpoints.version = latest.version
      where failures is not 0 and coalesce(ended_at, ${Number.MAX_SAFE_INTEGER}) >= ${endedSince}
      order by ended_at desc, id`

const saveCheckpoints = (
  stage: string,
  sessions: ReadonlyArray<SessionVersion>,
  failures: number,
  retryAt: number | null,
): Query =>
  query(
    (sql) => sql`
      insert or replace into checkpoints
      select sessions.id, ${stage}, value ->> 'version', ${failures}, ${retryAt}
      from json_each(${JSON.stringify(sessions)}) cross join sessions on sessions.id = value ->> 'id'`,
  )

export const markFinished = (stage: string, sessions: ReadonlyArray<SessionVersion>): Query =>
  saveCheckpoints(stage, sessions, 0, null)

const MOST_ATTEMPTS = 5

/** The next attempt is after 2, 4, 8 and 16 minutes. */
export const markFailed = (stage: string, session: PendingSession, now: number): Query =>
  saveCheckpoints(stage, [session], session.failures + 1, now + backoffMs(session.failures + 1, 2 * MINUTE_MS))

export const isDue = ({ failures, retry_at }: PendingSession, now: number): boolean =>
  failures < MOST_ATTEMPTS && (retry_at ?? now) <= now

export const readNote = (name: string): Query<string | undefined> =>
  findValue(Text)`select note from stage_notes where name = ${name}`

export const writeNote = (name: string, note: string): Query =>
  query((sql) => sql`insert or replace into stage_notes values (${name}, ${note})`)
