import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  actorField,
  BadUsage,
  command,
  marked,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  repeated,
  required,
} from "../../contract/mod.ts"
import { columns, counted, fileErrors, labelled, loadRedact, oneLine, type Style } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import {
  commitErrors,
  InboxItemClaimed,
  InboxItemNotFound,
  InboxItemSettled,
  InvalidMutation,
  LinkNotApplied,
  NothingToApply,
  PlanNotFound,
} from "../errors.ts"
import * as Doubts from "../storage/doubts.ts"
import * as Inbox from "../storage/inbox.ts"
import { readMemory, writeMemory } from "../storage/reading.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { LARGEST_BATCH_BYTES, readJson } from "./files.ts"
import { boundsOf, limitOf, Prose, rangeFields, readErrors, readsMemory, SubgraphName } from "./shared.ts"

const One = Schema.Struct({ item: Inbox.Item, ...envelopeFields })
const id = required(NonBlank, "the item")
const by = actorField("who does this (default: you)")
const errors = [...readErrors, InboxItemNotFound, InboxItemSettled] as const

const actorOr = (name: string | undefined) => Effect.map(Caller, ({ actor }) => name ?? actor.name)

const nextFor = (item: Inbox.Item): string => {
  if (!Inbox.isOpen(item)) return command`graph inbox list`
  if (item.kind === Doubts.DOUBT) return command`graph inbox mark-rejected ${item.id} -m ${"no longer true"}`
  if (item.mutation !== null) return command`graph inbox apply ${item.id}`
  return item.status === "pending" ? command`graph inbox claim ${item.id}` : command`graph mutation-template`
}

const answerOf = (project: string, verb: string, item: Inbox.Item) =>
  Effect.map(envelopeOf({ project }, `graph inbox ${verb}`, nextFor(item)), (envelope) => ({ item, ...envelope }))

/** Changes an item in one transaction, as the named actor or else the caller. */
const change = Effect.fnUntraced(function* <E, R>(
  verb: string,
  by: string | undefined,
  body: (project: string, actor: string) => Effect.Effect<Inbox.Item, E, R>,
) {
  const actor = yield* actorOr(by)
  return yield* writeMemory(({ id }) => Effect.flatMap(body(id, actor), (item) => answerOf(id, verb, item)))
})

const renderChange = ({ item, ...answer }: typeof One.Type, style: Style) => [
  `${style.bold(item.id)} is ${item.status}: ${oneLine(item.summary)}`,
  item.kind === Doubts.DOUBT && item.status === "rejected" && "The fact has ended. History keeps it.",
  nextLine(style, answer),
]

const newItem = {
  summary: required(Prose, "what might be worth remembering"),
  details: optional(Prose, "more about it"),
  evidence: repeated(Prose, "what speaks for it"),
  source_ref: repeated(NonBlank, "where it comes from"),
  subgraph: optional(SubgraphName, "where it would belong"),
  created_by: actorField("who reports it (default: you)"),
  dedupe_key: optional(NonBlank, "items with this key are one item, which each new source corroborates"),
}

export const add = operationWithLocalStep({
  path: "graph inbox add",
  description: "note something unverified for later; no read of memory sees it",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  input: marked(
    "exact",
    Schema.Struct({ ...newItem, mutation: optional(Schema.Unknown, "a batch that is ready to apply") }),
  ),
  output: Schema.Struct({ ...One.fields, outcome: Inbox.Addition }),
  errors: [...readErrors, ...fileErrors, InvalidMutation],
  local: {
    args: Schema.Struct({
      ...newItem,
      file: marked("file", optional(Schema.String, "a mutation batch that is ready to apply")),
    }),
    run: ({ file, ...item }, send) =>
      file === undefined
        ? send(item)
        : Effect.flatMap(readJson(file, LARGEST_BATCH_BYTES), (mutation) => send({ ...item, mutation })),
  },
  run: Effect.fnUntraced(function* ({ source_ref, ...input }) {
    const draft = { ...input, source_refs: source_ref, created_by: yield* actorOr(input.created_by) }
    const redact = yield* loadRedact
    return yield* writeMemory(function* ({ id }) {
      const { item, outcome } = yield* Inbox.add(id, draft, redact)
      return { outcome, ...(yield* answerOf(id, "add", item)) }
    })
  }),
  render: renderChange,
})

export const list = operation({
  ...readsMemory,
  path: "graph inbox list",
  description: "list inbox items, newest first",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({
    status: repeated(Inbox.Status, "only items in this state"),
    claimed_by: optional(NonBlank, "only items that this actor claimed"),
    subgraph: optional(SubgraphName, "only items for this subgraph"),
    source_ref: optional(NonBlank, "only items from this source"),
    ...rangeFields,
    limit: limitOf(50, 10_000),
  }),
  output: Schema.Struct({ items: Schema.Array(Inbox.Item), total: Schema.Number, ...envelopeFields }),
  run: ({ status, limit, ...filter }) =>
    readMemory({}, function* ({ project }) {
      const statuses = status.length > 0 ? status : undefined
      const items = yield* Inbox.list(project, { ...filter, ...(yield* boundsOf(filter)), statuses })
      const next = items[0] ? command`graph inbox show ${items[0].id}` : command`graph status`
      const envelope = yield* envelopeOf({ project }, "graph inbox list", next)
      return { items: items.slice(0, limit), total: items.length, ...envelope }
    }),
  render: ({ items, total, ...answer }, style) => [
    ...columns(
      style,
      items.map((item) => [item.id, item.status, item.created_at.slice(0, 10), oneLine(item.summary)]),
    ),
    total > items.length && style.dim(`and ${counted(total - items.length, "more item")}; raise --limit`),
    total === 0 && "No inbox item matches.",
    nextLine(style, answer),
  ],
})

export const show = operation({
  path: "graph inbox show",
  description: "show one inbox item in full",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id }),
  cli: { positionals: ["id"] },
  output: One,
  errors: [...readErrors, InboxItemNotFound],
  run: (input) =>
    readMemory({}, ({ project }) =>
      Effect.flatMap(Inbox.get(project, input.id), (item) => answerOf(project, "show", item)),
    ),
  render: ({ item, ...answer }, style) => [
    ...labelled(style, [
      ["item", `${style.bold(item.id)} (${item.status})`],
      ["summary", item.summary],
      ["details", item.details],
      ["evidence", item.evidence.join("\n") || null],
      ["sources", item.source_refs.join("\n") || null],
      ["subgraph", item.subgraph],
      [
        "reported",
        `${item.created_at} by ${item.created_by}${item.occurrences > 1 ? `, ${item.occurrences} times` : ""}`,
      ],
      ["claimed", item.claimed_by && `${item.claimed_at} by ${item.claimed_by}`],
      [item.status, item.settled_by && `${item.settled_at} by ${item.settled_by}`],
      ["reason", item.reason],
      ["plan", item.plan_id],
      ["mutation", item.mutation !== null && JSON.stringify(item.mutation, null, 2)],
    ]),
    nextLine(style, answer),
  ],
})

const changesItem = {
  effect: "writes",
  access: { reach: "project" },
  cli: { positionals: ["id"] },
  output: One,
  render: renderChange,
} as const

export const claim = operation({
  ...changesItem,
  path: "graph inbox claim",
  description: "take an inbox item, so that nobody else works on it",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id, by }),
  errors: [...errors, InboxItemClaimed],
  run: ({ id, by }) => change("claim", by, (project, actor) => Inbox.claim(project, id, actor)),
})

export const apply = operation({
  ...changesItem,
  path: "graph inbox apply",
  description: "approve and commit an item's ready mutation; `mark-applied` links one that you committed yourself",
  grants: true,
  input: Schema.Struct({ id, by }),
  errors: [...errors, ...commitErrors, NothingToApply, PlanNotFound, LinkNotApplied],
  run: ({ id, by }) => change("apply", by, (project, actor) => Inbox.accept(project, id, actor)),
})

const settlement = {
  id,
  by,
  plan: optional(NonBlank, "the plan that deals with it"),
  mutation: optional(NonBlank, "the mutation that deals with it"),
  reason: optional(Prose, "why"),
}

const settling = (
  verb: string,
  status: "applied" | "rejected" | "closed",
  description: string,
  needsOneOf: ReadonlyArray<"plan" | "mutation" | "reason">,
) =>
  operation({
    ...changesItem,
    path: `graph inbox ${verb}`,
    description,
    input: Schema.Struct(settlement),
    cli: { positionals: ["id"], short: { reason: "m" } },
    errors: [...errors, ...commitErrors, PlanNotFound, LinkNotApplied],
    run: Effect.fnUntraced(function* (input) {
      if (needsOneOf.every((field) => input[field] === undefined)) {
        const flags = needsOneOf.map((field) => `--${field}`)
        return yield* new BadUsage({ message: `${verb} needs ${flags.join(" or ")}`, missing: flags })
      }
      const reason = input.reason && (yield* loadRedact)(input.reason)
      return yield* change(verb, input.by, (project, by) =>
        status === "rejected"
          ? Doubts.reject(project, input.id, { ...input, reason, by })
          : Inbox.settle(project, input.id, status, { ...input, reason, by }),
      )
    }),
  })

export const markApplied = settling(
  "mark-applied",
  "applied",
  "end an item with the committed plan or mutation that applied it",
  ["plan", "mutation"],
)
export const markRejected = settling(
  "mark-rejected",
  "rejected",
  "end an item as wrong, with a reason; a fact that it asks about ends too, and a repeat of it stays rejected",
  ["reason"],
)
export const close = settling(
  "close",
  "closed",
  "end an item that needs no more work, with a reason, plan or mutation",
  ["reason", "plan", "mutation"],
)
