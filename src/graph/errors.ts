import { InvalidData, NotFound, Refused, Usage } from "../contract/mod.ts"

export class InvalidMutation extends InvalidData("invalid_mutation") {}
export class InvalidRecord extends Usage("invalid_record") {}
export class InvalidSnapshot extends InvalidData("invalid_snapshot") {}
export class PlanNotFound extends NotFound("plan_not_found") {}
export class PlanClosed extends Refused("plan_closed") {}
export class PlanExpired extends Refused("plan_expired") {}
export class PlanConflict extends Refused("plan_conflict") {}
export class ApprovalRequired extends Refused("approval_required") {}
export class KeyNotFound extends NotFound("key_not_found") {}
export class UnknownView extends NotFound("unknown_view") {}
export class MissingScope extends Usage("missing_required_scope") {}
export class UnsupportedFilter extends Usage("unsupported_filter") {}
export class InboxItemNotFound extends NotFound("inbox_item_not_found") {}
export class InboxItemClaimed extends Refused("inbox_item_claimed") {}
export class InboxItemSettled extends Refused("inbox_item_settled") {}
export class LinkNotApplied extends Refused("link_not_applied") {}
export class NothingToApply extends Refused("nothing_to_apply") {}
export class FileExists extends Refused("file_exists") {}
export class ConfirmationRequired extends Refused("confirmation_required") {}

/** What applying a batch can fail with: spread it into an operation's `errors`. */
export const commitErrors = [InvalidMutation, PlanConflict, PlanExpired, PlanClosed, ApprovalRequired] as const
export type CommitError = InstanceType<(typeof commitErrors)[number]>
