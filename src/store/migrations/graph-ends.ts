import type { Migration } from "../migrator.ts"

/** With the id in these indexes, the claims of one service are listed without reading any of them. */
export const graphEnds: Migration = {
  name: "0008_graph_ends",
  statements: [
    "drop index graph_claims_by_subject",
    "drop index graph_claims_by_object",
    "create index graph_claims_by_subject on graph_claims (project_id, subject_key, predicate, id)",
    "create index graph_claims_by_object on graph_claims (project_id, object_key, predicate, id)",
  ],
}
