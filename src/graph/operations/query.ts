import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  didYouMean,
  nearMatches,
  operationWithLocalStep,
  optional,
  repeated,
  required,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { counted, keysOf, Strings, type Style, unique, warningLines } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { DocumentFiles } from "../documents/files.ts"
import { DocumentHit } from "../documents/hits.ts"
import { folderAskedOf, kindsIn, searchDocuments } from "../documents/search.ts"
import { Item, itemOf } from "../retrieval/items.ts"
import { confidenceOf, coverageOf, verificationsIn } from "../retrieval/ranking.ts"
import { type Mode, modes, recall } from "../retrieval/recall.ts"
import { semanticRanking } from "../retrieval/semantic.ts"
import type { Topic } from "../retrieval/topics.ts"
import { staleness } from "../rules/dates.ts"
import { authorities, isNameIn, predicates } from "../rules/ontology.ts"
import { fullName, intents, views } from "../rules/views.ts"
import { currentProjectId, momentIn, type Times } from "../storage/reading.ts"
import { findClaims, type Moment, valuesOf } from "../storage/revisions.ts"
import { documentLines } from "../text/document.ts"
import { itemLines } from "../text/item.ts"
import { limitOf, Prose, readsMemory, scopeField, scopeIn, timeFields } from "./shared.ts"

/** Reasons to check an answer before relying on it. */
const cautionsOf = Effect.fnUntraced(function* (
  moment: Moment,
  { lead, claims }: Topic,
): Effect.fn.Return<ReadonlyArray<string>, SqlError, SqlClient> {
  const { subject_key, predicate, object_key, environment, evidence } = lead
  const alike = predicates[predicate].singleValued
    ? valuesOf(yield* findClaims(moment, { subjects: [subject_key], predicates: [predicate] }))
    : []
  const rivals = alike.filter((other) => other.environment === environment && other.object_key !== object_key)
  const isBacked = evidence.some(({ source_ref, authority = "" }) =>
    isNameIn(authorities, authority) ? authorities[authority] === "strong" : !source_ref.startsWith("record:"),
  )
  const { worked, failed } = verificationsIn(claims)
  return [
    staleness(lead, moment.asOf),
    ...rivals.map((rival) => `another claim says ${subject_key} ${predicate} ${rival.object_key}`),
    lead.truth === "agent_claim" && !isBacked && worked === 0 && "an agent's claim, with no evidence",
    lead.confidence < 0.5 && `stated with confidence ${lead.confidence}`,
    failed > 0 && `${failed} of ${worked + failed} verifications failed`,
  ].filter((caution) => typeof caution === "string")
})

const Evidence = Schema.Struct({
  intent: Schema.String,
  /** How well the best item matches. */
  overall_confidence: Schema.Literal("high", "medium", "low"),
  match_mode: Schema.Literal("lexical", "hybrid"),
  items: Schema.Array(Schema.Struct({ include: Schema.String, score: Schema.Number, payload: Item })),
  /** Items that matched and did not fit the budget. */
  omitted: Schema.Number,
  /** Sections of the repository's own files, best first. Absent where none was searched, as on a server. */
  documents: Schema.optional(Schema.Array(DocumentHit)),
  omitted_documents: Schema.optional(Schema.Number),
  coverage: Schema.Array(Schema.Struct({ include: Schema.String, status: Schema.String, graph_view: Schema.String })),
  unsupported_includes: Schema.Array(Schema.Struct({ name: Schema.String, reason: Schema.String })),
  warnings: Strings,
})
type Evidence = typeof Evidence.Type

const CHARACTERS_PER_TOKEN = 4

const fitsIn = (budget: number) => (answer: Evidence) =>
  JSON.stringify(answer, null, 2).length <= budget * CHARACTERS_PER_TOKEN

/** Keeps the best items while the answer fits as JSON. One that would not fit is tried without its description. */
const within = (budget: number, answer: Evidence): Evidence => {
  let kept: Evidence = { ...answer, items: [], omitted: answer.omitted + answer.items.length }
  for (const item of answer.items) {
    const { description: _, ...brief } = item.payload
    const longer = [item, { ...item, payload: brief }]
      .map((next) => ({ ...kept, items: [...kept.items, next], omitted: kept.omitted - 1 }))
      .find(fitsIn(budget))
    if (!longer) break
    kept = longer
  }
  return kept
}

interface Question extends Times {
  readonly text: string
  readonly intent: keyof typeof intents
  readonly include: ReadonlyArray<string>
  readonly scope: ReadonlyArray<string>
  readonly mode: Mode
  readonly limit: number
  readonly withStanding: boolean
}

const familiesIn = (include: ReadonlyArray<string>): ReadonlyArray<string> =>
  unique(include.flatMap((list) => list.toLowerCase().split(",")).flatMap((name) => name.trim() || []))

const evidenceFor = Effect.fnUntraced(function* (question: Question) {
  const { text, intent, include, mode, limit, withStanding } = question
  const named = familiesIn(include)
  const includes = named.length > 0 ? named : intents[intent]
  const among = includes.flatMap((name) => (isNameIn(views, name) ? views[name] : []))
  const scope = yield* scopeIn(question.scope)
  const project = yield* currentProjectId
  // Another ranker knows only the present, so it has no say in a read of the past.
  const asksRanker = modes[mode].asksRanker && question.known_at === undefined
  const { matches: semantic, warnings } = asksRanker ? yield* semanticRanking(project, text) : { warnings: [] }

  const found = yield* (yield* Store).read(
    Effect.gen(function* () {
      const moment = yield* momentIn(project, question)
      const ask = { views: among, query: text, scope, mode, limit, semantic, withStanding }
      const { topics } = yield* recall(moment, ask)
      return yield* Effect.forEach(topics, (topic) =>
        Effect.map(modes[mode].checks ? cautionsOf(moment, topic) : Effect.succeed(undefined), (cautions) => ({
          topic,
          payload: { ...itemOf(topic, moment.asOf), ...(cautions && { cautions }) },
        })),
      )
    }),
  )
  return {
    intent,
    overall_confidence: confidenceOf(found[0]?.topic.breakdown.semantic_similarity ?? 0),
    match_mode: semantic ? "hybrid" : "lexical",
    items: found.map(({ topic, payload }) => ({ include: topic.view.include, score: payload.score, payload })),
    omitted: 0,
    coverage: among.map((view) => ({
      include: view.include,
      status: coverageOf(found.filter(({ topic }) => topic.view === view).length, limit),
      graph_view: fullName(view),
    })),
    unsupported_includes: includes
      .filter((name) => !isNameIn(views, name))
      .map((name) => ({
        name,
        reason: `no such include${didYouMean(nearMatches(name, keysOf(views), 1)) || `; use ${keysOf(views).join(", ")}`}`,
      })),
    warnings,
  } satisfies Evidence
})

/** The sections after these come as a glimpse, with the lines to read for more. */
const WHOLE_SECTIONS = 2

interface Lookup extends Pick<Question, "include" | "scope" | "limit">, Times {
  readonly budget?: number
}

/** Adds the repository's documents to memory's answer, in the room that it leaves. Files have no past to read. */
const withDocuments = Effect.fnUntraced(function* <E>(
  text: string,
  lookup: Lookup,
  memory: Effect.Effect<Evidence, E>,
) {
  const { include, limit, budget } = lookup
  if ((lookup.as_of ?? lookup.known_at) !== undefined) return yield* memory
  const [kinds, scope] = [kindsIn(familiesIn(include)), yield* scopeIn(lookup.scope)]
  const root = kinds.length === 0 ? undefined : yield* folderAskedOf(scope)
  if (root === undefined) return yield* memory
  // Memory is read while git lists the files.
  const [read, answer] = yield* Effect.zip((yield* DocumentFiles).read(root, kinds), memory, { concurrent: true })
  if (read.files.length + read.warnings.length === 0) return answer
  const hits = yield* searchDocuments(read.files, { text, root, scope, limit: Math.ceil(limit / 2) })
  const warnings = [...answer.warnings, ...read.warnings]
  const showing = (base: Evidence, documents: ReadonlyArray<DocumentHit>): Evidence => ({
    ...base,
    warnings,
    documents,
    omitted_documents: hits.length - documents.length,
  })
  const forms = hits.map(([whole, brief], at) => (at < WHOLE_SECTIONS ? [whole, brief] : [brief]))
  if (budget === undefined)
    return showing(
      answer,
      forms.flatMap((each) => each.slice(0, 1)),
    )
  let kept = within(budget, showing(answer, []))
  for (const each of forms) {
    const longer = each.map((hit) => showing(kept, [...(kept.documents ?? []), hit])).find(fitsIn(budget))
    if (!longer) break
    kept = longer
  }
  return kept
})

const render = (answer: Evidence, style: Style) => {
  const { items, omitted, documents = [], omitted_documents = 0, unsupported_includes, warnings } = answer
  const left = [
    omitted > 0 && counted(omitted, "more item"),
    omitted_documents > 0 && `${counted(omitted_documents, "more section")} of documents`,
  ].filter(Boolean)
  return [
    ...items.flatMap(({ payload }) => itemLines(payload, style)),
    ...documents.flatMap((hit) => documentLines(hit, style)),
    items.length + documents.length + left.length === 0 && "Memory holds nothing on this.",
    left.length > 0 && style.dim(`${left.join(" and ")} did not fit --budget.`),
    ...warningLines(style, [...warnings, ...unsupported_includes.map(({ name, reason }) => `${name}: ${reason}`)]),
    style.next(
      items[0] ? command`graph neighborhood --entity ${items[0].payload.entity_key} --depth 1` : command`record --help`,
    ),
  ]
}

const asking = {
  ...readsMemory,
  access: { reach: "project", sandbox: "whole" } as const,
  output: Evidence,
  isPartial: ({ unsupported_includes }: Evidence) => unsupported_includes.length > 0,
  render,
}

const common = {
  include: repeated(Schema.String, `the families to read, with commas between: ${keysOf(views).join(", ")}`),
  scope: scopeField,
  mode: withDefault(
    Schema.Literal(...keysOf(modes)),
    "balanced",
    "fast scores fewer candidates; verify adds reasons for caution; deep also follows links",
  ),
  ...timeFields,
}

const ResolveInput = Schema.Struct({
  task: required(Prose, "what you are about to do"),
  intent: optional(Schema.Literal(...keysOf(intents)), "read only the families that suit this kind of work"),
  ...common,
  limit: limitOf(12),
  budget: withDefault(wholeNumber(400), 4000, "the most tokens to answer with, at four characters of JSON each"),
})

export const resolve = operationWithLocalStep({
  ...asking,
  path: "resolve",
  description: "gather what memory and docs hold for a task, within a token budget; `search` looks up one thing",
  coreTool: ["task", "scope", "budget"],
  input: ResolveInput,
  cli: { positionals: ["task"] },
  local: { args: ResolveInput, run: (args, send) => withDocuments(args.task, args, send(args)) },
  run: ({ task, intent = "unknown", budget, ...rest }) =>
    Effect.map(evidenceFor({ ...rest, text: task, intent, withStanding: true }), (answer) => within(budget, answer)),
})

const SearchInput = Schema.Struct({
  query: required(Prose, "plain text, with no search syntax"),
  ...common,
  limit: limitOf(10),
})

export const search = operationWithLocalStep({
  ...asking,
  path: "search",
  description: "look up words or an error in memory and the repository's docs; `resolve` briefs you for a task",
  coreTool: ["query", "scope", "limit"],
  input: SearchInput,
  cli: { positionals: ["query"] },
  local: { args: SearchInput, run: (args, send) => withDocuments(args.query, args, send(args)) },
  run: ({ query, ...rest }) => evidenceFor({ ...rest, text: query, intent: "unknown", withStanding: false }),
})
