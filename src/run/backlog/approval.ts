// The one question that a run asks.

import * as Effect from "effect/Effect"
import { command, Feedback } from "../../contract/mod.ts"
import { openWorkOn } from "../../engine/mod.ts"
import { commitOf, Machine, withoutSecrets } from "../../platform/mod.ts"
import { callerRepository, currentProject, NotARepository } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { hasUncommittedWork } from "../checkout.ts"
import { ApprovalRequired, CannotRun } from "./errors.ts"
import { asRun } from "./offers.ts"
import { type ChosenAgent, plannedTask, requireProgram, tasksFor } from "./planning.ts"
import { previewOf } from "./preview.ts"
import type { Plan } from "./records.ts"

export interface Wish extends Pick<Plan, "parallel" | "attempts" | "max_usd" | "max_tokens" | "deadline" | "made_at"> {
  readonly agent: ChosenAgent
  readonly ids: ReadonlyArray<string>
  readonly label: ReadonlyArray<string>
}

/** Shows the plan and asks, unless `yes`. Gives none if there is no task to run. `hint` asks for the same with `--yes`. */
export const approvedPlan = Effect.fnUntraced(function* (
  { agent, ids, label, ...terms }: Wish,
  yes: boolean,
  hint: string,
) {
  const root = (yield* callerRepository)?.root
  if (root === undefined)
    return yield* new NotARepository({ message: "agents work in git worktrees, so run this in a repository" })
  const base = yield* commitOf(root, "HEAD")
  if (base === null)
    return yield* new CannotRun({
      message: "the repository has no commit for the tasks' branches to start from; commit something first",
    })
  if ((yield* (yield* Store).read(openWorkOn([]))).isPaused)
    return yield* new CannotRun({ message: "the engine is paused", hint: command`engine autonomy mode observe` })
  const project = (yield* currentProject)?.id ?? ""
  const choosing = tasksFor(ids, label, terms.made_at)
  // As the run, which may not take what is assigned to the caller or to anyone else.
  const chosen = yield* project ? asRun({ id: "run", plan: { project, root } }, choosing) : choosing
  const tasks = chosen.map((task) => plannedTask(task, agent))
  if (!tasks[0]) return undefined
  yield* requireProgram(tasks[0].command[0] ?? "")
  const plan: Plan = {
    ...terms,
    project,
    root,
    base,
    agent: agent.terms,
    parallel: Math.min(terms.parallel, tasks.length),
    tasks,
  }

  const isDirty = (yield* hasUncommittedWork(root)) === true
  const preview = (yield* withoutSecrets(previewOf(plan, chosen, isDirty))).join("\n")
  const { note, confirm } = yield* Feedback
  if (yes) return yield* Effect.as(note(`${preview}\n`), plan)
  if (yield* confirm(`${preview}\nStart?`)) return plan
  // Someone who has just said no needs no hint on how to skip the question.
  if ((yield* Machine).interactive)
    return yield* new ApprovalRequired({ message: "nothing was started", missing: ["a yes, or --yes"] })
  const message = `nothing was started, since this needs your approval:\n\n${preview}\n`
  return yield* new ApprovalRequired({ message, missing: ["--yes"], hint })
})
