import * as Effect from "effect/Effect"
import { Feedback, operation } from "../../../contract/mod.ts"
import { requireOwnStore } from "../../../engine/mod.ts"
import { RunReport } from "../../../loop/mod.ts"
import { attend, haltRun, holdAttendance, reviewed } from "../attending.ts"
import { reportOf } from "../report.ts"
import { reportLines } from "../text.ts"
import { onOneRun, runNamed } from "./shared.ts"

export const stop = operation({
  ...onOneRun,
  path: "run stop",
  description: "stop a run and its agents, keeping their work",
  effect: "writes",
  output: RunReport,
  run: Effect.fnUntraced(function* ({ id }) {
    yield* requireOwnStore
    const run = yield* runNamed(id)
    if (run.ending) {
      yield* (yield* Feedback).note(`${run.id} had already ended.`)
      return yield* reportOf(run)
    }
    yield* haltRun(run, { why: "interrupted", reason: "it was asked to stop" })
    // Whoever attends it winds it down and lets go. If nobody does, that is done here.
    yield* holdAttendance(run.plan.project, Number.POSITIVE_INFINITY)
    const now = (yield* reviewed(run)).run
    return yield* reportOf(now.ending ? now : yield* attend(now))
  }, Effect.scoped),
  render: (report, style) => reportLines(report, style),
})
