import * as Effect from "effect/Effect"
import type { Loaded } from "./foundations.ts"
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

/** `_embeddings`, `_friction` and so on, which hold what the analysis stages found. */
export const analyticsTables: ReadonlyArray<Loaded> = Object.entries(ANALYTICS_COLUMNS).map(([name, columns]) => ({
  name: `_${name}`,
  columns: columnsIn(columns),
  rows: () => Effect.succeed("[]"),
}))
