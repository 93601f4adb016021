import { ANALYTICS_COLUMNS as STORED } from "./analytics-tables.ts"
import { recent } from "./core-macros.ts"
import { type Definition, definers } from "./relation.ts"

const { view, tableMacro } = definers("analytics")
const vss = definers("vss")

const tally = (column: string, values: Readonly<Record<string, string>>): string =>
  Object.entries(values)
    .map(([name, value]) => `count(*) filter (${column} = '${value}') as ${name}`)
    .join(", ")

const SEVERITIES = tally("severity", { n_major: "major", n_moderate: "moderate", n_minor: "minor" })
const SEVERITY_COLUMNS = "n_major BIGINT, n_moderate BIGINT, n_minor BIGINT"
const TURN_TIMES = "(select session_id, uuid as turn, min(ts) as turn_ts, min(type) as role from messages group by all)"
const PERCEIVED = `(select * from (select *, turn_uuid as turn from perceived_errors) left join ${TURN_TIMES} using (session_id, turn))`
const TURNS = `(select session_id, count(*) as n_user_msgs from human_turns where ${recent("ts", "since_days")} group by all)`

/** What `trace embed` and `trace analyze` found. All are empty until then. */
export const analyticsViews: ReadonlyArray<Definition> = [
  vss.view("message_embeddings", {
    description: "the vector of each embedded step",
    columns: STORED.embeddings,
    sql: "select *, list_transform(bytes, lambda byte: byte * scale) as embedding from _embeddings",
  }),
  view("session_classifications", {
    description: "how much each session was steered, what it was for, and whether it succeeded",
    columns: `${STORED.classifications}, autonomy, success_outcome, category`,
    sql: "select *, autonomy_tier as autonomy, success as success_outcome, work_category as category from _classifications",
  }),
  view("session_goals", {
    description: "each session's goal in a sentence",
    columns: "session_id, goal, confidence FLOAT, classified_at TIMESTAMPTZ",
    sql: "from _classifications",
  }),
  view("message_trajectory", {
    description: "how sentiment moved from each turn to the next",
    columns: `${STORED.trajectory}, sentiment, transition BOOLEAN`,
    sql: `select *, curr_sentiment as sentiment, is_transition as transition from _trajectory
      qualify row_number() over (partition by session_id, prev_uuid, curr_uuid order by classified_at desc) = 1`,
  }),
  view("session_conflicts", {
    description: "pairs of turns that take opposed stances",
    columns: STORED.conflicts,
    sql: "from _conflicts",
  }),
  view("conflicts_summary", {
    description: "conflicts by session",
    columns: "session_id, conflict_count BIGINT",
    sql: "select session_id, count(*) as conflict_count from _conflicts group by all",
  }),
  view("user_friction", {
    description: "short human turns, labelled by the friction that they show",
    columns: STORED.friction,
    sql: "from _friction",
  }),
  view("perceived_errors", {
    description: "errors that the user noticed",
    columns: STORED.perceived,
    sql: "from _perceived",
  }),
  view("perceived_summary", {
    description: "noticed errors by session",
    columns: "session_id, n_errors BIGINT, max_severity, signals VARCHAR[]",
    sql: `
      select session_id, count(*) as n_errors, list_sort(list(distinct signal)) as signals,
        arg_max(severity, list_position(['minor', 'moderate', 'major'], severity)) as max_severity
      from _perceived group by session_id`,
  }),
  view("message_clusters", {
    description: "each embedded step's topic",
    columns: STORED.clusters,
    sql: "from _clusters",
  }),
  view("cluster_terms", { description: "the terms that mark each topic", columns: STORED.terms, sql: "from _terms" }),
  view("session_communities", {
    description: "groups of sessions about the same things",
    columns: STORED.communities,
    sql: "from _communities",
  }),
  view("community_profile", {
    description: "how many communities each resolution gives",
    columns: STORED.profile,
    sql: "from _profile",
  }),

  vss.tableMacro("semantic_search(query_vec, k)", {
    description: "the k steps nearest to a vector, by cosine",
    columns: "uuid, sim DOUBLE, distance DOUBLE",
    sql: `
      select uuid, sim, 1 - sim as distance from (
        select uuid, list_cosine_similarity(_vector, query_vec::FLOAT[])::DOUBLE as sim
        from (select uuid, embedding::FLOAT[] as _vector from message_embeddings)
      ) order by distance, uuid limit k`,
  }),
  tableMacro("autonomy_trend(window_days)", {
    description: "sessions by week and by how much they were steered",
    columns: "week TIMESTAMP, autonomy_tier, n BIGINT",
    sql: `
      select date_trunc('week', epoch_ms(started_at))::TIMESTAMP as week, autonomy_tier, count(*) as n
      from session_classifications join _sessions using (session_id)
      where ${recent("epoch_ms(started_at)", "window_days")} group by all order by week, autonomy_tier`,
  }),
  tableMacro("work_mix(since_days)", {
    description: "sessions by kind of work",
    columns: "work_category, n BIGINT",
    sql: `select work_category, count(*) as n from session_classifications
      where ${recent("classified_at", "since_days")} group by all order by n desc, work_category`,
  }),
  tableMacro("success_rate_by_work(since_days)", {
    description: "how often each kind of work succeeded, of the sessions whose outcome is known",
    columns: `work_category, sessions BIGINT, known_sessions BIGINT, unknown_fraction DOUBLE, success_rate DOUBLE,
      failure_rate DOUBLE, partial_rate DOUBLE`,
    sql: `
      select work_category, total as "sessions", known as known_sessions, 1 - known / total as unknown_fraction,
        won / nullif(known, 0) as success_rate, lost / nullif(known, 0) as failure_rate,
        half / nullif(known, 0) as partial_rate
      from (
        select work_category, count(*) as total, count(*) filter (success <> 'unknown') as known,
          ${tally("success", { won: "success", lost: "failure", half: "partial" })}
        from session_classifications where ${recent("classified_at", "since_days")} group by work_category
      ) order by total desc, work_category`,
  }),
  tableMacro("sentiment_arc(sid)", {
    description: "a session's sentiment, turn by turn",
    columns:
      "ts TIMESTAMP, role, curr_sentiment, delta DOUBLE, transition_kind, is_transition BOOLEAN, confidence FLOAT",
    sql: `
      select turn_ts as ts, role, curr_sentiment, delta, transition_kind, is_transition, confidence
      from (
        select * rename (session_id as _id)
        from (select *, curr_uuid as turn from message_trajectory) join ${TURN_TIMES} using (session_id, turn)
      ) where _id = sid order by ts`,
  }),
  tableMacro("friction_counts(since_days)", {
    description: "friction by label",
    columns: "label, n BIGINT, sessions BIGINT, avg_confidence DOUBLE, n_regex BIGINT, n_llm BIGINT",
    sql: `
      select label, count(*) as n, count(distinct session_id) as "sessions", avg(confidence) as avg_confidence,
        ${tally("source", { n_regex: "regex", n_llm: "llm" })}
      from user_friction where label <> 'none' and ${recent("ts", "since_days")} group by label order by n desc, label`,
  }),
  tableMacro("friction_rate(since_days)", {
    description: "friction by session, as a share of its human turns",
    columns: `session_id, n_friction BIGINT, n_status BIGINT, n_unmet BIGINT, n_confusion BIGINT, n_interruption BIGINT,
      n_correction BIGINT, n_frustration BIGINT, n_user_msgs BIGINT, rate DOUBLE`,
    sql: `
      select hits.*, coalesce(n_user_msgs, 0) as n_user_msgs, n_friction / n_user_msgs as rate
      from (
        select session_id, count(*) as n_friction, ${tally("label", {
          n_status: "status_ping",
          n_unmet: "unmet_expectation",
          n_confusion: "confusion",
          n_interruption: "interruption",
          n_correction: "correction",
          n_frustration: "frustration",
        })}
        from user_friction where label <> 'none' and ${recent("ts", "since_days")} group by session_id
      ) hits left join ${TURNS} using (session_id) order by n_friction desc, session_id`,
  }),
  tableMacro("friction_examples(label_name, n)", {
    description: "the surest examples of one label",
    columns: "session_id, ts TIMESTAMPTZ, text_snippet, rationale, source, confidence FLOAT",
    sql: `select session_id, ts, text_snippet, rationale, source, confidence from user_friction
      where label = label_name order by confidence desc, ts desc limit n`,
  }),
  tableMacro("conflicts_over_time(since_days)", {
    description: "conflicts, newest first",
    columns: `conversation_ts TIMESTAMP, ${STORED.conflicts.replace("session_id", "session_id, root_session_id")}`,
    sql: `
      select turn_ts as conversation_ts, session_id, session_id as root_session_id, found.* exclude (session_id, turn)
      from (select *, turn_b_uuid as turn from session_conflicts) found left join ${TURN_TIMES} using (session_id, turn)
      where ${recent("turn_ts", "since_days")} order by conversation_ts desc`,
  }),
  tableMacro("perceived_counts(since_days)", {
    description: "noticed errors by signal",
    columns: `signal, n BIGINT, sessions BIGINT, ${SEVERITY_COLUMNS}, avg_confidence DOUBLE`,
    sql: `
      select signal, count(*) as n, count(distinct session_id) as "sessions", ${SEVERITIES},
        avg(confidence) as avg_confidence
      from ${PERCEIVED} where ${recent("turn_ts", "since_days")} group by signal order by n desc, signal`,
  }),
  tableMacro("perceived_rate(since_days)", {
    description: "noticed errors by session, as a share of its human turns",
    columns: `session_id, n_errors BIGINT, ${SEVERITY_COLUMNS}, n_user_msgs BIGINT, rate DOUBLE`,
    sql: `
      select hits.*, coalesce(n_user_msgs, 0) as n_user_msgs, n_errors / n_user_msgs as rate
      from (
        select session_id, count(*) as n_errors, ${SEVERITIES}
        from ${PERCEIVED} where ${recent("turn_ts", "since_days")} group by session_id
      ) hits left join ${TURNS} using (session_id) order by n_errors desc, session_id`,
  }),
  tableMacro("perceived_examples(signal_name, n)", {
    description: "the surest examples of one signal",
    columns:
      "session_id, turn_uuid, severity, evidence, agent_error_summary, confidence DOUBLE, detected_at TIMESTAMPTZ",
    sql: `select * exclude (signal) from perceived_errors where signal = signal_name
      order by confidence desc, detected_at desc limit n`,
  }),
  tableMacro("cluster_top_terms(cid, n)", {
    description: "a topic's first n terms",
    columns: "term, weight FLOAT, rank INTEGER",
    sql: "select term, weight, rank from cluster_terms where cluster_id = cid order by rank limit n",
  }),
  tableMacro("community_top_topics(cid, n)", {
    description: "the n topics that a community's sessions are most about",
    columns: "cluster_id INTEGER, n_msgs BIGINT, top_terms",
    sql: `
      select cluster_id, n_msgs, top_terms
      from (
        select cluster_id, count(*) as n_msgs
        from session_communities join _order using (session_id) join message_clusters using (uuid)
        where community_id = cid and not is_noise and not is_copy group by cluster_id
      )
      left join (
        select cluster_id, string_agg(term, ', ' order by rank) as top_terms from cluster_terms
        where rank <= 5 group by cluster_id
      ) using (cluster_id)
      order by n_msgs desc, cluster_id limit n`,
  }),
]
