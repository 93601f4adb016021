import { command } from "../../contract/mod.ts"
import { columns, compact, dollars, groupBy, type Style, wrap } from "../../platform/mod.ts"
import { diffstatText } from "../../task/mod.ts"
import type { Outcome, RunReport } from "./report.ts"

export const capOf = ({ max_usd, max_tokens }: Pick<RunReport, "max_usd" | "max_tokens">): string =>
  [max_usd !== null && dollars(max_usd), max_tokens !== null && `${compact(max_tokens)} tokens`]
    .filter(Boolean)
    .join(" or ")

type TaskReport = RunReport["tasks"][number]

/** A task that was begun has no outcome until it ends. */
export const spelled = (outcome: Outcome | null | undefined): string => outcome?.replace("_", " ") ?? "under way"

export const standingText = ({ outcome, branch, attempts }: TaskReport): string =>
  outcome || branch || attempts > 0 ? spelled(outcome) : "to come"

const COLOURS = {
  verified: "green",
  unverified: "yellow",
  failed: "red",
  stopped: "yellow",
  not_started: "dim",
} as const

export const headlineOf = (report: RunReport, style: Style): string => {
  const { id, tasks, cost_usd, stopped, reason } = report
  const tally = Array.from(groupBy(tasks, standingText), ([standing, some]) => `${some.length} ${standing}`)
  const state = stopped === null ? "is under way" : stopped === "finished" ? "finished" : `stopped, since ${reason}`
  return `${style.bold(`${id} ${state}:`)} ${tally.join(", ")}; ${dollars(cost_usd)} of ${capOf(report)}`
}

const costOf = ({ diffstat, cost_usd }: TaskReport): string =>
  cost_usd === null ? "cost unseen" : diffstat || cost_usd > 0 ? dollars(cost_usd) : ""

/** A row for each task, with its branch, reason and flags beneath. */
export const taskLines = (tasks: RunReport["tasks"], style: Style): ReadonlyArray<string> => {
  const rows = columns(
    style,
    tasks.map((task) => [
      style.cyan(task.id),
      style[COLOURS[task.outcome ?? "not_started"]](standingText(task)),
      task.diffstat ? diffstatText(task.diffstat) : "",
      costOf(task),
      task.title,
    ]),
    { indent: 2, right: [3] },
  )
  const beneath = (text: string, paint: (line: string) => string) =>
    wrap(text, style.width - 6).map((line) => `      ${paint(line)}`)
  return tasks.flatMap(({ branch, reason, attempts, flags }, at) => [
    rows[at] ?? "",
    ...beneath(
      [reason, attempts > 1 && `${attempts} attempts`, branch && `branch ${branch}`].filter(Boolean).join("; "),
      style.dim,
    ),
    ...flags.flatMap((flag) => beneath(`check this: it ${flag}`, style.yellow)),
  ])
}

const TASKS_IN_DIGEST = 6

/** The tasks that want a look come first. */
export const runSection = (report: RunReport, style: Style): ReadonlyArray<string> => {
  const wantsLook = ({ outcome, flags }: TaskReport) =>
    Number(flags.length > 0 || (outcome !== "verified" && outcome !== "not_started" && outcome !== null))
  const shown = report.tasks.toSorted((a, b) => wantsLook(b) - wantsLook(a)).slice(0, TASKS_IN_DIGEST)
  const more = report.tasks.length - shown.length
  return [
    headlineOf(report, style),
    ...taskLines(shown, style),
    ...(more > 0 ? [`  and ${more} more: ${command`run report`}`] : []),
  ]
}
