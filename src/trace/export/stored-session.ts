import * as Effect from "effect/Effect"
import { objectOf, parseJson } from "../../platform/mod.ts"
import {
  findAll,
  findColumn,
  findNumber,
  findValue,
  json,
  jsonList,
  Num,
  NumOrNull,
  Text,
  TextOrNull,
  trusted,
} from "../../store/mod.ts"
import { type Facts, noFacts } from "../convert/facts.ts"
import type { CallRow, EdgeRow, EventRow, ResultRow } from "../convert/rows.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { openViews, type Querying } from "../sql/views.ts"
import type { SessionRecord } from "../storage/sessions.ts"
import { type From, type PlacedStep, type WholeSession, withTools } from "./session.ts"
import type { BilledResponse } from "./step.ts"

const Source = { id: Num, name: Text, role: Text, subagent: TextOrNull, meta: TextOrNull, first_ts: NumOrNull }

const responsesOf = (session: string, steps: ReadonlyArray<PlacedStep> | undefined) =>
  readCatalog(
    (sql) => sql<From<BilledResponse>>`
      select source_id, seq, ts, model, tier, region, input, output, cache_read, cache_creation, cache_creation_1h,
        searches, recorded_usd, caveats
      from sources join pieces on source_id = sources.id join responses on piece = pieces.id
      where sources.session_id = ${session} and (seq >= 0 or not is_outranked)
        ${
          steps
            ? sql`and seq in ${jsonList(
                sql,
                steps.map(({ seq }) => seq),
                "integer",
              )}`
            : sql``
        }`,
  )

/** Some of a session's steps: those that pass every test given. */
export interface StepChoice {
  /** The first and last step's number. */
  readonly between?: readonly [number, number]
  readonly onlyFailed?: boolean
  /** Only so many from each end of those that are left. */
  readonly ends?: number
}

const chosenSteps = ({ between, onlyFailed, ends }: StepChoice, own: string): string => `
  select source_id, seq from _order where ${own}
    ${between ? `and step_id between ${between[0]} and ${between[1]}` : ""}
    ${onlyFailed ? `and (source_id, seq) in (select (source_id, step_seq) from _stored_results join _pieces using (piece) where ${own} and is_error)` : ""}
  ${ends === undefined ? "" : `qualify least(row_number() over (order by step_id), row_number() over (order by step_id desc)) <= ${ends}`}`

/** A session from the corpus. Its edges and events are read only for `everything`, and `stepless` not for a choice. */
export const storedSession = (
  { id, agent }: SessionRecord,
  extent: StepChoice | "steps" | "everything",
): Effect.Effect<WholeSession, CorpusFault, Querying> =>
  Effect.gen(function* () {
    const { facts, sources, first, kin } = yield* readCatalog(
      Effect.all({
        facts: findValue(json(trusted<Facts>()))`select facts from sessions where id = ${id}`,
        sources: findAll(Source)`select * from sources where session_id = ${id}`,
        first: findNumber`select min(pieces.id) from pieces join sources on sources.id = source_id where session_id = ${id}`,
        // History is copied with its responses, so only sessions that share one can say what here is a copy.
        kin: findColumn(Text)`
          select distinct other.session_id from sources
          join pieces on source_id = sources.id
          join responses own on own.piece = pieces.id and own.is_contested
          join responses other on other.key = own.key
          where sources.session_id = ${id}`,
      }),
    )

    // The bound on `piece` lets DuckDB skip row groups; it holds even if the session has grown since.
    const own = `session_id = $1 and piece >= ${first}`
    const choice = typeof extent === "string" ? undefined : chosenSteps(extent, own)
    const ofChosen = (seq: string) =>
      choice ? `and (source_id, ${seq}) in (select (source_id, seq) from (${choice}))` : ""
    const stored = (table: string, times: string, order: string, where = "") =>
      `select * replace (${times}) from _stored_${table} join _pieces using (piece) join _sources using (source_id, session_id)
      where ${own} ${where} order by subagent is not null, source_file, ${order}`
    const TS = "epoch_ms(ts) as ts"
    const queries = {
      steps: `select * replace (${TS}) from _steps where ${own} ${ofChosen("seq")} order by step_id`,
      calls: stored("calls", TS, "piece, n", ofChosen("step_seq")),
      results: stored("results", `${TS}, epoch_ms(result_ts) as result_ts`, "piece, n", ofChosen("step_seq")),
      edges: extent === "everything" ? stored("edges", TS, "line") : undefined,
      events: extent === "everything" ? stored("events", TS, "line") : undefined,
    }
    const views = yield* openViews(
      Object.values(queries).flatMap((query) => query ?? []),
      { sessions: [id, ...kin] },
    )
    const rows = <Row>(query: string | undefined) => (query ? views.rows<Row>(query, [id]) : Effect.succeed([]))
    const steps = yield* rows<PlacedStep>(queries.steps)
    const responses = yield* responsesOf(id, choice ? steps : undefined)
    return {
      id,
      agent,
      facts: facts ?? noFacts(),
      sources: sources.map(({ meta, first_ts, ...source }) => ({
        ...source,
        meta: objectOf(parseJson(meta ?? "{}")),
        hasSteps: first_ts !== null,
      })),
      steps: withTools(
        steps,
        yield* rows<From<CallRow>>(queries.calls),
        yield* rows<From<ResultRow>>(queries.results),
        responses,
      ),
      stepless: responses.filter(({ seq }) => seq < 0),
      edges: yield* rows<From<EdgeRow>>(queries.edges),
      events: yield* rows<From<EventRow>>(queries.events),
    }
  }).pipe(Effect.scoped)
