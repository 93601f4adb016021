import * as Effect from "effect/Effect"
import { findColumn, jsonList, type Query, query, Text } from "../../../store/mod.ts"
import type { Findings } from "./stage.ts"

/** The stage under which the friction rules keep their rows. */
export const FRICTION_RULES = "friction-rules"

export const labelledItems = (stage: string, session: string): Query<ReadonlySet<string>> =>
  Effect.map(
    findColumn(Text)`select item from labels where session_id = ${session} and stage = ${stage}`,
    (items) => new Set(items),
  )

/** Adds findings, unless their session was erased meanwhile, and drops those of items that it no longer has. */
export const saveFindings = (
  { stage, session, items }: { readonly stage: string; readonly session: string; readonly items: Iterable<string> },
  findings: Findings,
  now: number,
): Query =>
  query((sql) =>
    Effect.all([
      sql`delete from labels where session_id = ${session} and stage = ${stage}
        and item not in ${jsonList(sql, [...items])}`,
      sql`insert or ignore into labels
        select sessions.id, ${stage}, value ->> 0, value -> 1, ${now}
        from json_each(${JSON.stringify([...findings])}) cross join sessions on sessions.id = ${session}`,
    ]),
  )
