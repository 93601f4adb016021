// Codex reports a response's tokens in a `token_usage_record`, in a `token_count` event, or in both.
import { type JsonObject, objectOf, present, textOf, tokensOf } from "../../../platform/mod.ts"
import { ranLocally } from "../../convert/local-models.ts"
import type { Billed, Draft, Fate } from "../../convert/piece.ts"
import { usageOf } from "./content.ts"
import { isTimeOrdered } from "./records.ts"
import { beginStep, type Report, type Rollout } from "./rollout.ts"

const FIELDS = ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]

const stamp = (totals: JsonObject): string => FIELDS.map((field) => tokensOf(totals[field])).join("/")
const size = (totals: JsonObject): number => tokensOf(totals.input_tokens) + tokensOf(totals.output_tokens)

const billedFor = (key: string, counts: JsonObject, tier: string | null): Billed => {
  const { reasoning_output_tokens, total_tokens, cache_write_input_tokens } = counts
  const extra = present({ reasoning_output_tokens, total_tokens, cache_write_input_tokens, service_tier: tier })
  return { key, tier, usage: usageOf(counts), metrics: present({ extra }) }
}

const tierOf = ({ context }: Rollout): string | null =>
  ranLocally(String(context.provider), String(context.model)) ? "local" : textOf(context.service_tier)

/** The parent, while what is read may be a replay of it. Ids that are not ordered by time cannot show where that ends. */
const replayedThread = ({ isReplay, thread, context, parent }: Rollout): string | null =>
  isReplay || !isTimeOrdered(thread) || !isTimeOrdered(String(context.turn_id)) ? parent : null

/** The step of the request that a first report is of. */
const unbilledStep = (rollout: Rollout, from: Report): Draft => {
  const answered = rollout.request?.step.billed ? undefined : rollout.request?.step
  const step = answered ?? beginStep(rollout, "agent")
  rollout.request = answered || from === "record" ? undefined : { step, isAnswered: false, isOver: false }
  return step
}

const stepFor = (rollout: Rollout, counts: JsonObject, from: Report): Draft => {
  const { reported } = rollout.meter
  const earlier = reported?.from !== from && reported?.counts === stamp(counts) ? reported.step : undefined
  const step = earlier ?? unbilledStep(rollout, from)
  rollout.meter.reported = earlier ? undefined : { step, counts: stamp(counts), from }
  return step
}

/**
 * The same event is often written again, so only a change of the total is a response.
 * The total also names the response, which is how a fork's replay is matched with its parent.
 */
export const billEvent = (rollout: Rollout, info: JsonObject): Fate => {
  const { meter } = rollout
  const now = objectOf(info.total_token_usage)
  if (size(now) === 0 || stamp(now) === stamp(meter.totals)) return "dropped"
  const restarted = size(now) < size(meter.totals)
  const before = restarted ? {} : meter.totals
  meter.restarts += Number(restarted)
  meter.totals = now
  if (meter.isParentsTotal) {
    meter.isParentsTotal = false
    return "dropped"
  }
  const growth = Object.fromEntries(FIELDS.map((field) => [field, tokensOf(now[field]) - tokensOf(before[field])]))
  const counts = objectOf(info.last_token_usage ?? growth)
  const parent = replayedThread(rollout)
  // After a compaction, an event with no tokens only says how full the context is.
  if (size(counts) === 0 && parent === null) return "dropped"
  stepFor(rollout, counts, "event").billed = {
    ...billedFor(`${rollout.thread}:${stamp(now)}#${meter.restarts}`, counts, tierOf(rollout)),
    parentKey: parent && `${parent}:${stamp(now)}#`,
  }
  return "converted"
}

/** A response that the running total leaves out, as it does some compactions, keeps its own id as its key. */
export const billRecord = (rollout: Rollout, record: JsonObject): Fate => {
  const { meter } = rollout
  const counts = objectOf(record.usage)
  const id = textOf(record.response_id)
  const instance = `${record.turn_id}:${stamp(objectOf(record.thread_token_usage ?? counts))}`
  if (size(counts) === 0 || meter.seenRecords.has(`${id} ${instance}`)) return "dropped"
  meter.seenRecords.add(`${id} ${instance}`)
  meter.isParentsTotal = false
  const step = stepFor(rollout, counts, "record")
  step.model = textOf(record.model) ?? step.model ?? null
  step.instance = instance
  step.billed ??= billedFor(id ?? instance, counts, tierOf(rollout))
  return "converted"
}
