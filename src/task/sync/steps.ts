// The store's share of a sync. GitHub is asked on the caller's machine, and these run wherever the tasks are.

import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { command, operation, wholeNumber } from "../../contract/mod.ts"
import { isoTime, loadRedactor, redactValue, StringOrNull, Strings } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { AlreadyBound, Cycle, lookupErrors } from "../errors.ts"
import { as, id, message } from "../operations/shared.ts"
import { withCriteria } from "../rules/criteria.ts"
import { eventsFor } from "../rules/event.ts"
import { Name, Prose } from "../rules/fields.ts"
import { type Graph, waitsOn } from "../rules/graph.ts"
import { blankTask, Disagreement, IssueFields, isClosed, Synced } from "../rules/task.ts"
import { definitionOfDone, requireReview } from "../settings.ts"
import { forgottenTest } from "../storage/forgetting.ts"
import { upstreamOf } from "../storage/graph.ts"
import { amend, append, commit, loadEvents } from "../storage/journal.ts"
import { uidsOfAdopted } from "../storage/origins.ts"
import { allocateIds, byId, getTask, taskBoundTo, tasksWith } from "../storage/tasks.ts"
import { query, reading, TaskTransaction, writing, writingOrPreviewing } from "../storage/transaction.ts"
import { obstaclesOf } from "../storage/views.ts"
import { bindingOf, isRepo } from "./github.ts"
import { issueFieldsOf, markerOf, tidied } from "./merge.ts"
import { reconcile, unnoted } from "./reconcile.ts"

const step = {
  isStep: true,
  bulk: true,
  effect: "writes",
  access: { reach: "project" },
  errors: lookupErrors,
  render: () => "",
} as const
const source = "sync"

const Ref = Schema.Struct({ repo: Name.pipe(Schema.filter(isRepo)), number: wholeNumber(1) })
const Fields = Schema.Struct({ ...IssueFields.fields, title: Prose, body: Prose, labels: Schema.Array(Name) })
const Paired = Schema.Struct({ id: Schema.String, binding: StringOrNull })
export type Paired = typeof Paired.Type

/** Blockers and children first, so that issues closed together close their tasks together. */
const inClosingOrder = (graph: Graph, ids: ReadonlyArray<string>): ReadonlyArray<string> => {
  const ordered = new Set<string>()
  for (const pending = ids.toReversed(); pending.length > 0; ) {
    const waiting = waitsOn(graph, pending.at(-1) ?? "").filter((id) => !ordered.has(id))
    if (waiting.length > 0) pending.push(...waiting)
    else ordered.add(pending.pop() ?? "")
  }
  return [...ordered]
}

export const survey = operation({
  ...step,
  path: "task sync survey",
  description: "list the bound tasks in the order to sync them in, and what an issue for each named task would say",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ ids: Schema.Array(Name) }),
  output: Schema.Struct({
    bound: Schema.Array(Paired),
    named: Schema.Array(Schema.Struct({ ...Paired.fields, fields: IssueFields, marker: Schema.String })),
  }),
  run: ({ ids }) =>
    reading({}, function* () {
      const { project } = yield* TaskTransaction
      const [bound, named] = [byId(yield* tasksWith("binding")), byId(yield* Effect.forEach(ids, getTask))]
      const ordered = inClosingOrder(yield* upstreamOf(bound.keys()), [...bound.keys()])
      return {
        bound: ordered.flatMap((each) => bound.get(each) ?? []).map(({ id, binding }) => ({ id, binding })),
        named: Array.from(named.values(), (task) => ({
          id: task.id,
          binding: task.binding,
          fields: issueFieldsOf(task),
          marker: markerOf(project.id, task),
        })),
      }
    }),
})

/** Binds a task to the place that its issue has moved to. */
const following = (id: string, binding: string) =>
  Effect.flatMap(taskBoundTo(binding), (holder) =>
    holder && holder.id !== id
      ? new AlreadyBound({
          message: `the issue of ${id} has moved to ${binding}, which ${holder.id} is bound to; unbind one of them`,
          missing: [`binding: ${holder.id} and ${binding}`],
          hint: command`task unbind ${holder.id}`,
        })
      : Effect.succeed({ type: "attached", set: { binding }, reason: "the issue has moved" } as const),
  )

export const settle = operation({
  ...step,
  path: "task sync settle",
  description: "give a task what changed in its issue, and say what the issue lacks",
  input: Schema.Struct({
    ...{ id, ref: Ref, fields: Fields, as, message },
    /** Where the issue is now, if it has moved. */
    moved_to: Schema.optional(Ref),
    comments: Schema.Array(Schema.Struct({ id: Name, author: Name, text: Prose })),
    prefer: Schema.optional(Schema.Literal("local", "remote")),
    /** Makes this a dry run. It lists the tasks that the dry run would have closed so far, which the store does not know. */
    rehearsal: Schema.optional(Schema.Array(Name)),
  }),
  output: Schema.Struct({
    pulled: Strings,
    push: Schema.partialWith(IssueFields, { exact: true }),
    divergence: Schema.Array(Disagreement),
    closed: Schema.Boolean,
  }),
  errors: [...lookupErrors, Cycle, AlreadyBound],
  run: Effect.fnUntraced(function* ({ id, ref, moved_to, fields, prefer, rehearsal, ...given }) {
    const needsReview = yield* (yield* Settings).get(requireReview)
    const redact = yield* loadRedactor
    const settling = query(function* ({ by }) {
      const task = yield* getTask(id)
      if (task.binding !== bindingOf(ref)) return { pulled: [], push: {}, divergence: [], closed: false }
      const move = moved_to ? [yield* following(task.id, bindingOf(moved_to))] : []
      const notes = (yield* loadEvents({ tasks: [task.id], type: "noted" })).map(({ data }) => data)
      const comments = unnoted(given.comments, redactValue(notes, redact))
      const obstacles = Record.map(yield* obstaclesOf(task), (all) =>
        all.filter((each) => !rehearsal?.includes(each.id)),
      )
      const { changes, ...outcome } = reconcile(
        // The issue arrives redacted, and a task from an earlier release may not be.
        { task: redactValue(task, redact), obstacles, remote: fields, comments, needsReview, prefer },
        by,
      )
      return { ...outcome, closed: isClosed((yield* commit(task, [...move, ...changes])).task) }
    })
    return yield* writingOrPreviewing(
      rehearsal !== undefined,
      { as: given.as, message: given.message, source },
      settling,
    )
  }),
})

export const record = operation({
  ...step,
  path: "task sync record",
  description: "save what an issue holds after it was written to, and bind the task to it if it was made for that",
  input: Schema.Struct({
    id,
    ref: Ref,
    synced: Schema.NullOr(Schema.Struct({ ...Synced.fields, ...Fields.fields })),
    is_new: Schema.Boolean,
    as,
    message,
  }),
  output: Schema.Struct({}),
  run: ({ id, ref, synced, is_new, ...request }) =>
    writing({ ...request, source }, function* () {
      const [task, binding] = [yield* getTask(id), bindingOf(ref)]
      if (task.binding === (is_new ? null : binding))
        yield* amend(task, [
          is_new
            ? { type: "attached", set: { binding, synced } }
            : { type: "edited", set: { synced: synced && { ...task.synced, ...synced } } },
        ])
      return {}
    }),
})

export const adopt = operation({
  ...step,
  path: "task sync adopt",
  description: "make a task of each issue that has none",
  input: Schema.Struct({
    issues: Schema.Array(Schema.Struct({ ref: Ref, fields: Fields })),
    dry_run: Schema.Boolean,
    as,
  }),
  output: Schema.Struct({ adopted: Schema.Array(Paired) }),
  run: Effect.fnUntraced(function* ({ issues, dry_run, as }) {
    const doneCriteria = (yield* (yield* Settings).get(definitionOfDone)).map((text) => ({ text, verify: null }))
    const adopting = query(function* ({ project, by }) {
      const adopted: Array<Paired> = []
      const isForgotten = yield* forgottenTest
      for (const { ref, fields } of issues) {
        const binding = bindingOf(ref)
        const isOurs = fields.body.includes(`<!-- orlop:${project.id}/`)
        if (isOurs || isForgotten({ binding }) || (yield* taskBoundTo(binding))) continue
        const [id = ""] = yield* allocateIds(1)
        const blank = blankTask(id, isoTime(by.now))
        const synced = tidied(fields)
        const { title, body, labels } = synced
        const set = { title, body, labels, binding, synced, untrusted: true, ...withCriteria(blank, doneCriteria) }
        const events = eventsFor(blank, [{ type: "created", set }], by)
        const uids = yield* uidsOfAdopted(id, binding)
        yield* Effect.catchTag(append(events, { loaded: [], uids }), "cycle", Effect.die)
        adopted.push({ id, binding })
      }
      return { adopted }
    })
    return yield* writingOrPreviewing(dry_run, { as, source }, adopting)
  }),
})
