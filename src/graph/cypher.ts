import type { Snapshot } from "./snapshot-format.ts"

/** Cypher reads a JSON string, once its control characters are spelled in the ways that both dialects know. */
const literal = (value: unknown): string => {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`
  if (typeof value === "number") return String(value)
  return JSON.stringify((typeof value === "string" ? value : JSON.stringify(value)).replace(/[^\P{Cc}\n\t]/gu, " "))
}

const map = (fields: Readonly<Record<string, unknown>>): string =>
  `{${Object.entries(fields)
    .flatMap(([name, value]) => (value === null || value === undefined ? [] : `${name}: ${literal(value)}`))
    .join(", ")}}`

/**
 * The current entities and claims as openCypher, one statement a line. Running it again changes nothing.
 * Labels and relationship types come from the ontology, and everything else is a quoted literal.
 */
export const cypherOf = ({ entities = [], claims }: Snapshot): string =>
  [
    "// Orlop project memory",
    ...entities.map(
      ({ key, type, name, summary, description, merged_into, invalid_at, properties }) =>
        `MERGE (n:Entity ${map({ key })}) SET n:${type}, n += ${map({ name, summary, description, merged_into, invalid_at, properties })};`,
    ),
    ...claims.map((claim) => {
      const {
        claim_key,
        subgraph,
        truth,
        confidence,
        description,
        environment,
        source_refs,
        valid_at,
        invalid_at,
        properties,
      } = claim
      const ends = `(a:Entity ${map({ key: claim.subject_key })}), (b:Entity ${map({ key: claim.object_key })})`
      const fields = map({
        subgraph,
        truth,
        confidence,
        description,
        environment,
        source_refs,
        valid_at,
        invalid_at,
        properties,
      })
      return `MATCH ${ends} MERGE (a)-[r:${claim.predicate} ${map({ claim_key })}]->(b) SET r += ${fields};`
    }),
    "",
  ].join("\n")
