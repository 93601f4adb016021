import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { decoding, findValue, insertAll, type Query, replacing, Text, TextOrNull } from "../../store/mod.ts"
import { Manifest } from "../plugin/manifest.ts"
import { Autonomy, Lease, PluginFailure } from "../rules/records.ts"
import { Target } from "../rules/world-records.ts"
import { cachingReader } from "./table.ts"

/** One stored value. */
export interface Cell<A> {
  readonly name: string
  readonly read: (data: string | undefined) => A
  readonly get: Query<A>
  readonly set: (value: A) => Query
}

const cell = <A>(name: string, schema: Schema.Schema<A>, initial: NoInfer<A>): Cell<A> => {
  const decode = cachingReader("engine_state", schema)
  const read = (data: string | undefined) => (data === undefined ? initial : decode(data))
  return {
    name,
    read,
    get: Effect.flatMap(findValue(Text)`select data from engine_state where name = ${name}`, (data) =>
      decoding(() => read(data)),
    ),
    set: (value) =>
      insertAll(
        "engine_state",
        [{ name, data: JSON.stringify(value) }],
        `${replacing("name", ["data"])} where engine_state.data <> excluded.data`,
      ),
  }
}

export const autonomy = cell("autonomy", Autonomy, { mode: "observe", epoch: 0 })
export const lease = cell("lease", Schema.NullOr(Lease), null)
export const targets = cell("targets", Schema.Array(Target), [])

// What the engine last ran with, for callers that load no plugin themselves.
export const manifests = cell("manifests", Schema.Array(Manifest), [])
export const pluginFailures = cell("plugin_failures", Schema.Array(PluginFailure), [])
export const executive = cell("executive", Schema.String, "deterministic")

const Pattern = Schema.Struct({ plugin_id: Schema.String, template_id: Schema.String, entity_id: Schema.String })
export type Pattern = typeof Pattern.Type

/** Routine patterns that have new examples, which the gate has yet to see. */
export const patterns = cell("patterns", Schema.Array(Pattern), [])

export const cursor = (role: string): Cell<string | null> => cell(`cursor ${role}`, TextOrNull, null)
