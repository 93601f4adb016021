import * as Either from "effect/Either"
import type { Problem } from "../../contract/mod.ts"
import { keysOf } from "../../platform/mod.ts"
import type { Acting, Decision } from "../rules/acting.ts"
import type { Change } from "../rules/event.ts"
import { cancel, closing, complete, type Obstacles, reopening } from "../rules/lifecycle.ts"
import type { Disagreement, IssueFields, Task } from "../rules/task.ts"
import { commandsOf } from "../rules/verification.ts"
import type { Comment } from "./github.ts"
import { disagreementOn, issueFieldsOf, labelsLacking, mergeIssue, type Side, sameLabels } from "./merge.ts"

// A task's body may be longer than GitHub allows. Its issue then has the start, and the rest stays here.

const LONGEST_BODY = 65_536
/** Leaves room for the notice and a marker. */
const SENT = 65_000
const NOTICE = "\n\n_The rest is too long for GitHub, and is kept in Orlop._"

const headOf = (body: string): string => body.slice(0, SENT).replace(/[\ud800-\udbff]$/, "")

/** The body as an issue can hold it, beside `reserved` more characters. */
export const fitted = (body: string, reserved = 0): string =>
  Array.from(body).length + reserved > LONGEST_BODY ? headOf(body) + NOTICE : body

/** What was made of a cut copy on GitHub, with the part that was never sent put back. */
const withRest = (edited: string, whole: string): string => {
  const rest = whole.slice(headOf(whole).length)
  return edited.includes(NOTICE) ? edited.replace(NOTICE, () => rest) : `${edited}\n\n${rest}`
}

interface Situation {
  readonly task: Task
  readonly obstacles: Obstacles
  readonly remote: IssueFields
  /** The comments that are not notes yet. */
  readonly comments: ReadonlyArray<Comment>
  readonly needsReview: boolean
  readonly prefer: Side | undefined
}

interface Reconciled {
  readonly changes: ReadonlyArray<Change>
  readonly pulled: ReadonlyArray<string>
  readonly push: Partial<IssueFields>
  readonly divergence: ReadonlyArray<Disagreement>
}

const noteOf = ({ author, text }: Comment) => `${author} wrote:\n${text}`

/** The comments that are not notes yet. One that a transfer gave a new id is known by its text. */
export const unnoted = (
  comments: ReadonlyArray<Comment>,
  notes: ReadonlyArray<Pick<Change, "comment" | "text">>,
): ReadonlyArray<Comment> => {
  const [present, noted] = [new Set(comments.map(({ id }) => id)), new Set(notes.map(({ comment }) => comment))]
  const gone = new Set(
    notes.flatMap(({ comment, text }) => (comment === undefined || present.has(comment) ? [] : text)),
  )
  return comments.filter((comment) => !noted.has(comment.id) && !gone.has(noteOf(comment)))
}

/** What the workflow has against closing a task as its issue was closed. A sync runs no verify command. */
const objectionsTo = (
  state: IssueFields["state"] | undefined,
  { task, obstacles, needsReview }: Situation,
  by: Acting,
): ReadonlyArray<string> => {
  if (state === undefined || state === "open") return []
  const unverified = state === "done" ? commandsOf(task).map(({ index }) => `criterion ${index}: not verified`) : []
  const decision: Decision<Problem> =
    state === "done"
      ? complete(task, obstacles, by, needsReview)
      : cancel(task, obstacles, { ...by, reason: "closed" }, null)
  return [...(Either.isLeft(decision) ? (decision.left.missing ?? []) : []), ...unverified]
}

/** A task as far as its issue can hold it, and the way back from that to the task, which loses nothing that was left out. */
const viewOf = ({ task, remote, prefer }: Situation) => {
  const { synced } = task
  const whole = issueFieldsOf(task)
  // A body that GitHub already holds fits, however long it is.
  const body = [synced?.body, remote.body].includes(whole.body) ? whole.body : fitted(whole.body)
  const taken = prefer !== "local" && sameLabels(whole.labels, synced?.labels_here) ? synced?.labels : undefined
  const labels = taken && [
    ...labelsLacking(whole.labels, labelsLacking(taken, remote.labels)),
    ...labelsLacking(remote.labels, [...taken, ...whole.labels]),
  ]
  return {
    local: { ...whole, body, labels: taken ?? whole.labels },
    synced: labels && !sameLabels(labels, remote.labels) ? { ...remote, labels_here: labels } : remote,
    restored: (pull: Partial<IssueFields>): Partial<IssueFields> => ({
      ...pull,
      ...(pull.body !== undefined && body !== whole.body && { body: withRest(pull.body, whole.body) }),
      ...(pull.labels && labels && { labels }),
    }),
  }
}

/** Decides what one task takes from its issue and gives to it. A divergence leaves both alone, unless a side is preferred. */
export const reconcile = (situation: Situation, by: Acting): Reconciled => {
  const { task, remote, comments, prefer } = situation
  const { local, synced, restored } = viewOf(situation)
  const contested = mergeIssue(local, remote, task.synced).disagreements
  const merge = mergeIssue(local, remote, task.synced, prefer)
  const objections = objectionsTo(merge.pull.state, situation, by)
  if (prefer === undefined && (contested.length > 0 || objections.length > 0)) {
    const refused = { ...disagreementOn("state", local, remote), local: `${local.state} (${objections.join("; ")})` }
    const divergence = [...contested, ...(objections.length > 0 ? [refused] : [])]
    return { changes: [{ type: "diverged", set: { divergence } }], pulled: [], push: {}, divergence }
  }

  const keepsState = prefer === "local" && objections.length > 0
  const { state: remoteState, ...content } = restored(merge.pull)
  const state = keepsState ? undefined : remoteState
  const overridden = [...contested.map(({ field }) => `${field}: changed on both sides`), ...objections]
  const forced = prefer === "remote" && overridden.length > 0 ? { overridden } : {}
  const reason = by.reason ?? (prefer === undefined ? undefined : `took the ${prefer} side of ${task.binding}`)
  const transition =
    state === undefined ? [] : [state === "open" ? reopening(task) : closing(state, by.now, { superseded_by: null })]
  const untrusted = task.untrusted || "title" in content || "body" in content
  return {
    changes: [
      {
        type: task.divergence.length > 0 || overridden.length > 0 ? "resolved" : "edited",
        set: { ...content, untrusted, synced, divergence: [] },
        reason,
        ...forced,
      },
      ...transition.map((change) => ({ ...change, reason: reason ?? `${task.binding} is ${state}`, ...forced })),
      ...comments.map((comment): Change => ({ type: "noted", set: {}, text: noteOf(comment), comment: comment.id })),
    ],
    pulled: [
      ...keysOf(content),
      ...(state === undefined ? [] : ["state"]),
      ...(comments.length > 0 ? ["comments"] : []),
    ],
    push: keepsState ? { ...merge.push, state: local.state } : merge.push,
    divergence: [],
  }
}
