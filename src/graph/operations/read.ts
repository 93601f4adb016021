import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  NonBlank,
  operation,
  optional,
  repeated,
  required,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import {
  isoTime,
  oneLine,
  parseDuration,
  StringOrNull,
  Strings,
  type Style,
  unique,
  warningLines,
} from "../../platform/mod.ts"
import { callerRepository, NotARepository } from "../../project/mod.ts"
import { MissingScope, UnknownView, UnsupportedFilter } from "../errors.ts"
import { Item, itemOf } from "../retrieval/items.ts"
import { confidenceOf, coverageOf } from "../retrieval/ranking.ts"
import { type SemanticRanking, semanticRanking } from "../retrieval/semantic.ts"
import { checkFilters, findView, readView } from "../retrieval/view-read.ts"
import { DEEPEST_WALK, DIRECTIONS } from "../retrieval/walk.ts"
import { type Claim, sourceRefsOf, topicOf, tripleOf } from "../rules/model.ts"
import { fullName, views } from "../rules/views.ts"
import { currentProjectId, readMemory } from "../storage/reading.ts"
import { itemLines } from "../text/item.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { boundsOf, limitOf, Prose, rangeFields, readErrors, readsMemory, Share, scopeIn, timeFields } from "./shared.ts"

const timelineFields = {
  query: optional(Prose, "plain text to match"),
  query_threshold: optional(Share, "the least relevance to show, from 0 to 1 (default: whatever is related)"),
  ...rangeFields,
  time_window: optional(Schema.String, "only this long before --until or now, such as 7d"),
  service: optional(NonBlank, "short for --scope service:NAME"),
  limit: limitOf(12),
  format: withDefault(Schema.Literal("auto", "raw", "events", "table", "jsonl"), "auto", "how to lay out the text"),
  detail: withDefault(
    Schema.Literal("compact", "full"),
    "compact",
    "full adds whole texts, properties and the score's parts",
  ),
  relations: withDefault(Schema.Literal("summary", "full"), "summary", "full lists each item's claims"),
  ...timeFields,
}

const Input = Schema.Struct({
  subgraph: optional(NonBlank, "the view's subgraph"),
  view: required(NonBlank, "the view, as `orlop graph catalog` lists it"),
  scope: repeated(
    Schema.String,
    "key:value: repo, service, path, language, framework, audience, anchor_entity_key or include_unqualified_environment",
  ),
  repo: optional(NonBlank, "short for --scope repo:NAME"),
  current: toggle("scope the read to the repository that you are in"),
  environment: optional(NonBlank, "only claims about this environment"),
  source_ref: repeated(NonBlank, "only claims from this source"),
  depth: optional(wholeNumber(1, DEEPEST_WALK), "how many links to follow (default: 2)"),
  direction: optional(Schema.Literal(...DIRECTIONS), "which links to follow (default: both)"),
  sort: withDefault(
    Schema.Literal("auto", "score", "occurred_at"),
    "auto",
    "auto is by time for the timeline, else by score",
  ),
  dedupe: withDefault(
    Schema.Literal("auto", "none", "source_ref", "activity"),
    "auto",
    "one item for each claim (none), source, or entity and activity",
  ),
  ...timelineFields,
})
type Input = typeof Input.Type

const Answer = Schema.Struct({
  view: Schema.String,
  subgraph: Schema.String,
  match_mode: Schema.Literal("lexical", "hybrid", "none"),
  read_shape: Schema.String,
  items: Schema.Array(Item),
  coverage: Schema.Array(Schema.Struct({ view: Schema.String, status: Schema.String, candidate_pool: Schema.Number })),
  freshness: Schema.Struct({ newest: StringOrNull, stale_items: Schema.Number }),
  quality: Schema.Struct({ confidence: Schema.Literal("high", "medium", "low") }),
  source_refs: Strings,
  as_of: Schema.String,
  ...envelopeFields,
})
type Answer = typeof Answer.Type

const GROUPINGS = {
  none: ({ claim_key }: Claim) => claim_key,
  source_ref: (claim: Claim) => sourceRefsOf(claim)[0] ?? topicOf(claim),
  activity: topicOf,
}

const currentRepository = Effect.flatMap(callerRepository, (repository) =>
  repository
    ? Effect.succeed(repository.remote ?? repository.name)
    : new NotARepository({ message: "--current needs a git repository, and this folder is in none" }),
)

const windowOf = Effect.fnUntraced(function* (input: Input, now: string) {
  const bounds = yield* boundsOf(input, now)
  if (input.time_window === undefined) return bounds
  if (input.since !== undefined) return yield* new BadUsage({ message: "give --since or --time-window, not both" })
  return { ...bounds, since: isoTime(Date.parse(bounds.until ?? now) - (yield* parseDuration(input.time_window))) }
})

const answerTo = Effect.fnUntraced(function* (path: string, input: Input) {
  const view = yield* findView(input.subgraph, input.view)
  const repo = input.current ? yield* currentRepository : undefined
  const shorthand = [
    ["repo", input.repo],
    ["repo", repo],
    ["service", input.service],
    ["environment", input.environment],
  ]
  const terms = yield* scopeIn(
    [...input.scope, ...shorthand.flatMap(([name, value]) => (value === undefined ? [] : `${name}:${value}`))],
    ["anchor_entity_key", "include_unqualified_environment"],
  )
  const { query, since, until, time_window, depth, direction, limit, sort, dedupe } = input
  yield* checkFilters(view, terms, { query, since, until, time_window, depth, direction })
  if (input.query_threshold !== undefined && query === undefined) {
    return yield* new BadUsage({ message: "--query-threshold needs --query" })
  }
  const { matches: semantic, warnings }: SemanticRanking =
    query === undefined || input.known_at !== undefined
      ? { warnings: [] }
      : yield* semanticRanking(yield* currentProjectId, query)
  const { anchor_entity_key: anchor, include_unqualified_environment: unqualified, ...scope } = terms

  return yield* readMemory(input, function* (moment) {
    const { topics, candidates } = yield* readView(moment, view, {
      scope,
      query,
      limit,
      semantic,
      threshold: input.query_threshold,
      sourceRefs: input.source_ref,
      filter: yield* windowOf(input, moment.asOf),
      keepOrder: sort === "occurred_at" || (sort === "auto" && view === views.timeline),
      groupBy: dedupe !== "auto" ? GROUPINGS[dedupe] : view === views.raw_graph ? GROUPINGS.none : undefined,
      anchor,
      depth,
      direction,
      withUnqualified: /^(true|yes|1)$/i.test(unqualified ?? ""),
    })
    const unsorted = topics.map((topic) => itemOf(topic, moment.asOf, input))
    const items =
      sort === "auto"
        ? unsorted
        : unsorted.sort((a, b) =>
            sort === "score" ? b.score - a.score : Date.parse(b.occurred_at) - Date.parse(a.occurred_at),
          )
    const times = items.map(({ occurred_at }) => occurred_at)
    const next = items[0]
      ? command`graph neighborhood --entity ${items[0].entity_key}`
      : command`graph describe ${view.subgraph} --examples`
    return {
      view: view.name,
      subgraph: view.subgraph,
      match_mode: query === undefined ? "none" : semantic ? "hybrid" : "lexical",
      read_shape: view.shape,
      items,
      coverage: [{ view: fullName(view), status: coverageOf(items.length, limit), candidate_pool: candidates }],
      freshness: {
        newest: times.sort().at(-1) ?? null,
        stale_items: items.filter(({ status }) => status === "stale").length,
      },
      quality: { confidence: confidenceOf(Math.max(0, ...items.map(({ score }) => score))) },
      source_refs: unique(items.flatMap(({ source_refs }) => source_refs)),
      as_of: moment.asOf,
      ...(yield* envelopeOf(moment, path, next, { warnings })),
    } satisfies Answer
  })
})

const markdownTable = (header: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<string>>) =>
  [header, header.map(() => "---"), ...rows].map(
    (cells) => `| ${cells.map((cell) => oneLine(cell).replace(/[\\|]/g, "\\$&")).join(" | ")} |`,
  )

type Layout = Pick<Input, "format" | "detail" | "relations">

const tableLines = (items: ReadonlyArray<Item>, { detail }: Layout): ReadonlyArray<string> => {
  const more = <A>(cells: ReadonlyArray<A>) => (detail === "full" ? cells : [])
  const relations = items.flatMap((item) => (item.relations ?? []).map((each) => [item.entity_key, tripleOf(each)]))
  return [
    ...markdownTable(
      ["occurred_at", "source_ref", "entity", "summary", "score", ...more(["truth", "description"])],
      items.map((item) => [
        item.occurred_at,
        item.source_refs[0] ?? "",
        item.entity_key,
        item.summary,
        item.score.toFixed(2),
        ...more([item.truth, item.description ?? ""]),
      ]),
    ),
    ...(relations.length > 0 ? ["", ...markdownTable(["entity", "relation"], relations)] : []),
  ]
}

const render = ({ items, read_shape, warnings, ...answer }: Answer, style: Style, layout: Layout) => {
  const { format } = layout
  if (format === "jsonl") return items.map((item) => JSON.stringify(item))
  if (format === "table") return tableLines(items, layout)
  const isDated = format === "events" || (format === "auto" && read_shape === "events")
  const heading = ({ occurred_at, summary }: Item) =>
    isDated ? `${occurred_at.slice(0, 16).replace("T", " ")}Z ${summary}` : summary
  return [
    ...items.flatMap((item) => itemLines(item, style, layout, heading(item))),
    items.length === 0 && "Memory holds nothing on this.",
    ...warningLines(style, warnings),
    nextLine(style, answer),
  ]
}

const readsView = {
  ...readsMemory,
  cli: { aliases: { time_window: ["window"] } },
  output: Answer,
  errors: [...readErrors, UnknownView, MissingScope, UnsupportedFilter, NotARepository],
  render,
} as const

export const read = operation({
  ...readsView,
  path: "graph read",
  description: "read one named view of memory, with filters; `search` reads them all by text",
  input: Input,
  run: (input) => answerTo("graph read", input),
})

export const timelineRecent = operation({
  ...readsView,
  path: "timeline recent",
  description: "list what changed lately, newest first; short for `graph read --view timeline`",
  input: Schema.Struct(timelineFields),
  run: (input) =>
    answerTo("timeline recent", {
      ...input,
      view: "timeline",
      scope: [],
      current: false,
      source_ref: [],
      sort: "auto",
      dedupe: "auto",
    }),
})
