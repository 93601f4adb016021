import * as Schema from "effect/Schema"
import { command } from "../../../contract/mod.ts"
import { isoTime, StringOrNull, Strings } from "../../../platform/mod.ts"
import {
  ApprovalRequired,
  type CommitError,
  InvalidMutation,
  PlanClosed,
  PlanConflict,
  PlanExpired,
} from "../../errors.ts"
import { Conflict, Counts, Issue, isError, issueText, RiskName } from "../model.ts"

export const Diff = Schema.Struct({
  entity_upserts: Schema.Number,
  /** Claims that are new or changed. A replay asserts claims and upserts none. */
  edge_upserts: Schema.Number,
  /** Always 0: no mutation deletes. */
  edge_deletes: Schema.Number,
  /** Claims and entities that end. */
  invalidations: Schema.Number,
  claims_asserted: Schema.Number,
  claims_retracted: Schema.Number,
  claim_keys: Strings,
  retracted_claim_keys: Strings,
})
export type Diff = typeof Diff.Type

/** A batch that was checked against memory, and what became of it. */
export const Plan = Schema.Struct({
  plan_id: Schema.String,
  status: Schema.Literal("validated", "review_required", "invalid", "conflict", "expired", "abandoned", "committed"),
  risk: RiskName,
  issues: Schema.Array(Issue),
  conflicts: Schema.Array(Conflict),
  diff: Diff,
  created_by: Schema.String,
  created_at: Schema.String,
  expires_at: Schema.String,
  approved_by: StringOrNull,
  committed_at: StringOrNull,
  mutation_id: StringOrNull,
})
export type Plan = typeof Plan.Type

export const isOpen = ({ status }: Plan): boolean => status === "validated" || status === "review_required"

export const readyStatusFor = (risk: Plan["risk"]): Plan["status"] => (risk === "low" ? "validated" : "review_required")

export const hasExpired = (plan: Plan, now: number): boolean => isOpen(plan) && plan.expires_at <= isoTime(now)

export const invalidMutation = (issues: ReadonlyArray<Issue>, plan_id?: string): InvalidMutation => {
  const errors = issues.filter(isError)
  return new InvalidMutation({
    message: `the batch has ${errors.length === 1 ? "a problem" : `${errors.length} problems`}, so nothing was written`,
    missing: errors.map(issueText),
    hint: command`graph catalog`,
    detail: { plan_id, status: "invalid", issues },
  })
}

/** Why a plan in this state was not committed. */
export const refusalOf = (plan: Plan): CommitError => {
  const { plan_id, status, conflicts } = plan
  const history = command`graph history --plan ${plan_id}`
  switch (status) {
    case "invalid":
      return invalidMutation(plan.issues, plan_id)
    case "conflict":
      return new PlanConflict({
        message: `memory has changed under ${plan_id}; read it again and propose anew`,
        missing: [
          ...conflicts.map(({ key, expected, actual }) => `${key}: expected version ${expected}, found ${actual}`),
          ...plan.issues.filter(isError).map(issueText),
        ],
        hint: command`graph history --limit 10`,
        detail: { plan_id, status, conflicts },
      })
    case "expired":
      return new PlanExpired({ message: `${plan_id} expired at ${plan.expires_at}; propose it anew`, hint: history })
    case "review_required":
      return new ApprovalRequired({
        message: `${plan_id} is of ${plan.risk} risk, so a person must approve it`,
        missing: ["--approved-by: who approved it"],
        hint: command`graph commit ${plan_id} --approved-by ${plan.created_by}`,
        detail: { plan_id, status, risk: plan.risk },
      })
    default:
      return new PlanClosed({ message: `${plan_id} is ${status}, so it cannot be committed`, hint: history })
  }
}

export const Verification = Schema.Struct({
  status: Schema.Literal("ok", "watch", "degraded"),
  missing_claim_keys: Strings,
  /** Findings by quality report, before the commit and after it. */
  quality_before: Counts,
  quality_after: Counts,
})
export type Verification = typeof Verification.Type
