import { keysOf } from "../../platform/mod.ts"
import { type Predicate, predicates, type Subgraph } from "./ontology.ts"

/** A named way to read memory. */
export interface View {
  readonly subgraph: Subgraph
  readonly name: string
  /** Its name in `--include`. */
  readonly include: string
  readonly answers: string
  readonly predicates: ReadonlyArray<Predicate>
  /** A read must give one of these. */
  readonly needs: ReadonlyArray<string>
  readonly accepts: ReadonlyArray<string>
  readonly shape: "entity_relations" | "flat_claims" | "events" | "raw_graph"
  /** A scope picks what is tied to it. In other views it only hides what belongs elsewhere. */
  readonly anchored?: true
  /** Words in a task that call for it. */
  readonly keywords: string
}

const predicatesIn = (...wanted: ReadonlyArray<Subgraph>): ReadonlyArray<Predicate> =>
  keysOf(predicates).filter((predicate) => wanted.includes(predicates[predicate].subgraph))

const byInclude = {
  coding_preferences: {
    subgraph: "decisions",
    name: "preferences_for_scope",
    include: "coding_preferences",
    answers: "which rules apply here",
    predicates: ["POLICY_APPLIES_TO"],
    needs: ["repo", "scope", "service", "path", "query", "language"],
    accepts: ["framework", "audience"],
    shape: "entity_relations",
    keywords: "preference policy convention style rule lint write edit implement refactor review test",
  },
  decisions: {
    subgraph: "decisions",
    name: "active_decisions",
    include: "decisions",
    answers: "what was decided, and why",
    predicates: ["DECIDED", "AFFECTS"],
    needs: ["scope", "query", "service", "repo", "path"],
    accepts: [],
    shape: "flat_claims",
    keywords: "decision decide why architecture design adr rationale choose plan",
  },
  prior_bugs: {
    subgraph: "debugging",
    name: "prior_occurrences",
    include: "prior_bugs",
    answers: "whether this failed before, and what fixed it",
    predicates: predicatesIn("debugging"),
    needs: ["query", "service", "repo", "path"],
    accepts: ["since", "until", "time_window"],
    shape: "entity_relations",
    keywords: "bug debug error fail failure crash fix incident exception timeout flaky broken",
  },
  timeline: {
    subgraph: "recent_changes",
    name: "timeline",
    include: "timeline",
    answers: "what changed lately",
    predicates: ["TOUCHED", "MENTIONS", "PERFORMED", "AUTHORED"],
    needs: [],
    accepts: ["scope", "query", "since", "until", "time_window", "service", "repo", "path"],
    shape: "events",
    anchored: true,
    keywords: "recent change timeline history when release merge commit regression yesterday",
  },
  infra_topology: {
    subgraph: "infra_topology",
    name: "service_neighborhood",
    include: "infra_topology",
    answers: "what a service runs on and depends on",
    predicates: [...predicatesIn("infra_topology", "features"), "OWNED_BY"],
    needs: ["service", "anchor_entity_key"],
    accepts: ["depth", "direction", "environment", "include_unqualified_environment", "query"],
    shape: "entity_relations",
    anchored: true,
    keywords: "deploy infrastructure service dependency depend database cluster environment production staging",
  },
  features: {
    subgraph: "features",
    name: "feature_context",
    include: "features",
    answers: "which features exist, and where",
    predicates: predicatesIn("features"),
    needs: ["scope", "service", "repo", "anchor_entity_key", "query"],
    accepts: [],
    shape: "entity_relations",
    anchored: true,
    keywords: "feature capability product add build implement",
  },
  owners: {
    subgraph: "code_topology",
    name: "ownership_by_path",
    include: "owners",
    answers: "who owns this",
    predicates: predicatesIn("code_topology"),
    needs: ["scope", "path", "repo", "service", "anchor_entity_key"],
    accepts: [],
    shape: "entity_relations",
    anchored: true,
    keywords: "owner own team maintainer reviewer oncall contact",
  },
  docs: {
    subgraph: "knowledge",
    name: "document_context",
    include: "docs",
    answers: "which notes and runbooks exist",
    predicates: ["RELATED_TO"],
    needs: ["scope", "query", "service", "repo", "path"],
    accepts: [],
    shape: "flat_claims",
    keywords: "doc document documentation runbook note guide workflow onboarding",
  },
  raw_graph: {
    subgraph: "admin",
    name: "inspection_slice",
    include: "raw_graph",
    answers: "every live claim",
    predicates: keysOf(predicates),
    needs: [],
    accepts: [],
    shape: "raw_graph",
    keywords: "inspect raw audit graph",
  },
} as const satisfies Record<string, View>

type Include = keyof typeof byInclude
export const views: Readonly<Record<Include, View>> = byInclude

export const fullName = ({ subgraph, name }: View): string => `${subgraph}.${name}`

export const intents = {
  feature: ["coding_preferences", "features", "infra_topology", "decisions", "owners", "docs"],
  debugging: ["prior_bugs", "infra_topology", "timeline"],
  review: ["coding_preferences", "decisions", "timeline", "owners"],
  operations: ["infra_topology", "timeline", "owners"],
  planning: ["infra_topology", "decisions", "timeline", "docs"],
  docs: ["docs", "decisions"],
  onboarding: ["infra_topology", "coding_preferences", "docs", "owners"],
  refactor: ["infra_topology", "coding_preferences", "timeline"],
  test: ["coding_preferences", "timeline"],
  security: ["infra_topology", "prior_bugs", "decisions"],
  unknown: keysOf(views).filter((include) => include !== "raw_graph"),
} as const satisfies Record<string, ReadonlyArray<Include>>

/** Of several views that read a predicate, the one that it belongs to. */
export const viewOf = (predicate: Predicate, among: ReadonlyArray<View>): View | undefined => {
  const readers = among.filter((view) => view.predicates.includes(predicate))
  return (
    readers.find((view) => view.shape !== "raw_graph" && view.subgraph === predicates[predicate].subgraph) ??
    readers.find((view) => view.shape !== "raw_graph") ??
    readers[0]
  )
}
