import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NonBlank, optional, required, wholeNumber, withDefault } from "../../contract/mod.ts"
import { Caller } from "../../project/mod.ts"
import { type Query, Store } from "../../store/mod.ts"
import { InvalidParameters, leaseErrors, NotFresh, OutOfScope, Overlap, PluginRejected, UnknownId } from "../errors.ts"
import { decodeJson } from "../rules/decoding.ts"

export const reading = <A, E>(body: Query<A, E>) => Effect.flatMap(Store, (store) => store.read(body))

export const writing = <A, E, R>(body: Query<A, E, R>) => Effect.flatMap(Store, (store) => store.write(body))

/** Whom the audit trail names for a write. */
export const callerName = Effect.map(Caller, ({ actor }) => actor.name)

/** An operation that only reads the engine's records, as even an agent in a sandbox may. */
export const readsRecords = { effect: "reads", access: { reach: "store", sandbox: true } } as const

export const idArgument = (what: string) => Schema.Struct({ id: required(NonBlank, `the ${what}'s id`) })

/** An operation on one record, whose id is its only argument. */
export const onOne = (what: string) => ({ input: idArgument(what), cli: { positionals: ["id"] } }) as const

export const jsonFlag = <A, I>(
  flag: string,
  schema: Schema.Schema<A, I>,
  text = "{}",
): Effect.Effect<A, InvalidParameters> =>
  Effect.mapError(
    decodeJson(schema, text, { onExcessProperty: "error" }),
    (issues) => new InvalidParameters({ message: `${flag} is not valid: ${issues.join("; ")}` }),
  )

export const grantErrors = [
  ...leaseErrors,
  NotFresh,
  UnknownId,
  OutOfScope,
  Overlap,
  InvalidParameters,
  PluginRejected,
] as const

export const budgetFlag = optional(
  NonBlank,
  "JSON: actions_per_hour (30), actions_per_entity_per_hour (6), brain_calls_per_day, tokens_per_day",
)

export const limitFlag = withDefault(wholeNumber(1, 10_000), 50, "how many of the latest to list")
