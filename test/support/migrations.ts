import { join } from "node:path"
import { it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { openPostgres } from "../../src/hosts/node/postgres.ts"
import { openSqlite } from "../../src/hosts/node/sqlite.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { hasPostgres, scopedDatabase } from "./postgres.ts"

/** Tests a migration on each database. `migrates` gets a way to open one store with any list of migrations. */
export const onBothDatabases = (name: string, migrates) => {
  it.scoped(`${name}: SQLite`, () =>
    Effect.flatMap(Machine, ({ cwd }) => migrates((known) => openSqlite(join(cwd, "old.db"), known))).pipe(
      Effect.provide(layerTest()),
    ),
  )

  it.scopedLive.skipIf(!hasPostgres)(`${name}: PostgreSQL`, () =>
    Effect.flatMap(scopedDatabase, (url) => migrates((known) => openPostgres(url, known))),
  )
}
