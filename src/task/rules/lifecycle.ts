import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import { counted, isoTime } from "../../platform/mod.ts"
import {
  Blocked,
  type Claimed,
  Deferred,
  NotEligible,
  OpenChildren,
  type ReasonRequired,
  ReviewRequired,
  UncheckedCriteria,
  WrongState,
} from "../errors.ts"
import { type Acting, claimedBy, type Decision, heldByAnother, noChange, requireReason, unless } from "./acting.ts"
import type { Change, Patch } from "./event.ts"
import {
  branchOf,
  DEFAULT_LEASE_MS,
  INDEFINITELY,
  isClosed,
  isDeferred,
  isStale,
  type Status,
  type Task,
} from "./task.ts"

interface Obstacle {
  readonly id: string
  readonly status: Status
  /** The ancestor that the dependency is inherited from. */
  readonly through?: string
  /** The caller could claim it now. */
  readonly claimable: boolean
}

/** What a task waits for. */
export interface Obstacles {
  readonly blockers: ReadonlyArray<Obstacle>
  readonly children: ReadonlyArray<Obstacle>
}

const describeObstacle = ({ id, status, through }: Obstacle) =>
  `${id} (${status}${through === undefined ? "" : `, through ${through}`})`

const wayTo = (obstacles: ReadonlyArray<Obstacle>, by: Acting): string => {
  const ready = obstacles.find(({ claimable }) => claimable)
  return ready ? command`task claim ${ready.id} ${by.as}` : command`task show ${obstacles[0]?.id} ${by.as}`
}

const blocked = ({ id }: Task, { blockers }: Obstacles, by: Acting) =>
  blockers.length > 0 &&
  new Blocked({
    task: id,
    blockers: blockers.map((blocker) => blocker.id),
    message: `${id} waits for ${counted(blockers.length, "unfinished task")}`,
    missing: blockers.map((blocker) => `blocker ${describeObstacle(blocker)}`),
    hint: wayTo(blockers, by),
  })

const openChildren = ({ id }: Task, { children }: Obstacles, by: Acting, hint?: string) =>
  children.length > 0 &&
  new OpenChildren({
    task: id,
    children: children.map((child) => child.id),
    message: `${id} has ${counted(children.length, "unfinished child", "unfinished children")}`,
    missing: children.map((child) => `child ${describeObstacle(child)}`),
    hint: hint ?? wayTo(children, by),
  })

const unchecked = ({ id, criteria }: Task, by: Acting) => {
  const unmet = criteria.filter(({ checked, verify }) => !checked && verify === null)
  return (
    unmet.length > 0 &&
    new UncheckedCriteria({
      task: id,
      criteria: unmet.map(({ index }) => index),
      message: `${id} has ${counted(unmet.length, "unchecked criterion", "unchecked criteria")}; tick each only once it is true`,
      missing: unmet.map(({ index, text }) => `criterion ${index}: ${text}`),
      hint: command`task check ${id} ${unmet.map(({ index }) => index)} ${by.as}`,
    })
  )
}

const wayOn = ({ id, status }: Task, by: Acting): string =>
  ({
    open: command`task claim ${id} ${by.as}`,
    in_progress: command`task release ${id} ${by.as}`,
    in_review: command`task review ${id} --reject -m "more to do" ${by.as}`,
    done: command`task reopen ${id} -m "more to do" ${by.as}`,
    cancelled: command`task reopen ${id} -m "more to do" ${by.as}`,
  })[status]

export const wrongState = (
  task: Task,
  by: Acting,
  verb: string,
  allowed: ReadonlyArray<Status>,
  hint = wayOn(task, by),
) =>
  Either.left(
    new WrongState({
      task: task.id,
      status: task.status,
      message: `cannot ${verb} ${task.id}: it is ${task.status}`,
      missing: [`status: ${task.id} is ${task.status}, and must be ${allowed.join(" or ")}`],
      hint,
    }),
  )

export const UNFINISHED: ReadonlyArray<Status> = ["open", "in_progress", "in_review"]

const moveTo = (status: Status, set: Patch = {}): Change => ({
  type: "transitioned",
  set: { status, claim: null, ...set },
})

export const closing = (status: "done" | "cancelled", now: number, set: Patch = {}): Change =>
  moveTo(status, { closed_at: isoTime(now), ...set })

export const reopening = (task: Task): Change =>
  moveTo("open", {
    closed_at: null,
    superseded_by: null,
    review: null,
    criteria: task.criteria.map((criterion) => ({ ...criterion, checked: false })),
  })

export const deferralOf = (until: string): string => (until === INDEFINITELY ? "indefinitely" : `until ${until}`)

/** Why an actor may not take a task. A holder who let the lease run out has given up the assignment too. */
export const ineligibility = (
  { assignee, needs, claim }: Pick<Task, "assignee" | "needs" | "claim">,
  by: Acting,
  capabilities: ReadonlyArray<string>,
): ReadonlyArray<string> =>
  by.named
    ? [
        ...(assignee === null || assignee === by.actor || assignee === claim?.actor ? [] : [`assignee: ${assignee}`]),
        ...needs.filter((need) => !capabilities.includes(need)).map((need) => `capability: ${need}`),
      ]
    : []

interface ClaimRequest {
  readonly leaseMs: number | undefined
  readonly capabilities: ReadonlyArray<string>
  /** Every session behind the claim has ended, so that it is as good as expired. */
  readonly isAbandoned?: boolean
  /** The claim was made in another clone, so an actor of the same name here is not its holder. */
  readonly isElsewhere?: boolean
}

export const claim = (task: Task, obstacles: Obstacles, by: Acting, request: ClaimRequest) => {
  const { leaseMs, capabilities, isAbandoned = false, isElsewhere = false } = request
  if (isClosed(task) || task.status === "in_review") {
    return wrongState(task, by, "claim", ["open", "in_progress"])
  }
  const lease = (ms: number): Patch => ({
    claim: { actor: by.actor, expires_at: isoTime(by.now + ms) },
    lease_ms: ms,
  })
  const isLive = task.claim !== null && !isStale(task, by.now) && !isAbandoned
  // Two callers who share a name may be two agents, so neither is taken for the holder of a live claim.
  if (task.claim?.actor === by.actor && !isElsewhere && !(by.shared && isLive)) {
    return unless([], by, [{ type: "lease_renewed", set: lease(leaseMs ?? task.lease_ms) }])
  }
  const lacking = ineligibility(task, by, capabilities)
  return unless(
    [
      isLive && claimedBy(task.id, task.claim, by, isElsewhere),
      blocked(task, obstacles, by),
      openChildren(task, obstacles, by),
      task.defer_until !== null &&
        isDeferred(task, by.now) &&
        new Deferred({
          task: task.id,
          until: task.defer_until,
          message: `${task.id} is deferred ${deferralOf(task.defer_until)}`,
          missing: [`deferred ${deferralOf(task.defer_until)}`],
          hint: command`task edit ${task.id} --defer none ${by.as}`,
        }),
      lacking.length > 0 &&
        new NotEligible({
          task: task.id,
          actor: by.actor,
          message: `${by.actor} is not eligible for ${task.id}`,
          missing: lacking,
          hint: command`task claim --next ${by.as}`,
        }),
    ],
    by,
    [
      {
        type: task.claim === null ? "transitioned" : "claim_taken",
        ...(isAbandoned && { reason: by.reason ?? "its holder's session had ended" }),
        set: {
          status: "in_progress",
          ...lease(leaseMs ?? DEFAULT_LEASE_MS),
          review: null,
          branch: branchOf(task),
          started_at: task.started_at ?? isoTime(by.now),
        },
      },
    ],
  )
}

export const release = (
  task: Task,
  by: Acting,
  isElsewhere = false,
): Decision<WrongState | Claimed | ReasonRequired> => {
  if (task.status === "open") return noChange
  if (task.status !== "in_progress") return wrongState(task, by, "release", ["in_progress"])
  return unless([heldByAnother(task, by, isElsewhere)], by, [moveTo("open")])
}

/** What `review` and `done` both ask of a task, verify commands aside. */
const unfinishedBusiness = (task: Task, obstacles: Obstacles, by: Acting) =>
  [
    heldByAnother(task, by),
    blocked(task, obstacles, by),
    openChildren(task, obstacles, by),
    unchecked(task, by),
  ] as const

export const submit = (task: Task, obstacles: Obstacles, by: Acting, reviewer: string | undefined) => {
  if (task.status === "in_review" && task.review !== null) {
    return unless([], by, [
      { type: "edited", set: { review: { ...task.review, reviewer: reviewer ?? task.review.reviewer } } },
    ])
  }
  if (task.claim === null) return wrongState(task, by, "review", ["in_progress"])
  return unless(unfinishedBusiness(task, obstacles, by), by, [
    moveTo("in_review", { review: { author: task.claim.actor, reviewer: reviewer ?? null } }),
  ])
}

export const reject = (task: Task, by: Acting): Decision<WrongState | ReasonRequired> => {
  if (task.status === "open" && task.review !== null) return noChange
  if (task.status !== "in_review") {
    const hint = task.status === "in_progress" ? command`task review ${task.id} ${by.as}` : wayOn(task, by)
    return wrongState(task, by, "reject", ["in_review"], hint)
  }
  return Either.flatMap(requireReason(by, `rejecting ${task.id}`, "what must change"), () =>
    unless([], by, [moveTo("open")]),
  )
}

const unreviewed = (task: Task, by: Acting) =>
  (task.status !== "in_review" || task.review?.author === by.actor) &&
  new ReviewRequired({
    message: `${task.id} must be reviewed, and then closed by someone other than its author`,
    missing: [`a second actor to review the work of ${task.review?.author ?? task.claim?.actor ?? by.actor}`],
    hint: task.status === "open" ? wayOn(task, by) : command`task review ${task.id} ${by.as}`,
  })

export const complete = (task: Task, obstacles: Obstacles, by: Acting, needsReview: boolean) => {
  if (task.status === "done") return noChange
  if (task.status === "cancelled") return wrongState(task, by, "complete", UNFINISHED)
  return unless([...unfinishedBusiness(task, obstacles, by), needsReview && unreviewed(task, by)], by, [
    closing("done", by.now),
  ])
}

export const cancel = (task: Task, obstacles: Obstacles, by: Acting, successor: string | null) =>
  Either.gen(function* () {
    if (task.status === "cancelled" && (successor === null || successor === task.superseded_by)) return []
    if (isClosed(task)) return yield* wrongState(task, by, "cancel", UNFINISHED)
    const reason =
      successor === null
        ? yield* requireReason(by, `cancelling ${task.id}`, "no longer needed")
        : (by.reason ?? `superseded by ${successor}`)
    const cascade = command`task ${by.words} --cascade`
    return yield* unless([heldByAnother(task, by), openChildren(task, obstacles, by, cascade)], by, [
      { ...closing("cancelled", by.now, { superseded_by: successor }), reason },
    ])
  })

export const reopen = (task: Task, by: Acting): Decision<WrongState | ReasonRequired> => {
  if (task.status === "open") return noChange
  if (!isClosed(task)) return wrongState(task, by, "reopen", ["done", "cancelled"])
  return Either.flatMap(requireReason(by, `reopening ${task.id}`, "more to do"), () =>
    unless([], by, [reopening(task)]),
  )
}
