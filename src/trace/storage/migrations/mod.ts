import type { Migration } from "../../../store/mod.ts"
import { analysisTables } from "./analysis.ts"
import { laterMigrations } from "./later.ts"

/**
 * The catalog says which Parquet rows count. A source file is converted in pieces; a segment is a set of Parquet
 * files, never changed, that holds many pieces. Committing here is the one step that makes any of it visible.
 */
export const catalogMigrations: ReadonlyArray<Migration> = [
  {
    name: "0001_catalog",
    statements: [
      `create table sources (
        id integer primary key,
        key text not null unique,
        agent text not null,
        role text not null,
        session_id text not null,
        subagent text,
        path text not null,
        name text not null,
        size integer not null,
        mtime real not null,
        resume text,
        meta text,
        forked_from text,
        first_ts integer,
        last_ts integer,
        is_imported integer not null,
        is_gone integer not null default 0,
        expired_at integer
      )`,
      "create index sources_by_session on sources (session_id)",
      `create table segments (
        name text primary key,
        tables text not null,
        bytes integer not null,
        pieces integer not null,
        source_bytes integer not null,
        retired_at integer
      )`,
      `create table pieces (
        id integer primary key,
        source_id integer not null references sources (id),
        ordinal integer not null,
        segment text not null references segments (name),
        bytes integer not null,
        facts text not null
      )`,
      "create index pieces_by_source on pieces (source_id, ordinal)",
      "create index pieces_by_segment on pieces (segment, bytes)",
      `create table blobs (
        source_id integer not null references sources (id),
        ordinal integer not null,
        path text not null,
        primary key (source_id, ordinal, path)
      ) without rowid`,
      `create table responses (
        piece integer not null references pieces (id) on delete cascade,
        seq integer not null,
        session_id text not null,
        key text not null,
        parent_key text,
        ts integer,
        model text,
        tier text,
        input integer not null,
        output integer not null,
        cache_read integer not null,
        cache_creation integer not null,
        cache_creation_1h integer not null,
        is_foreign integer not null,
        is_sidechain integer not null,
        is_inherited integer not null,
        is_contested integer not null default 0,
        is_outranked integer not null default 0,
        is_borrowed integer not null default 0,
        primary key (piece, seq)
      ) without rowid`,
      "create index responses_by_key on responses (key)",
      "create index contested_responses on responses (piece) where is_contested",
      "create index copied_responses on responses (piece) where is_outranked or is_borrowed",
      `create table usage (
        piece integer not null references pieces (id) on delete cascade,
        slot integer not null,
        band integer not null,
        model text,
        tier text,
        session_id text not null,
        at integer,
        prompt integer not null,
        responses integer not null,
        input integer not null,
        output integer not null,
        cache_read integer not null,
        cache_creation integer not null,
        cache_creation_1h integer not null
      )`,
      "create index usage_by_piece on usage (piece)",
      `create table sessions (
        id text primary key,
        agent text not null,
        agent_version text,
        title text,
        cwd text,
        git_branch text,
        model text,
        started_at integer,
        ended_at integer,
        steps integer not null,
        reported_cost_usd real,
        git_dir text,
        remote text,
        facts text not null
      )`,
      "create table forgotten (session_id text primary key, at text not null, reason text not null) without rowid",
      `create table state (
        last_job integer not null,
        materialized_at integer,
        must_erase integer not null
      )`,
      "insert into state values (0, null, 0)",
    ],
  },
  analysisTables,
  ...laterMigrations,
]
