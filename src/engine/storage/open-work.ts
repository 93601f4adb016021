import * as Effect from "effect/Effect"
import { decoding, findAll, Num, query, Text } from "../../store/mod.ts"
import * as Records from "../rules/records.ts"
import * as State from "./state.ts"
import type { Table } from "./table.ts"
import { Attempts, Candidates, Enrollments, Events, Goals, Mandates, Proposals, Routines, Shadows } from "./tables.ts"

const OPEN: ReadonlyArray<readonly [{ readonly name: string }, ReadonlyArray<string>]> = [
  [Goals, Records.LIVE_GOAL_STATES],
  [Mandates, ["granted"]],
  [Enrollments, ["enabled"]],
  [Attempts, Records.OPEN_ATTEMPT_STATES],
  [Proposals, Records.OPEN_PROPOSAL_STATES],
  [Candidates, ["shadow"]],
  [Routines, Records.OPEN_ROUTINE_STATES],
  [Shadows, ["open"]],
]

// One statement: an idle engine reads this every two seconds, and a statement costs far more than its rows.
const QUERY = `${[
  "select name as kind, 0 as seq, data from engine_state where name <> 'manifests'",
  "select 'snapshot', coalesce(max(revision), 0), '' from engine_snapshots",
  `select 'event', coalesce(max(seq), 0), '' from ${Events.name}`,
  ...OPEN.map(
    ([{ name }, states]) => `select '${name}', seq, data from ${name} where state in ('${states.join("', '")}')`,
  ),
].join(" union all ")} order by seq`

const openRows = query((sql) => findAll({ kind: Text, seq: Num, data: Text })`${sql.literal(QUERY)}`)

export type OpenWork = Effect.Effect.Success<typeof loadOpenWork>

/** Everything that is still open, as of one moment. Lists are oldest first. */
export const loadOpenWork = Effect.flatMap(openRows, (rows) =>
  decoding(() => {
    const rowOf = (name: string) => rows.find(({ kind }) => kind === name)
    const value = <A>({ name, read }: State.Cell<A>) => read(rowOf(name)?.data)
    const records = <A>({ name, read }: Table<A>): ReadonlyArray<A> =>
      rows.filter(({ kind }) => kind === name).map(({ data }) => read(data))
    const lastEvent = rowOf("event")?.seq
    return {
      autonomy: value(State.autonomy),
      goals: records(Goals),
      mandates: new Map(records(Mandates).map((each) => [each.id, each])),
      enrollments: records(Enrollments),
      attempts: records(Attempts),
      proposals: records(Proposals),
      candidates: records(Candidates),
      routines: records(Routines),
      shadows: records(Shadows),
      targets: value(State.targets),
      patterns: value(State.patterns),
      snapshotRevision: rowOf("snapshot")?.seq ?? 0,
      lastEventId: lastEvent ? `event-${lastEvent}` : null,
      cursor: (role: string) => value(State.cursor(role)),
    }
  }),
)
