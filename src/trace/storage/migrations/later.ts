import type { Migration } from "../../../store/mod.ts"

const noting = (table: string, kind: string, column: string, events: ReadonlyArray<string>): ReadonlyArray<string> =>
  events.map(
    (event) => `create trigger note_${table}_${event} after ${event} on ${table}
      begin insert into unsaved values ('${kind}', ${event === "delete" ? "old" : "new"}.${column}); end`,
  )

const ANY_CHANGE = ["insert", "update", "delete"]

/** `unsaved` names what changed since the spare copy was last brought up to date, and `saves` counts those times. */
const safetyTables: Migration = {
  name: "0008_safety",
  statements: [
    "alter table state add column corpus_id text",
    "update state set corpus_id = lower(hex(randomblob(8)))",
    "alter table state add column saves integer not null default 0",
    "alter table state add column expired_before integer not null default 0",
    "alter table segments add column checksums text",
    "alter table segments add column is_summed_late integer not null default 0",
    "alter table sessions add column must_recount integer not null default 0",
    "create index sessions_to_recount on sessions (id) where must_recount",
    `update sessions set must_recount = 1 where id in (
      select session_id from sources join pieces on source_id = sources.id
      where ordinal = 0 group by session_id, subagent having count(*) > 1)`,
    "create table unsaved (kind text not null, id not null)",
    "insert into unsaved select 'session', session_id from sources union select 'session', session_id from forgotten",
    ...noting("pieces", "piece", "id", ANY_CHANGE),
    ...noting("usage", "piece", "piece", ["insert", "delete"]),
    ...noting("responses", "piece", "piece", ["update"]),
    ...noting("sources", "source", "id", ANY_CHANGE),
    ...noting("blobs", "source", "source_id", ANY_CHANGE),
    ...noting("sessions", "session", "id", ANY_CHANGE),
    ...noting("forgotten", "session", "session_id", ANY_CHANGE),
    ...noting("labels", "session", "session_id", ANY_CHANGE),
    ...noting("checkpoints", "session", "session_id", ANY_CHANGE),
  ],
}

/** What releases have added to the catalog, in order. */
export const laterMigrations: ReadonlyArray<Migration> = [
  {
    name: "0003_charges",
    statements: [
      "alter table responses add column searches integer not null default 0",
      "alter table responses add column region text",
      "alter table responses add column recorded_usd real",
    ],
  },
  /** The roll-up carries all that a price depends on. */
  {
    name: "0004_usage_charges",
    statements: [
      "alter table usage add column searches integer not null default 0",
      "alter table usage add column region text",
      "alter table usage add column recorded_usd real",
    ],
  },
  {
    name: "0003_counting",
    statements: [
      "alter table sources add column edition integer not null default 0",
      "alter table responses add column instance text",
      "alter table responses add column is_key_reused integer not null default 0",
      "create table reused_keys (key text primary key) without rowid",
      `create table cost_states (
      piece integer not null references pieces (id) on delete cascade,
      n integer not null,
      session_id text not null,
      started integer,
      at integer not null,
      until integer,
      opening text not null,
      totals text not null,
      primary key (piece, n)
    ) without rowid`,
      "create index cost_states_by_session on cost_states (session_id)",
      "create index cost_states_by_start on cost_states (started)",
    ],
  },
  /**
   * A session whose repository was never seen has a `presumed_root`, which it shares with the others of that repository.
   * `place_key` is the `folderKey` of its git directory, real or presumed, and null until the session has been placed.
   */
  {
    name: "0007_places",
    statements: [
      "alter table sessions add column presumed_root text",
      "alter table sessions add column place_key text",
      "create index sessions_by_place on sessions (place_key)",
      "create index presumed_sessions on sessions (id) where presumed_root is not null",
      "alter table state add column checkouts_used integer not null default 0",
      // A session without a repository is placed again when it tells more of one, and not each time that it grows.
      `create trigger place_again after update of facts on sessions
      when old.git_dir is null and (
        (old.git_dir, old.remote, old.cwd) is not (new.git_dir, new.remote, new.cwd)
        or json_extract(old.facts, '$.branches', '$.git_clues') is not json_extract(new.facts, '$.branches', '$.git_clues'))
      begin update sessions set place_key = null where id = new.id; end`,
    ],
  },
  {
    name: "0006_plan_notes",
    statements: ["create table plan_notes (name text primary key, note text not null)"],
  },
  safetyTables,
  /** `kin` lists the ids that a fork of it would name. Pieces up to `history_checked` hold no copy of its history. */
  {
    name: "0009_forgotten_history",
    statements: [
      "alter table forgotten add column began integer",
      "alter table forgotten add column ended integer",
      "alter table forgotten add column kin text",
      "alter table forgotten add column marks text",
      "alter table state add column history_checked integer not null default 0",
    ],
  },
  {
    name: "0010_findings",
    statements: ["create table findings (name text primary key, stamp text not null, finding text not null)"],
  },
  {
    name: "0011_outlines",
    statements: [
      "create table outlines (piece integer primary key references pieces (id) on delete cascade, entries text not null)",
    ],
  },
  {
    name: "0012_caveats",
    statements: [
      "alter table responses add column caveats integer not null default 0",
      "alter table usage add column caveats integer not null default 0",
    ],
  },
]
