import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { StoreError } from "../../contract/mod.ts"
import { Store } from "../../store/mod.ts"
import type { Request } from "../rules/records.ts"
import { Proposal } from "../rules/records.ts"
import { Proposals } from "../storage/tables.ts"

const FIELDS = ["id", "summary", "risk", "created_at"] as const

export const PendingProposal = Proposal.pick(...FIELDS)
export type PendingProposal = typeof PendingProposal.Type

const proposalsIn = (state: Proposal["state"]) =>
  Effect.flatMap(Store, (store) => store.read(Proposals.list({ states: [state] })))

/** What waits for a person, oldest first. */
export const pendingProposals: Effect.Effect<ReadonlyArray<PendingProposal>, StoreError, Store> = Effect.map(
  proposalsIn("pending_approval"),
  (all) => all.map(Struct.pick(...FIELDS)),
)

/** The requests that a person has approved, and that the engine has yet to look at again. */
export const approvedRequests: Effect.Effect<ReadonlyArray<Request>, StoreError, Store> = Effect.map(
  proposalsIn("approved"),
  (all) => all.flatMap(({ request }) => request ?? []),
)
