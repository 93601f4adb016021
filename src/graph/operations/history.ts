import * as Schema from "effect/Schema"
import { command, NonBlank, operation, optional } from "../../contract/mod.ts"
import { columns, counted, oneLine, StringOrNull } from "../../platform/mod.ts"
import { KeyNotFound, PlanNotFound } from "../errors.ts"
import { erasureHashes } from "../rules/keys.ts"
import { Claim, displayName, Entity, firstLine, type Revision } from "../rules/model.ts"
import { hasExpired, Plan } from "../rules/mutation/plan.ts"
import { requirePlan } from "../storage/committing.ts"
import { Erasure, loadErasures } from "../storage/erasures.ts"
import { keyNotFound } from "../storage/lookup.ts"
import { findPlan, findPlans } from "../storage/plans.ts"
import { readMemory } from "../storage/reading.ts"
import { claimsAround, findClaims, findEntities } from "../storage/revisions.ts"
import { isAmong } from "../storage/sql.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { boundsOf, limitOf, rangeFields, readErrors, SubgraphName } from "./shared.ts"

const Entry = Schema.Struct({
  kind: Schema.Literal("plan", "claim", "entity", "erasure"),
  /** When it was recorded. */
  at: Schema.String,
  action: Schema.String,
  summary: Schema.String,
  mutation_id: StringOrNull,
  plan: Schema.optional(Plan),
  claim: Schema.optional(Claim),
  entity: Schema.optional(Entity),
  erasure: Schema.optional(Erasure),
})
type Entry = typeof Entry.Type

const claimEntry = ({ recorded_at: at, value: claim }: Revision<Claim>): Entry => {
  const { subject_key, predicate, object_key, superseded_by_object: successor, invalid_at, mutation_id } = claim
  const said = invalid_at === null ? claim.description && firstLine(claim.description) : claim.supersession_reason
  return {
    kind: "claim",
    at,
    action:
      invalid_at !== null ? (successor ? "superseded" : "ended") : claim.created_at === at ? "asserted" : "updated",
    summary: `${subject_key} ${predicate} ${object_key}${successor ? ` by ${successor}` : ""}${said ? `: ${said}` : ""}`,
    mutation_id,
    claim,
  }
}

const entityEntry = ({ recorded_at: at, value: entity }: Revision<Entity>): Entry => ({
  kind: "entity",
  at,
  action: entity.merged_into
    ? "merged"
    : entity.invalid_at
      ? "retracted"
      : entity.version === 1
        ? "created"
        : "updated",
  summary: [entity.key, entity.merged_into ? `into ${entity.merged_into}` : displayName(entity)]
    .filter(Boolean)
    .join(" "),
  mutation_id: entity.mutation_id,
  entity,
})

const planEntry = (plan: Plan): Entry => ({
  kind: "plan",
  at: plan.committed_at ?? plan.created_at,
  action: plan.status,
  summary: `${plan.plan_id} by ${plan.created_by}${plan.approved_by && plan.risk !== "low" ? `, approved by ${plan.approved_by}` : ""}`,
  mutation_id: plan.mutation_id,
  plan,
})

const erasureEntry = (erasure: Erasure): Entry => ({
  kind: "erasure",
  at: erasure.erased_at,
  action: "erased",
  summary: `${counted(erasure.claims, "claim")} and ${counted(erasure.entities, "entity", "entities")} by ${erasure.actor}: ${erasure.reason}`,
  mutation_id: null,
  erasure,
})

export const history = operation({
  path: "graph history",
  description: "list plans and what they changed, newest first, ended claims included",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({
    entity: optional(NonBlank, "only this entity and its claims"),
    claim: optional(NonBlank, "only this claim"),
    subgraph: optional(SubgraphName, "only this subgraph"),
    plan: optional(NonBlank, "only this plan"),
    mutation: optional(NonBlank, "only this mutation"),
    ...rangeFields,
    limit: limitOf(50),
  }),
  output: Schema.Struct({ entries: Schema.Array(Entry), truncated: Schema.Boolean, ...envelopeFields }),
  errors: [...readErrors, PlanNotFound, KeyNotFound],
  run: ({ entity, claim, subgraph, limit, ...input }) =>
    readMemory({}, function* ({ project, asOf }) {
      const vantage = { project, history: true }
      const recorded = yield* boundsOf(input)
      const page = { order: "latest", limit: limit + 1 } as const
      const named = input.plan === undefined ? undefined : (yield* requirePlan(project, input.plan)).plan
      const mutation = input.mutation ?? (named && (named.mutation_id ?? named.plan_id))
      const key = entity ?? claim
      const erasures = (yield* loadErasures(project)).filter(({ key_hash }) =>
        key === undefined ? (mutation ?? subgraph) === undefined : erasureHashes(key).includes(key_hash),
      )
      if (key !== undefined && erasures.length === 0) {
        const known =
          entity === undefined
            ? yield* findClaims(vantage, { keys: [key] })
            : yield* findEntities(vantage, { keys: [key] })
        if (known.length === 0) return yield* keyNotFound({ project }, key)
      }

      const filter = {
        keys: claim === undefined ? undefined : [claim],
        subgraph,
        recorded,
        mentioning: mutation === undefined ? undefined : [mutation],
      }
      const claims = yield* entity === undefined
        ? findClaims(vantage, filter, page)
        : claimsAround(vantage, [entity], filter, page)
      const showsEntities = (entity ?? mutation) !== undefined && (claim ?? subgraph) === undefined
      const about = { keys: entity === undefined ? undefined : [entity], mentioning: mutation, recorded }
      const entities = showsEntities ? yield* findEntities(vantage, about, page) : []
      const changes = [
        ...claims.map((each) => [each.id, claimEntry(each)] as const),
        ...entities.map((each) => [each.id, entityEntry(each)] as const),
      ]
        .sort(([a], [b]) => b - a)
        .map(([, entry]) => entry)

      const mutations = changes.flatMap(({ mutation_id }) => mutation_id ?? [])
      const stored =
        input.mutation !== undefined
          ? [(yield* findPlan(project, "mutation_id", input.mutation)) ?? []].flat()
          : yield* findPlans(
              project,
              (sql) =>
                (key ?? subgraph) === undefined
                  ? sql`changed_at >= ${recorded.since ?? "0"} and changed_at < ${recorded.until ?? "9999"}`
                  : isAmong(sql, "mutation_id", mutations),
              limit + 1,
            )
      const plans = (named ? [named] : stored.map(({ plan }) => plan)).map(
        (plan): Plan => (hasExpired(plan, Date.parse(asOf)) ? { ...plan, status: "expired" } : plan),
      )
      const entries = [...erasures.map(erasureEntry), ...plans.map(planEntry), ...changes]
        .filter(({ at }) => at >= (recorded.since ?? at) && (recorded.until === undefined || at < recorded.until))
        .sort((a, b) => Date.parse(b.at) - Date.parse(a.at))
      return {
        entries: entries.slice(0, limit),
        truncated: entries.length > limit,
        ...(yield* envelopeOf({ project }, "graph history", command`graph status`)),
      }
    }),
  render: ({ entries, truncated, ...answer }, style) => [
    ...columns(
      style,
      entries.map(({ at, kind, action, summary }) => [
        `${at.slice(0, 16).replace("T", " ")}Z`,
        kind,
        action,
        oneLine(summary),
      ]),
    ),
    entries.length === 0 && "Nothing was recorded that matches.",
    truncated && style.dim("There is more; raise --limit."),
    nextLine(style, answer),
  ],
})
