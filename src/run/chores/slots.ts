// Starting an agent on a task, and seeing it through.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, shellQuote } from "../../contract/mod.ts"
import { fingerprint, type Receipt } from "../../engine/mod.ts"
import { commitOf, MINUTE_MS, oneLine, Strings } from "../../platform/mod.ts"
import { branchOf, TaskService, type TaskView } from "../../task/mod.ts"
import { activeSince } from "../activity.ts"
import { ACTOR, asEngineIn, taskWithId, type Work } from "../as-engine.ts"
import { askedBy, memoryFor, taskText } from "../briefing.ts"
import type { Slot } from "../settings.ts"
import { type AgentRun, inspectRun, startRun, stopRun, variablesFor } from "../supervised.ts"
import type { Memory, Served } from "./memory.ts"
import { acrossProjects, Item, isInside } from "./queue.ts"

const LABEL = "agent"
const POLL_MS = 2000
const RENEW_WITHIN_MS = 15 * MINUTE_MS

/** All that an approval binds. */
export const Job = Schema.Struct({
  ...Item.fields,
  project: Schema.String,
  repository: Schema.String,
  task_version: Schema.Number,
  text: Schema.String,
  command: Strings,
  base: Schema.String,
})
export type Job = typeof Job.Type

export type Progress = Omit<Receipt, "idempotency_key">

const jobFor = Effect.fnUntraced(function* (slot: Slot, project: string, repository: string, id: string) {
  const task = yield* taskWithId(id)
  const base = (yield* commitOf(repository, `refs/heads/${branchOf(task)}`)) ?? (yield* commitOf(repository, "HEAD"))
  if (base === null) return undefined
  return {
    id,
    // Its own claims and notes do not make a task new, so one that fails twice stays parked until it is edited.
    version: fingerprint(askedBy(task)).slice(0, 12),
    summary: `run \`${slot.command.map(shellQuote).join(" ")}\` on ${id}: ${oneLine(task.title).slice(0, 100)}`,
    project,
    repository,
    task_version: task.version,
    text: taskText(task),
    command: slot.command,
    base,
  } satisfies Job
})

/** Each free slot's next job, which is the one approved for it, else the first that is ready. No task goes to two slots. */
export const deal = Effect.fnUntraced(function* (
  slots: ReadonlyArray<Slot>,
  served: ReadonlyArray<Served>,
  memory: Memory,
  isParked: (item: Item) => boolean,
  isApprovedFor: (slot: Slot) => (item: Pick<Item, "id" | "project">) => boolean,
) {
  const dealt = new Map<Slot, Job>()
  const runs = served.length > 0 ? yield* memory.runs.get : {}
  const isFree = (last?: string) =>
    last === undefined ? Effect.succeed(true) : Effect.map(inspectRun(last), (run) => !run || run.ending !== undefined)
  const free = yield* Effect.filter(slots, ({ number }) => isFree(runs[number]))
  const ready = yield* acrossProjects(
    served.filter(({ agent }) => free.some((slot) => slot.agent === agent)),
    ({ project, root, agent }) =>
      Effect.map(TaskService.ready({ label: [LABEL] }), ({ tasks }) =>
        root === null ? [] : tasks.map(({ id }) => ({ id, project, root, agent })),
      ),
  )
  const dealFrom = Effect.fnUntraced(function* (slot: Slot, tasks: typeof ready) {
    for (const { id, project, root, agent } of tasks) {
      if (dealt.has(slot)) return
      if (agent !== slot.agent || [...dealt.values()].some((each) => each.id === id && each.project === project))
        continue
      const job = yield* asEngineIn({ project, root }, jobFor(slot, project, root, id))
      if (job && !isParked(job)) dealt.set(slot, job)
    }
  })
  for (const slot of free) yield* dealFrom(slot, ready.filter(isApprovedFor(slot)))
  for (const slot of free) yield* dealFrom(slot, ready)
  return dealt
})

const within = <A, E, R>({ project, repository }: Job, body: Effect.Effect<A, E, R>) =>
  asEngineIn({ project, root: repository }, body)

const briefingFor = ({ id, text }: Job) =>
  Effect.map(memoryFor(text), (memory) =>
    [
      text,
      "Do this task in the current folder, a git worktree on the task's own branch. Commit your work; do not merge or push.",
      memory,
      `Tick each criterion that does not tick itself once it is true (${command`task check ${id} N`}), then run ${command`task done ${id}`}, or ${command`task review ${id}`} if it needs review. If you cannot finish, say why with ${command`task note ${id} TEXT`}.`,
    ]
      .filter(Boolean)
      .join("\n\n"),
  )

const release = Effect.fnUntraced(function* (id: string, why: string) {
  const task = yield* taskWithId(id)
  if (task.claim?.actor !== ACTOR) return
  yield* TaskService.note({ id, text: why })
  yield* TaskService.release({ id, message: why })
})

const running = (run: string): Progress => ({ status: "running", handle: run, poll_after_ms: POLL_MS })

export const startAgent = (slot: Slot, job: Job, run: string, memory: Memory): Work<Progress> =>
  within(
    job,
    Effect.gen(function* () {
      const { id } = job
      const current = yield* jobFor(slot, job.project, job.repository, id)
      if (fingerprint(current ?? null) !== fingerprint(job))
        return { status: "failed", message: `${id} has changed` } as const
      // The run may outlive the engine, which would then not be there to renew the claim.
      yield* TaskService.claim({
        id,
        lease: `${Math.ceil((slot.timeoutMs + 2 * RENEW_WITHIN_MS) / MINUTE_MS)}m`,
      })
      yield* Effect.gen(function* () {
        const { workspace } = yield* TaskService.workspaceAdd({ id, base: job.base })
        yield* memory.runs.update((runs) => ({ ...runs, [slot.number]: run }))
        yield* startRun(run, {
          command: job.command,
          cwd: yield* Effect.orDie(Effect.fromNullable(workspace)),
          env: { ...(yield* variablesFor(run, job.project, slot.env)), ORLOP_ACTOR: ACTOR },
          stdin: yield* briefingFor(job),
          timeoutMs: slot.timeoutMs,
        })
      }).pipe(Effect.tapError(({ message }) => release(id, `The agent could not be started: ${message}`)))
      return running(run)
    }),
  )

const isFinished = ({ status }: Pick<TaskView, "status">): boolean => status === "in_review" || status === "done"

export const isAchieved = (job: Job): Work<boolean> => within(job, Effect.map(taskWithId(job.id), isFinished))

const sessionsIn = (workspace: string | null, since: number) =>
  Effect.map(
    activeSince(since),
    (active) => new Set(active.filter(({ cwd }) => isInside(cwd, workspace)).map(({ session }) => session)),
  )

/** Only the task's state counts: an exit status of 0 proves nothing. */
const conclude = Effect.fnUntraced(function* (task: TaskView, { ending, log, startedAt }: AgentRun) {
  const { id, workspace } = task
  for (const session of yield* sessionsIn(workspace, startedAt)) {
    yield* TaskService.link({ id, target: `session:${session}` })
  }
  if (isFinished(task)) return { status: "succeeded", message: `${id} is ${task.status}`, result: { log } } as const
  yield* release(
    id,
    `The agent ${ending} before the task was finished. Its worktree is kept, and its output is in ${log}.`,
  )
  return { status: "failed", message: `the agent ${ending}`, result: { log } } as const
})

/** One look at a run: renews its claim, stops it if it should end, and concludes it once it has. */
export const followAgent = (slot: Slot | undefined, job: Job, run: string, cancelled: boolean): Work<Progress> =>
  within(
    job,
    Effect.gen(function* () {
      const state = yield* inspectRun(run)
      if (!state) return { status: "unknown", message: `nothing is left of run ${run}` } as const
      const task = yield* taskWithId(job.id)
      if (state.ending !== undefined) return yield* conclude(task, state)

      const now = yield* Clock.currentTimeMillis
      const quietSince = now - (slot?.stallMs ?? Number.POSITIVE_INFINITY)
      if (cancelled || task.status === "cancelled") yield* stopRun(run, "was cancelled")
      else if (task.claim && task.claim.actor !== ACTOR) yield* stopRun(run, `lost its claim to ${task.claim.actor}`)
      else if (state.printedAt < quietSince && (yield* sessionsIn(task.workspace, quietSince)).size === 0) {
        yield* stopRun(run, "stalled")
      } else if (task.claim && Date.parse(task.claim.expires_at) - now < RENEW_WITHIN_MS) {
        yield* TaskService.claim({ id: job.id })
      }
      return running(run)
    }),
  )
