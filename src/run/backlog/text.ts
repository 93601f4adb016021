import { command } from "../../contract/mod.ts"
import { headlineOf, type RunReport, spelled, taskLines } from "../../loop/mod.ts"
import { isoTime, localTime, type Style, wrap } from "../../platform/mod.ts"
import type { Progress } from "./records.ts"

/** Where a task stands, in a few words. */
export const stateOf = ({ step, attempts, wait_until = 0, outcome, reason }: Progress): string => {
  if (step === "ended") return `${spelled(outcome)}: ${reason}`
  if (step === "wait") return `waiting for the provider's usage limit, until ${localTime(isoTime(wait_until))}`
  if (step === "work") return attempts > 1 ? `attempt ${attempts}, since ${reason}` : "the agent is working"
  return step === "judge" ? "being verified" : "starting"
}

const nextStep = ({ tasks: all, stopped }: RunReport, landed: ReadonlyArray<string>): string => {
  const tasks = all.filter(({ id }) => !landed.includes(id))
  const toRead = tasks.find(({ flags, outcome }) => flags.length > 0 || outcome === "unverified")
  const failed = tasks.find(({ outcome }) => outcome === "failed")
  if (stopped === null) return command`ps --watch`
  if (toRead) return command`task diff ${toRead.id}`
  if (tasks.some(({ outcome }) => outcome === "verified")) return command`task land --all`
  return failed ? command`task show ${failed.id}` : command`task board`
}

/** `landed` names the tasks whose work has been merged since. */
export const reportLines = (
  report: RunReport,
  style: Style,
  landed: ReadonlyArray<string> = [],
): ReadonlyArray<string> =>
  report.id === null
    ? ["No task is ready, so there was nothing to run.", style.next(command`task board`)]
    : [
        headlineOf(report, style),
        ...taskLines(report.tasks, style),
        ...(landed.length > 0 ? wrap(`Landed since: ${landed.join(", ")}`, style.width) : []),
        style.next(nextStep(report, landed)),
      ]
