import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, NonBlank, operation, optional, toggle, withDefault } from "../../contract/mod.ts"
import { columns, grouped, keysOf, labelled, StringOrNull, Strings, type Style } from "../../platform/mod.ts"
import { UnknownView } from "../errors.ts"
import { termsOf } from "../retrieval/terms.ts"
import { filterFlag, findView } from "../retrieval/view-read.ts"
import { Counts, Labels, Properties } from "../rules/model.ts"
import { batchOf, exampleClaim, templates } from "../rules/mutation/templates.ts"
import {
  authorities,
  endpointText,
  entityTypes,
  mutationOps,
  predicates,
  type Subgraph,
  subgraphs,
  truthClasses,
} from "../rules/ontology.ts"
import { fullName, type View, views } from "../rules/views.ts"
import { countWaiting } from "../standing/listing.ts"
import { countMemory, firstValidAt, MemoryCounts } from "../storage/counts.ts"
import { readMemory } from "../storage/reading.ts"
import { findClaims } from "../storage/revisions.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { Prose, readErrors, readsMemory, SubgraphName } from "./shared.ts"

/** These answers come from the ontology alone, and take only their envelope from the project. */
const enveloped = <A>(path: string, next: string, answer: A) =>
  readMemory({}, (moment) => Effect.map(envelopeOf(moment, path, next), (envelope) => ({ ...answer, ...envelope })))

const ViewEntry = Schema.Struct({
  view: Schema.String,
  subgraph: Schema.String,
  include: Schema.String,
  answers: Schema.String,
  predicates: Strings,
  needs_one_of: Strings,
  also_accepts: Strings,
  read_shape: Schema.String,
})

const viewEntry = (view: View): typeof ViewEntry.Type => ({
  view: view.name,
  subgraph: view.subgraph,
  include: view.include,
  answers: view.answers,
  predicates: view.predicates,
  needs_one_of: view.needs,
  also_accepts: [...view.accepts, "source_ref"],
  read_shape: view.shape,
})

const PredicateEntry = Schema.Struct({
  name: Schema.String,
  subgraph: Schema.String,
  from: Strings,
  to: Strings,
  single_valued: Schema.Boolean,
})

const predicateEntries = (subgraph: Subgraph | undefined): ReadonlyArray<typeof PredicateEntry.Type> =>
  Object.entries(predicates)
    .filter(([, kind]) => !kind.internal && (subgraph ?? kind.subgraph) === kind.subgraph)
    .map(([name, { from, to, ...kind }]) => ({
      name,
      subgraph: kind.subgraph,
      from: endpointText(from).split(", "),
      to: endpointText(to).split(", "),
      single_valued: kind.singleValued === true,
    }))

const predicateRows = (entries: ReadonlyArray<typeof PredicateEntry.Type>) =>
  entries.map(({ name, from, to }) => [name, `${from.join(", ")} → ${to.join(", ")}`])

const viewsIn = (subgraph: Subgraph | undefined) =>
  Object.values(views).filter((view) => (subgraph ?? view.subgraph) === view.subgraph)

const section = (
  style: Style,
  title: string,
  rows: ReadonlyArray<ReadonlyArray<string>> | undefined,
  asTable = false,
) => {
  if (!rows?.length) return []
  const lines = asTable
    ? [`| ${title} | |`, "| --- | --- |", ...rows.map(([name, ...rest]) => `| ${name} | ${rest.join("; ")} |`)]
    : [
        style.bold(title),
        ...labelled(
          { ...style, dim: style.cyan },
          rows.map(([name = "", ...rest]) => [name, rest.join("; ")]),
          2,
        ),
      ]
  return [...lines, ""]
}

export const catalog = operation({
  ...readsMemory,
  path: "graph catalog",
  description: "list the views, entity types, predicates and operations; `graph describe` explains one part",
  input: Schema.Struct({
    task: optional(Prose, "put the views that suit this task first"),
    subgraph: optional(SubgraphName, "only this subgraph"),
    profile: withDefault(Schema.Literal("full", "read"), "full", "read lists only what a reader needs"),
    format: withDefault(Schema.Literal("auto", "table"), "auto", "table prints Markdown"),
  }),
  output: Schema.Struct({
    ...envelopeFields,
    views: Schema.Array(ViewEntry),
    task_ranking: Schema.optional(Counts),
    entity_types: Schema.optional(
      Schema.Array(
        Schema.Struct({ name: Schema.String, key: Schema.String, scope: Schema.Boolean, fresh_days: Schema.Number }),
      ),
    ),
    predicates: Schema.optional(Schema.Array(PredicateEntry)),
    mutation_ops: Schema.optional(
      Schema.Array(
        Schema.Struct({ name: Schema.String, risk: Schema.String, fields: Schema.String, effect: Schema.String }),
      ),
    ),
    truth_classes: Schema.optional(
      Schema.Array(Schema.Struct({ name: Schema.String, strength: Schema.String, needs_evidence: Schema.Boolean })),
    ),
    authorities: Schema.optional(Labels),
  }),
  run: ({ task, subgraph, profile }) => {
    const asked = new Set(termsOf(task ?? ""))
    const hits = ({ keywords }: View) => new Set(termsOf(keywords).filter((term) => asked.has(term))).size
    const ranked = viewsIn(subgraph).sort((a, b) => hits(b) - hits(a))
    const forReaders = {
      views: ranked.map(viewEntry),
      ...(task && { task_ranking: Object.fromEntries(ranked.map((view) => [fullName(view), hits(view)])) }),
    }
    const next = command`graph describe ${ranked[0]?.subgraph} --examples`
    if (profile === "read") return enveloped("graph catalog", next, forReaders)
    const links = predicateEntries(subgraph)
    const isUsed = (type: string) =>
      subgraph === undefined || links.some(({ from, to }) => [...from, ...to].includes(type))
    return enveloped("graph catalog", next, {
      ...forReaders,
      entity_types: Object.entries(entityTypes)
        .filter(([name, { role }]) => role !== "fallback" && isUsed(name))
        .map(([name, { key, role, freshDays }]) => ({ name, key, scope: role === "scope", fresh_days: freshDays })),
      predicates: links,
      mutation_ops: Object.entries(mutationOps).map(([name, op]) => ({ name, ...op })),
      truth_classes: Object.entries(truthClasses).map(([name, { strength, needsEvidence }]) => ({
        name,
        strength,
        needs_evidence: needsEvidence === true,
      })),
      authorities,
    })
  },
  render: (output, style, { format }) => [
    ...Object.entries({
      Views: output.views.map(({ subgraph, view, answers }) => [`${subgraph}.${view}`, answers]),
      "Entity types": output.entity_types?.map(({ name, key }) => [name, key]),
      Predicates: predicateRows(output.predicates ?? []),
      Operations: output.mutation_ops?.map(({ name, risk, fields }) => [name, `${risk} risk`, fields]),
      "Truth classes": output.truth_classes?.map((each) => [
        each.name,
        each.strength,
        ...(each.needs_evidence ? ["needs evidence"] : []),
      ]),
      Authorities: Object.entries(output.authorities ?? {}),
    }).flatMap(([title, rows]) => section(style, title, rows, format === "table")),
    nextLine(style, output),
  ],
})

const exampleRead = ({ subgraph, name, needs }: View): string => {
  const start = needs.includes("query")
    ? ["--query", "upload timeout"]
    : needs.length > 0
      ? ["--scope", "service:billing"]
      : []
  return command`graph read --subgraph ${subgraph} --view ${name} ${start}`
}

export const describe = operation({
  path: "graph describe",
  description: "explain a subgraph: what its views take and which claims it holds",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({
    subgraph: optional(SubgraphName, "the subgraph (default: all)"),
    view: optional(NonBlank, "only this view"),
    examples: toggle("add example reads and an example batch"),
  }),
  cli: { positionals: ["subgraph"] },
  output: Schema.Struct({
    ...envelopeFields,
    subgraphs: Schema.Array(
      Schema.Struct({
        name: Schema.String,
        holds: Schema.String,
        views: Schema.Array(ViewEntry),
        predicates: Schema.Array(PredicateEntry),
        examples: Schema.optional(Schema.Struct({ reads: Strings, batch: Properties })),
      }),
    ),
  }),
  errors: [...readErrors, UnknownView],
  run: Effect.fnUntraced(function* (input) {
    const chosen = input.view === undefined ? viewsIn(input.subgraph) : [yield* findView(input.subgraph, input.view)]
    const described = keysOf(subgraphs).flatMap((name) => {
      const own = chosen.filter(({ subgraph }) => subgraph === name)
      const predicate = name === "admin" ? "RELATED_TO" : own[0]?.predicates[0]
      if (predicate === undefined || own.length === 0) return []
      const batch = batchOf([exampleClaim(predicate, "the fact, in the words of a future search", { subgraph: name })])
      const examples = input.examples ? { examples: { reads: own.map(exampleRead), batch } } : {}
      return {
        name,
        holds: subgraphs[name],
        views: own.map(viewEntry),
        predicates: predicateEntries(name),
        ...examples,
      }
    })
    return yield* enveloped("graph describe", command`graph mutation-template`, { subgraphs: described })
  }),
  render: (output, style) => [
    ...output.subgraphs.flatMap(({ name, holds, examples, ...subgraph }) => [
      `${style.bold(name)}: ${holds}`,
      ...subgraph.views.flatMap((view) => [
        `  ${style.cyan(view.view)}: ${view.answers}`,
        ...labelled(
          style,
          [
            ["needs one of", view.needs_one_of.map(filterFlag).join(", ") || false],
            ["also takes", view.also_accepts.map(filterFlag).join(", ")],
          ],
          4,
        ),
      ]),
      ...columns(style, predicateRows(subgraph.predicates), { indent: 2 }),
      ...(examples ? ["", ...examples.reads, JSON.stringify(examples.batch, null, 2)] : []),
      "",
    ]),
    nextLine(style, output),
  ],
})

export const mutationTemplate = operation({
  path: "graph mutation-template",
  description: "print a mutation batch to fill in and give to `graph propose`",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ kind: withDefault(Schema.Literal(...keysOf(templates)), "bug-fix", "what to write") }),
  output: Properties,
  errors: [],
  run: ({ kind }) => Effect.succeed(batchOf(templates[kind])),
  render: (batch) => JSON.stringify(batch, null, 2),
})

const isEmpty = ({ entities, inbox, open_plans }: MemoryCounts) => entities + inbox + open_plans === 0

const nextAfter = (counts: MemoryCounts): string => {
  if (isEmpty(counts)) return command`record --help`
  return counts.inbox > 0 ? command`graph inbox list --status pending` : command`graph quality summary`
}

export const status = operation({
  ...readsMemory,
  path: "graph status",
  description: "count what memory holds, and what is waiting for someone",
  access: { reach: "project", sandbox: true },
  input: NoArguments,
  output: Schema.Struct({
    counts: MemoryCounts,
    /** The families, as `--include` names them, that have a live claim. */
    families: Strings,
    first_valid_at: StringOrNull,
    /** Rules and decisions that agents wrote, and no person has accepted. */
    rules_waiting: Schema.Number,
    ...envelopeFields,
  }),
  run: () =>
    readMemory({}, function* (moment) {
      const held = yield* Effect.filter(Object.values(views), ({ predicates }) =>
        Effect.map(findClaims(moment, { predicates }, { limit: 1 }), (some) => some.length > 0),
      )
      const counts = yield* countMemory(moment.project, moment.asOf)
      const rules_waiting = yield* countWaiting(moment)
      return {
        counts,
        rules_waiting,
        families: held.map(({ include }) => include),
        first_valid_at: yield* firstValidAt(moment.project),
        ...(yield* envelopeOf(
          moment,
          "graph status",
          rules_waiting > 0 ? command`graph rules --waiting` : nextAfter(counts),
        )),
      }
    }),
  render: ({ counts, first_valid_at, rules_waiting, ...answer }, style) => [
    ...(isEmpty(counts)
      ? ["Memory is empty."]
      : labelled(style, [
          ["entities", grouped(counts.entities)],
          ["live claims", grouped(counts.claims)],
          ...Object.entries(counts.claims_by_subgraph).map(([name, count]) => [`  ${name}`, grouped(count)] as const),
          ["reaches back to", first_valid_at?.slice(0, 10)],
          ["open plans", grouped(counts.open_plans)],
          ["inbox", grouped(counts.inbox)],
          ["rules to review", rules_waiting > 0 ? grouped(rules_waiting) : undefined],
        ])),
    nextLine(style, answer),
  ],
})
