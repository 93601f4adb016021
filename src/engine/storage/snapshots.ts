import { SqlClient } from "@effect/sql/SqlClient"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { DAY_MS, isoTime } from "../../platform/mod.ts"
import { jsonList } from "../../store/mod.ts"
import { Content, Snapshot } from "../rules/world-records.ts"
import * as State from "./state.ts"
import { type Row, reader, type Sql } from "./table.ts"
import { openAttempts, openProposals, Shadows } from "./tables.ts"

const readSnapshot = reader(Snapshot)
const readContent = reader(Content)

const revisionId = ({ id, revision }: { readonly id: string; readonly revision: number | null }) => `${id} ${revision}`

export const latestSnapshot: Sql<Snapshot | undefined> = Effect.map(
  Effect.flatMap(SqlClient, (sql) => sql<Row>`select data from engine_snapshots order by revision desc limit 1`),
  ([row]) => row && readSnapshot(row),
)

export const addSnapshot = (snapshot: Snapshot): Sql<unknown> =>
  Effect.flatMap(
    SqlClient,
    (sql) => sql`insert into engine_snapshots (revision, created_at, data)
      values (${snapshot.revision}, ${snapshot.created_at}, ${JSON.stringify(snapshot)})`,
  )

export const addContent = (id: string, revision: number | null, content: Content): Sql<unknown> =>
  Effect.flatMap(
    SqlClient,
    (sql) => sql`insert into engine_target_revisions (id, data)
      values (${revisionId({ id, revision })}, ${JSON.stringify(content)})`,
  )

export const loadContent = (target: Parameters<typeof revisionId>[0]): Sql<Content | undefined> =>
  Effect.map(
    Effect.flatMap(
      SqlClient,
      (sql) => sql<Row>`select data from engine_target_revisions where id = ${revisionId(target)}`,
    ),
    ([row]) => row && readContent(row),
  )

/** What a target held in an earlier snapshot. */
export const contentAt = (snapshotRevision: number, targetId: string): Sql<Content | undefined> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const [row] = yield* sql<Row>`select data from engine_snapshots where revision = ${snapshotRevision}`
    const target = row && readSnapshot(row).targets.find(({ id }) => id === targetId)
    return target && (yield* loadContent(target))
  })

/** Drops snapshots over a day old that nothing open needs, and the target revisions that only they referred to. */
export const pruneSnapshots = (now: number): Sql<{ readonly snapshots: number; readonly target_revisions: number }> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const snapshots = (yield* sql<Row>`select data from engine_snapshots order by revision`).map(readSnapshot)
    const needed = new Set([
      snapshots.at(-1)?.revision,
      ...(yield* openAttempts).map(({ authorization }) => authorization.snapshot_revision),
      ...[...(yield* openProposals), ...(yield* Shadows.list({ states: ["open"] }))].map(
        (each) => each.snapshot_revision,
      ),
    ])
    const cutoff = isoTime(now - DAY_MS)
    const [old, kept] = Arr.partition(snapshots, (each) => each.created_at >= cutoff || needed.has(each.revision))
    const inUse = new Set([...kept.flatMap(({ targets }) => targets), ...(yield* State.targets.get)].map(revisionId))
    const stored = yield* sql<{ id: string }>`select id from engine_target_revisions`
    const unused = stored.map(({ id }) => id).filter((id) => !inUse.has(id))
    const revisions = old.map(({ revision }) => revision)
    yield* sql`delete from engine_snapshots where revision in ${jsonList(sql, revisions, "integer")}`
    yield* sql`delete from engine_target_revisions where id in ${jsonList(sql, unused)}`
    return { snapshots: old.length, target_revisions: unused.length }
  })
