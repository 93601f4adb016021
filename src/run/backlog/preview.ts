// All that an approval binds, for the person who gives it.

import { shellQuote } from "../../contract/mod.ts"
import { capOf } from "../../loop/mod.ts"
import {
  counted,
  isoTime,
  localTime,
  MINUTE_MS,
  oneLine,
  stripControls,
  unique,
  visible,
  wrap,
} from "../../platform/mod.ts"
import { type TaskView, UNTRUSTED } from "../../task/mod.ts"
import type { Plan, PlannedTask } from "./records.ts"
import { inWorkingOrder } from "./rules.ts"

const commandLine = ({ command, settings }: PlannedTask): string =>
  visible(
    [
      ...Object.entries(settings).map(([name, value]) => `${name}=${shellQuote(value)}`),
      ...command.map(shellQuote),
    ].join(" "),
  )

export const previewOf = (plan: Plan, tasks: ReadonlyArray<TaskView>, isDirty: boolean): ReadonlyArray<string> => {
  const { agent, parallel, attempts, base, deadline } = plan
  const [example, ...others] = unique(plan.tasks.map(commandLine))
  const views = new Map(tasks.map((task) => [task.id, task]))
  const linesOf = ({ id, checks }: PlannedTask) => {
    const { title = "", untrusted, blocked_by = [] } = views.get(id) ?? {}
    const notes = [blocked_by.length > 0 && `after ${blocked_by.join(", ")}`, untrusted && UNTRUSTED].filter(Boolean)
    return [
      `  ${id}  ${oneLine(stripControls(title))}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`,
      ...(checks.length === 0
        ? ["      no verify command, so it will wait for your review"]
        : checks.map((check) => `      verify: ${visible(check)}`)),
    ]
  }
  return [
    `${counted(plan.tasks.length, "task")}, ${parallel} at a time, with ${counted(attempts, "attempt")} of up to ${Math.ceil(agent.timeout_ms / MINUTE_MS)} min each:`,
    ...inWorkingOrder(plan.tasks).flatMap(linesOf),
    "",
    `agent     ${example}${others.length > 0 ? "\n          (and likewise for each task's own verify commands)" : ""}`,
    `it may    ${wrap(agent.allows, 70).join("\n          ")}`,
    `base      ${base.slice(0, 12)}${isDirty ? ", without your uncommitted changes" : ""}`,
    `cap       ${capOf(plan)}`,
    `deadline  ${localTime(isoTime(deadline))}`,
    "",
    "The verify commands run as you, on what the agent wrote.",
    "Nothing is merged or pushed.",
  ]
}
