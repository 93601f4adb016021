import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operation } from "../../../contract/mod.ts"
import { requireOwnStore } from "../../../engine/mod.ts"
import { RunReport } from "../../../loop/mod.ts"
import { Strings } from "../../../platform/mod.ts"
import { taskWithId } from "../../as-engine.ts"
import { holdAttendance, reviewed } from "../attending.ts"
import { asRun } from "../offers.ts"
import type { Run } from "../records.ts"
import { reportOf } from "../report.ts"
import { reportLines } from "../text.ts"
import { onOneRun, runNamed } from "./shared.ts"

/** A detached run's process takes this long to begin. */
const STARTING_MS = 10_000

/** A run as it is stored. This changes nothing. */
export const standingOf = Effect.fnUntraced(function* (run: Run) {
  const hasBegun = run.progress.size > 0 || (yield* Clock.currentTimeMillis) > run.plan.made_at + STARTING_MS
  const unattended =
    !run.ending && hasBegun && (yield* Effect.isSuccess(Effect.scoped(holdAttendance(run.plan.project))))
  return { ...(yield* reportOf(run)), unattended }
})

const landedOf = ({ id, plan, progress }: Run) =>
  asRun(
    { id, plan },
    Effect.filter(progress.keys(), (task) =>
      taskWithId(task).pipe(
        Effect.map(({ closed_at, evidence }) =>
          evidence.some(({ landed }) => landed && closed_at && landed.at >= closed_at),
        ),
        // A task may have been erased since.
        Effect.catchTag("task_not_found", () => Effect.succeed(false)),
      ),
    ),
  )

export const report = operation({
  ...onOneRun,
  path: "run report",
  description: "show each task of a run with its outcome, branch, changes, cost and reason",
  effect: "reads",
  output: Schema.Struct({
    ...RunReport.fields,
    /** It has not ended, and no `orlop run` is seeing to it. */
    unattended: Schema.Boolean,
    /** Its tasks that `task land` has merged. */
    landed: Strings,
  }),
  run: Effect.fnUntraced(function* ({ id }) {
    yield* requireOwnStore
    const stored = yield* runNamed(id)
    // Another engine may have finished its work, with nobody there to end it.
    const run = stored.ending ? stored : (yield* reviewed(stored)).run
    return { ...(yield* standingOf(run)), landed: yield* landedOf(run) }
  }),
  render: (report, style) =>
    report.unattended
      ? [
          ...reportLines(report, style, report.landed).slice(0, -1),
          style.yellow(`Its process is gone. Take it up again, or end it with \`${command`run stop`}\`.`),
          style.next(command`run`),
        ]
      : reportLines(report, style, report.landed),
})
