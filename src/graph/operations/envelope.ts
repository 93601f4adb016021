import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { keysOf, StringOrNull, Strings, type Style, unique } from "../../platform/mod.ts"
import { Ids } from "../../store/mod.ts"
import { Counts, type Issue, isError, issueText } from "../rules/model.ts"
import { CONTRACT_VERSION, ONTOLOGY_VERSION, subgraphs } from "../rules/ontology.ts"
import { loadHead } from "../storage/heads.ts"
import { NO_PROJECT } from "../storage/reading.ts"
import type { Vantage } from "../storage/revisions.ts"

/** What the answer of every `graph` command carries. */
export const envelopeFields = {
  /** The words that called it: `graph read`. */
  command: Schema.String,
  /** Tells this answer from every other. */
  request_id: Schema.String,
  project_id: StringOrNull,
  graph_contract_version: Schema.String,
  ontology_version: Schema.String,
  /** How often each subgraph has changed. A batch may expect these with `expected_subgraph_versions`. */
  subgraph_versions: Counts,
  warnings: Strings,
  /** What a batch said that had no effect. A read refuses what it does not support. */
  unsupported: Strings,
  /** A command line. */
  recommended_next_action: Schema.String,
}
type Envelope = Schema.Struct.Type<typeof envelopeFields>

type Remarks = Partial<Pick<Envelope, "warnings" | "unsupported">>

/** Call it in the answer's own transaction. A read of the past has no versions to offer: they describe the present. */
export const envelopeOf = Effect.fnUntraced(function* (
  { project, knownAt }: Vantage,
  command: string,
  next: string,
  { warnings = [], unsupported = [] }: Remarks = {},
) {
  const { versions } = yield* loadHead(project)
  return {
    command,
    request_id: `req:${yield* (yield* Ids).hex(12)}`,
    project_id: project === NO_PROJECT ? null : project,
    graph_contract_version: CONTRACT_VERSION,
    ontology_version: ONTOLOGY_VERSION,
    subgraph_versions:
      knownAt === undefined ? Object.fromEntries(keysOf(subgraphs).map((name) => [name, versions[name] ?? 0])) : {},
    warnings,
    unsupported,
    recommended_next_action: next,
  }
})

export const remarksOn = (issues: ReadonlyArray<Issue>): Required<Remarks> => {
  const warnings = issues.filter((issue) => !isError(issue))
  const ignored = warnings.filter(({ code }) => code === "unknown_field" || code === "unknown_subgraph")
  return { warnings: warnings.map(issueText), unsupported: unique(ignored.map(({ message }) => message)) }
}

export const nextLine = (style: Style, answer: Pick<Envelope, "recommended_next_action">): string =>
  style.next(answer.recommended_next_action)
