import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import { Store } from "../../store/mod.ts"
import type { PluginStore } from "./api.ts"
import type { Manifest } from "./manifest.ts"

/** A plugin's private values. One written under a newer `schema_version` is refused, not misread. */
export const pluginStore = ({ id, store: declared }: Manifest): Effect.Effect<PluginStore, never, Store> =>
  Effect.map(Effect.all([Store, Effect.runtime()]), ([store, runtime]) => {
    const run = Runtime.runPromise(runtime)
    const owner = `${id} ${declared?.identity}`
    const version = () => {
      if (!declared) throw new Error("its manifest declares no store")
      return declared.schema_version
    }
    return {
      get: async (name) => {
        const known = version()
        const query = (sql: SqlClient) =>
          sql<{ schema_version: number; data: string }>`
            select schema_version, data from engine_plugin_values where owner = ${owner} and name = ${name}`
        const [row] = await run(store.read(Effect.flatMap(SqlClient, query)))
        if (row && row.schema_version > known) throw new Error(`${name} was stored by a newer version of ${id}`)
        return row && JSON.parse(row.data)
      },
      set: async (name, value) => {
        const row = { owner, name, schema_version: version(), data: JSON.stringify(value ?? null) }
        const query = (sql: SqlClient) =>
          sql`insert into engine_plugin_values ${sql.insert(row)}
            on conflict (owner, name) do update set schema_version = excluded.schema_version, data = excluded.data`
        await run(store.write(Effect.flatMap(SqlClient, query)))
      },
    }
  })

/** A store that lasts as long as the value does. */
export const scratchStore = (): PluginStore => {
  const values = new Map<string, unknown>()
  return {
    get: async (name) => structuredClone(values.get(name)),
    set: async (name, value) => void values.set(name, structuredClone(value)),
  }
}
