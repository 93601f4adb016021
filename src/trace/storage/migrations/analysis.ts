import type { Migration } from "../../../store/mod.ts"

const OF_SESSION = "session_id text not null references sessions (id) on delete cascade"

/** What analysis finds lives in the catalog and hangs on `sessions`, so whatever erases a session erases that too. */
export const analysisTables: Migration = {
  name: "0002_analysis",
  statements: [
    "create table embedding_model (name text not null, dimensions integer not null)",
    // A step whose text changes gets a new id, so the count and the highest id together say if anything has.
    `create table embedded_steps (
      id integer primary key autoincrement,
      ${OF_SESSION},
      uuid text not null,
      step_id integer not null,
      ts integer,
      source text not null,
      is_boilerplate integer not null,
      text_hash text not null,
      is_truncated integer not null,
      embedded_at integer not null,
      opening text not null,
      unique (session_id, uuid)
    )`,
    "create table vectors (id integer primary key references embedded_steps (id) on delete cascade, vector blob not null)",
    `create table step_topics (
      id integer primary key references embedded_steps (id) on delete cascade,
      cluster_id integer not null
    )`,
    "create table topic_terms (cluster_id integer not null, term text not null, weight real not null, rank integer not null)",
    `create table communities (
      ${OF_SESSION} primary key,
      community_id integer not null,
      size integer not null,
      is_medoid integer not null,
      coherence real not null,
      gamma_used real not null
    )`,
    `create table community_profile (
      gamma real not null,
      n_communities integer not null,
      quality real not null,
      plateau_length integer not null
    )`,
    `create table labels (
      ${OF_SESSION},
      stage text not null,
      item text not null,
      found text not null,
      labelled_at integer not null,
      primary key (session_id, stage, item)
    )`,
    `create table checkpoints (
      ${OF_SESSION},
      stage text not null,
      version text not null,
      failures integer not null,
      retry_at integer,
      primary key (session_id, stage)
    ) without rowid`,
    "create table stage_notes (name text primary key, note text not null) without rowid",
    // Terms may be an erased session's words, and history that others copied from it is now theirs to be read.
    `create trigger analysis_after_erasure after delete on sessions begin
      delete from topic_terms;
      delete from stage_notes where name = 'terms';
      delete from checkpoints where failures = 0;
    end`,
  ],
}
