import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, marked, NonBlank, operation, repeated, toggle } from "../../contract/mod.ts"
import { counted, type Style, wrap } from "../../platform/mod.ts"
import { Caller, callerRepository } from "../../project/mod.ts"
import { KeyNotFound } from "../errors.ts"
import { Item, itemOf, placesOf } from "../retrieval/items.ts"
import type { Topic } from "../retrieval/topics.ts"
import { isHard, isWaiting } from "../rules/standing.ts"
import { listed, STANDING_VIEWS } from "../standing/listing.ts"
import * as Review from "../standing/review.ts"
import { requireEntity } from "../storage/lookup.ts"
import { presentIn, readMemory, writeMemory } from "../storage/reading.ts"
import { bullet, noticeLines } from "../text/item.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { readErrors, readsMemory } from "./shared.ts"

const Rules = Schema.Struct({ items: Schema.Array(Item), ...envelopeFields })

const itemsOf = (topics: ReadonlyArray<Topic>, now: string) =>
  topics
    .toSorted((a, b) => Number(isHard(b.lead)) - Number(isHard(a.lead)))
    .map((topic) => itemOf(topic, now, { detail: "full", relations: "summary" }))

/** Every word of it, since a person accepts what they see here. */
const ruleLines = (item: Item, style: Style): ReadonlyArray<string> => {
  const facts = [item.entity_key, item.properties?.strength, ...placesOf(item), item.status !== "active" && item.status]
  return [
    ...bullet(item.summary, style, style.bold),
    ...[
      ...(item.description?.split("\n") ?? []),
      ...noticeLines(item, style),
      style.dim(facts.filter(Boolean).join(" · ")),
    ]
      .flatMap((line) => wrap(line, style.width - 2))
      .map((line) => `  ${line}`),
  ]
}

export const rules = operation({
  ...readsMemory,
  path: "graph rules",
  description: "list in full every rule and decision that agents are told, hard rules first",
  input: Schema.Struct({
    path: repeated(NonBlank, "only those tied to this file, from the repository's top"),
    hard: toggle("only hard rules"),
    waiting: toggle("instead, those that agents wrote and no person has accepted"),
  }),
  output: Schema.Struct({ ...Rules.fields, waiting: Schema.Number }),
  run: Effect.fnUntraced(function* ({ path, hard, waiting }) {
    const repository = yield* callerRepository
    const here = { views: STANDING_VIEWS, files: path.length > 0 ? path : undefined }
    const scope = repository ? { repo: repository.remote ?? repository.name } : {}
    return yield* readMemory({}, function* (moment) {
      const unreviewed = yield* listed(moment, { ...here, scope: {}, only: "waiting" })
      const { topics } = waiting
        ? unreviewed
        : yield* listed(moment, { ...here, scope, only: hard ? "hard" : undefined })
      const items = itemsOf(hard ? topics.filter(({ lead }) => isHard(lead)) : topics, moment.asOf)
      const next =
        waiting && items[0]
          ? command`graph accept ${items[0].entity_key}`
          : unreviewed.topics.length > 0
            ? command`graph rules --waiting`
            : command`record --help`
      return { items, waiting: unreviewed.topics.length, ...(yield* envelopeOf(moment, "graph rules", next)) }
    })
  }),
  render: ({ items, waiting, ...answer }, style, args) => [
    ...items.flatMap((item) => ruleLines(item, style)),
    items.length === 0 && (args.waiting ? "No rule or decision is waiting." : "No rule or decision holds here."),
    args.waiting && items.length > 0 && `Turn one down with \`${command`graph retract KEY -m WHY`}\`.`,
    !args.waiting && waiting > 0 && `Waiting for a person to accept: ${waiting} more.`,
    nextLine(style, answer),
  ],
})

export const accept = operation({
  path: "graph accept",
  description: "accept rules and decisions that agents wrote, so that briefings carry them",
  effect: "writes",
  access: { reach: "project" },
  grants: true,
  input: Schema.Struct({
    keys: marked("exact", repeated(NonBlank, "their keys, from `graph rules --waiting`")),
    all: toggle("all that are waiting"),
  }),
  cli: { positionals: ["keys"] },
  output: Rules,
  errors: [...readErrors, KeyNotFound],
  run: Effect.fnUntraced(function* ({ keys, all }) {
    if (all === keys.length > 0) {
      return yield* new BadUsage({ message: "give either keys or --all", hint: command`graph rules --waiting` })
    }
    const { actor } = yield* Caller
    return yield* writeMemory(function* ({ id: project }) {
      const moment = yield* presentIn(project)
      const named = yield* Effect.forEach(keys, (key) => requireEntity({ project }, key.trim()))
      const { topics } = yield* listed(moment, { views: STANDING_VIEWS, scope: {}, only: "waiting" })
      const chosen = topics.filter((topic) => all || named.some(({ key }) => key === topic.key))
      const claims = chosen.flatMap((topic) => topic.claims.filter(isWaiting))
      const waiting = claims.map(({ claim_key }) => claim_key)
      yield* Review.accept(project, waiting, actor.name)
      const items = itemsOf(chosen, moment.asOf).map((item) => ({ ...item, status: "active" }))
      return { items, ...(yield* envelopeOf(moment, "graph accept", command`graph rules`)) }
    })
  }),
  render: ({ items, ...answer }, style) => [
    items.length === 0
      ? "Nothing of that was waiting."
      : `Accepted ${counted(items.length, "rule or decision", "rules and decisions")}:`,
    ...items.flatMap((item) => ruleLines(item, style)),
    nextLine(style, answer),
  ],
})
