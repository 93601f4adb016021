import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, NonBlank, optional } from "../../../contract/mod.ts"
import { StoreElsewhere } from "../../../engine/mod.ts"
import { projectErrors } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { TaskNotFound } from "../../../task/mod.ts"
import { RunNotFound } from "../errors.ts"
import { latestOfCaller } from "../latest.ts"
import { loadRun } from "../storage.ts"

export const runErrors = [...projectErrors, StoreElsewhere, TaskNotFound, BadUsage] as const

export const onOneRun = {
  localOnly: true,
  input: Schema.Struct({ id: optional(NonBlank, "the run (default: this project's latest)") }),
  cli: { positionals: ["id"] },
  errors: [...runErrors, RunNotFound],
} as const

/** The run with this id, or else the project's latest. */
export const runNamed = Effect.fnUntraced(function* (id: string | undefined) {
  const number = Number(/^(?:run-)?(\d{1,9})$/i.exec(id?.trim() ?? "")?.[1] ?? 0)
  const run = id === undefined ? yield* latestOfCaller : yield* (yield* Store).read(loadRun(number))
  if (run) return run
  return yield* new RunNotFound({
    message: id === undefined ? "this project has had no run" : `there is no run ${id}`,
    hint: id === undefined ? command`run --agent claude --max-usd 20` : command`run report`,
  })
})
