import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { byteSize, counted, grouped } from "../../platform/mod.ts"
import { findOne, Num, Store } from "../../store/mod.ts"
import { pruneSnapshots } from "../storage/snapshots.ts"
import { tableOr } from "../text/records.ts"
import { reading, readsRecords, writing } from "./shared.ts"

const TABLES = [
  "snapshots",
  "target_revisions",
  "goals",
  "mandates",
  "enrollments",
  "proposals",
  "attempts",
  "brain_calls",
  "shadows",
  "signals",
  "examples",
  "candidates",
  "routines",
  "events",
  "plugin_values",
]

const measure = Effect.fnUntraced(function* (name: string) {
  const sql = yield* SqlClient
  const sizes = yield* findOne({ rows: Num, bytes: Num })`
    select count(*) as "rows", coalesce(sum(length(data)), 0) as bytes from ${sql(`engine_${name}`)}`
  return { name, rows: 0, bytes: 0, ...sizes }
})

export const status = operation({
  ...readsRecords,
  path: "engine store status",
  description: "count what the engine has stored, table by table",
  input: NoArguments,
  output: Schema.Struct({
    store: Schema.String,
    tables: Schema.Array(Schema.Struct({ name: Schema.String, rows: Schema.Number, bytes: Schema.Number })),
  }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    return { store: (yield* Store).location, tables: yield* reading(Effect.forEach(TABLES, measure)) }
  }),
  render: ({ tables }, style) => [
    ...tableOr(
      style,
      "The engine has stored nothing.",
      tables.filter(({ rows }) => rows > 0),
      ({ name, rows, bytes }) => ({ table: name, rows: grouped(rows), size: byteSize(bytes) }),
    ),
    style.next(command`engine store prune`),
  ],
})

export const prune = operation({
  path: "engine store prune",
  description: "drop snapshots over a day old that nothing open needs, as a running engine does hourly",
  effect: "writes",
  input: NoArguments,
  output: Schema.Struct({ snapshots: Schema.Number, target_revisions: Schema.Number }),
  errors: [],
  run: () => writing(Effect.flatMap(Clock.currentTimeMillis, pruneSnapshots)),
  render: ({ snapshots, target_revisions }, style) => [
    `Dropped ${counted(snapshots, "snapshot")} and ${counted(target_revisions, "target revision")}. The audit trail is never pruned.`,
    style.next(command`engine store status`),
  ],
})
