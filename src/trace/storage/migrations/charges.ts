import type { Migration } from "../../../store/mod.ts"

/** The roll-up carries all that a price depends on. */
export const usageCharges: Migration = {
  name: "0004_usage_charges",
  statements: [
    "alter table usage add column searches integer not null default 0",
    "alter table usage add column region text",
    "alter table usage add column recorded_usd real",
  ],
}
