import { NeedsOperator, NotFound, Refused } from "../../contract/mod.ts"

export class ApprovalRequired extends Refused("approval_required") {}
export class CannotRun extends Refused("cannot_run") {}
export class RunUnderWay extends Refused("run_under_way") {}
export class RunNotFound extends NotFound("run_not_found") {}
export class AgentNotFound extends NotFound("agent_not_found") {}
export class AgentMissing extends NeedsOperator("agent_missing") {}
