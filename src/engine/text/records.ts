// What several of the engine's commands print.

import { command } from "../../contract/mod.ts"
import { columns, localTime, type Style, section, truncate } from "../../platform/mod.ts"
import type { AutonomyReport } from "../operations/autonomy-report.ts"
import { dispatches } from "../rules/policy.ts"
import type { Attempt, Enrollment, Goal, Mode, PluginFailure, Proposal } from "../rules/records.ts"

type Lines = ReadonlyArray<string>

export const tableOr = (style: Style, none: string, header: Lines, rows: ReadonlyArray<Lines>): Lines =>
  rows.length === 0 ? [none] : columns(style, rows, { header })

export const indented = (style: Style, rows: ReadonlyArray<Lines>): Lines => columns(style, rows, { indent: 2 })

export const approval = (id: string): string => command`engine autonomy proposals approve ${id}`

/** In a mode that dispatches nothing, says so and how to change that. */
export const idleNotice = (style: Style, mode: Mode): Lines =>
  !dispatches(mode)
    ? [
        `The mode is ${style.bold(mode)}, so nothing is dispatched. To let the engine act:`,
        ...indented({ ...style, width: Number.POSITIVE_INFINITY }, [
          [style.cyan(command`engine autonomy mode supervised`), "you approve each action"],
          [style.cyan(command`engine autonomy mode delegated`), "low-risk actions run by themselves"],
        ]),
      ]
    : []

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
          state === "enabled" ? `until ${localTime(expires_at)}` : `${state}: ${reason}`,
        ]),
      ),
    ),
    ...section(
      style,
      "Did",
      indented(
        style,
        attempts.slice(-5).map((each) => [localTime(each.created_at), outcomeOf(each), each.summary]),
      ),
    ),
    ...section(
      style,
      "Would have done",
      indented(
        style,
        shadows.slice(-5).map((each) => [localTime(each.created_at), each.summary]),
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

export const failureLines = (style: Style, failures: ReadonlyArray<PluginFailure>): Lines =>
  section(
    style,
    "Plugins that fail",
    failures.map(({ plugin, reason }) => `  ${plugin}: ${reason}`),
  )
