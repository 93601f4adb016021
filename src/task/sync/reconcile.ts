import * as Either from "effect/Either"
import type { Problem } from "../../contract/mod.ts"
import { keysOf } from "../../contract/mod.ts"
import type { Change } from "../event.ts"
import type { Acting, Decision } from "../rules/acting.ts"
import { cancel, closing, complete, type Obstacles, reopening } from "../rules/lifecycle.ts"
import { commandsOf } from "../rules/verification.ts"
import type { Disagreement, IssueFields, Task } from "../task.ts"
import type { Comment } from "./github.ts"
import { disagreementOn, issueFieldsOf, mergeIssue, type Side } from "./merge.ts"

export interface Situation {
  readonly task: Task
  readonly obstacles: Obstacles
  readonly remote: IssueFields
  /** The comments that are not notes yet. */
  readonly comments: ReadonlyArray<Comment>
  readonly needsReview: boolean
  readonly prefer: Side | undefined
}

export interface Reconciled {
  readonly changes: ReadonlyArray<Change>
  readonly pulled: ReadonlyArray<string>
  readonly push: Partial<IssueFields>
  readonly divergence: ReadonlyArray<Disagreement>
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

/** Decides what one task takes from its issue and gives to it. A divergence leaves both alone, unless a side is preferred. */
export const reconcile = (situation: Situation, by: Acting): Reconciled => {
  const { task, remote, comments, prefer } = situation
  const local = issueFieldsOf(task)
  const contested = mergeIssue(local, remote, task.synced).disagreements
  const merge = mergeIssue(local, remote, task.synced, prefer)
  const objections = objectionsTo(merge.pull.state, situation, by)
  if (prefer === undefined && (contested.length > 0 || objections.length > 0)) {
    const refused = { ...disagreementOn("state", local, remote), local: `${local.state} (${objections.join("; ")})` }
    const divergence = [...contested, ...(objections.length > 0 ? [refused] : [])]
    return { changes: [{ type: "diverged", set: { divergence } }], pulled: [], push: {}, divergence }
  }

  const keepsState = prefer === "local" && objections.length > 0
  const { state: remoteState, ...content } = merge.pull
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
        set: { ...content, untrusted, synced: remote, divergence: [] },
        reason,
        ...forced,
      },
      ...transition.map((change) => ({ ...change, reason: reason ?? `${task.binding} is ${state}`, ...forced })),
      ...comments.map(
        ({ id, author, text }): Change => ({ type: "noted", set: {}, text: `${author} wrote:\n${text}`, comment: id }),
      ),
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
