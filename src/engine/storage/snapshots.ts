import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { DAY_MS, isoTime } from "../../platform/mod.ts"
import { findColumn, findValue, insertAll, json, jsonList, type Query, Text } from "../../store/mod.ts"
import { Content, Snapshot } from "../rules/world-records.ts"
import * as State from "./state.ts"
import { openAttempts, openProposals, Shadows } from "./tables.ts"

const [StoredSnapshot, StoredContent] = [json(Snapshot), json(Content)]

const revisionId = ({ id, revision }: { readonly id: string; readonly revision: number | null }) => `${id} ${revision}`

export const latestSnapshot: Query<Snapshot | undefined> = findValue(StoredSnapshot)`
  select data from engine_snapshots order by revision desc limit 1`

export const addSnapshot = (snapshot: Snapshot): Query =>
  insertAll("engine_snapshots", [
    { revision: snapshot.revision, created_at: snapshot.created_at, data: JSON.stringify(snapshot) },
  ])

export const addContent = (id: string, revision: number | null, content: Content): Query =>
  insertAll("engine_target_revisions", [{ id: revisionId({ id, revision }), data: JSON.stringify(content) }])

export const loadContent = (target: Parameters<typeof revisionId>[0]): Query<Content | undefined> =>
  findValue(StoredContent)`select data from engine_target_revisions where id = ${revisionId(target)}`

/** What a target held in an earlier snapshot. */
export const contentAt = Effect.fnUntraced(function* (
  revision: number,
  targetId: string,
): Effect.fn.Return<Content | undefined, SqlError, SqlClient> {
  const snapshot = yield* findValue(StoredSnapshot)`select data from engine_snapshots where revision = ${revision}`
  const target = snapshot?.targets.find(({ id }) => id === targetId)
  return target && (yield* loadContent(target))
})

/** Drops snapshots over a day old that nothing open needs, and the target revisions that only they referred to. */
export const pruneSnapshots = Effect.fnUntraced(function* (
  now: number,
): Effect.fn.Return<{ readonly snapshots: number; readonly target_revisions: number }, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const snapshots = yield* findColumn(StoredSnapshot)`select data from engine_snapshots order by revision`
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
  const stored = yield* findColumn(Text)`select id from engine_target_revisions`
  const unused = stored.filter((id) => !inUse.has(id))
  const revisions = old.map(({ revision }) => revision)
  yield* sql`delete from engine_snapshots where revision in ${jsonList(sql, revisions, "integer")}`
  yield* sql`delete from engine_target_revisions where id in ${jsonList(sql, unused)}`
  return { snapshots: old.length, target_revisions: unused.length }
})
