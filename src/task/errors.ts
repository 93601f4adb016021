import * as Schema from "effect/Schema"
import { Denied, InvalidData, NotFound, Refused, Unavailable } from "../contract/mod.ts"
import { StringOrNull } from "../platform/mod.ts"
import { projectErrors } from "../project/mod.ts"
import { Status } from "./rules/task.ts"

/** What the store asks a caller to run. */
export const VerifyOrder = Schema.Struct({
  project_id: Schema.String,
  task: Schema.String,
  workspace: StringOrNull,
  /** The caller as the store names it, and so as an `author` would be: a server puts the key's name in front. */
  actor: Schema.optional(Schema.String),
  commands: Schema.Array(Schema.Struct({ index: Schema.Int, command: Schema.String, author: Schema.String })),
})
export type VerifyOrder = typeof VerifyOrder.Type

const task = Schema.String
const Ids = Schema.Array(Schema.String)
/** Criteria, by their numbers. */
const criteria = Schema.Array(Schema.Int)

/** `near` holds the ids that may have been meant. */
export class TaskNotFound extends NotFound("task_not_found", { near: Ids }) {}
export class CriterionNotFound extends NotFound("criterion_not_found", { task, index: Schema.Int }) {}
export class EvidenceNotFound extends NotFound("evidence_not_found") {}
export class WorkspaceNotFound extends NotFound("workspace_not_found", { task }) {}
export class PlanNotFound extends NotFound("plan_not_found") {}
export class TermNotFound extends NotFound("term_not_found") {}
export class IssueNotFound extends NotFound("issue_not_found") {}

/** The task cannot be finished until these criteria are ticked. */
export class UncheckedCriteria extends Refused("unchecked_criteria", { task, criteria }) {}
/** The verify commands of these criteria failed. `missing` holds the end of their output. */
export class VerifyFailed extends Refused("verify_failed", { task, criteria }) {}
export class VerifyUntrusted extends Refused("verify_untrusted", { task, criteria }) {}
export class VerifyOnly extends Refused("verify_only") {}
/** The store's answer to a caller that has not run a task's commands. Its detail says what to run. */
export class VerifyRequired extends Refused("verify_required", { detail: VerifyOrder }) {}
/** The task waits for `blockers`, which are unfinished. */
export class Blocked extends Refused("blocked", { task, blockers: Ids }) {}
export class OpenChildren extends Refused("open_children", { task, children: Ids }) {}
export class Deferred extends Refused("deferred", { task, until: Schema.String }) {}
/** `holder` has the task, with a lease that ends at `until`. */
export class Claimed extends Refused("claimed", { task, holder: Schema.String, until: Schema.String }) {}
export class NotEligible extends Refused("not_eligible", { task, actor: Schema.String }) {}
/** No task that the caller could claim is ready. */
export class NothingReady extends Refused("nothing_ready") {}
export class WrongState extends Refused("wrong_state", { task, status: Status }) {}
export class ReviewRequired extends Refused("review_required") {}
export class ReasonRequired extends Refused("reason_required") {}
export class Cycle extends Refused("cycle", { tasks: Ids }) {}
export class VersionConflict extends Refused("version_conflict", { task, version: Schema.Int }) {}
export class AlreadyBound extends Refused("already_bound") {}
export class NotBound extends Refused("not_bound") {}
export class VerifyRedacted extends Refused("verify_redacted") {}
export class HoldsSecret extends Refused("holds_secret") {}
export class DirtyWorkspace extends Refused("dirty_workspace") {}
export class WorkspaceMissing extends Refused("workspace_missing") {}
/** The task has no branch in this repository. */
export class BranchNotFound extends NotFound("branch_not_found", { task }) {}
/** The checkout is on no branch that tasks could land on, or is in the middle of a merge. */
export class NoTarget extends Refused("no_target") {}
/** The task builds on `dependencies`, which are neither merged nor named. */
export class UnmergedDependency extends Refused("unmerged_dependency", { task, dependencies: Ids }) {}
export class MergeConflict extends Refused("merge_conflict", { task, files: Ids }) {}
/** Landing would overwrite uncommitted work in the checkout. */
export class DirtyCheckout extends Refused("dirty_checkout") {}
export class BranchMoved extends Refused("branch_moved") {}
export class TaskNotForgotten extends Refused("task_not_forgotten") {}
export class PlanConflict extends Refused("plan_conflict") {}

/** It has a `detail` where it is about one request, and not about the token. */
export class GitHubDenied extends Denied("github_denied", {
  detail: Schema.optional(Schema.Struct({ status: Schema.Int })),
}) {}
export class GitHubRejected extends InvalidData("github_rejected") {}
export class GitHubUnavailable extends Unavailable("github_unavailable") {}

export const PlanPlace = Schema.Struct({ path: Schema.Array(Schema.Union(Schema.String, Schema.Number)) })
export class InvalidPlan extends InvalidData("invalid_plan", { detail: Schema.optional(PlanPlace) }) {}
export class InvalidImport extends InvalidData("invalid_import") {}

/** What naming a task can fail with. */
export const lookupErrors = [...projectErrors, TaskNotFound] as const

/** What changing a task that someone may hold can fail with. */
export const guardErrors = [...lookupErrors, Claimed, ReasonRequired] as const
