// Codex reports a response's tokens in a `token_usage_record`, in a `token_count` event, or in both.
import { integerOf, type JsonObject, listOf, objectOf, present, textOf, tokensOf } from "../../../platform/mod.ts"
import type { Billed, Draft, Fate } from "../../convert/piece.ts"
import { usageOf } from "./content.ts"
import { MOST_REMEMBERED } from "./records.ts"

const FIELDS = ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]

const stamp = (totals: JsonObject): string => FIELDS.map((field) => tokensOf(totals[field])).join("/")
const size = (totals: JsonObject): number => tokensOf(totals.input_tokens) + tokensOf(totals.output_tokens)

const billedFor = (key: string, counts: JsonObject, tier: string | null): Billed => {
  const { reasoning_output_tokens, total_tokens, cache_write_input_tokens } = counts
  const extra = present({ reasoning_output_tokens, total_tokens, cache_write_input_tokens, service_tier: tier })
  return { key, tier, usage: usageOf(counts), metrics: present({ extra }) }
}

/** Where the converter stands as it reads a report of usage. */
interface Position {
  readonly thread: string
  /** The thread that this one was forked from, while what is read may be a replay of it. */
  replayOf(): string | null
  tier(): string | null
  /** The step of the request that the report is of. */
  stepToBill(from: "record" | "event"): Draft
}

export const meterReader = (remembered: JsonObject, at: Position) => {
  /** The running total as the last event left it. */
  let totals = objectOf(remembered.totals)
  /** How often the counter has started again, since totals may then repeat. */
  let restarts = integerOf(remembered.restarts) ?? 0
  /** A fork that replays nothing may still repeat its parent's last event, before any request of its own. */
  let isParentsTotal = remembered.isParentsTotal === true
  const seenRecords = new Set(listOf(remembered.seenRecords))
  /** The latest response, if only one kind of report has told of it so far. */
  let reported: { readonly step: Draft; readonly counts: string; readonly from: "record" | "event" } | undefined

  const stepFor = (counts: JsonObject, from: "record" | "event"): Draft => {
    const earlier = reported?.from !== from && reported?.counts === stamp(counts) ? reported.step : undefined
    const step = earlier ?? at.stepToBill(from)
    reported = earlier ? undefined : { step, counts: stamp(counts), from }
    return step
  }

  return {
    /**
     * The same event is often written again, so only a change of the total is a response.
     * The total also names the response, which is how a fork's replay is matched with its parent.
     */
    event: (info: JsonObject): Fate => {
      const now = objectOf(info.total_token_usage)
      if (size(now) === 0 || stamp(now) === stamp(totals)) return "dropped"
      const restarted = size(now) < size(totals)
      const before = restarted ? {} : totals
      restarts += Number(restarted)
      totals = now
      if (isParentsTotal) {
        isParentsTotal = false
        return "dropped"
      }
      const growth = Object.fromEntries(FIELDS.map((field) => [field, tokensOf(now[field]) - tokensOf(before[field])]))
      const counts = objectOf(info.last_token_usage ?? growth)
      // After a compaction, an event with no tokens only says how full the context is.
      if (size(counts) === 0 && at.replayOf() === null) return "dropped"
      const parent = at.replayOf()
      stepFor(counts, "event").billed = {
        ...billedFor(`${at.thread}:${stamp(now)}#${restarts}`, counts, at.tier()),
        parentKey: parent && `${parent}:${stamp(now)}#`,
      }
      return "converted"
    },

    /** A response that the running total leaves out, as it does some compactions, keeps its own id as its key. */
    record: (record: JsonObject): Fate => {
      const counts = objectOf(record.usage)
      const id = textOf(record.response_id)
      const instance = `${record.turn_id}:${stamp(objectOf(record.thread_token_usage ?? counts))}`
      if (size(counts) === 0 || seenRecords.has(`${id} ${instance}`)) return "dropped"
      seenRecords.add(`${id} ${instance}`)
      isParentsTotal = false
      const step = stepFor(counts, "record")
      step.model = textOf(record.model) ?? step.model ?? null
      step.instance = instance
      step.billed ??= billedFor(id ?? instance, counts, at.tier())
      return "converted"
    },

    /** The model has begun another response. */
    nextResponse: (): void => {
      reported = undefined
      isParentsTotal = false
    },
    startFromParent: (): void => {
      isParentsTotal = true
    },
    awaitsEvent: (): boolean => reported?.from === "record",
    remembered: (): JsonObject => ({
      totals,
      restarts,
      isParentsTotal,
      seenRecords: [...seenRecords].slice(-MOST_REMEMBERED),
    }),
  }
}
