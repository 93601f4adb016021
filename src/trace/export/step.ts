import type { PriceList } from "../../model/mod.ts"
import { isObject, isoTime, type JsonObject, objectOf, objectsOf, parseJson, present } from "../../platform/mod.ts"
import { IN_TOTAL, promptSizeOf } from "../convert/caveats.ts"
import { blobPath, type Media, placeholderOf } from "../convert/media.ts"
import {
  type CallRow,
  cacheWritesOf,
  type ResponseRow,
  type ResultRow,
  regionOf,
  type StepRow,
  searchesOf,
  tierOf,
  type Usage,
} from "../convert/rows.ts"
import { type Charge, chargeOf, isWhole, roundedCost } from "../rules/charge.ts"

export const promptOf = ({ input, cache_read, cache_creation }: BilledResponse): number =>
  input + cache_read + cache_creation

export const responseCharge = (response: BilledResponse, prices: PriceList): Charge =>
  chargeOf({ ...response, at: response.ts, prompt: promptSizeOf(response) }, prices)

/** What a step was charged: nothing if it was not billed here. */
export const stepCharge = ({ response, is_copy }: WholeStep, prices: PriceList): Charge =>
  response && !is_copy ? responseCharge(response, prices) : { usd: 0 }

/** What a step cost, or `undefined` if any of that is not known. */
export const stepCost = (step: WholeStep, prices: PriceList): number | undefined => {
  const charge = stepCharge(step, prices)
  const isInTotal = !step.is_copy && (step.response?.caveats ?? 0) & IN_TOTAL
  return isWhole(charge) && !isInTotal ? charge.usd : undefined
}

/** What a step's cost depends on. */
export type BilledResponse = Usage &
  Pick<ResponseRow, "seq" | "ts" | "model" | "tier" | "region" | "searches" | "recorded_usd"> & {
    readonly caveats?: number
  }

/** A step with its calls and results, and its place in the session. */
export interface WholeStep extends StepRow {
  readonly step_id: number
  readonly is_copy: boolean
  readonly is_abandoned: boolean
  readonly response: BilledResponse | null
  readonly calls: ReadonlyArray<CallRow>
  readonly results: ReadonlyArray<ResultRow>
}

export const resultText = ({ content, error_text }: ResultRow): string => content ?? error_text ?? ""

const mediaIn = (images: string | null): ReadonlyArray<Media> => (images === null ? [] : JSON.parse(images))

const PICTURE_TYPES = /^image\/(?:jpeg|png|gif|webp)$/

export interface StepContext {
  /** Where the blob store is, as a reader of the trajectory would reach it. With none, pictures stay placeholders. */
  readonly blobRoot: string | undefined
  readonly prices: PriceList
  /** The embedded subagents that a result started. */
  readonly subagentsOf: (result: ResultRow) => ReadonlyArray<string>
}

/** Text, or parts where it has pictures. */
const contentOf = (
  text: string,
  images: string | null,
  blobRoot: string | undefined,
): string | ReadonlyArray<JsonObject> => {
  const pictures = mediaIn(images).filter(({ media_type }) => PICTURE_TYPES.test(media_type))
  if (blobRoot === undefined || pictures.length === 0) return text
  return text.split(/(\[image sha256:[^\]]+\])/).flatMap((part): ReadonlyArray<JsonObject> => {
    const picture = pictures.find((media) => placeholderOf(media) === part)
    if (!picture) return part.trim() === "" ? [] : [{ type: "text", text: part }]
    return [{ type: "image", source: { media_type: picture.media_type, path: `${blobRoot}${blobPath(picture)}` } }]
  })
}

const parsed = (json: string | null): unknown => (json === null ? undefined : parseJson(json))
export const unlessEmpty = <A>(list: ReadonlyArray<A>) => (list.length > 0 ? list : undefined)
const timeOf = (instant: number | null) => (instant === null ? undefined : isoTime(instant))

const resultOf = (result: ResultRow, step: WholeStep, context: StepContext): JsonObject | undefined => {
  const detail = objectOf(parsed(result.detail))
  const { is_error, exit_code, interrupted } = result
  const references =
    detail.subagent_trajectory_ref ?? context.subagentsOf(result).map((trajectory_id) => ({ trajectory_id }))
  return present({
    source_call_id: step.calls.find(({ tool_use_id }) => tool_use_id === result.tool_use_id)?.tool_use_id,
    content: detail.content ?? (contentOf(resultText(result), result.images, context.blobRoot) || undefined),
    subagent_trajectory_ref: unlessEmpty(objectsOf(references)),
    extra: present({
      ...objectOf(detail.extra),
      ...{ is_error, exit_code, interrupted, images: parsed(result.images), timestamp: timeOf(result.result_ts) },
    }),
  })
}

/** What a response's price depends on and `extra` does not say, so that the trajectory costs the same when it is imported. */
const chargesUnreported = (response: BilledResponse, extra: JsonObject): JsonObject | undefined => {
  const { tier, region, searches, cache_creation, cache_creation_1h } = response
  return present({
    service_tier: tier === tierOf(extra) ? undefined : tier,
    inference_geo: region === regionOf(extra) ? undefined : region,
    cache_creation_input_tokens: cache_creation > cacheWritesOf(extra) ? cache_creation : undefined,
    cache_creation:
      cache_creation_1h > 0 ? (extra.cache_creation ?? { ephemeral_1h_input_tokens: cache_creation_1h }) : undefined,
    server_tool_use:
      searches > searchesOf(extra) ? { ...objectOf(extra.server_tool_use), web_search_requests: searches } : undefined,
  })
}

/** An imported step keeps the cost that its own trajectory gave. */
const metricsOf = (step: WholeStep, detail: JsonObject, prices: PriceList): JsonObject | undefined => {
  const { prompt_tokens, completion_tokens, cached_tokens, is_copy, response } = step
  if ((prompt_tokens === null && !response) || is_copy) return undefined
  const cost = stepCost(step, prices)
  const cost_usd = cost === undefined ? undefined : roundedCost(cost)
  const given = objectOf(detail.metrics)
  const reported = objectOf(given.extra)
  const extra = present({ ...reported, ...(response && chargesUnreported(response, reported)) })
  return present({ prompt_tokens, completion_tokens, cached_tokens, cost_usd, ...given, extra })
}

/** One step as ATIF. */
export const atifStep = (step: WholeStep, step_id: number, context: StepContext): JsonObject => {
  const detail = objectOf(parsed(step.detail))
  const calls = step.calls.map(({ tool_use_id, tool_name, input, extra }) =>
    present({ tool_call_id: tool_use_id, function_name: tool_name, arguments: parsed(input), extra: parsed(extra) }),
  )
  const results = step.results.map((result) => resultOf(result, step, context)).filter(isObject)
  const agentFields = {
    model_name: step.model_name,
    reasoning_effort: detail.reasoning_effort,
    reasoning_content: step.llm_call_count === 0 ? undefined : step.reasoning,
    tool_calls: unlessEmpty(calls),
    metrics: metricsOf(step, detail, context.prices),
  }
  return {
    ...present({
      step_id,
      timestamp: timeOf(step.ts),
      source: step.source,
      message: detail.message ?? contentOf(step.message, step.images, context.blobRoot),
      ...(step.source === "agent" ? agentFields : {}),
      observation: results.length > 0 ? { results } : undefined,
      is_copied_context: step.is_copy || undefined,
      llm_call_count: step.llm_call_count,
    }),
    extra: present({
      source_uuids: parsed(step.source_uuids),
      is_sidechain: step.is_sidechain,
      agent_id: step.agent_id,
      images: parsed(step.images),
      is_compact_summary: step.is_compact_summary || undefined,
      is_abandoned: step.is_abandoned || undefined,
      context_management: step.is_compact_summary ? { type: "compaction", boundary: "replace" } : undefined,
      ...objectOf(detail.extra),
    }),
  }
}
