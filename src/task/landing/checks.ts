// The verify commands of the tasks that land, and running them on the merged result.

import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { counted, type Environment, groupBy, type Program, REDACTED, unique } from "../../platform/mod.ts"
import { VerifyFailed, VerifyRedacted } from "../errors.ts"
import { bringPackages, type Source } from "../local/ignored.ts"
import { runVerify } from "../local/verify.ts"
import { exactCommand } from "../operations/exact-commands.ts"
import { describeFailedRun } from "../rules/verification.ts"
import { few } from "../text/task.ts"
import type { Choice } from "./plan.ts"
import type { Surveyed } from "./steps.ts"

/** A command, and the criteria that have it. */
export interface Check {
  readonly command: string
  readonly uses: ReadonlyArray<{ readonly task: string; readonly index: number }>
}

export const tasksOf = ({ uses }: Check): ReadonlyArray<string> => unique(uses.map(({ task }) => task))

/** The numbers of one task's criteria that have any of these commands. */
export const criteriaOf = (task: string | undefined, checks: ReadonlyArray<Check>): ReadonlyArray<number> =>
  checks.flatMap(({ uses }) => uses.flatMap((use) => (use.task === task ? use.index : [])))

/** The commands of some tasks, each once. */
export const checksOf = Effect.fnUntraced(function* (tasks: ReadonlyArray<Surveyed>) {
  const all = yield* Effect.forEach(
    tasks.flatMap(({ id, commands }) => commands.map((each) => ({ task: id, ...each }))),
    (each) => Effect.map(exactCommand(each.task, each), (text) => ({ ...each, command: text })),
  )
  const cut = all.find((each) => each.command.includes(REDACTED))
  if (cut)
    return yield* new VerifyRedacted({
      message: `nothing landed: a verify command of ${cut.task} has ${REDACTED} where a secret was; reopen the task and give it again`,
      missing: [`criterion ${cut.index}: ${cut.command}`],
      hint: command`task reopen ${cut.task} -m ${"Restores a command"}`,
    })
  return Array.from(
    groupBy(all, (each) => each.command),
    ([text, uses]): Check => ({ command: text, uses }),
  )
})

/** Gives how a command failed, or nothing if it passed. */
const runCheck = (place: Pick<Program, "cwd" | "env">, command: string) =>
  Effect.map(runVerify(place, command, "checking the merged result"), (ran) =>
    ran.exit_code === 0 ? undefined : describeFailedRun({ command, ...ran }),
  )

interface Checking {
  readonly env: Environment
  readonly sources: ReadonlyArray<Source>
  readonly prepare: string | undefined
  readonly choice: Choice
}

export const requirePassing = Effect.fnUntraced(function* (
  scratch: string,
  checks: ReadonlyArray<Check>,
  { sources, prepare, choice, env }: Checking,
) {
  const place = { cwd: scratch, env }
  const lacking = yield* bringPackages(scratch, sources)
  const unprepared = prepare === undefined ? undefined : yield* runCheck(place, prepare)
  if (unprepared !== undefined)
    return yield* new VerifyFailed({
      task: "",
      criteria: [],
      message: "nothing landed: the command given with --prepare failed",
      missing: [unprepared],
    })
  const failed = (yield* Effect.forEach(checks, (check) =>
    Effect.map(runCheck(place, check.command), (how) => (how === undefined ? [] : [{ ...check, how }])),
  )).flat()
  const first = failed[0]?.uses[0]
  if (!first) return
  const absent = lacking.length === 0 ? "" : `, which lacks what git ignores (${few(lacking, 5)}; see --prepare)`
  return yield* new VerifyFailed({
    task: first.task,
    criteria: criteriaOf(first.task, failed),
    message: `nothing landed: ${counted(failed.length, "verify command")} failed on the merged result${absent}; commit a fix in a task's worktree, or land fewer tasks`,
    missing: failed.map((check) => `${few(tasksOf(check))}: ${check.how}`),
    hint: choice.landingAllBut(failed.flatMap(tasksOf)) ?? command`task diff ${first.task}`,
  })
})
