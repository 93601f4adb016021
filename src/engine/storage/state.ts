import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Manifest } from "../plugin/manifest.ts"
import { Autonomy, Lease, PluginFailure } from "../rules/records.ts"
import { Target } from "../rules/world-records.ts"
import { cachingReader, type Row, type Sql } from "./table.ts"

/** One stored value. */
export interface Cell<A> {
  readonly name: string
  readonly read: (row: Row | undefined) => A
  readonly get: Sql<A>
  readonly set: (value: A) => Sql<void>
}

const cell = <A>(name: string, schema: Schema.Schema<A>, initial: NoInfer<A>): Cell<A> => {
  const decode = cachingReader(schema)
  const read = (row: Row | undefined) => (row ? decode(row) : initial)
  return {
    name,
    read,
    get: Effect.map(
      Effect.flatMap(SqlClient, (sql) => sql<Row>`select data from engine_state where name = ${name}`),
      ([row]) => read(row),
    ),
    set: (value) =>
      Effect.flatMap(
        SqlClient,
        (sql) => sql`insert into engine_state (name, data) values (${name}, ${JSON.stringify(value)})
          on conflict (name) do update set data = excluded.data where engine_state.data <> excluded.data`,
      ).pipe(Effect.asVoid),
  }
}

const MaybeText = Schema.NullOr(Schema.String)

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

export const cursor = (role: string): Cell<string | null> => cell(`cursor ${role}`, MaybeText, null)
