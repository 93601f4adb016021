import * as Effect from "effect/Effect"
import { Denied } from "../contract/mod.ts"
import { Machine } from "./machine.ts"

export class OwnerOnly extends Denied("owner_only") {}

/** An agent that the engine started may not give the engine, and so itself, more authority. It is no sandbox. */
export const requireOwner: Effect.Effect<void, OwnerOnly, Machine> = Effect.flatMap(Machine, ({ env }) =>
  env.ORLOP_ENGINE_RUN === undefined
    ? Effect.void
    : new OwnerOnly({
        message: "this grants authority, so an agent that the engine started may not do it; ask a person",
      }),
)
