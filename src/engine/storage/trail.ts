import * as Effect from "effect/Effect"
import { decoding, findColumn, type Query, query, Text } from "../../store/mod.ts"
import type { EngineEvent } from "../rules/records.ts"
import { Events } from "./tables.ts"

/** The field in which proposals and attempts name the record that they came of, by the kind of its id. */
const ORIGINS: Readonly<Record<string, readonly [ofProposals: string | null, ofAttempts: string]>> = {
  proposal: [null, "proposal_id"],
  goal: ["goal_id", "goal_id"],
  enrollment: ["enrollment_id", "payer"],
}

/** The latest events of a record, and of the proposals and attempts that came of it. Oldest first. */
export const trailOf = (id: string, limit: number): Query<ReadonlyArray<EngineEvent>> =>
  query((sql) => {
    const [ofProposals, ofAttempts] = ORIGINS[/^(proposal|goal|enrollment)-\d+$/.exec(id)?.[1] ?? ""] ?? []
    // `like` reads a record's JSON alike in every dialect.
    const naming = (kind: string, field: string | null | undefined) =>
      field
        ? sql`union all select ${sql.literal(`'${kind}-'`)} || seq from ${sql(`engine_${kind}s`)}
            where data like ${`%"${field}":"${id}"%`}`
        : sql``
    return findColumn(Text)`
      select data from engine_events
      where subject in (select cast(${id} as text) ${naming("proposal", ofProposals)} ${naming("attempt", ofAttempts)})
      order by seq desc limit ${limit}`
  }).pipe(Effect.flatMap((rows) => decoding(() => rows.map(Events.read).reverse())))
