// The shape of a mutation file. Its names are Potpie's, and an unknown field is only a warning, so that its files load unchanged.

import * as Either from "effect/Either"
import type { ParseError } from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { didYouMean, issueLine, nearMatches, nestsDeeperThan, plainIssues } from "../../../contract/mod.ts"
import { grouped } from "../../../platform/mod.ts"
import { Counts, type Issue, Properties } from "../model.ts"
import { DEEPEST_OPERATION, LONGEST_OPERATION } from "../ontology.ts"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { exact: true })
const text = maybe(Schema.String)
const bag = maybe(Properties)

const Ref = Schema.Struct({
  key: text,
  type: text,
  name: text,
  summary: text,
  description: text,
  properties: bag,
})
export type Ref = typeof Ref.Type

const ref = maybe(Ref)
const refs = maybe(Schema.Array(Ref))

const Op = Schema.Struct({
  op: text,
  subject: ref,
  predicate: text,
  object: ref,
  value: text,
  claim_key: text,
  subgraph: text,
  truth: text,
  confidence: maybe(Schema.Number),
  evidence: maybe(Schema.Array(Schema.Struct({ source_ref: Schema.String, authority: text, metadata: bag }))),
  description: text,
  environment: text,
  valid_from: text,
  valid_until: text,
  observed_at: text,
  reason: text,
  extra: bag,
  verb: text,
  occurred_at: text,
  actor: ref,
  targets: refs,
  mentions: refs,
  superseded_by: ref,
  external_ids: bag,
  patch: bag,
  expected_entity_version: maybe(Schema.Number),
  from_state: text,
  to_state: text,
})
export type Op = typeof Op.Type

const Header = Schema.Struct({
  operations: Schema.Array(Schema.Unknown),
  idempotency_key: text,
  created_by: bag,
  graph_contract_version: text,
  expected_subgraph_versions: maybe(Counts),
})
export type Header = typeof Header.Type

const ALIASES: ReadonlyMap<string, string> = new Map([
  ["operation", "op"],
  ["ref", "source_ref"],
  ["valid_at", "valid_from"],
  ["verb_class", "verb"],
  ["changes", "patch"],
  ["identity_records", "external_ids"],
  ["expected_version", "expected_entity_version"],
  ["entity_version", "expected_entity_version"],
  ["expected_state", "from_state"],
  ["state", "to_state"],
  ["lifecycle_state", "to_state"],
])

/** Fields under their usual names. One that is null or blank is as good as absent. */
const given = (fields: Properties): Record<string, unknown> => {
  const present: Record<string, unknown> = {}
  for (const [name, value] of Object.entries(fields)) {
    if (value === null || value === undefined || (typeof value === "string" && value.trim() === "")) continue
    const usual = ALIASES.get(name)
    if (name === "__proto__") continue
    if (usual === undefined) present[name] = value
    else present[usual] ??= value
  }
  return present
}

/** A string stands for an object with that one field. */
const expand = (field: string, value: unknown): unknown =>
  typeof value === "string" ? { [field]: value } : Predicate.isRecord(value) ? given(value) : value

const VERSION = /^\s*(?:entity-version:|v)?(\d+)\s*$/i

const inFull = (raw: unknown): unknown => {
  if (!Predicate.isRecord(raw)) return raw
  const op = given(raw)
  for (const name of ["subject", "object", "actor", "superseded_by"]) {
    if (name in op) op[name] = expand("key", op[name])
  }
  for (const [name, field] of [
    ["targets", "key"],
    ["mentions", "key"],
    ["evidence", "source_ref"],
  ] as const) {
    if (name in op) op[name] = [op[name]].flat().map((each) => expand(field, each))
  }
  if (typeof op.op === "string" && op.op.trim().toLowerCase() === "patch_entity" && op.properties) {
    op.patch ??= op.properties
    delete op.properties
  }
  if (Predicate.isRecord(op.extra) && op.extra.external_ids) op.external_ids ??= op.extra.external_ids
  if ("value" in op && typeof op.value !== "string") op.value = JSON.stringify(op.value)
  const version = typeof op.expected_entity_version === "string" && VERSION.exec(op.expected_entity_version)?.[1]
  if (version) op.expected_entity_version = Number(version)
  return op
}

const shapeIssue = (message: string, op_index: number | null): Issue => ({
  code: "invalid_mutation_payload",
  message,
  severity: "error",
  op_index,
})

const shapeIssues = ({ issue }: ParseError, op_index: number | null): ReadonlyArray<Issue> =>
  plainIssues(issue).map((each) => shapeIssue(issueLine(each), op_index))

const decodeOp = Schema.decodeUnknownEither(Op, { errors: "all" })
const decodeHeader = Schema.decodeUnknownEither(Header, { errors: "all" })

const charactersIn = (json: unknown): number => {
  if (typeof json === "string") return json.length
  if (typeof json !== "object" || json === null) return 1
  return Object.entries(json).reduce((sum, [name, value]) => sum + name.length + charactersIn(value), 0)
}

/** What an operation that stands alone may say of the batch that it is. */
export const HEADER_FIELDS: ReadonlyArray<string> = Object.keys(Header.fields).filter((name) => name !== "operations")

const [OP_FIELDS, BATCH_FIELDS] = [Object.keys(Op.fields), ["operations", "pot_id", ...HEADER_FIELDS]]

const MOST_IGNORED = 10

/** What was read, and a warning for each field that means nothing here: it may be a misspelling. */
interface Read<A> {
  readonly value: A
  readonly ignored: ReadonlyArray<Issue>
}

const ignoredIn = (fields: unknown, known: ReadonlyArray<string>, op_index: number | null): ReadonlyArray<Issue> =>
  (Predicate.isRecord(fields) ? Object.keys(fields) : [])
    .filter((name) => !known.includes(name) && !BATCH_FIELDS.includes(name))
    .slice(0, MOST_IGNORED)
    .map((name) => ({
      code: "unknown_field",
      message: `the field ${name.slice(0, 80)} is ignored${didYouMean(nearMatches(name, known, 1))}`,
      severity: "warning",
      op_index,
    }))

export const readOp = (raw: unknown, index: number): Either.Either<Read<Op>, ReadonlyArray<Issue>> => {
  const pastLimit = (limit: string) => Either.left([shapeIssue(`an operation may ${limit}`, index)])
  if (nestsDeeperThan(DEEPEST_OPERATION, raw)) return pastLimit(`nest at most ${DEEPEST_OPERATION} levels deep`)
  if (charactersIn(raw) > LONGEST_OPERATION) return pastLimit(`hold at most ${grouped(LONGEST_OPERATION)} characters`)
  const fields = inFull(raw)
  return Either.mapBoth(decodeOp(fields), {
    onLeft: (error) => shapeIssues(error, index),
    onRight: (value) => ({ value, ignored: ignoredIn(fields, OP_FIELDS, index) }),
  })
}

/** A batch, a list of operations, or one operation. */
export const readHeader = (raw: unknown): Either.Either<Read<Header>, ReadonlyArray<Issue>> => {
  const fields = Array.isArray(raw) ? { operations: raw } : Predicate.isRecord(raw) ? given(raw) : {}
  const isLone = "op" in fields && !("operations" in fields)
  const batch = isLone ? { ...fields, operations: [raw] } : fields
  if (!Array.isArray(batch.operations) || batch.operations.length === 0) {
    return Either.left([shapeIssue('a batch needs "operations": a list of at least one operation', null)])
  }
  return Either.mapBoth(decodeHeader(batch), {
    onLeft: (error) => shapeIssues(error, null),
    onRight: (value) => ({ value, ignored: isLone ? [] : ignoredIn(fields, BATCH_FIELDS, null) }),
  })
}
