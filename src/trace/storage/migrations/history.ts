import type { Migration } from "../../../store/mod.ts"

/** `kin` lists the ids that a fork of it would name. Pieces up to `history_checked` hold no copy of its history. */
export const forgottenHistory: Migration = {
  name: "0009_forgotten_history",
  statements: [
    "alter table forgotten add column began integer",
    "alter table forgotten add column ended integer",
    "alter table forgotten add column kin text",
    "alter table forgotten add column marks text",
    "alter table state add column history_checked integer not null default 0",
  ],
}
