// What runs know of the sessions that they started. That outlasts a worktree, and holds for any agent's program.
import * as Effect from "effect/Effect"
import { isInFolder, realFolder } from "../../platform/mod.ts"
import { homePath } from "../../project/mod.ts"
import { isOnServer, Store } from "../../store/mod.ts"
import type { SessionRecord } from "../../trace/mod.ts"
import type { Run } from "../backlog/records.ts"
import { nameOfStart } from "../backlog/rules.ts"
import { lastRuns } from "../backlog/storage.ts"
import { startOfRun } from "../supervised.ts"

/** More than are likely to have had a session in the last hour. */
const RUNS_READ = 20

interface RunSession {
  readonly task: string
  /** The run saw its agent exit, and it has not been resumed since the run ended. */
  readonly isOver: boolean
}

/** A time in whole seconds stands for any moment of that second. */
const isBefore = (at: number, instant: number): boolean => at + (at % 1000 === 0 ? 999 : 0) < instant

const isOverIn = Effect.fnUntraced(function* (run: Run, task: string, lastStep: number) {
  const isResumed = run.ending !== undefined && lastStep > run.ending.at
  const progress = run.progress.get(task)
  if (isResumed) return false
  if (progress?.step !== "work") return true
  if (progress.starts === 1) return false
  // On a retry, the sessions that fell silent before it began are the earlier attempts'.
  const retry = yield* startOfRun(nameOfStart(run, task, progress.starts))
  return retry === undefined || isBefore(lastStep, retry)
})

const inRuns = Effect.fnUntraced(function* (runs: ReadonlyArray<Run>, { id, ended_at }: SessionRecord) {
  for (const run of runs)
    for (const [task, { sessions }] of run.spending)
      if (sessions.includes(id)) return { task, isOver: yield* isOverIn(run, task, ended_at ?? 0) } satisfies RunSession
  return undefined
})

/** For each session, nothing if no run started it. A server has no runs. */
export const runSessionsOf = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const worktrees = yield* Effect.flatMap(homePath("workspaces"), realFolder)
  const mayHaveRuns = sessions.some(({ cwd }) => cwd !== null && isInFolder(cwd, worktrees)) && !(yield* isOnServer)
  const runs = mayHaveRuns ? yield* Effect.orElseSucceed((yield* Store).read(lastRuns(RUNS_READ)), () => []) : []
  return yield* Effect.forEach(sessions, (session) => inRuns(runs, session))
})
