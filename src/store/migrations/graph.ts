import type { Migration } from "../migrator.ts"

/** Entities and claims are rows of revisions: a change adds a row and stamps the old one's `replaced_at`. */
export const graph: Migration = {
  name: "0003_graph",
  statements: [
    `create table graph_heads (
      project_id text primary key references projects (id),
      last_id integer not null,
      recorded_at text not null,
      versions text not null
    )`,
    `create table graph_entities (
      project_id text not null,
      id integer not null,
      key text not null,
      type text not null,
      recorded_at text not null,
      replaced_at text,
      body text not null,
      primary key (project_id, id)
    )`,
    "create index graph_entities_by_key on graph_entities (project_id, key)",
    `create table graph_claims (
      project_id text not null,
      id integer not null,
      key_number integer not null,
      subject_key text not null,
      predicate text not null,
      object_key text not null,
      subgraph text not null,
      signature text,
      path text,
      valid_at text not null,
      invalid_at text,
      recorded_at text not null,
      replaced_at text,
      body text not null,
      primary key (project_id, id)
    )`,
    "create index graph_claims_by_key on graph_claims (project_id, key_number)",
    "create index graph_claims_by_subject on graph_claims (project_id, subject_key, predicate)",
    "create index graph_claims_by_object on graph_claims (project_id, object_key, predicate)",
    "create index graph_claims_by_predicate on graph_claims (project_id, predicate, valid_at)",
    "create index graph_claims_by_signature on graph_claims (project_id, signature) where signature is not null",
    "create index graph_claims_by_path on graph_claims (project_id, path) where path is not null",
    `create table graph_vectors (
      project_id text not null,
      id integer not null,
      claim_key text not null,
      model text not null,
      vector blob not null,
      primary key (project_id, id),
      foreign key (project_id, id) references graph_claims (project_id, id) on delete cascade
    )`,
    `create table graph_plans (
      project_id text not null,
      id text not null,
      status text not null,
      digest text,
      mutation_id text,
      changed_at text not null,
      basis integer not null,
      batch text,
      body text not null,
      primary key (project_id, id)
    )`,
    "create index graph_plans_by_digest on graph_plans (project_id, digest) where digest is not null",
    "create index graph_plans_by_mutation on graph_plans (project_id, mutation_id)",
    `create table graph_inbox (
      project_id text not null,
      id text not null,
      status text not null,
      dedupe_hash text,
      created_at text not null,
      body text not null,
      primary key (project_id, id),
      unique (project_id, dedupe_hash)
    )`,
    `create table graph_erasures (
      project_id text not null,
      key_hash text not null,
      erased_at text not null,
      actor text not null,
      reason text not null,
      entities integer not null,
      claims integer not null
    )`,
    { sqlite: "create table graph_search_ranges (number integer primary key, project_id text not null unique)" },
    {
      sqlite: "create virtual table graph_search using fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0)",
      pg: `create table graph_search (
        project_id text not null,
        id integer not null,
        title_terms integer not null,
        terms text[] not null,
        primary key (project_id, id)
      )`,
    },
    // Every search reads the whole list of terms that wait to be indexed, so it is kept short.
    { pg: "create index graph_search_by_term on graph_search using gin (terms) with (gin_pending_list_limit = 256)" },
  ],
  indexTables: ["graph_search", "graph_search_ranges"],
}
