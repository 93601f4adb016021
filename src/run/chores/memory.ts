import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type PluginApi, Receipt } from "../../engine/mod.ts"
import { recordOf, StringOrNull, Strings } from "../../platform/mod.ts"

/** A project that the chores serve, and its checkout on this machine. */
export const Served = Schema.Struct({
  project: Schema.String,
  root: StringOrNull,
  /** Null for the chores. */
  agent: StringOrNull,
})
export type Served = typeof Served.Type

/** What the plugin keeps in its private store. */
export const memoryIn = (store: PluginApi.PluginStore) => {
  const cell = <A>(name: string, schema: Schema.Schema<A>, initial: NoInfer<A>) => {
    const decode = Schema.decodeUnknownSync(schema)
    const get = Effect.promise(async () => decode((await store.get(name)) ?? initial))
    const update = (change: (value: A) => A) =>
      Effect.flatMap(get, (value) => Effect.promise(() => store.set(name, change(value))))
    return { get, update }
  }
  return {
    served: cell("served", Schema.Array(Served), []),
    /** The goals' preferences, by id. */
    preferences: cell("preferences", recordOf(Schema.Number), {}),
    /** The events at which an item failed or was rejected, by item. */
    strikes: cell("strikes", recordOf(Schema.Struct({ events: Strings, at: Schema.String })), {}),
    receipts: cell("receipts", Schema.Array(Receipt), []),
    /** When each project was last searched for lessons, and the states of the corpus that this covered. */
    learned: cell("learned", recordOf(Schema.Struct({ at: Schema.Number, stamps: Strings })), {}),
    /** Each slot's latest run, by slot. */
    runs: cell("runs", recordOf(Schema.String), {}),
  }
}

export type Memory = ReturnType<typeof memoryIn>
