import * as Effect from "effect/Effect"
import { rowOf } from "../../model/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { findAll, Num, Text } from "../../store/mod.ts"
import { scanVectors, storedModel } from "../analysis/embeddings/store.ts"
import { FRICTION_RULES } from "../analysis/labels/store.ts"
import { fromCatalog, type Loaded } from "./foundations.ts"
import { columnsIn } from "./relation.ts"

export const ANALYTICS_COLUMNS = {
  embeddings: "uuid, model, dim INTEGER, embedding FLOAT[], embedded_at TIMESTAMPTZ",
  classifications:
    "session_id, autonomy_tier, work_category, success, goal, confidence FLOAT, classified_at TIMESTAMPTZ",
  trajectory: `session_id, prev_uuid, curr_uuid, prev_sentiment, curr_sentiment, delta DOUBLE, is_transition BOOLEAN,
    transition_kind, confidence FLOAT, classified_at TIMESTAMPTZ`,
  conflicts: `session_id, turn_a_uuid, turn_b_uuid, conflict_kind, severity, agent_position, user_position,
    confidence DOUBLE, detected_at TIMESTAMPTZ`,
  friction: `uuid, session_id, ts TIMESTAMPTZ, text_snippet, label, rationale, source, confidence FLOAT,
    classified_at TIMESTAMPTZ`,
  perceived: `session_id, turn_uuid, signal, severity, evidence, agent_error_summary, confidence DOUBLE,
    detected_at TIMESTAMPTZ`,
  clusters: "uuid, cluster_id INTEGER, x FLOAT, y FLOAT, is_noise BOOLEAN",
  terms: "cluster_id INTEGER, term, weight FLOAT, rank INTEGER",
  communities: "session_id, community_id INTEGER, size INTEGER, is_medoid BOOLEAN, coherence FLOAT, gamma_used FLOAT",
  profile: "gamma DOUBLE, n_communities INTEGER, quality DOUBLE, plateau_length INTEGER",
} as const

type Name = keyof typeof ANALYTICS_COLUMNS

const stored = (name: Name, select: string): Loaded => fromCatalog(`_${name}`, ANALYTICS_COLUMNS[name], select)

/** Topics belong to no one session, so a query on a few sessions still sees them all. */
const ofCorpus = (name: Name, table: string): Loaded => {
  const loaded = stored(name, `select *, null as session_id from ${table}`)
  return { ...loaded, rows: (loading) => loaded.rows({ ...loading, sessions: undefined }) }
}

const labelled = (name: Name, ...stages: ReadonlyArray<string>): Loaded => {
  const cells = columnsIn(ANALYTICS_COLUMNS[name]).map((column) => {
    if (column.name === "session_id") return column.name
    const time = "strftime('%FT%H:%M:%fZ', labelled_at / 1000.0, 'unixepoch')"
    return `${column.name.endsWith("_at") ? time : `value ->> '${column.name}'`} as ${column.name}`
  })
  const among = stages.map((stage) => `'${stage}'`)
  return stored(name, `select ${cells} from labels, json_each(found) where stage in (${among})`)
}

/** The vectors as they are stored, in bytes. The view scales them. */
const embeddings: Loaded = {
  name: "_embeddings",
  columns: columnsIn("uuid, model, dim INTEGER, bytes TINYINT[], scale FLOAT, embedded_at TIMESTAMPTZ"),
  rows: ({ sessions }) =>
    Effect.gen(function* () {
      const model = yield* storedModel
      const all = yield* findAll({ id: Num, session_id: Text, uuid: Text, embedded_at: Num })`
          select id, session_id, uuid, embedded_at from embedded_steps`
      const wanted = sessions && new Set(sessions)
      const steps = new Map(
        all.filter(({ session_id }) => wanted?.has(session_id) ?? true).map((step) => [step.id, step]),
      )
      const pages = ["[]"]
      if (model === undefined) return pages
      yield* scanVectors(model, [...steps.keys()], (ids, page) => {
        const rows = ids.map((id, row) => {
          const { uuid, embedded_at = 0 } = steps.get(id) ?? {}
          return [uuid, model.name, model.dimensions, `[${rowOf(page, row)}]`, page.scales[row], isoTime(embedded_at)]
        })
        pages.push(JSON.stringify(rows))
      })
      return pages
    }),
}

/** `_embeddings`, `_friction` and so on, which hold what the analysis stages found. */
export const analyticsTables: ReadonlyArray<Loaded> = [
  embeddings,
  labelled("classifications", "classify"),
  labelled("trajectory", "trajectory"),
  labelled("conflicts", "conflicts"),
  labelled("friction", "friction", FRICTION_RULES),
  labelled("perceived", "perceived"),
  stored(
    "clusters",
    `select session_id, uuid, cluster_id, null as x, null as y, cluster_id < 0 as is_noise
    from step_topics join embedded_steps using (id)`,
  ),
  ofCorpus("terms", "topic_terms"),
  stored("communities", "select * from communities"),
  ofCorpus("profile", "community_profile"),
]
