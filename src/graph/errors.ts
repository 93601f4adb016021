import * as Schema from "effect/Schema"
import { type ErrorOf, InvalidData, NotFound, Refused, Usage } from "../contract/mod.ts"
import { Strings } from "../platform/mod.ts"
import { Conflict, Issue, RiskName } from "./rules/model.ts"

export class InvalidMutation extends InvalidData("invalid_mutation", {
  detail: Schema.Struct({
    plan_id: Schema.optional(Schema.String),
    status: Schema.String,
    issues: Schema.Array(Issue),
  }),
}) {}
export class InvalidRecord extends Usage("invalid_record") {}
export class InvalidSnapshot extends InvalidData("invalid_snapshot") {}
export class PlanNotFound extends NotFound("plan_not_found") {}
export class PlanClosed extends Refused("plan_closed") {}
export class PlanExpired extends Refused("plan_expired") {}
export class PlanConflict extends Refused("plan_conflict", {
  detail: Schema.Struct({ plan_id: Schema.String, status: Schema.String, conflicts: Schema.Array(Conflict) }),
}) {}
export class ApprovalRequired extends Refused("approval_required", {
  detail: Schema.optional(Schema.Struct({ plan_id: Schema.String, status: Schema.String, risk: RiskName })),
}) {}
export class KeyNotFound extends NotFound("key_not_found", { key: Schema.String }) {}
export class UnknownView extends NotFound("unknown_view", { detail: Schema.Struct({ did_you_mean: Strings }) }) {}
export class MissingScope extends Usage("missing_required_scope") {}
export class UnsupportedFilter extends Usage("unsupported_filter", {
  detail: Schema.Struct({ unsupported: Strings }),
}) {}
export class InboxItemNotFound extends NotFound("inbox_item_not_found") {}
export class InboxItemClaimed extends Refused("inbox_item_claimed", { item: Schema.String, holder: Schema.String }) {}
export class InboxItemSettled extends Refused("inbox_item_settled", { item: Schema.String, status: Schema.String }) {}
export class LinkNotApplied extends Refused("link_not_applied") {}
export class NothingToApply extends Refused("nothing_to_apply") {}
export class FileExists extends Refused("file_exists") {}
export class ConfirmationRequired extends Refused("confirmation_required") {}

/** What applying a batch can fail with: spread it into an operation's `errors`. */
export const commitErrors = [InvalidMutation, PlanConflict, PlanExpired, PlanClosed, ApprovalRequired] as const
export type CommitError = ErrorOf<typeof commitErrors>
