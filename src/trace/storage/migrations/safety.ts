import type { Migration } from "../../../store/mod.ts"

const noting = (table: string, kind: string, column: string, events: ReadonlyArray<string>): ReadonlyArray<string> =>
  events.map(
    (event) => `create trigger note_${table}_${event} after ${event} on ${table}
      begin insert into unsaved values ('${kind}', ${event === "delete" ? "old" : "new"}.${column}); end`,
  )

const ANY_CHANGE = ["insert", "update", "delete"]

/** `unsaved` names what changed since the spare copy was last brought up to date, and `saves` counts those times. */
export const safetyTables: Migration = {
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
