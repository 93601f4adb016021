import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { isoNow, type Redact, unique } from "../../platform/mod.ts"
import { findValue, Ids, insertAll, type Query, query, replacing } from "../../store/mod.ts"
import {
  InboxItemClaimed,
  InboxItemNotFound,
  InboxItemSettled,
  LinkNotApplied,
  NothingToApply,
  PlanNotFound,
} from "../errors.ts"
import { redactJson } from "../operations/redaction.ts"
import { digest } from "../rules/keys.ts"
import { isError } from "../rules/model.ts"
import { invalidMutation } from "../rules/mutation/plan.ts"
import { validate } from "../rules/mutation/validate.ts"
import * as Plans from "./committing.ts"
import { Body, type Item, isOpen, list } from "./inbox-items.ts"
import { findPlan } from "./plans.ts"

export { Item, isOpen, list, Status } from "./inbox-items.ts"

export interface NewItem {
  readonly summary: string
  readonly created_by: string
  readonly kind?: string
  readonly details?: string
  readonly evidence?: ReadonlyArray<string>
  readonly source_refs?: ReadonlyArray<string>
  readonly subgraph?: string
  readonly mutation?: unknown
  /** Items with the same key are one item. Only its hash is stored. */
  readonly dedupe_key?: string
}

export const save = (project: string, item: Item, dedupe_hash: string | null = null): Query<Item> => {
  const { id, status, created_at } = item
  const row = { project_id: project, dedupe_hash, body: JSON.stringify(item), id, status, created_at }
  return Effect.as(insertAll("graph_inbox", [row], replacing("project_id, id", ["status", "body"])), item)
}

const findBy = (project: string, column: "id" | "dedupe_hash", value: string) =>
  query(
    (sql) => findValue(Body)`select body from graph_inbox where project_id = ${project} and ${sql(column)} = ${value}`,
  )

/** The item that was added under a dedupe key, whatever became of it. */
export const addedAs = (project: string, dedupe_key: string): Query<Item | undefined> =>
  findBy(project, "dedupe_hash", digest(dedupe_key, 32))

/** By its id, with or without `graph-inbox:`. */
export const get = Effect.fnUntraced(function* (project: string, id: string) {
  const full = id.includes(":") ? id : `graph-inbox:${id}`
  const item = yield* findBy(project, "id", full)
  if (item) return item
  const open = (yield* list(project, { statuses: ["pending", "claimed"] })).map((each) => each.id)
  return yield* new InboxItemNotFound({
    message: `this project has no inbox item ${id}${didYouMean(nearMatches(full, open, 1))}`,
    hint: command`graph inbox list`,
  })
})

export const Addition = Schema.Literal("added", "corroborated", "unchanged")

/**
 * Adds an item, without its secrets. Under a known dedupe key, a new source corroborates the open item, and a
 * settled one stays as it was settled.
 */
export const add = Effect.fnUntraced(function* (project: string, draft: NewItem, redact: Redact) {
  const { evidence = [], source_refs = [], dedupe_key } = draft
  const mutation = redactJson(redact, draft.mutation ?? null)
  const issues = mutation === null ? [] : validate(mutation).issues
  if (issues.some(isError)) return yield* invalidMutation(issues)
  const result = (item: Item, outcome: typeof Addition.Type) => ({ item, outcome })
  const hash = dedupe_key === undefined ? null : digest(dedupe_key, 32)
  const known = dedupe_key === undefined ? undefined : yield* addedAs(project, dedupe_key)
  const sources = unique([...(known?.source_refs ?? []), ...source_refs.map(redact)])
  // A report in other words adds those. Items of a kind are worded by Orlop, anew each time.
  const words = known && draft.kind === undefined ? [draft.summary, draft.details ?? []].flat().map(redact) : []
  const news = words.filter((text) => ![known?.summary, known?.details, ...(known?.evidence ?? [])].includes(text))
  const allEvidence = unique([...(known?.evidence ?? []), ...evidence.map(redact), ...news])
  if (known) {
    const isNewSource = sources.length > known.source_refs.length
    if (!isOpen(known) || (!isNewSource && news.length === 0)) return result(known, "unchanged")
    const repeat = { source_refs: sources, evidence: allEvidence, occurrences: known.occurrences + 1 }
    return result(yield* save(project, { ...known, ...repeat, last_seen_at: yield* isoNow }), "corroborated")
  }
  const item: Item = {
    id: `graph-inbox:${yield* (yield* Ids).hex(12)}`,
    status: "pending",
    kind: draft.kind ?? null,
    summary: redact(draft.summary),
    details: draft.details === undefined ? null : redact(draft.details),
    evidence: allEvidence,
    source_refs: sources,
    subgraph: draft.subgraph ?? null,
    mutation,
    occurrences: 1,
    created_by: draft.created_by,
    created_at: yield* isoNow,
    last_seen_at: yield* isoNow,
    claimed_by: null,
    claimed_at: null,
    settled_by: null,
    settled_at: null,
    reason: null,
    plan_id: null,
    mutation_id: null,
  }
  return result(yield* save(project, item, hash), "added")
})

const getOpen = (project: string, id: string) =>
  Effect.filterOrFail(
    get(project, id),
    isOpen,
    (item) =>
      new InboxItemSettled({
        item: item.id,
        status: item.status,
        message: `${item.id} was already ${item.status} by ${item.settled_by}`,
        hint: command`graph inbox show ${item.id}`,
      }),
  )

/** Takes an item. Of several who race for it, one wins. */
export const claim = Effect.fnUntraced(function* (project: string, id: string, by: string) {
  const item = yield* getOpen(project, id)
  if (item.claimed_by === null)
    return yield* save(project, { ...item, status: "claimed", claimed_by: by, claimed_at: yield* isoNow })
  if (item.claimed_by === by) return item
  return yield* new InboxItemClaimed({
    item: item.id,
    holder: item.claimed_by,
    message: `${item.id} is claimed by ${item.claimed_by}`,
    hint: command`graph inbox list --status pending`,
  })
})

export interface Settlement {
  readonly by: string
  /** Stored as given, so redact it first. */
  readonly reason?: string
  readonly plan?: string
  readonly mutation?: string
}

const linkedPlan = Effect.fnUntraced(function* (project: string, { plan, mutation }: Settlement) {
  const named = plan === undefined ? undefined : (yield* Plans.requirePlan(project, plan)).plan
  if (mutation === undefined) return named
  const applied = (yield* findPlan(project, "mutation_id", mutation))?.plan
  if (!applied) {
    return yield* new PlanNotFound({
      message: `this project has no mutation ${mutation}`,
      hint: command`graph history`,
    })
  }
  if (!named || named.plan_id === applied.plan_id) return applied
  return yield* new LinkNotApplied({
    message: `${mutation} came from ${applied.plan_id}, not from ${named.plan_id}`,
    hint: command`graph history --mutation ${mutation}`,
  })
})

/** Ends an item for good. A plan or mutation that it names must exist, and for `applied` be committed. */
export const settle = Effect.fnUntraced(function* (
  project: string,
  id: string,
  status: "applied" | "rejected" | "closed",
  settlement: Settlement,
) {
  const item = yield* getOpen(project, id)
  const plan = yield* linkedPlan(project, settlement)
  if (status === "applied" && plan && plan.status !== "committed") {
    return yield* new LinkNotApplied({
      message: `${plan.plan_id} is ${plan.status}, not committed`,
      hint: command`graph commit ${plan.plan_id}`,
    })
  }
  return yield* save(project, {
    ...item,
    status,
    settled_by: settlement.by,
    settled_at: yield* isoNow,
    reason: settlement.reason ?? null,
    plan_id: plan?.plan_id ?? null,
    mutation_id: plan?.mutation_id ?? null,
  })
})

/** Commits an item's ready mutation, with `by` as its approver, and marks the item applied. */
export const accept = Effect.fnUntraced(function* (project: string, id: string, by: string) {
  const item = yield* getOpen(project, id)
  if (item.mutation === null) {
    return yield* new NothingToApply({
      message: `${item.id} has no ready mutation; propose and commit one, then mark the item applied`,
      hint: command`graph mutation-template`,
    })
  }
  const plan = yield* Plans.applyOrRefuse(project, item.mutation, by)
  return yield* settle(project, item.id, "applied", { by, plan: plan.plan_id })
})
