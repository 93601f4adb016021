// What one task and its issue take from each other.

import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { command, type Problem } from "../../contract/mod.ts"
import { keysOf, REDACTED, withoutSecrets } from "../../platform/mod.ts"
import { GitHubDenied, type GitHubRejected, HoldsSecret, NotBound } from "../errors.ts"
import type { IssueFields } from "../rules/task.ts"
import { bindingOf, type Issue, type IssueRef, type Issues, parseBinding } from "./github.ts"
import { labelsLacking, type Side, sameLabels, tidied } from "./merge.ts"
import type { SyncEntry } from "./report.ts"
import * as Steps from "./steps.ts"

export interface Session {
  readonly issues: Issues
  readonly request: { readonly as?: string; readonly message?: string }
  /** Present in a dry run, with the tasks that it would have closed so far. */
  readonly dryRun: Array<string> | undefined
  /** Where the issues of bound tasks turned out to be, in lower case. A dry run does not tell the store. */
  readonly reached: Set<string>
}

export const entryFor = (id: string | null, issue: string | null, outcome: SyncEntry["outcome"]): SyncEntry => ({
  id,
  issue,
  outcome,
  pulled: [],
  pushed: [],
  divergence: [],
  error: null,
})

/** A task has its issue's text redacted. Sent back, that would take from the issue what may be no secret at all. */
const keepRedacted = Effect.fnUntraced(function* (id: string, issue: IssueFields, push: Partial<IssueFields>) {
  const safe = yield* withoutSecrets(issue)
  const field = (["title", "body"] as const).find(
    (each) => push[each]?.includes(REDACTED) && safe[each] !== issue[each],
  )
  if (field === undefined) return
  return yield* new HoldsSecret({
    message: `the ${field} of ${id}'s issue seems to hold a secret, which the task has as ${REDACTED}, so it was not overwritten; edit it on GitHub`,
    hint: command`task show ${id}`,
  })
})

export const refOf = (issue: Issue) => Struct.pick(issue, "repo", "number")

/** The errors that are about one task or its issue, and say nothing of the next. */
const OWN_ERRORS = [
  "issue_not_found",
  "github_rejected",
  "not_bound",
  "already_bound",
  "holds_secret",
  "cycle",
  "usage",
]

export const failingAlone = <E extends Problem, R>(
  { id, binding }: Steps.Paired,
  work: Effect.Effect<SyncEntry, E, R>,
) =>
  Effect.catchIf(
    work,
    (error) => OWN_ERRORS.includes(error._tag) || (error instanceof GitHubDenied && error.detail !== undefined),
    ({ message }) => Effect.succeed<SyncEntry>({ ...entryFor(id, binding, "failed"), error: message }),
  )

interface Sent {
  /** The fields that were sent, as the issue has them now. */
  readonly taken: Partial<IssueFields>
  readonly rejection?: GitHubRejected
}

const NOTHING_SENT: Sent = { taken: {} }

/** One bad field makes GitHub reject them all, so then each goes alone. */
const send = Effect.fnUntraced(function* (issues: Issues, ref: IssueRef, push: Partial<IssueFields>) {
  const attempt = (fields: Partial<IssueFields>) =>
    issues.update(ref, fields).pipe(
      Effect.map((issue): Sent => ({ taken: Struct.pick(tidied(issue), ...keysOf(fields)) })),
      Effect.catchTag("github_rejected", (rejection) => Effect.succeed<Sent>({ taken: {}, rejection })),
    )
  const together = yield* attempt(push)
  if (!together.rejection || keysOf(push).length === 1) return together
  return yield* Effect.reduce(keysOf(push), NOTHING_SENT, (before, field) =>
    Effect.map(attempt(Struct.pick(push, field)), (sent) => ({
      ...before,
      ...sent,
      taken: { ...before.taken, ...sent.taken },
    })),
  )
})

/** Sends what an issue lacks, and says what GitHub really took. */
const pushTo = Effect.fnUntraced(function* (
  { issues, request }: Session,
  id: string,
  ref: IssueRef,
  before: IssueFields,
  push: Partial<IssueFields>,
) {
  const { taken, rejection } = yield* send(issues, ref, push)
  // GitHub answers 200 to labels from someone who may not set them, and leaves them as they were.
  const { labels: wanted = [] } = push
  const { labels: kept = wanted } = taken
  const dropped = [...labelsLacking(wanted, kept), ...labelsLacking(kept, wanted)]
  // Only the pushed fields: a change that someone made to another meanwhile is still to be pulled.
  const synced = { ...before, ...taken, ...(dropped.length > 0 && { labels_here: wanted }) }
  yield* Steps.record.serve({ id, ref, synced, is_new: false, ...request })
  if (rejection) return yield* rejection
  return {
    pushed: keysOf(taken).filter((field) => field !== "labels" || !sameLabels(kept, before.labels)),
    error:
      dropped.length > 0
        ? `GitHub ignored the change of labels (${dropped.join(", ")}), which needs push access`
        : null,
  }
})

/** No transaction is open while GitHub is asked, so the task is read anew, and the copy is updated only after a push. */
export const exchange = Effect.fnUntraced(function* (session: Session, { id, binding }: Steps.Paired, prefer?: Side) {
  const { issues, request, dryRun } = session
  const bound = parseBinding(binding ?? "")
  if (!bound)
    return yield* new NotBound({ message: `${id} is bound to no issue`, hint: command`task sync --push ${id}` })
  const issue = yield* issues.get(bound)
  const [ref, fields] = [refOf(issue), tidied(issue)]
  const hasMoved = bindingOf(ref) !== binding
  session.reached.add(bindingOf(ref).toLowerCase())
  const { push, divergence, closed, ...settled } = yield* Steps.settle.serve({
    id,
    ref: bound,
    ...(hasMoved && { moved_to: ref }),
    fields,
    comments: issue.comments > 0 ? yield* issues.comments(ref) : [],
    prefer,
    rehearsal: dryRun,
    ...request,
  })
  if (closed) dryRun?.push(id)
  yield* keepRedacted(id, fields, push)
  const { pushed, error } =
    keysOf(push).length > 0 && !dryRun
      ? yield* pushTo(session, id, ref, fields, push)
      : { pushed: keysOf(push), error: null }
  const pulled = [...(hasMoved ? ["binding"] : []), ...settled.pulled]
  const outcome = divergence.length > 0 ? "diverged" : pulled.length + pushed.length > 0 ? "updated" : "unchanged"
  return { ...entryFor(id, bindingOf(ref), outcome), pulled, pushed, divergence, error }
})
