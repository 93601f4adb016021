import { Denied, InvalidData, NeedsOperator, NotFound, Refused, Unavailable } from "../contract/mod.ts"

export class Unauthenticated extends Denied("unauthenticated") {}
export class Forbidden extends Denied("forbidden") {}
export class NotLoggedIn extends Denied("not_logged_in") {}
export class KeyExists extends Refused("key_exists") {}
export class ApiKeyNotFound extends NotFound("api_key_not_found") {}
export class AlreadyApplied extends Refused("already_applied") {}
export class RequestIdReused extends InvalidData("idempotency_key_reused") {}
export class TooLarge extends InvalidData("too_large") {}
export class RateLimited extends Unavailable("rate_limited") {}
export class ServerUnreachable extends Unavailable("server_unreachable") {}
export class InvalidServer extends NeedsOperator("invalid_server") {}

export class AccountDenied extends Denied("account_denied") {}
export class ProviderRejected extends InvalidData("provider_rejected") {}
export class ProviderUnavailable extends Unavailable("provider_unavailable") {}
export class AreaNotFound extends NotFound("key_not_found") {}

export const accountErrors = [AccountDenied, ProviderRejected] as const

export class LedgerSourceNotFound extends NotFound("ledger_source_not_found") {}
export class LedgerSourceExists extends Refused("ledger_source_exists") {}
export class WriteRequired extends Refused("confirmation_required") {}
export class ProjectsDiffer extends Refused("projects_differ") {}
