import { command } from "../../contract/mod.ts"
import { columns, counted, dollars, groupBy, isoTime, localTime, type Style, wrap } from "../../platform/mod.ts"
import { capOf } from "./preview.ts"
import type { Outcome, Progress } from "./records.ts"
import type { RunReport } from "./report.ts"

const spelled = (outcome: Outcome | null | undefined): string => outcome?.replace("_", " ") ?? "to come"

/** Where a task stands, in a few words. */
export const stateOf = ({ step, attempts, wait_until = 0, outcome, reason }: Progress): string => {
  if (step === "ended") return `${spelled(outcome)}: ${reason}`
  if (step === "wait") return `waiting for the provider's usage limit, until ${localTime(isoTime(wait_until))}`
  if (step === "work") return attempts > 1 ? `attempt ${attempts}, since ${reason}` : "the agent is working"
  return step === "judge" ? "being verified" : "starting"
}

const COLOURS = {
  verified: "green",
  unverified: "yellow",
  failed: "red",
  stopped: "yellow",
  not_started: "dim",
} as const

export const headlineOf = (report: RunReport, style: Style): string => {
  const { id, tasks, cost_usd, stopped, reason } = report
  const tally = Array.from(
    groupBy(tasks, ({ outcome }) => outcome),
    ([outcome, some]) => `${some.length} ${spelled(outcome)}`,
  )
  const state = stopped === null ? "is under way" : stopped === "finished" ? "finished" : `stopped, since ${reason}`
  return `${style.bold(`${id} ${state}:`)} ${tally.join(", ")}; ${dollars(cost_usd)} of ${capOf(report)}`
}

/** A row for each task, with its branch, reason and flags beneath. */
export const taskLines = (tasks: RunReport["tasks"], style: Style): ReadonlyArray<string> => {
  const rows = columns(
    style,
    tasks.map(({ id, title, outcome, diffstat, cost_usd }) => [
      style.cyan(id),
      style[COLOURS[outcome ?? "not_started"]](spelled(outcome)),
      diffstat ? `${counted(diffstat.files, "file")} +${diffstat.insertions} -${diffstat.deletions}` : "",
      cost_usd === null ? "cost unseen" : diffstat || cost_usd > 0 ? dollars(cost_usd) : "",
      title,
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

const nextStep = ({ tasks, stopped }: RunReport): string => {
  const toRead = tasks.find(({ flags, outcome }) => flags.length > 0 || outcome === "unverified")
  const failed = tasks.find(({ outcome }) => outcome === "failed")
  if (stopped === null) return command`run report`
  if (toRead) return command`task diff ${toRead.id}`
  if (tasks.some(({ outcome }) => outcome === "verified")) return command`task land --all`
  return failed ? command`task show ${failed.id}` : command`task ready`
}

export const reportLines = (report: RunReport, style: Style): ReadonlyArray<string> =>
  report.id === null
    ? ["No task is ready, so there was nothing to run.", style.next(command`task ready --explain`)]
    : [headlineOf(report, style), ...taskLines(report.tasks, style), style.next(nextStep(report))]
