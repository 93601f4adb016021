import * as Effect from "effect/Effect"
import { Store, type StoreError } from "../store/mod.ts"
import type { Proposal } from "./rules/records.ts"
import { Proposals } from "./storage/tables.ts"

/** What waits for a person, oldest first. */
export const pendingProposals: Effect.Effect<ReadonlyArray<Proposal>, StoreError, Store> = Effect.flatMap(
  Store,
  (store) => store.read(Proposals.list({ states: ["pending_approval"] })),
)
