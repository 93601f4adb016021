import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  didYouMean,
  type Fault,
  NonBlank,
  nearMatches,
  optional,
  parseRange,
  parseZone,
  type Span,
  type Zone,
} from "../../contract/mod.ts"
import type { Caller, ProjectError, Projects } from "../../project/mod.ts"
import { agentName, agents } from "../agents/mod.ts"
import { Corpus } from "../corpus/corpus.ts"
import { askedPlaces, type Selection } from "../corpus/selection.ts"

export const corpusField = { corpus_root: optional(NonBlank, "another corpus folder than your own") }

export const agentField = {
  agent: optional(NonBlank, "only this agent: claude-code, codex, gemini-cli, opencode or an imported one"),
}

export const timeFields = {
  since: optional(Schema.String, "from this date or time, or this long ago: 2026-05-31, 7d"),
  until: optional(Schema.String, "up to the end of this date, or this time"),
}

export const filterFields = { ...agentField, ...timeFields, ...corpusField }

const unknownAgent = (typed: string, known: ReadonlyArray<string>) =>
  new BadUsage({
    message: `agent: there is none named ${typed}${didYouMean(nearMatches(typed, known))} (known: ${known.join(", ")})`,
  })

/** The name of an agent whose files Orlop can read. */
export const readableAgent = (typed: string | undefined): Effect.Effect<string | undefined, BadUsage> => {
  const known = agents.map(({ name }) => name)
  if (typed === undefined) return Effect.succeed(undefined)
  return known.includes(agentName(typed)) ? Effect.succeed(agentName(typed)) : unknownAgent(typed, known)
}

/** As `readableAgent`, or one whose trajectories were imported. */
const storedAgent = (typed: string) =>
  Effect.gen(function* () {
    if (agents.some(({ name }) => name === agentName(typed))) return agentName(typed)
    const rows = yield* (yield* Corpus).catalog.read(
      Effect.flatMap(SqlClient, (sql) => sql<{ agent: string }>`select distinct agent from sessions`),
    )
    const known = [...new Set([...agents.map(({ name }) => name), ...rows.map(({ agent }) => agent)])]
    return known.includes(agentName(typed)) ? agentName(typed) : yield* unknownAgent(typed, known)
  })

export interface Filters {
  readonly selection: Selection
  readonly span: Span | undefined
  readonly zone: Zone
}

/** What `--agent`, `--project`, `--since`, `--until` and `--timezone` ask for. */
export const filtersOf = (input: {
  readonly agent?: string | undefined
  readonly since?: string | undefined
  readonly until?: string | undefined
  readonly timezone?: string | undefined
}): Effect.Effect<Filters, BadUsage | ProjectError | Fault, Corpus | Projects | Caller> =>
  Effect.gen(function* () {
    const zone = yield* parseZone(input.timezone)
    const now = yield* Clock.currentTimeMillis
    const span = (input.since ?? input.until) === undefined ? undefined : yield* parseRange(input, { now, zone })
    const agent = input.agent === undefined ? undefined : yield* storedAgent(input.agent)
    return { selection: { agent, places: yield* askedPlaces }, span, zone }
  })

/** What a report with no rows says. */
export const nothingFound = (what: string, next: (line: string) => string): ReadonlyArray<string> => [
  `No ${what} in the corpus match.`,
  next(command`trace materialize`),
]

/** Rows of objects as a table, in the order of `columns`. */
export const tableOf = <Row>(rows: ReadonlyArray<Row>, columns: ReadonlyArray<keyof Row & string>) => ({
  columns,
  rows: rows.map((row) => columns.map((column) => row[column])),
})

/** A report that is one object, as a table of its fields. */
export const fieldTable = (report: object) => ({ columns: ["field", "value"], rows: Object.entries(report) })
