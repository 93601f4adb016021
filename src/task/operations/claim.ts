import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  operation,
  operationWithLocalStep,
  optional,
  type Problem,
  repeated,
  toggle,
} from "../../contract/mod.ts"
import { parseLifetime, Strings, section } from "../../platform/mod.ts"
import { Caller, machineIn, RemoteUnreachable, remoteErrors, Sharing } from "../../project/mod.ts"
import {
  Blocked,
  Claimed,
  Deferred,
  guardErrors,
  NotEligible,
  NothingReady,
  OpenChildren,
  WrongState,
} from "../errors.ts"
import { joined, Remembered, TaskMemory, TaskTranscripts } from "../needs.ts"
import type { Acting } from "../rules/acting.ts"
import type { Change } from "../rules/event.ts"
import { Name } from "../rules/fields.ts"
import { sessionsBehind } from "../rules/holding.ts"
import * as Lifecycle from "../rules/lifecycle.ts"
import { isStale, type Task } from "../rules/task.ts"
import { capabilitiesOf } from "../storage/actors.ts"
import { handoverField, handoverOf } from "../storage/handover.ts"
import { amend, loadEvents } from "../storage/journal.ts"
import { claimable, type Filter, hasStaleClaim, selectRows, withLabels, withStatus } from "../storage/listing.ts"
import { getTask, loadTasks } from "../storage/tasks.ts"
import { query, reading, TaskTransaction, writing, writingOrPreviewing } from "../storage/transaction.ts"
import { obstaclesOf, TaskView, viewOf } from "../storage/views.ts"
import { briefly, detailLines, nextStep } from "../text/task.ts"
import { whyNotReady } from "./explain.ts"
import { changesTask, changeTask, id, overridable, requestFor, short } from "./shared.ts"

const REASONS_SHOWN = 5

const nothingReady = Effect.fnUntraced(function* (labelled: ReadonlyArray<Filter>, by: Acting) {
  const capabilities = yield* capabilitiesOf(by.actor)
  const waiting = yield* whyNotReady(
    yield* selectRows({ where: [withStatus("open"), ...labelled], limit: REASONS_SHOWN }),
  )
  const stale = yield* selectRows({ where: [yield* hasStaleClaim, ...labelled], limit: REASONS_SHOWN })
  const [takeable] = (yield* loadTasks(stale.filter(({ blocked_by }) => !blocked_by).map((row) => row.id))).filter(
    (task) => Lifecycle.ineligibility(task, by, capabilities).length === 0,
  )
  return yield* new NothingReady({
    message: by.named ? `no task is ready for ${by.actor}` : "no task is ready",
    missing: [
      ...waiting.map(({ id, reasons }) => `${id}: ${reasons.join("; ")}`),
      ...stale.map(({ id, holder, expires_at }) => `${id}: the claim of ${holder} is stale since ${expires_at}`),
    ],
    hint: takeable ? command`task claim ${takeable.id} ${by.as}` : command`task board ${by.as}`,
  })
})

const firstClaimable = Effect.fnUntraced(function* (labels: ReadonlyArray<string>, by: Acting) {
  const labelled = withLabels(labels)
  const [first] = yield* selectRows({ where: [yield* claimable, ...labelled], limit: 1 })
  return first?.id ?? (yield* nothingReady(labelled, by))
})

const Claiming = Schema.Struct({
  id: optional(Name, "the task's id; leave it out with --next"),
  next: toggle("take the first ready task that you are eligible for"),
  label: repeated(Name, "with --next, only a task with this label"),
  lease: optional(Name, "how long the claim lasts after your last write, such as 45m (default: 30m)"),
  offline: toggle(
    "in a shared project, do not wait for the remote; if another clone claims it too, one of you loses it",
  ),
  ...overridable,
})

type Ended = ReadonlyArray<string> | undefined

interface Wish {
  readonly input: typeof Claiming.Type
  readonly leaseMs: number | undefined
  readonly ended: Ended
}

const loadSharing = Effect.promise(() => import("../sharing/claiming.ts"))

const chosenBy = Effect.fnUntraced(function* ({ input }: Wish, by: Acting) {
  return yield* getTask(input.id ?? (yield* firstClaimable(input.label, by)))
})

const changesFor = Effect.fnUntraced(function* (task: Task, { leaseMs, ended }: Wish, by: Acting, isElsewhere = false) {
  const capabilities = task.needs.length > 0 ? yield* capabilitiesOf(by.actor) : []
  // Asked again here, since another session may have taken it over meanwhile.
  const behind = ended ? sessionsBehind(task, yield* loadEvents({ tasks: [task.id] })) : []
  const isAbandoned = behind.length > 0 && behind.every((session) => ended?.includes(session))
  return yield* Lifecycle.claim(task, yield* obstaclesOf(task), by, { leaseMs, capabilities, isAbandoned, isElsewhere })
})

const store = Effect.fnUntraced(function* (task: Task, changes: ReadonlyArray<Change>) {
  const handover = yield* handoverOf(task)
  return { ...(yield* viewOf((yield* amend(task, changes)).task)), ...handover }
})

/** In a shared project a claim holds once the remote has taken it. Only a renewal, or `--offline`, goes without. */
const takeShared = Effect.fnUntraced(function* (wish: Wish, machine: string) {
  const { isHeldElsewhere, proposalOf } = yield* loadSharing
  const request = requestFor("claim", wish.input, "id")
  const decide = query(function* ({ by }) {
    const task = yield* chosenBy(wish, by)
    const isElsewhere = yield* isHeldElsewhere(task, machine)
    const changes = yield* changesFor(task, wish, by, isElsewhere)
    const mark = { machine, ...(wish.input.offline && ({ offline: true } as const)) }
    const marked = changes.map((change) => (change.type === "lease_renewed" ? change : { ...change, ...mark }))
    return { task, changes: marked, isRenewal: !isStale(task, by.now) && changes[0]?.type === "lease_renewed" }
  })
  const takeHere = (unless?: RemoteUnreachable) =>
    writing(request, function* () {
      const { task, changes, isRenewal } = yield* Effect.mapError(decide, (refusal) =>
        refusal._tag === "SqlError" ? refusal : (unless ?? refusal),
      )
      return unless && !isRenewal ? yield* unless : yield* store(task, changes)
    })
  const sharing = Option.getOrUndefined(yield* Effect.serviceOption(Sharing))
  if (wish.input.offline) return yield* takeHere()
  const hint = command`task ${request.words} --offline`
  if (!sharing) return yield* takeHere(new RemoteUnreachable({ message: "this host cannot run git", hint }))
  const propose = Effect.gen(function* () {
    const { task, changes } = yield* decide
    const proposal = yield* proposalOf(task, changes, machine)
    const answer = yield* store(task, changes)
    return { ...proposal, keep: Effect.as(proposal.keep, answer) }
  })
  return yield* sharing.onceTaken(writingOrPreviewing(true, request, propose)).pipe(
    Effect.catchTags({
      remote_unreachable: ({ message }) =>
        takeHere(
          new RemoteUnreachable({ message: `a claim holds only once the remote has taken it; ${message}`, hint }),
        ),
      remote_unusable: (refusal) => Object.assign(refusal, { hint: refusal.hint ?? hint }),
    }),
  )
})

const take = Effect.fnUntraced(function* (wish: Wish) {
  const outcome = yield* writing(requestFor("claim", wish.input, "id"), function* (by) {
    const machine = yield* machineIn((yield* TaskTransaction).project.id)
    if (machine !== undefined) return machine
    const task = yield* chosenBy(wish, by)
    return yield* store(task, yield* changesFor(task, wish, by))
  })
  return typeof outcome === "string" ? yield* takeShared(wish, outcome) : outcome
})

/** The sessions behind a task's claim, if this machine shows all of them to have ended. */
const endedHoldersOf = Effect.fnUntraced(function* (id: string) {
  const { holders } = yield* Effect.promise(() => import("./holders.ts"))
  const sessions = (yield* holders.serve({ id })).tasks[0]?.sessions ?? []
  const isOver = sessions.length > 0 && (yield* joined(TaskTranscripts, ({ haveEnded }) => haveEnded(sessions), false))
  return isOver ? sessions : undefined
})

/** Tries a claim, and once more if it is refused for a holder whose session has ended. */
const orTakingOver = <A, E extends Problem, R>(
  attempt: (ended: Ended) => Effect.Effect<A, E, R>,
  id: string | undefined,
) =>
  Effect.catchAll(attempt(undefined), (refusal) =>
    Effect.gen(function* () {
      const isHeld = id !== undefined && refusal._tag === Claimed.code
      const ended = isHeld ? yield* Effect.orElseSucceed(endedHoldersOf(id), () => undefined) : undefined
      return yield* ended ? attempt(ended) : Effect.fail(refusal)
    }),
  )

export const claim = operationWithLocalStep({
  path: "task claim",
  description: "take a task under a lease, or renew your own; of several who race, exactly one wins",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  asksRemote: true,
  coreTool: ["id", "next", "label"],
  input: Schema.Struct({
    ...Claiming.fields,
    ended: marked("report", optional(Strings, "sessions that the caller's machine shows to have ended")),
  }),
  cli: { positionals: ["id"], short },
  output: Schema.Struct({
    ...TaskView.fields,
    ...handoverField,
    memory: Schema.optional(Schema.Array(Remembered)),
    memory_left_out: Schema.optional(Strings),
  }),
  errors: [
    ...guardErrors,
    BadUsage,
    WrongState,
    Blocked,
    OpenChildren,
    Deferred,
    NotEligible,
    NothingReady,
    ...remoteErrors,
  ],
  local: {
    args: Claiming,
    run: (args, send) => orTakingOver((ended) => send({ ...args, ...(ended && { ended }) }), args.id),
  },
  run: Effect.fnUntraced(function* ({ ended, ...input }) {
    if (input.next === (input.id !== undefined))
      return yield* new BadUsage({ message: "give either a task's id or --next" })
    if (!input.next && input.label.length > 0) return yield* new BadUsage({ message: "--label goes with --next" })
    const leaseMs = input.lease === undefined ? undefined : yield* parseLifetime("--lease", input.lease)
    // No process can be seen from an agent's sandbox, so the relay outside looks for it.
    const view = yield* (yield* Caller).via === "sandbox"
      ? orTakingOver((seen) => take({ input, leaseMs, ended: seen }), input.id)
      : take({ input, leaseMs, ended })
    const { entries = [], notices = [] } =
      (yield* joined(TaskMemory, ({ about }) => about(view.title), undefined)) ?? {}
    return {
      ...view,
      ...(entries.length > 0 && { memory: entries }),
      ...(notices.length > 0 && { memory_left_out: notices }),
    }
  }),
  render: (task, style, { as }) => [
    ...detailLines(style, task),
    ...section(style, "Memory", [...(task.memory?.map(({ text }) => text) ?? []), ...(task.memory_left_out ?? [])]),
    "",
    style.next(nextStep(task, as)),
  ],
})

export const release = operation({
  ...changesTask,
  path: "task release",
  description: "give up a claim, keeping ticks and workspace; workspace release removes the worktree",
  coreTool: ["id", "message"],
  input: Schema.Struct({ id, ...overridable }),
  cli: { positionals: ["id"], short },
  errors: [...guardErrors, WrongState],
  run: Effect.fnUntraced(function* (input) {
    const machine = yield* reading({}, () => query(({ project }) => machineIn(project.id)))
    const sharing = machine === undefined ? undefined : yield* loadSharing
    return yield* changeTask(requestFor("release", input, "id"), function* (task, by) {
      const isElsewhere = sharing !== undefined && (yield* sharing.isHeldElsewhere(task, machine ?? ""))
      return yield* Lifecycle.release(task, by, isElsewhere)
    })
  }),
  render: briefly("released"),
})
