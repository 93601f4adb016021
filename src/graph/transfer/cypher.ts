import * as Struct from "effect/Struct"
import { asText, stripControls } from "../../platform/mod.ts"
import type { Snapshot } from "./format.ts"

/** Cypher reads a JSON string, once its control characters are spelled in the ways that both dialects know. */
const literal = (value: unknown): string => {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`
  if (typeof value === "number") return String(value)
  const text = asText(value)
  return JSON.stringify(stripControls(text.replace(/[^\P{Cc}\n\t]/gu, " ")))
}

const map = (fields: Readonly<Record<string, unknown>>) =>
  `{${Object.entries(fields)
    .flatMap(([name, value]) => (value === null || value === undefined ? [] : `${name}: ${literal(value)}`))
    .join(", ")}}`

const ENTITY_FIELDS = ["name", "summary", "description", "merged_into", "invalid_at", "properties"] as const
const CLAIM_FIELDS = [
  "subgraph",
  "truth",
  "confidence",
  "description",
  "environment",
  "source_refs",
  "valid_at",
  "invalid_at",
  "properties",
] as const

const node = (name: string, key: string) => `(${name}:Entity ${map({ key })})`

/**
 * Without it, each statement scans every node. FalkorDB has no `IF NOT EXISTS`, and takes no comment as a statement, so
 * the variable's name is what marks a file as an export.
 */
const INDEX = "CREATE INDEX FOR (orlop:Entity) ON (orlop.key);"

/**
 * The current entities and claims as openCypher, one statement a line. Running those after the index again changes nothing.
 * Labels and relationship types come from the ontology, and everything else is a quoted literal.
 */
export const cypherOf = ({ entities = [], claims }: Snapshot): string =>
  [
    INDEX,
    ...entities.map(
      (entity) =>
        `MERGE ${node("n", entity.key)} SET n:${entity.type}, n += ${map(Struct.pick(entity, ...ENTITY_FIELDS))};`,
    ),
    ...claims.map((claim) => {
      const ends = `${node("a", claim.subject_key)}, ${node("b", claim.object_key)}`
      const link = `(a)-[r:${claim.predicate} ${map({ claim_key: claim.claim_key })}]->(b)`
      return `MATCH ${ends} MERGE ${link} SET r += ${map(Struct.pick(claim, ...CLAIM_FIELDS))};`
    }),
    "",
  ].join("\n")
