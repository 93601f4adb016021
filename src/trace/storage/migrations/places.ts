import type { Migration } from "../../../store/mod.ts"

/**
 * A session whose repository was never seen has a `presumed_root`, which it shares with the others of that repository.
 * `place_key` is the `folderKey` of its git directory, real or presumed, and null until the session has been placed.
 */
export const sessionPlaces: Migration = {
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
}
