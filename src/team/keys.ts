// Where keys are kept. Only a hash of each secret is stored.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Encoding from "effect/Encoding"
import * as Schema from "effect/Schema"
import { command } from "../contract/mod.ts"
import { isoNow, sha256 } from "../platform/mod.ts"
import { foldName } from "../project/mod.ts"
import { Flag, findAll, hasRows, Ids, json, jsonList, type Query, query, Text } from "../store/mod.ts"
import { KeyExists } from "./errors.ts"
import { Key } from "./key.ts"

/** 256 random bits, so storing it under a slow hash would add nothing. */
export const newSecret: Effect.Effect<string> = Effect.sync(
  () => `orlop_${Encoding.encodeHex(crypto.getRandomValues(new Uint8Array(32)))}`,
)

const StoredKey = {
  ...Key.fields,
  projects: Schema.NullOr(json(Schema.Array(Text))),
  transcripts: Flag,
  any_actor: Flag,
}

export const all: Query<ReadonlyArray<Key>> = findAll(StoredKey)`select * from api_keys order by folded_name`

/** The keys that some hashes belong to, by hash. */
export const withHashes = (hashes: Iterable<string>): Query<ReadonlyMap<string, Key>> =>
  Effect.map(
    query(
      (sql) => findAll({ ...StoredKey, hash: Text })`select * from api_keys where hash in ${jsonList(sql, hashes)}`,
    ),
    (rows) => new Map(rows.map(({ hash, ...key }) => [hash, key])),
  )

export type Grant = Omit<Key, "id" | "created_at" | "active_project">

/** Stores a new key, and gives the only copy of its secret. */
export const issue = Effect.fnUntraced(function* (grant: Grant) {
  const sql = yield* SqlClient
  const secret = yield* newSecret
  const id = `key_${yield* (yield* Ids).hex(12)}`
  const key = { id, ...grant, active_project: null, created_at: yield* isoNow }
  const row = {
    ...Schema.encodeSync(Schema.Struct(StoredKey))(key),
    folded_name: foldName(key.name),
    hash: sha256(secret),
  }
  const added = yield* sql`insert into api_keys ${sql.insert(row)} on conflict (folded_name) do nothing returning id`
  if (added.length > 0) return { key, secret }
  return yield* new KeyExists({ message: `a key named ${key.name} already exists`, hint: command`key list` })
})

export const revoke = ({ id }: Pick<Key, "id">): Query<void> =>
  query((sql) => sql`delete from api_keys where id = ${id}`)

/** Says whether the key is a stored one, which alone can have an active project of its own. */
export const setActiveProject = ({ id }: Key, projectId: string): Query<boolean> =>
  hasRows`update api_keys set active_project = ${projectId} where id = ${id} returning id`
