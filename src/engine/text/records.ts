// What several of the engine's commands print.

import { command } from "../../contract/mod.ts"
import { columns, localTime, type Style, section, truncate } from "../../platform/mod.ts"
import type { AutonomyReport } from "../operations/autonomy-report.ts"
import { outcomeOf } from "../rules/lifecycle.ts"
import { dispatches } from "../rules/policy.ts"
import type { Enrollment, Goal, Mode, PluginFailure, Proposal } from "../rules/records.ts"

type Lines = ReadonlyArray<string>
type Row = Readonly<Record<string, string | number>>

/** A table whose header is its rows' keys, or the line that says there are none. */
export const tableOr = <A>(style: Style, none: string, items: ReadonlyArray<A>, rowOf: (item: A) => Row): Lines => {
  const rows = items.map(rowOf)
  const cells = rows.map((row) => Object.values(row).map(String))
  return rows[0] ? columns(style, cells, { header: Object.keys(rows[0]) }) : [none]
}

export const indented = (style: Style, rows: ReadonlyArray<Lines>): Lines => columns(style, rows, { indent: 2 })

/** Rows under a heading, or nothing if there are none. */
export const rowsUnder = (style: Style, title: string, rows: ReadonlyArray<Lines>): Lines =>
  section(style, title, indented(style, rows))

/** Under a heading, each thing that waits for a person, with the command that settles it. */
export const choicesUnder = (style: Style, title: string, choices: ReadonlyArray<Lines>): Lines => {
  const lines = choices.flatMap(([id, about, next = ""]) => [`  ${id}  ${about}`, `    ${style.cyan(next)}`])
  return section(style, title, lines)
}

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

export const pendingLines = (style: Style, proposals: ReadonlyArray<Proposal>): Lines => {
  const pending = proposals.filter(({ state }) => state === "pending_approval")
  const choices = pending.map(({ id, summary, risk }) => [
    id,
    `${summary} ${style.dim(`(${risk} risk)`)}`,
    approval(id),
  ])
  return choicesUnder(style, "Waiting for your approval", choices)
}

export const activityLines = (style: Style, { mode, enrollments, proposals, attempts }: AutonomyReport): Lines => {
  const isRenewed = ({ id, strategy_id }: Enrollment) =>
    enrollments.findLast((each) => each.strategy_id === strategy_id)?.id !== id
  const enrolled = enrollments
    .filter((each) => each.state === "enabled" || (each.state !== "disabled" && !isRenewed(each)))
    .map(({ id, state, strategy_id, expires_at, reason }) => [
      id,
      strategy_id,
      state === "enabled" ? `until ${localTime(expires_at)}` : `${state}: ${reason}`,
    ])
  const done = attempts.slice(-5).map((each) => [localTime(each.created_at), outcomeOf(each), each.summary])
  const shadows = mode === "observe" ? proposals.filter(({ state }) => state === "shadow") : []
  const withheld = shadows.slice(-5).map((each) => [localTime(each.created_at), each.summary])
  const unknown = attempts
    .filter(({ state }) => state === "recovery_required")
    .map(({ id, summary }) => [id, summary, command`engine autonomy attempts close ${id}`])
  return [
    ...rowsUnder(style, "Enrollments", enrolled),
    ...rowsUnder(style, "Did", done),
    ...rowsUnder(style, "Would have done", withheld),
    ...choicesUnder(style, "Outcome unknown, and never sent again", unknown),
    ...pendingLines(style, proposals),
  ]
}

export const failureLines = (style: Style, failures: ReadonlyArray<PluginFailure>): Lines =>
  section(
    style,
    "Plugins that fail",
    failures.map(({ plugin, reason }) => `  ${plugin}: ${reason}`),
  )
