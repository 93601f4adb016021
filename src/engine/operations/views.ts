import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, type Style, truncate } from "../../contract/mod.ts"
import { Attempt, Autonomy, Enrollment, type Goal, Proposal } from "../rules/records.ts"
import * as State from "../storage/state.ts"
import type { Sql } from "../storage/table.ts"
import { Attempts, Enrollments, openAttempts, openProposals, Proposals } from "../storage/tables.ts"
import { approval, indented, type Lines, section, when } from "./shared.ts"

const RECENT = 10

/** Every open record, and the latest few of the rest. */
export const AutonomyReport = Schema.Struct({
  ...Autonomy.fields,
  enrollments: Schema.Array(Enrollment),
  proposals: Schema.Array(Proposal),
  attempts: Schema.Array(Attempt),
})
export type AutonomyReport = typeof AutonomyReport.Type

const merged = <A extends { readonly id: string }>(open: Sql<ReadonlyArray<A>>, recent: Sql<ReadonlyArray<A>>) =>
  Effect.zipWith(open, recent, (older, latest) => [
    ...older.filter(({ id }) => !latest.some((each) => each.id === id)),
    ...latest,
  ])

export const autonomyReport: Sql<AutonomyReport> = Effect.zipWith(
  State.autonomy.get,
  Effect.all({
    enrollments: merged(Enrollments.list({ states: ["enabled"] }), Enrollments.list({ last: RECENT })),
    proposals: merged(openProposals, Proposals.list({ last: RECENT })),
    attempts: merged(openAttempts, Attempts.list({ last: RECENT })),
  }),
  (autonomy, rest) => ({ ...autonomy, ...rest }),
)

export const outcomeOf = ({ state, effect, receipt }: Attempt): string => {
  if (state === "effect_reconciled") return effect?.achieved ? "effect observed" : "no effect"
  return state === "receipt_recorded" ? (receipt?.status ?? "") : state.replaceAll("_", " ")
}

export const goalLines = (style: Style, goals: ReadonlyArray<Goal>): Lines => {
  const paint = (state: Goal["state"]) =>
    (state === "monitoring" ? style.green : state === "degraded" ? style.red : style.yellow)(state)
  const heads = indented(
    style,
    goals.map(({ id, state, intent }) => [id, paint(state), intent]),
  )
  return goals.flatMap(({ state, reason }, at) => [
    heads[at] ?? "",
    ...(state === "monitoring" ? [] : [style.dim(truncate(`    ${reason}`, 2 * style.width))]),
  ])
}

export const pendingLines = (style: Style, proposals: ReadonlyArray<Proposal>): Lines =>
  section(
    style,
    "Waiting for your approval",
    proposals
      .filter(({ state }) => state === "pending_approval")
      .flatMap(({ id, summary, risk }) => [
        `  ${id}  ${summary} ${style.dim(`(${risk} risk)`)}`,
        `    ${style.cyan(approval(id))}`,
      ]),
  )

export const activityLines = (style: Style, { mode, enrollments, proposals, attempts }: AutonomyReport): Lines => {
  const isRenewed = ({ id, strategy_id }: Enrollment) =>
    enrollments.findLast((each) => each.strategy_id === strategy_id)?.id !== id
  const shown = enrollments.filter(
    (each) => each.state === "enabled" || (each.state !== "disabled" && !isRenewed(each)),
  )
  const shadows = mode === "observe" ? proposals.filter(({ state }) => state === "shadow") : []
  const unknown = attempts.filter(({ state }) => state === "recovery_required")
  return [
    ...section(
      style,
      "Enrollments",
      indented(
        style,
        shown.map(({ id, state, strategy_id, expires_at, reason }) => [
          id,
          strategy_id,
          state === "enabled" ? `until ${when(expires_at)}` : `${state}: ${reason}`,
        ]),
      ),
    ),
    ...section(
      style,
      "Did",
      indented(
        style,
        attempts.slice(-5).map((each) => [when(each.created_at), outcomeOf(each), each.summary]),
      ),
    ),
    ...section(
      style,
      "Would have done",
      indented(
        style,
        shadows.slice(-5).map((each) => [when(each.created_at), each.summary]),
      ),
    ),
    ...section(
      style,
      "Outcome unknown, and never sent again",
      unknown.flatMap(({ id, summary }) => [
        `  ${id}  ${summary}`,
        `    ${style.cyan(command`engine autonomy attempts close ${id}`)}`,
      ]),
    ),
    ...pendingLines(style, proposals),
  ]
}
