import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { Store } from "../../store/mod.ts"
import { Proposal } from "../rules/records.ts"
import { Proposals } from "../storage/tables.ts"

const FIELDS = ["id", "summary", "risk", "created_at"] as const

export const PendingProposal = Proposal.pick(...FIELDS)
export type PendingProposal = typeof PendingProposal.Type

const proposalsIn = (state: Proposal["state"]) =>
  Effect.flatMap(Store, (store) => store.read(Proposals.list({ states: [state] })))

/** What waits for a person, oldest first. */
export const pendingProposals = Effect.map(proposalsIn("pending_approval"), (all) => all.map(Struct.pick(...FIELDS)))

/** The requests that a person has approved, and that the engine has yet to look at again. */
export const approvedRequests = Effect.map(proposalsIn("approved"), (all) =>
  all.flatMap(({ request }) => request ?? []),
)
