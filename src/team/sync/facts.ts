// What each clone says of itself: its name, its id tag and its costs. Only that clone writes them, so the last record holds.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Totals } from "../../model/mod.ts"
import { type FactKind, sharedFacts } from "../../project/mod.ts"
import { findAll, Ids, insertAll, json, type Query, query, replacing, Text } from "../../store/mod.ts"

const word = (pattern: RegExp) => Schema.String.pipe(Schema.pattern(pattern))
const machine = word(/^[0-9a-f]{16}$/)

export const Introduction = Schema.Struct({
  name: word(/^[\w.-]{1,40}$/),
  /** Its tasks' ids are the prefix, a hyphen, the tag and a number. */
  prefix: word(/^[a-z0-9][a-z0-9-]{0,23}$/),
  tag: word(/^[a-z]{2,8}$/),
})

export const MachineRecord = Schema.Struct({
  kind: Schema.Literal("machine"),
  machine,
  subject: Schema.Literal(""),
  body: Introduction,
})

const Amount = Schema.Number.pipe(Schema.between(0, 1e15))
const IfKnown = Schema.NullOr(Amount)

export const TotalsRecord = Schema.Struct({
  kind: Schema.Literal("task_cost", "day_usage"),
  machine,
  /** A task's uid, or a day in UTC and a model. */
  subject: word(/^\P{Cc}{1,500}$/u),
  body: Schema.Struct({
    ...{ input: IfKnown, output: IfKnown, cache_creation: IfKnown, cache_read: IfKnown },
    ...{ cache_unsplit: Schema.optional(Amount), unknown_tokens: Totals.fields.unknown_tokens },
    ...{ cost_usd: IfKnown, priced_cost_usd: Amount, recorded_cost_usd: Amount, responses: Amount },
  }),
})

export interface Fact {
  readonly kind: FactKind
  readonly machine: string
  readonly subject: string
  readonly body: unknown
}

const nameOf = ({ kind, machine, subject }: Omit<Fact, "body">) => `${kind} ${machine} ${subject}`

const saveFacts = (project: string, facts: ReadonlyArray<Fact>, isUnsent: boolean): Query =>
  insertAll(
    "shared_facts",
    Array.from(new Map(facts.map((fact) => [nameOf(fact), fact])).values(), ({ kind, machine, subject, body }) => {
      return { project_id: project, kind, subject, machine, body: JSON.stringify(body), unsent: Number(isUnsent) }
    }),
    replacing("project_id, kind, subject, machine", ["body", "unsent"]),
  )

const FactRow = {
  kind: Schema.Literal("machine", "task_cost", "day_usage"),
  machine: Text,
  subject: Text,
  body: json(Schema.Unknown),
}

export const allFacts = (project: string): Query<ReadonlyArray<Fact>> =>
  findAll(FactRow)`select * from shared_facts where project_id = ${project} order by kind, subject, machine`

export const unsentFacts = (project: string): Query<ReadonlyArray<Fact>> =>
  findAll(FactRow)`select * from shared_facts where project_id = ${project} and unsent = 1 order by kind, subject`

const differsFrom = (known: ReadonlyArray<Fact>) => {
  const bodies = new Map(known.map((fact) => [nameOf(fact), JSON.stringify(fact.body)]))
  return (fact: Fact) => bodies.get(nameOf(fact)) !== JSON.stringify(fact.body)
}

/** Stores this clone's facts, for the next push to send those that are new. */
export const saveOwnFacts = (project: string, facts: ReadonlyArray<Fact>): Query =>
  facts.length === 0
    ? Effect.void
    : Effect.flatMap(allFacts(project), (known) => saveFacts(project, facts.filter(differsFrom(known)), true))

/** Stores facts that the remote has. With `isWhole` it has no others, so the rest of this clone's are unsent. */
export const receiveFacts = Effect.fnUntraced(function* (
  project: string,
  own: string,
  facts: ReadonlyArray<Fact>,
  isWhole: boolean,
) {
  if (isWhole)
    yield* query((sql) => sql`update shared_facts set unsent = 1 where project_id = ${project} and machine = ${own}`)
  if (facts.length === 0) return
  const unsent = yield* unsentFacts(project)
  const [names, differs] = [new Set(unsent.map(nameOf)), differsFrom(unsent)]
  yield* saveFacts(
    project,
    facts.filter((fact) => !names.has(nameOf(fact)) || !differs(fact)),
    false,
  )
})

/** With no vowel a tag spells no word, and with no `l` it is not read as a digit. */
const LETTERS = "bcdfghjkmnpqrstvwxz"

/** The tag is free as of the last fetch, and a push succeeds only if nothing came since, so no two clones share one. */
export const introduction = Effect.fnUntraced(function* (project: string, own: string, user: string, prefix: string) {
  const others = yield* sharedFacts(project, "machine", Introduction)
  const taken = new Set(others.map(({ body }) => body.tag))
  let tag = ""
  for (let tries = 0; tag === "" || taken.has(tag); tries++) {
    const digits = yield* (yield* Ids).hex(2 * Math.min(8, 2 + Math.floor(tries / 8)))
    tag = digits.replace(/../g, (pair) => LETTERS.charAt(Number.parseInt(pair, 16) % LETTERS.length))
  }
  const name = `${user.replace(/[^\w.-]+/g, "").slice(0, 30) || "user"}-${tag}`
  const body = { name, prefix: others[0]?.body.prefix ?? prefix, tag }
  return { kind: "machine", machine: own, subject: "", body } satisfies Fact
})
