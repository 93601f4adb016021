import * as Schema from "effect/Schema"
import { type ErrorOf, Failed, InvalidData, NeedsOperator, Unavailable } from "../contract/mod.ts"

export const Usage = Schema.Struct({ inputTokens: Schema.Number, outputTokens: Schema.Number })
export type Usage = typeof Usage.Type

/** What a failed call used, if it was paid for. */
const paid = { detail: Schema.optional(Usage) }

/** No model is set, or its settings are incomplete. */
export class ModelNotSet extends NeedsOperator("model_not_set") {}
/** The provider does not accept the key or know the model, so every call would fail alike. */
export class ModelMisconfigured extends NeedsOperator("model_misconfigured") {}
export class ModelUnpriced extends NeedsOperator("model_unpriced") {}
/** The next call could pass the cost ceiling, so it was not made. */
export class BudgetSpent extends NeedsOperator("budget_spent", { ceiling_usd: Schema.Number }) {}
/** Down, overloaded or too slow, even after backing off. */
export class ModelUnavailable extends Unavailable("model_unavailable") {}
/** The provider will not take this one request, most often for its length. */
export class RequestRejected extends Failed("model_request_rejected", paid) {}
export class AnswerMalformed extends Failed("model_answer_malformed", paid) {}
/** The model declined to answer. */
export class AnswerRefused extends Failed("model_answer_refused", paid) {}

export class PriceTableUnavailable extends Unavailable("price_table_unavailable") {}
export class InvalidPriceTable extends InvalidData("invalid_price_table") {}

const callErrors = [ModelMisconfigured, ModelUnavailable, RequestRejected, AnswerMalformed, BudgetSpent] as const
export type CallError = ErrorOf<typeof callErrors>

/** What using a model can fail with. */
export const modelErrors = [...callErrors, ModelNotSet, ModelUnpriced, AnswerRefused] as const
export type ModelError = ErrorOf<typeof modelErrors>
