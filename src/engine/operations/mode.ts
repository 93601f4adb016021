import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation, required, requirePerson } from "../../contract/mod.ts"
import { labelled, type Style } from "../../platform/mod.ts"
import { dispatches, MODE_MEANS } from "../rules/policy.ts"
import { Autonomy, Mode } from "../rules/records.ts"
import * as State from "../storage/state.ts"
import { log } from "../storage/tables.ts"
import { activityLines } from "../text/records.ts"
import { AutonomyReport, autonomyReport } from "./autonomy-report.ts"
import { callerName, reading, readsRecords, writing } from "./shared.ts"

const changeMode = Effect.fnUntraced(function* (mode: Mode) {
  const before = yield* State.autonomy.get
  if (before.mode === mode) return before
  const autonomy = { mode, epoch: before.epoch + 1 }
  yield* State.autonomy.set(autonomy)
  yield* log("mode_changed", "engine", `${yield* callerName} set the mode to ${mode}`, autonomy)
  return autonomy
}, writing)

const changing = {
  effect: "writes",
  output: Autonomy,
  errors: [],
  render: ({ mode }: Autonomy, style: Style) => [
    `The mode is ${style.bold(mode)}: ${MODE_MEANS[mode]}.`,
    style.next(mode === "paused" ? command`engine status` : command`engine run --once`),
  ],
} as const

export const mode = operation({
  ...changing,
  path: "engine autonomy mode",
  description: "set how much the engine may do unasked; it applies at once, and grants no scope",
  grants: "sometimes",
  input: Schema.Struct({ mode: required(Mode, "the new mode") }),
  cli: { positionals: ["mode"] },
  run: ({ mode }) =>
    Effect.zipRight(dispatches(mode) ? requirePerson(`engine autonomy mode ${mode}`) : Effect.void, changeMode(mode)),
})

export const yoloEnable = operation({
  ...changing,
  path: "engine yolo enable",
  description: "short for engine autonomy mode delegated; it enrolls nothing",
  grants: true,
  input: NoArguments,
  run: () => changeMode("delegated"),
})

export const yoloDisable = operation({
  ...changing,
  path: "engine yolo disable",
  description: "short for engine autonomy mode paused",
  input: NoArguments,
  run: () => changeMode("paused"),
})

const reporting = (path: string, description: string) =>
  operation({
    path,
    description,
    ...readsRecords,
    input: NoArguments,
    output: AutonomyReport,
    errors: [],
    run: () => reading(autonomyReport),
    render: (report, style) => [
      ...labelled(style, [["mode", `${report.mode}: ${MODE_MEANS[report.mode]}`]]),
      ...activityLines(style, report),
      style.next(command`engine status`),
    ],
  })

export const status = reporting(
  "engine autonomy status",
  "show the mode, with the latest enrollments, proposals and attempts",
)
export const yoloStatus = reporting("engine yolo status", "short for engine autonomy status")
