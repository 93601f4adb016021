// A task's requests to the model. Their tokens are in `ui_messages.json`, apart from the messages that they wrote.
import { instantOf, integerOf, type JsonObject, objectOf, parseJson, textOf } from "../../../platform/mod.ts"
import type { Usage } from "../../convert/rows.ts"
import { isUsed } from "../../convert/usage.ts"

export interface Request {
  readonly ts: number | null
  readonly usage: Usage
  readonly shown: JsonObject
  readonly cost: unknown
}

export type UsageOf = (counts: Readonly<Record<"input" | "output" | "reads" | "writes", unknown>>) => Usage

export const requestsIn = (shown: ReadonlyArray<JsonObject>, kinds: RegExp, usageOf: UsageOf): ReadonlyArray<Request> =>
  shown.flatMap((each) => {
    if (!kinds.test(String(each.say))) return []
    const { tokensIn, tokensOut, cacheReads, cacheWrites, cost } = objectOf(parseJson(textOf(each.text) ?? ""))
    const usage = usageOf({ input: tokensIn, output: tokensOut, reads: cacheReads, writes: cacheWrites })
    return isUsed(usage) ? { ts: instantOf(each.ts), usage, shown: each, cost } : []
  })

/** By the place of the message that each request wrote. A request that failed wrote none. */
export const byMessage = (
  requests: ReadonlyArray<Request>,
  messages: ReadonlyArray<JsonObject>,
): ReadonlyMap<number, Request> => {
  const answers = messages.flatMap(({ role, isSummary }, at) => (role === "assistant" && !isSummary ? at : []))
  const placeOf = ({ ts, shown }: Request, nth: number): number | undefined => {
    // Cline notes the last message before the request's own two.
    const before = integerOf(shown.conversationHistoryIndex)
    if (before !== null) return answers.find((at) => at > before && at <= before + 2)
    if (ts === null || !answers.some((at) => messages[at]?.ts)) return answers[nth]
    return answers.find((at) => (instantOf(messages[at]?.ts) ?? 0) >= ts)
  }
  return new Map(requests.map((request, nth) => [placeOf(request, nth) ?? -1, request]))
}
