import * as Reactivity from "@effect/experimental/Reactivity"
import * as SqlClient from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Compiler } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { direct } from "./direct.ts"

type Rows<Row> = (text: string, parameters: ReadonlyArray<unknown>) => Effect.Effect<ReadonlyArray<Row>, SqlError>

/** A client for one connection, from the two ways that its driver runs a statement. The `Store` adds transactions. */
export const sqlClientOn = (
  compiler: Compiler,
  { records, arrays }: { readonly records: Rows<unknown>; readonly arrays: Rows<ReadonlyArray<unknown>> },
): Effect.Effect<SqlClient.SqlClient> =>
  SqlClient.make({
    compiler,
    spanAttributes: [],
    acquirer: Effect.succeed({
      execute: records,
      executeRaw: records,
      executeUnprepared: records,
      executeValues: arrays,
      executeStream: (text, parameters) => Stream.fromIterableEffect(records(text, parameters)),
    }),
  }).pipe(Effect.provideServiceEffect(Reactivity.Reactivity, Reactivity.make), Effect.flatMap(direct))
