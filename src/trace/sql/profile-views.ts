import { type Definition, definers } from "./relation.ts"

const { view } = definers("core")

/** Where the money went, as `trace profile` tells it. */
export const profileViews: ReadonlyArray<Definition> = [
  view("profile", {
    description: "the parts of `trace profile`, which add up to the whole cost",
    columns: "kind, key, usd DOUBLE",
    sql: "select kind, key, round(sum(usd), 8) as usd from _profile_parts group by all order by usd desc, kind, key",
  }),
  view("session_profiles", {
    description: "the parts of each session's cost",
    columns: "session_id, kind, key, usd DOUBLE",
    sql: "from _profile_parts",
  }),
  view("cache_rewrites", {
    description: "each response that paid again for cached tokens, with the cause and the extra cost",
    columns: "session_id, ts TIMESTAMP, cause, tokens BIGINT, usd DOUBLE, idle_seconds DOUBLE",
    sql: "select *, epoch_ms(at_ms) as ts, idle_ms / 1000 as idle_seconds from _cache_rewrites",
  }),
]
