import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Query } from "../../store/mod.ts"
import { Attempt, Autonomy, Enrollment, Proposal } from "../rules/records.ts"
import * as State from "../storage/state.ts"
import { Attempts, Enrollments, enabledEnrollments, openAttempts, openProposals, Proposals } from "../storage/tables.ts"

const RECENT = 10

/** Every open record, and the latest few of the rest. */
export const AutonomyReport = Schema.Struct({
  ...Autonomy.fields,
  enrollments: Schema.Array(Enrollment),
  proposals: Schema.Array(Proposal),
  attempts: Schema.Array(Attempt),
})
export type AutonomyReport = typeof AutonomyReport.Type

const merged = <A extends { readonly id: string }>(open: Query<ReadonlyArray<A>>, recent: Query<ReadonlyArray<A>>) =>
  Effect.zipWith(open, recent, (older, latest) => [
    ...older.filter(({ id }) => !latest.some((each) => each.id === id)),
    ...latest,
  ])

export const autonomyReport: Query<AutonomyReport> = Effect.gen(function* () {
  return {
    ...(yield* State.autonomy.get),
    enrollments: yield* merged(enabledEnrollments, Enrollments.list({ last: RECENT })),
    proposals: yield* merged(openProposals, Proposals.list({ last: RECENT })),
    attempts: yield* merged(openAttempts, Attempts.list({ last: RECENT })),
  }
})
