// The stages that need only the stored vectors. Each runs again only when its input has changed.

import * as Effect from "effect/Effect"
import { Feedback } from "../../../contract/mod.ts"
import { type Matrix, packVector, stackVectors, sumOfRows } from "../../../model/mod.ts"
import { counted, groupBy, inOneStretch, Strings } from "../../../platform/mod.ts"
import { findAll, findNumber, json, Num, type Query, query, Text } from "../../../store/mod.ts"
import { type Corpus, readCatalog, writeCatalog } from "../../corpus/corpus.ts"
import type { CorpusFault } from "../../errors.ts"
import { readNote, writeNote } from "../checkpoints.ts"
import { type StoredModel, scanVectors, storedModel } from "../embeddings/store.ts"
import { clusterRows, NOISE } from "./clusters.ts"
import { findCommunities } from "./communities.ts"
import { topTerms } from "./terms.ts"

export const STRUCTURAL_STAGES = ["cluster", "terms", "community"] as const
export type StructuralStage = (typeof STRUCTURAL_STAGES)[number]

interface Definition {
  /** Differs whenever the input does. Absent when there is none. */
  readonly input: Query<string | undefined>
  /** Reads the input and gives the writing of the results, so that no lock is held while they are worked out. */
  readonly work: (model: StoredModel) => Query<Query>
  readonly summary: Query<string>
}

const stepCount = findNumber`select count(*) from embedded_steps`
const lastStep = findNumber`select max(id) from embedded_steps`
const vectorsVersion = Effect.zipWith(stepCount, lastStep, (count, last) => `${count}:${last}`)

/** The steps that people and agents wrote, in an order that does not depend on when each was embedded. */
const spokenSteps = Effect.fnUntraced(function* (model: StoredModel) {
  const steps = yield* findAll({ id: Num, session_id: Text })`
      select id, session_id from embedded_steps where not is_boilerplate order by session_id, uuid`
  const pages: Array<Matrix> = []
  const ids = steps.map(({ id }) => id)
  yield* scanVectors(model, ids, (_, page) => pages.push(page))
  const values = pages.map((page) => page.values)
  return { steps, matrix: stackVectors(values, model.dimensions) }
})

const replaceRows = (table: string, rows: ReadonlyArray<ReadonlyArray<unknown>>, where = "true"): Query =>
  query((sql) => {
    const values = (rows[0] ?? []).map((_, at) => `value ->> ${at}`)
    const insert = `insert into ${table} select ${values} from jsonb_each(?) where ${where}`
    return Effect.all([
      sql`delete from ${sql(table)}`,
      rows.length === 0 ? Effect.void : sql.unsafe(insert, [JSON.stringify(rows)]),
    ])
  })

const topicCount = findNumber`select count(distinct cluster_id) from step_topics where cluster_id <> ${NOISE}`

const cluster: Definition = {
  input: vectorsVersion,
  work: (model) =>
    Effect.map(spokenSteps(model), ({ steps, matrix }) => {
      const clusters = clusterRows(matrix)
      const rows = steps.map(({ id }, row) => [id, clusters[row]])
      return Effect.all([
        replaceRows("step_topics", rows, "value ->> 0 in (select id from embedded_steps)"),
        query((sql) => sql`insert into step_topics select id, ${NOISE} from embedded_steps where is_boilerplate`),
        // They describe the old numbering.
        replaceRows("topic_terms", []),
        query((sql) => sql`delete from stage_notes where name = 'terms'`),
      ])
    }),
  summary: Effect.zipWith(
    topicCount,
    findNumber`select count(*) from step_topics where cluster_id <> ${NOISE}`,
    (topics, steps) => `${counted(steps, "step")} in ${counted(topics, "topic")}`,
  ),
}

/** Enough of a topic's messages to know its words. */
const MESSAGES_A_TOPIC = 400

const terms: Definition = {
  input: readNote("cluster"),
  work: () =>
    Effect.gen(function* () {
      const [steps, last] = [yield* stepCount, yield* lastStep]
      const topics = yield* findAll({ cluster_id: Num, openings: json(Strings) })`
          select cluster_id, json_group_array(opening) as openings from (
            select cluster_id, min(id) as id, row_number() over (partition by cluster_id order by text_hash) as place
            from step_topics join embedded_steps using (id) where cluster_id <> ${NOISE} group by cluster_id, text_hash
          ) join embedded_steps using (id) where place <= ${MESSAGES_A_TOPIC} group by cluster_id`
      const rows = topTerms(topics.map(({ openings }) => openings)).flatMap((best, at) =>
        best.map(({ term, weight, rank }) => [topics[at]?.cluster_id, term, weight, rank]),
      )
      // A session that was erased meanwhile must leave no word here.
      return replaceRows("topic_terms", rows, `(select count(*) from embedded_steps where id <= ${last}) = ${steps}`)
    }),
  summary: Effect.map(
    findNumber`select count(distinct cluster_id) from topic_terms`,
    (topics) => `${counted(topics, "topic")} named`,
  ),
}

const community: Definition = {
  input: vectorsVersion,
  work: (model) =>
    Effect.map(spokenSteps(model), ({ steps, matrix }) => {
      const sessions = groupBy(steps.keys(), (row) => steps[row]?.session_id)
      const means = Array.from(sessions.values(), (rows) => packVector(sumOfRows(matrix, rows)))
      const { memberships, profile } = findCommunities(stackVectors(means, model.dimensions))
      const ids = [...sessions.keys()]
      const members = memberships.map(({ community_id, size, is_medoid, coherence, gamma_used }, at) => [
        ids[at],
        community_id,
        size,
        is_medoid,
        coherence,
        gamma_used,
      ])
      const plateaus = profile.map((each) => [each.gamma, each.n_communities, each.quality, each.plateau_length])
      return Effect.all([
        replaceRows("communities", members, "value ->> 0 in (select id from sessions)"),
        replaceRows("community_profile", plateaus),
      ])
    }),
  summary: Effect.zipWith(
    findNumber`select count(*) from communities where community_id <> ${NOISE}`,
    findNumber`select count(distinct community_id) from communities where community_id <> ${NOISE}`,
    (sessions, groups) => `${counted(sessions, "session")} in ${counted(groups, "community", "communities")}`,
  ),
}

export interface Outcome {
  readonly status: "ran" | "unchanged" | "skipped"
  readonly note: string
}

export const runStructuralStage = Effect.fnUntraced(function* (
  name: StructuralStage,
  force: boolean,
): Effect.fn.Return<Outcome, CorpusFault, Corpus | Feedback> {
  const stage = { cluster, terms, community }[name]
  yield* (yield* Feedback).progress(`running ${name}`)
  const outcome = yield* readCatalog(
    Effect.gen(function* () {
      const [model, input] = yield* Effect.all([storedModel, stage.input])
      if (model === undefined) return { missing: "no step is embedded" }
      if (input === undefined) return { missing: "there are no topics yet" }
      if (!force && input === (yield* readNote(name))) return {}
      return { save: Effect.zipRight(yield* inOneStretch(stage.work(model)), writeNote(name, input)) }
    }),
  )
  if (outcome.missing) return { status: "skipped", note: outcome.missing }
  if (outcome.save) yield* writeCatalog(outcome.save)
  return { status: outcome.save ? "ran" : "unchanged", note: yield* readCatalog(stage.summary) }
})
