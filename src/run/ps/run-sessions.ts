// What runs know of the sessions that they started. That outlasts a worktree, and holds for any agent's program.
import * as Effect from "effect/Effect"
import { isInFolder, realFolder } from "../../platform/mod.ts"
import { homePath } from "../../project/mod.ts"
import { isOnServer, Store } from "../../store/mod.ts"
import type { SessionRecord } from "../../trace/mod.ts"
import type { Run } from "../backlog/records.ts"
import { lastRuns } from "../backlog/storage.ts"

/** More than are likely to have had a session in the last hour. */
const RUNS_READ = 20

interface RunSession {
  readonly task: string
  /** The run saw its agent exit, and it has not been resumed since the run ended. */
  readonly isOver: boolean
}

const inRun = ({ spending, progress, ending }: Run, { id, ended_at }: SessionRecord): ReadonlyArray<RunSession> =>
  [...spending].flatMap(([task, { sessions }]) => {
    const isResumed = ending !== undefined && (ended_at ?? 0) > ending.at
    return sessions.includes(id) ? [{ task, isOver: progress.get(task)?.step !== "work" && !isResumed }] : []
  })

/** For each session, nothing if no run started it. A server has no runs. */
export const runSessionsOf = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const worktrees = yield* Effect.flatMap(homePath("workspaces"), realFolder)
  const mayHaveRuns = sessions.some(({ cwd }) => cwd !== null && isInFolder(cwd, worktrees)) && !(yield* isOnServer)
  const runs = mayHaveRuns ? yield* Effect.orElseSucceed((yield* Store).read(lastRuns(RUNS_READ)), () => []) : []
  return sessions.map((session) => runs.flatMap((run) => inRun(run, session)).at(0))
})
