// Which ledger this machine reads. With no binding, it is in the store that holds the tasks and memory.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { privateFile, Token } from "../../project/mod.ts"
import { onServer } from "../client.ts"
import { cloudLogin } from "../login.ts"

const org = Schema.NullOr(Schema.String)

const Binding = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("managed"), org }),
  Schema.Struct({ kind: Schema.Literal("self-hosted"), org, url: Schema.String, key: Token }),
)
export type Binding = typeof Binding.Type

export const savedBinding = privateFile("ledger.json", Binding)

export const loginOf = (binding: Binding) => (binding.kind === "managed" ? cloudLogin : Effect.succeed(binding))

/** Sends an effect's operations to a binding's server. */
export const through =
  (binding: Binding | undefined) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.gen(function* () {
      return yield* binding ? onServer(yield* loginOf(binding), binding.org ?? undefined)(effect) : effect
    })

export const atLedger = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.flatMap(savedBinding.read, (binding) => through(binding)(effect))
