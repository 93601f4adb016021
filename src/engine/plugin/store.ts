import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import * as Schema from "effect/Schema"
import { findOne, json, Num, Store, upsert } from "../../store/mod.ts"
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
        const row = await run(
          store.read(findOne({ schema_version: Num, data: json(Schema.Unknown) })`
          select schema_version, data from engine_plugin_values where owner = ${owner} and name = ${name}`),
        )
        if (row && row.schema_version > known) throw new Error(`${name} was stored by a newer version of ${id}`)
        return row?.data
      },
      set: async (name, value) => {
        const row = { owner, name, schema_version: version(), data: JSON.stringify(value ?? null) }
        await run(store.write(upsert("engine_plugin_values", "owner, name", row)))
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
