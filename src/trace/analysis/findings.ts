// What analysis found, for other parts of Orlop. These read the catalog only, and are empty until it has run.

import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../contract/mod.ts"
import { findAll, Num, type RowOf, Text } from "../../store/mod.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import { ALL_TIME, type Selection, selected } from "../storage/selection.ts"
import { FRICTION_RULES } from "./labels/store.ts"

type Found<A> = Effect.Effect<ReadonlyArray<A>, StoreError, Corpus>

const TERMS_SHOWN = 5

export const TopicSummary = Schema.Struct({
  cluster_id: Schema.Number,
  terms: Schema.String,
  sessions: Schema.Number,
  steps: Schema.Number,
})
export type TopicSummary = typeof TopicSummary.Type

/** What the sessions were most about. */
export const leadingTopics = (selection: Selection, span = ALL_TIME, limit = 5): Found<TopicSummary> =>
  readCatalog(
    (sql) => findAll(TopicSummary.fields)`
          select cluster_id, terms, count(distinct session_id) as sessions, count(*) as steps
          from (
            select cluster_id, group_concat(term, ', ' order by rank) as terms from topic_terms
            where rank <= ${TERMS_SHOWN} group by cluster_id
          )
          join step_topics using (cluster_id) join embedded_steps using (id) join sessions on sessions.id = session_id
          where ${selected(sql, selection)} and coalesce(ts, 0) >= ${span.start} and coalesce(ts, 0) < ${span.end}
          group by cluster_id order by count(*) desc, cluster_id limit ${limit}`,
  )

export const FrictionSummary = Schema.Struct({
  label: Schema.String,
  turns: Schema.Number,
  sessions: Schema.Number,
  /** The latest such turn, redacted. */
  example: Schema.String,
})
export type FrictionSummary = typeof FrictionSummary.Type

/** The kinds of friction that people met, the commonest first. */
export const frictionSummary = (selection: Selection, span = ALL_TIME): Found<FrictionSummary> =>
  readCatalog(
    (sql) => findAll(FrictionSummary.fields)`
          select label, turns, sessions, example from (
            select label, count(*) as turns, count(distinct session_id) as sessions, example, max(at) from (
              select session_id, found ->> '$[0].label' as label, found ->> '$[0].text_snippet' as example,
                coalesce(unixepoch(found ->> '$[0].ts', 'subsec') * 1000, 0) as at
              from labels join sessions on sessions.id = session_id
              where stage in ('friction', ${FRICTION_RULES}) and ${selected(sql, selection)}
            ) where label <> 'none' and at >= ${span.start} and at < ${span.end} group by label
          ) order by turns desc, label`,
  )

/** An error that a person noticed. Its text comes from a transcript and a model, so it is not to be trusted. */
const PerceivedError = {
  session_id: Text,
  turn_uuid: Text,
  signal: Text,
  severity: Text,
  /** The person's own words, redacted. */
  evidence: Text,
  agent_error_summary: Text,
  confidence: Num,
}
export type PerceivedError = RowOf<typeof PerceivedError>

export const perceivedErrors = (selection: Selection): Found<PerceivedError> =>
  readCatalog(
    (sql) => findAll(PerceivedError)`
          select session_id, value ->> 'turn_uuid' as turn_uuid, value ->> 'signal' as signal,
            value ->> 'severity' as severity, value ->> 'evidence' as evidence,
            value ->> 'agent_error_summary' as agent_error_summary, value ->> 'confidence' as confidence
          from labels join sessions on sessions.id = session_id, json_each(found)
          where stage = 'perceived' and ${selected(sql, selection)} order by confidence desc`,
  )
