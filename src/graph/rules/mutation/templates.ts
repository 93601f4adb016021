// Example batches. The keys in them come from the ontology, and a test commits each.
import type { Properties } from "../model.ts"
import {
  CONTRACT_VERSION,
  type EntityType,
  entityTypes,
  type Predicate,
  predicates,
  truthClasses,
} from "../ontology.ts"

const keyOf = (type: EntityType, which = ""): string => entityTypes[type].key.replace(/<([^<]*)>$/, `<${which}$1>`)

const firstOf = (end: (typeof predicates)[Predicate]["from"]): EntityType =>
  (end === "any" ? undefined : end[0]) ?? "Service"

/** A claim of a predicate, between the first types that it allows unless others are named. */
export const exampleClaim = (
  predicate: Predicate,
  description: string,
  {
    from,
    to,
    truth = "agent_claim",
    ...rest
  }: Properties & { from?: EntityType; to?: EntityType; truth?: keyof typeof truthClasses } = {},
): Properties => {
  const [subject, object] = [from ?? firstOf(predicates[predicate].from), to ?? firstOf(predicates[predicate].to)]
  return {
    op: "assert_claim",
    subject: keyOf(subject),
    predicate,
    object: keyOf(object, subject === object ? "other-" : ""),
    truth,
    description: `<${description}>`,
    ...(truthClasses[truth].needsEvidence && {
      evidence: [{ source_ref: "<file or URL>", authority: "authoritative_code" }],
    }),
    ...rest,
  }
}

const observed = { truth: "source_observation" } as const
const rule = (from: EntityType, strength: string) =>
  exampleClaim("POLICY_APPLIES_TO", "the rule, and when it matters", {
    from,
    truth: "preference",
    extra: { policy_kind: "<kind>", prescription: "<what to do>", strength, file_path: "<folder, or leave out>" },
  })
const event = (verb: string, more: Properties) => ({
  op: "append_event",
  verb,
  subject: keyOf("Activity"),
  actor: keyOf("Person"),
  description: "<what happened, and why>",
  ...more,
})

export const templates = {
  "repo-baseline": [
    { op: "upsert_entity", subject: { key: keyOf("Repository"), summary: "<what the repository is for>" } },
    exampleClaim("DEFINED_IN", "what the service does", observed),
    exampleClaim("USES", "what it uses the library for", { ...observed, to: "Dependency" }),
    exampleClaim("OWNED_BY", "who answers for it", observed),
  ],
  feature: [
    exampleClaim("PROVIDES", "what a user can do", { from: "Service" }),
    exampleClaim("IMPLEMENTED_IN", "what this code does for the feature", { to: "CodeAsset" }),
  ],
  preference: [rule("Preference", "soft")],
  "preference-policy": [rule("Policy", "hard")],
  "infra-snapshot": [
    exampleClaim("DEPLOYED_TO", "how it is deployed", { ...observed, environment: "<environment>" }),
    exampleClaim("DEPENDS_ON", "what it calls the other for", { ...observed, environment: "<environment>" }),
    exampleClaim("USES", "what it keeps there", { ...observed, environment: "<environment>" }),
  ],
  "bug-fix": [
    exampleClaim("REPRODUCES", "the symptom, with the words of the error", {
      to: "Service",
      extra: { symptom_signature: "<the error line>" },
    }),
    exampleClaim("RESOLVED", "the cause, and what fixed it", { extra: { fix_steps: ["<step>"] } }),
  ],
  decision: [
    exampleClaim("DECIDED", "what was decided, why, and what was turned down", { truth: "user_decision" }),
    exampleClaim("AFFECTS", "how it is affected", { truth: "user_decision" }),
  ],
  "timeline-event": [event("deployed", { targets: [keyOf("Service")] })],
  "timeline-change": [
    event("merged", { targets: [keyOf("Repository"), keyOf("CodeAsset")], mentions: [keyOf("Feature")] }),
  ],
  supersede: [
    exampleClaim("OWNED_BY", "who owns it now", {
      op: "supersede_claim",
      superseded_by: keyOf("Team", "new-"),
      reason: "<why>",
    }),
  ],
  merge: [
    {
      op: "merge_duplicate_entities",
      subject: keyOf("Service", "other-"),
      object: keyOf("Service"),
      external_ids: { "<system>": "<the id that both have>" },
      reason: "<why they are the same>",
    },
  ],
} satisfies Record<string, ReadonlyArray<Properties>>

export const batchOf = (operations: ReadonlyArray<Properties>): Properties => ({
  graph_contract_version: CONTRACT_VERSION,
  operations,
})
