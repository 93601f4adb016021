// One agent on one task, from its start to its end.
import { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { loadRedact, MINUTE_MS, stripControls } from "../../../platform/mod.ts"
import type { Spent } from "../../../trace/mod.ts"
import { usageLimitIn } from "../../agents/usage-limit.ts"
import { taskWithId } from "../../as-engine.ts"
import { memoryFor, type ShownTask, taskText } from "../../briefing.ts"
import { type AgentRun, inspectRun, noteWatching, startRun, stopRun, variablesFor } from "../../supervised.ts"
import type { Halt, PlannedTask, Progress, Run } from "../records.ts"
import { nameOfStart } from "../rules.ts"
import { halt, type Shift } from "./spending.ts"
import type { Place } from "./worktree.ts"

/** Begins the ending of an agent that Orlop stopped for no fault in its work, which is then not judged. */
export const STOPPED = "was stopped: "

const LOOK_MS = 150
const LOOKS_A_BEAT = 20
/** A client begins its transcript as it starts, but a first response may take a while. */
const NO_SESSION_MS = 30_000
const NO_RESPONSE_MS = 5 * MINUTE_MS
const OUTPUT_READ = 16_000

const briefingFor = Effect.fnUntraced(function* (
  task: ShownTask,
  { checks, beyond_agent }: PlannedTask,
  { feedback, starts }: Progress,
) {
  const text = taskText(task)
  return [
    // The task comes first, since a session is titled by its first words.
    text,
    "Do this task in the current folder, a git worktree on its own branch, which has the work of the tasks that it depends on. Nobody is there to answer a question.",
    yield* memoryFor(text),
    checks.length > 0 &&
      `When you exit, these commands judge your work, and must all pass:\n${checks.map((check) => `  ${check}${beyond_agent.includes(check) ? "  (you cannot run this one)" : ""}`).join("\n")}\nDo not weaken them or the tests that they run.`,
    feedback
      ? `An earlier attempt, whose work is in this folder, failed. Find the cause and mend it.\n${feedback}`
      : starts > 1 && "An earlier attempt was cut short. Its work is in this folder.",
    "Orlop commits what you leave and closes the task, so do neither, and do not merge or push. End with a short summary of what you did, for whoever builds on it.",
  ]
    .filter(Boolean)
    .join("\n\n")
})

export const startAgent = Effect.fnUntraced(function* (
  run: Run,
  planned: PlannedTask,
  progress: Progress,
  { workspace }: Place,
) {
  const { agent, project } = run.plan
  const name = nameOfStart(run, planned.id, progress.starts)
  yield* startRun(name, {
    command: planned.command,
    cwd: workspace,
    env: { ...(yield* variablesFor(name, project, agent.passes)), ...planned.settings, ORLOP_TASK: planned.id },
    stdin: yield* briefingFor(yield* taskWithId(planned.id), planned, progress),
    timeoutMs: agent.timeout_ms,
    isWatched: true,
  })
})

/** Why an agent's spending cannot be held to the cap. It has started this long ago. */
const blindness = ({ run }: Shift, spent: Spent | undefined, ageMs: number): string | undefined => {
  const [unpriced] = spent?.unpriced ?? []
  if (unpriced && run.plan.max_usd !== null)
    return `${unpriced} has no price, so its cost cannot be seen; price it, or use --max-tokens`
  const isUnseen = spent?.sessions.length ? spent.responses === 0 && ageMs > NO_RESPONSE_MS : ageMs > NO_SESSION_MS
  return isUnseen ? "the agent's spending cannot be seen: no transcript that Orlop reads shows any" : undefined
}

/** Where no other agent has been seen to spend either, the rest would fare no better. */
export const haltIfBlind = Effect.fnUntraced(function* (shift: Shift, spent: Spent | undefined, ageMs: number) {
  const reason = blindness(shift, spent, ageMs)
  const isAnySeen = [...shift.spending.values()].some(
    ({ usd, tokens }) => (shift.run.plan.max_usd === null ? tokens : usd) > 0,
  )
  if (reason && !isAnySeen) yield* halt(shift, { why: "budget", reason })
})

/** Why the task is no longer the run's to work on. */
const lossOf = ({ id }: Run, { status, claim }: ShownTask): string | undefined =>
  status === "cancelled"
    ? "the task was cancelled"
    : claim && claim.actor !== id
      ? `${claim.actor} took the task over`
      : undefined

/** Waits for an agent to end, and stops it if it must. */
export const followAgent = Effect.fnUntraced(function* (
  shift: Shift,
  task: string,
  name: string,
  reading: () => Spent | undefined,
) {
  const stopFor = ({ reason }: Pick<Halt, "reason">) => stopRun(name, STOPPED + reason)
  yield* Effect.forkScoped(Effect.flatMap(Deferred.await(shift.halted), stopFor))
  // It may have been paused until now, for want of a watcher.
  const watchedFrom = yield* Clock.currentTimeMillis
  for (let looks = 0; ; looks++) {
    const state = yield* inspectRun(name)
    if (!state || state.ending !== undefined) return state
    const [now, spent] = [yield* Clock.currentTimeMillis, reading()]
    const blind = blindness(shift, spent, now - watchedFrom)
    if (blind) yield* Effect.zipRight(stopFor({ reason: blind }), haltIfBlind(shift, spent, now - watchedFrom))
    if (now - Math.max(watchedFrom, state.printedAt, spent?.grewAt ?? 0) > shift.run.plan.agent.stall_ms)
      yield* stopRun(name, "stalled")
    if (looks % LOOKS_A_BEAT === 0) {
      yield* noteWatching(name)
      const loss = looks > 0 ? lossOf(shift.run, yield* taskWithId(task)) : undefined
      if (loss) yield* stopFor({ reason: loss })
      // OpenCode does not exit at a limit, but sleeps until it ends.
      const limit = looks > 0 ? usageLimitIn(yield* lastWordsOf(state), now) : undefined
      if ((limit?.resetsAt ?? 0) > now + MINUTE_MS) yield* stopRun(name, "met a usage limit")
    }
    yield* Effect.sleep(LOOK_MS)
  }
}, Effect.scoped)

/** The end of what an agent printed, without secrets. */
export const lastWordsOf = ({ log }: AgentRun) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const file = yield* fs.open(log)
    yield* file.seek(Math.max(0, Number((yield* file.stat).size) - OUTPUT_READ), "start")
    const text = new TextDecoder().decode(yield* Effect.flatten(file.readAlloc(OUTPUT_READ)))
    return (yield* loadRedact)(stripControls(text)).trim()
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => ""),
  )
