// The vocabulary of project memory. Validation, the catalog, templates and the docs all derive from this file.
import { keysOf } from "../../platform/mod.ts"

export const CONTRACT_VERSION = "v1.5"
export const ONTOLOGY_VERSION = "2026-06-graph"

export const isNameIn = <Name extends string>(table: Readonly<Record<Name, unknown>>, name: string): name is Name =>
  Object.hasOwn(table, name)

interface EntityKind {
  /** What its keys look like. The prefix decides the type; the body is a convention. */
  readonly key: string
  /** How long a claim about it stays fresh after it was last observed. */
  readonly freshDays: number
  /** A scope is a place that other facts apply to. A fallback is accepted but not advertised. */
  readonly role?: "scope" | "fallback"
  /** Each state, and the states that may follow it. */
  readonly lifecycle?: Readonly<Record<string, ReadonlyArray<string>>>
}

const table =
  <Row>() =>
  <Name extends string>(rows: Record<Name, Row>): Readonly<Record<Name, Row>> =>
    rows

export const entityTypes = table<EntityKind>()({
  Repository: { key: "repo:<host>/<org>/<name>", freshDays: 7, role: "scope" },
  Service: { key: "service:<slug>", freshDays: 7, role: "scope" },
  Environment: { key: "environment:<slug>", freshDays: 7, role: "scope" },
  DataStore: { key: "datastore:<slug>", freshDays: 7, role: "scope" },
  Cluster: { key: "cluster:<slug>", freshDays: 7, role: "scope" },
  DeploymentTarget: { key: "deployment_target:<env>:<slug>", freshDays: 7, role: "scope" },
  Dependency: { key: "dependency:<ecosystem>:<name>", freshDays: 7 },
  APIContract: { key: "api_contract:<service>:<method>:<path>", freshDays: 7 },
  Adapter: { key: "adapter:<domain>:<slug>", freshDays: 7 },
  ConfigVariable: { key: "config:<service-or-env>:<name>", freshDays: 7 },
  CodeAsset: { key: "code:<repo-or-service>:<path-or-symbol>", freshDays: 7 },
  Feature: { key: "feature:<slug>", freshDays: 84 },
  Team: { key: "team:<slug>", freshDays: 7 },
  Person: { key: "person:<handle>", freshDays: 7 },
  Activity: { key: "activity:<source>:<id>", freshDays: 14 },
  Period: { key: "period:<slug>", freshDays: 14 },
  Preference: { key: "preference:<slug>", freshDays: 84 },
  Policy: {
    key: "policy:<slug>",
    freshDays: 84,
    lifecycle: { proposed: ["active", "deprecated"], active: ["deprecated"], deprecated: [] },
  },
  BugPattern: { key: "bug_pattern:<slug>", freshDays: 84 },
  Fix: { key: "fix:<hash>", freshDays: 84 },
  Decision: {
    key: "decision:<hash>",
    freshDays: 168,
    lifecycle: {
      proposed: ["accepted", "rejected"],
      accepted: ["superseded", "deprecated"],
      superseded: ["deprecated"],
      rejected: [],
      deprecated: [],
    },
  },
  Document: { key: "document:<hash>", freshDays: 30, role: "fallback" },
  Observation: { key: "observation:<hash>", freshDays: 30, role: "fallback" },
  QualityIssue: { key: "quality:<hash>", freshDays: 30, role: "fallback" },
})
export type EntityType = keyof typeof entityTypes

/** Lifecycle states in which a decision or policy no longer holds, so that reads leave it out. */
export const RETIRED_STATES: ReadonlyArray<string> = ["rejected", "superseded", "deprecated"]

export const subgraphs = {
  decisions: "rules and decisions, and where they apply",
  debugging: "bugs, their fixes, failed attempts and verifications",
  recent_changes: "what happened, when, and who did it",
  infra_topology: "services and what they run on and depend on",
  features: "what the product does and where",
  code_topology: "who owns what",
  knowledge: "notes, runbooks and signals",
  admin: "everything else, for inspection",
} as const
export type Subgraph = keyof typeof subgraphs

type Endpoint = ReadonlyArray<EntityType> | "any"

interface PredicateKind {
  readonly subgraph: Subgraph
  readonly from: Endpoint
  readonly to: Endpoint
  /** The end that a claim is about, and is listed under. Default: the subject. */
  readonly about?: "object"
  /** The object only says where the claim applies, so its own text says nothing about the claim. */
  readonly placed?: true
  readonly singleValued?: true
  readonly internal?: true
}

const SCOPES = /* @__PURE__ */ keysOf(entityTypes).filter((type) => entityTypes[type].role === "scope")
const PLACES: Endpoint = [...SCOPES, "CodeAsset"]

export const predicates = table<PredicateKind>()({
  DEFINED_IN: { subgraph: "infra_topology", from: ["Service"], to: ["Repository"] },
  DEPLOYED_TO: { subgraph: "infra_topology", from: ["Service"], to: ["Environment"] },
  DEPENDS_ON: { subgraph: "infra_topology", from: ["Service"], to: ["Service"] },
  USES: { subgraph: "infra_topology", from: ["Service"], to: ["DataStore", "Dependency"] },
  USES_ADAPTER: { subgraph: "infra_topology", from: ["Service"], to: ["Adapter"] },
  DEPLOYED_WITH: { subgraph: "infra_topology", from: ["Service"], to: ["DeploymentTarget"] },
  EXPOSES: { subgraph: "infra_topology", from: ["Service"], to: ["APIContract"] },
  CONFIGURES: { subgraph: "infra_topology", from: ["Service", "Adapter"], to: ["ConfigVariable"] },
  HOSTED_ON: { subgraph: "infra_topology", from: ["Environment", "DeploymentTarget"], to: ["Cluster"] },
  PROVIDES: { subgraph: "features", from: ["Repository", "Service"], to: ["Feature"], about: "object" },
  IMPLEMENTED_IN: { subgraph: "features", from: ["Feature"], to: ["Repository", "Service", "CodeAsset"], placed: true },
  OWNED_BY: { subgraph: "code_topology", from: ["Service", "Repository"], to: ["Team", "Person"], singleValued: true },
  MEMBER_OF: { subgraph: "code_topology", from: ["Person"], to: ["Team"], about: "object" },
  TOUCHED: { subgraph: "recent_changes", from: ["Activity"], to: PLACES, placed: true },
  IN_PERIOD: { subgraph: "recent_changes", from: ["Activity"], to: ["Period"], placed: true },
  MENTIONS: { subgraph: "recent_changes", from: ["Activity"], to: "any", placed: true },
  PERFORMED: { subgraph: "recent_changes", from: ["Person", "Team"], to: ["Activity"], about: "object" },
  AUTHORED: { subgraph: "recent_changes", from: ["Person", "Team"], to: ["Activity"], about: "object" },
  POLICY_APPLIES_TO: { subgraph: "decisions", from: ["Preference", "Policy"], to: PLACES, placed: true },
  DECIDED: { subgraph: "decisions", from: ["Decision"], to: SCOPES, placed: true },
  AFFECTS: { subgraph: "decisions", from: ["Decision"], to: "any", placed: true },
  REPRODUCES: { subgraph: "debugging", from: ["BugPattern"], to: PLACES, placed: true },
  RESOLVED: { subgraph: "debugging", from: ["Fix"], to: ["BugPattern"], about: "object" },
  ATTEMPTED_FIX_FAILED: { subgraph: "debugging", from: ["Fix"], to: ["BugPattern"], about: "object" },
  VERIFIED: { subgraph: "debugging", from: ["Activity", "Person", "Team"], to: ["Fix"], about: "object" },
  RELATED_TO: { subgraph: "admin", from: "any", to: "any", placed: true, internal: true },
})
export type Predicate = keyof typeof predicates

export const truthClasses = table<{
  readonly strength: string
  readonly score: number
  readonly needsEvidence?: true
}>()({
  authoritative_fact: { strength: "deterministic", score: 1, needsEvidence: true },
  source_observation: { strength: "deterministic", score: 1, needsEvidence: true },
  user_decision: { strength: "attested", score: 0.8 },
  preference: { strength: "attested", score: 0.8 },
  timeline_event: { strength: "attested", score: 0.8 },
  agent_claim: { strength: "stated", score: 0.6 },
  quality_finding: { strength: "inferred", score: 0.45 },
})
export type Truth = keyof typeof truthClasses

export const authorities = {
  repository_metadata: "strong",
  authoritative_code: "strong",
  external_system: "strong",
  ci_run: "strong",
  user_statement: "strong",
  agent_observation: "weak",
} as const

export const RISKS = ["low", "medium", "high"] as const
export type Risk = (typeof RISKS)[number]

export const mutationOps = table<{ readonly risk: Risk; readonly fields: string; readonly effect: string }>()({
  upsert_entity: { risk: "low", fields: "subject", effect: "adds to an entity's text and properties" },
  link_entities: { risk: "low", fields: "subject, predicate, object", effect: "writes a claim" },
  assert_claim: { risk: "low", fields: "subject, predicate, object or value", effect: "writes a claim" },
  append_event: {
    risk: "low",
    fields: "verb, occurred_at?, subject?, actor?, targets?, mentions?",
    effect: "adds an event to the timeline",
  },
  end_relation_validity: {
    risk: "medium",
    fields: "subject, predicate, object, valid_until?",
    effect: "ends a relation that was true",
  },
  retract_claim: {
    risk: "medium",
    fields: "subject, predicate?, object?; or claim_key",
    effect: "ends a relation, one claim, or all claims of an entity",
  },
  supersede_claim: {
    risk: "high",
    fields: "subject, predicate, object, superseded_by, reason",
    effect: "ends a relation and writes its successor",
  },
  merge_duplicate_entities: {
    risk: "high",
    fields: "subject, object, external_ids, reason",
    effect: "moves the subject's claims to the object",
  },
  patch_entity: {
    risk: "medium",
    fields: "subject, patch, expected_entity_version?",
    effect: "changes name, title, summary or description",
  },
  transition_state: {
    risk: "medium",
    fields: "subject, from_state, to_state, reason, expected_entity_version?",
    effect: "moves a policy or decision along its lifecycle",
  },
})
export type MutationOp = keyof typeof mutationOps

/** Potpie's only version, which a batch may expect: the number of live claims. */
export const WHOLE_GRAPH = "_global"

export const BATCH_LIMITS = { entities: 5000, claims: 10_000, invalidations: 2000 } as const
export const LONGEST_KEY = 500
export const DEEPEST_OPERATION = 24
export const LONGEST_OPERATION = 200_000

export const prefixOf = (type: EntityType): string => entityTypes[type].key.replace(/:.*/, "")

const typeByPrefix = /* @__PURE__ */ new Map(keysOf(entityTypes).map((type) => [`${prefixOf(type)}:`, type]))

/** The prefix alone decides. An unknown one makes an Observation. */
export const typeOf = (key: string): EntityType => typeByPrefix.get(key.slice(0, key.indexOf(":") + 1)) ?? "Observation"

export const allows = (predicate: Predicate, subject: string, object: string): boolean => {
  const { from, to } = predicates[predicate]
  return (from === "any" || from.includes(typeOf(subject))) && (to === "any" || to.includes(typeOf(object)))
}

export const endpointText = (endpoint: Endpoint): string => (endpoint === "any" ? "any" : endpoint.join(", "))
