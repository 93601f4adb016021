import { Denied, InvalidData, NotFound, Refused, Unavailable } from "../contract/mod.ts"
import { GitHubUnavailable } from "../task/mod.ts"

export class KeyExists extends Refused("key_exists") {}
export class ApiKeyNotFound extends NotFound("api_key_not_found") {}
export class RequestIdReused extends InvalidData("idempotency_key_reused") {}

export class AccountDenied extends Denied("account_denied") {}
export class ProviderRejected extends InvalidData("provider_rejected") {}
export class ProviderUnavailable extends Unavailable("provider_unavailable") {}
export class AreaNotFound extends NotFound("key_not_found") {}

export const accountErrors = [AccountDenied, ProviderRejected, ProviderUnavailable, GitHubUnavailable] as const

export class LedgerSourceNotFound extends NotFound("ledger_source_not_found") {}
export class LedgerSourceExists extends Refused("ledger_source_exists") {}
export class WriteRequired extends Refused("confirmation_required") {}
export class ProjectsDiffer extends Refused("projects_differ") {}

export class NotShared extends Refused("not_shared") {}
export class RemoteNotFound extends NotFound("remote_not_found") {}
