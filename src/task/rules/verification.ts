import * as Schema from "effect/Schema"
import { command, marked } from "../../contract/mod.ts"
import { counted, StringOrNull } from "../../platform/mod.ts"
import { VerifyFailed } from "../errors.ts"
import type { Acting } from "./acting.ts"
import type { Change } from "./event.ts"
import { type Task, Tested } from "./task.ts"

export const OUTPUT_KEPT = 4096
const OUTPUT_QUOTED = 1000

/** The caller's word for how one command went. */
export const VerifyRun = Schema.Struct({
  index: Schema.Int,
  command: marked("exact", Schema.String),
  exit_code: Schema.NullOr(Schema.Int),
  commit: StringOrNull,
  tested: Schema.optional(Tested),
  output: Schema.String.pipe(Schema.maxLength(OUTPUT_KEPT)),
})
export type VerifyRun = typeof VerifyRun.Type

export const commandsOf = ({ criteria }: Pick<Task, "criteria">) =>
  criteria.flatMap(({ index, verify }) => (verify === null ? [] : [{ index, command: verify }]))

/** One run for each of the task's commands as they now stand, or nothing if one was added or changed meanwhile. */
export const matchingRuns = (task: Task, runs: ReadonlyArray<VerifyRun>): ReadonlyArray<VerifyRun> | undefined => {
  const found = commandsOf(task).map(({ index, command }) =>
    runs.find((run) => run.index === index && run.command === command),
  )
  return found.every((run) => run !== undefined) ? found : undefined
}

/** Ticks what passed, clears what failed, and keeps each criterion's latest run as evidence. */
export const recordRuns = (task: Task, runs: ReadonlyArray<VerifyRun>): Change => ({
  type: "verified",
  set: {
    criteria: task.criteria.map((criterion) => {
      const run = runs.find(({ index }) => index === criterion.index)
      return run ? { ...criterion, checked: run.exit_code === 0 } : criterion
    }),
    evidence: [
      ...task.evidence.filter(
        ({ kind, criterion }) => kind !== "verify" || runs.every(({ index }) => index !== criterion),
      ),
      ...runs.map(({ index, command, ...result }) => ({
        kind: "verify" as const,
        ref: command,
        criterion: index,
        ...result,
      })),
    ],
  },
})

/** The end of the output, from the start of a line unless the last one is too long for that. */
const endOf = (output: string): string =>
  output.length <= OUTPUT_QUOTED ? output : `…${output.slice(-OUTPUT_QUOTED).replace(/^.*(?=\n)/, "")}`

/** The command, how it ended, and on further lines the end of its output. */
export const describeFailedRun = ({
  command,
  exit_code,
  output,
}: Pick<VerifyRun, "command" | "exit_code" | "output">): string => {
  const outcome = exit_code === null ? "timed out" : `failed with exit code ${exit_code}`
  return `${command} ${outcome}\n${endOf(output.trim())}`.trim()
}

export const failureOf = ({ id }: Task, runs: ReadonlyArray<VerifyRun>, by: Acting): VerifyFailed | undefined => {
  const failed = runs.filter(({ exit_code }) => exit_code !== 0)
  if (failed.length === 0) return undefined
  return new VerifyFailed({
    task: id,
    criteria: failed.map(({ index }) => index),
    message: `${counted(failed.length, "verify command")} of ${id} failed; fix the cause, then try again`,
    missing: failed.map((run) => `criterion ${run.index}: ${describeFailedRun(run)}`),
    hint: command`task ${by.words}`,
  })
}
