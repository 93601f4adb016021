import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  isoTime,
  keysOf,
  optional,
  parseRange,
  repeated,
  textUpTo,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { Counts, Strings, Text } from "../model.ts"
import { CONTRACT_VERSION, ONTOLOGY_VERSION, subgraphs } from "../ontology.ts"
import { NO_PROJECT } from "../reading.ts"
import { loadHead, type Period } from "../storage/revisions.ts"
import type { Query } from "../storage/sql.ts"

export const readErrors = [...projectErrors, BadUsage] as const

export const SubgraphName = Schema.Literal(...keysOf(subgraphs))

/** Free text, up to a length that can be searched or stored quickly. */
export const Prose = textUpTo(100_000)

export const Share = Schema.Number.pipe(Schema.filter((value) => (value >= 0 && value <= 1) || "must be from 0 to 1"))

export const limitOf = (usual: number, most = 500) => withDefault(wholeNumber(1, most), usual, "the most to show")

export const scopeField = repeated(
  Schema.String,
  "where, as key:value: repo, service, path, language, framework, audience or environment",
)

export const timeFields = {
  as_of: optional(Schema.String, "read what was true at this time"),
  known_at: optional(Schema.String, "read what had been recorded by this time"),
}

export const rangeFields = {
  since: optional(Schema.String, "from this time: a date, or a duration such as 7d"),
  until: optional(Schema.String, "up to this time"),
}

/** `--since` and `--until` as stored times, the second not included. */
export const boundsOf = (range: Period, now?: string): Effect.Effect<Period, BadUsage> =>
  Effect.flatMap(Clock.currentTimeMillis, (clock) =>
    Either.map(parseRange(range, { now: now === undefined ? clock : Date.parse(now) }), ({ start, end }) => ({
      since: range.since === undefined ? undefined : isoTime(start),
      until: range.until === undefined ? undefined : isoTime(end),
    })),
  )

/** What every answer about a project's graph carries. */
export const envelopeFields = {
  project_id: Text,
  graph_contract_version: Schema.String,
  ontology_version: Schema.String,
  /** How often each subgraph has changed. A batch may expect these with `expected_subgraph_versions`. */
  subgraph_versions: Counts,
  warnings: Strings,
}
export type Envelope = Schema.Struct.Type<typeof envelopeFields>

/** A read of the past has no versions to offer: they describe the present. */
export const envelopeOf = (
  { project, knownAt }: { readonly project: string; readonly knownAt?: string | undefined },
  warnings: ReadonlyArray<string> = [],
): Query<Envelope> =>
  Effect.map(loadHead(project), ({ versions }) => ({
    project_id: project === NO_PROJECT ? null : project,
    graph_contract_version: CONTRACT_VERSION,
    ontology_version: ONTOLOGY_VERSION,
    subgraph_versions:
      knownAt === undefined ? Object.fromEntries(keysOf(subgraphs).map((name) => [name, versions[name] ?? 0])) : {},
    warnings,
  }))
