// Going back to an earlier state of the same store must not bring back authority that was withdrawn since.
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { findAll, findOne, hasRows, Num, Text } from "../store/mod.ts"

/** The backup's store and this one, each in a transaction. */
interface Stores {
  readonly from: SqlClient
  readonly to: SqlClient
}

const Logged = { seq: Num, data: Text }

/** The engine's log only grows, so it tells whether two stores share a past, and which of them has gone further. */
const engineLogs = Effect.fnUntraced(function* ({ from, to }: Stores) {
  const [inBackup, here] = [Effect.provideService(SqlClient, from), Effect.provideService(SqlClient, to)]
  const first = yield* here(findOne(Logged)`select seq, data from engine_events order by seq limit 1`)
  const last = yield* here(findOne(Logged)`select seq, data from engine_events order by seq desc limit 1`)
  const isSaved = (event: typeof first) =>
    event
      ? inBackup(hasRows`select 1 from engine_events where seq = ${event.seq} and data = ${event.data}`)
      : Effect.succeed(false)
  const hasLater = yield* inBackup(hasRows`select 1 from engine_events where seq > ${last?.seq ?? 0} limit 1`)
  return { beginAlike: yield* isSaved(first), backupIsAhead: !last || (hasLater && (yield* isSaved(last))) }
})

const webhooksIn = (sql: SqlClient) =>
  findAll({ source_id: Text, display_name: Text, secret: Text })`
    select source_id, display_name, secret from ledger_sources where secret is not null order by display_name`.pipe(
    Effect.provideService(SqlClient, sql),
  )

/**
 * What a restore leaves as it is. The engine stays whole: its grants, its mode, and its record of what it has already
 * done to a world that no restore takes back.
 */
export const authorityToKeep = Effect.fnUntraced(function* (stores: Stores, sharesAProject: boolean) {
  const { beginAlike, backupIsAhead } = yield* engineLogs(stores)
  const keys_kept = sharesAProject || beginAlike
  const engine_kept = keys_kept && !backupIsAhead
  const { to } = stores
  const secrets = new Map((yield* webhooksIn(to)).map(({ source_id, secret }) => [source_id, secret]))
  return {
    keys_kept,
    engine_kept,
    keepsTable: (name: string) => (keys_kept && name === "api_keys") || (engine_kept && name.startsWith("engine_")),
    /** Run after loading. Names the webhooks that are left with no secret, since theirs was withdrawn. */
    keepSecrets: Effect.gen(function* () {
      const loaded = keys_kept ? yield* webhooksIn(to) : []
      for (const { source_id } of loaded)
        yield* to`update ledger_sources set secret = ${secrets.get(source_id) ?? null} where source_id = ${source_id}`
      return loaded.flatMap(({ source_id, display_name }) => (secrets.has(source_id) ? [] : display_name))
    }),
  }
})

const GRANTS = {
  api_keys: "API keys",
  engine_mandates: "engine mandates",
  engine_enrollments: "engine enrollments",
  ledger_sources: "any webhook secrets",
}

/** The kinds of authority among a store's rows. */
export const grantsAmong = (rows: Readonly<Record<string, number>>): ReadonlyArray<string> =>
  Object.entries(GRANTS).flatMap(([table, name]) => (rows[table] ? name : []))
