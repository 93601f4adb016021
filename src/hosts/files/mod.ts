// A database's file, for the hosts that have a disk.

import { closeSync, existsSync, mkdirSync, openSync, rmSync, statSync } from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { StoreDamaged, type StoreError } from "../../contract/mod.ts"
import type { StoreClient } from "../../store/mod.ts"
import { MIGRATIONS_TABLE, RESTORE, sqliteError } from "../../store/mod.ts"

/** So that it is private from its first moment. SQLite gives its log the same mode. */
export const createPrivately = (path: string): void => {
  if (existsSync(path)) return
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  closeSync(openSync(path, "a", 0o600))
}

/**
 * A store is empty for a moment as it is made, and a note beside it then says so. Any other that is empty was
 * emptied. It is not opened, since SQLite would take it for a new one and delete its log.
 */
export const unlessEmptied = Effect.fnUntraced(function* <R>(
  path: string,
  connect: Effect.Effect<StoreClient, StoreError, R>,
): Effect.fn.Return<StoreClient, StoreError, R> {
  const note = `${path}-new`
  const emptied = () => new StoreDamaged({ message: `${path} has been emptied; ${RESTORE}` })
  const onDisk = <A>(work: () => A) => Effect.try({ try: work, catch: (error) => sqliteError(path, error) })
  const isAbsent = !existsSync(path)
  if (isAbsent) yield* onDisk(() => createPrivately(note))
  const isNew = isAbsent || existsSync(note)
  // The file is measured after the note is looked for, which goes only once there is a table. One byte is as none.
  if (!isNew && (yield* onDisk(() => statSync(path).size)) <= 1) return yield* emptied()
  const client = yield* connect
  const run = (statement: string) => Effect.mapError(client.control(statement), (error) => sqliteError(path, error))
  if (isNew) {
    yield* run(MIGRATIONS_TABLE)
    yield* onDisk(() => rmSync(note, { force: true }))
  } else if ((yield* run("select 1 from sqlite_master limit 1")).length === 0) return yield* emptied()
  return client
})
