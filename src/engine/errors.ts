import * as Data from "effect/Data"
import * as Schema from "effect/Schema"
import { InvalidData, NeedsOperator, NotFound, Refused, Unavailable } from "../contract/mod.ts"

export class UnknownId extends NotFound("unknown_id") {}
export class InvalidManifest extends InvalidData("invalid_manifest") {}
export class InvalidParameters extends InvalidData("invalid_parameters") {}
export class OutOfScope extends Refused("out_of_scope") {}
export class Overlap extends Refused("overlap") {}
export class WrongState extends Refused("wrong_state") {}
export class Superseded extends Refused("superseded", { by: Schema.NullOr(Schema.String) }) {}
export class NotEmpty extends Refused("not_empty") {}
export class PluginRejected extends Refused("plugin_rejected") {}
export class LeaseHeld extends Unavailable("lease_held", { holder: Schema.String }) {}
export class LeaseLost extends Unavailable("lease_lost") {}
export class StoreElsewhere extends NeedsOperator("store_elsewhere") {}
export class NotFresh extends Unavailable("not_fresh") {}

/** What taking the engine's lease, and working under it, can fail with. */
export const leaseErrors = [LeaseHeld, LeaseLost, StoreElsewhere] as const

/** A plugin role or a brain threw, timed out or answered nonsense. It never ends more than its own goal's turn. */
export class RoleFailed extends Data.TaggedError("RoleFailed")<{ readonly message: string }> {}
