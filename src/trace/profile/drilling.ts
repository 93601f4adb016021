// What is behind one part of a profile: the sessions that paid for it, and in a session each call's output.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { loadPrices } from "../../model/mod.ts"
import { groupBy, loadRedact, NumberOrNull, type Redact, type Span, StringOrNull, sumOf } from "../../platform/mod.ts"
import type { Entry } from "../convert/outline.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { resultText, type WholeStep } from "../export/step.ts"
import { storedSession } from "../export/stored-session.ts"
import type { Selection } from "../storage/selection.ts"
import type { SessionRecord } from "../storage/sessions.ts"
import type { StoredConversation } from "./conversation.ts"
import { gistOfCall } from "./course.ts"
import { loadConversations } from "./loading.ts"
import { tallyOf } from "./profile.ts"
import type { Kind } from "./tally.ts"

interface Wanted {
  readonly kind: Kind
  /** As a profile shows it, so with any secret redacted. */
  readonly key: string
}

/** A key comes up in many sessions, and is redacted once. */
const matcherFor = ({ kind, key }: Wanted, redact: Redact) => {
  const shown = new Map<string, string>()
  return (part: Wanted): boolean => {
    if (part.kind !== kind) return false
    if (part.key === key || !key.includes("[")) return part.key === key
    if (!shown.has(part.key)) shown.set(part.key, redact(part.key))
    return shown.get(part.key) === key
  }
}

/** Costliest first. `count` is how often it entered the session's context, and `tokens` with how many in all. */
export const sessionsBehind = Effect.fnUntraced(function* (wanted: Wanted, selection: Selection, span?: Span) {
  const [prices, isWanted] = [yield* loadPrices, matcherFor(wanted, yield* loadRedact)]
  const conversations = yield* readCatalog(loadConversations(selection, span))
  const shares = yield* Effect.forEach(
    groupBy(conversations, ({ session }) => session),
    ([session, own]) =>
      Effect.map(tallyOf(own, prices, span), (tally) => {
        const parts = tally.parts().filter(isWanted)
        const sum = (name: "usd" | "count" | "tokens") => sumOf(parts, (part) => part[name])
        return parts.length > 0
          ? [{ session, usd: sum("usd"), count: sum("count"), tokens: Math.round(sum("tokens")) }]
          : []
      }),
  )
  return shares.flat().sort((a, b) => b.usd - a.usd)
})

export const CarriedCall = Schema.Struct({
  /** Null if the transcript does not have the call. */
  step_id: NumberOrNull,
  tool_use_id: StringOrNull,
  tool: StringOrNull,
  gist: StringOrNull,
  tokens: Schema.Number,
  /** What its output cost for as long as it was in the context. */
  usd: Schema.Number,
})
export type CarriedCall = typeof CarriedCall.Type

/** No key holds it. */
const APART = "\0"

/** Gives each tool's output a key of its own, which ends in its place in `outputs`, so that it is charged apart. */
const withOutputsApart = ({ session, parse }: StoredConversation, outputs: Array<Entry>): StoredConversation => ({
  session,
  parse: () => {
    const conversation = parse()
    const outline = conversation.outline.map((entry): Entry => {
      const [seq, kind, key, characters] = entry
      return kind === "tool_output" ? [seq, kind, `${key}${APART}${outputs.push(entry) - 1}`, characters] : entry
    })
    return { ...conversation, outline }
  },
})

/** An outline names no call. An output is that of the latest result before it that has its length and is not taken. */
const callsOf = (outputs: ReadonlyArray<Entry>, steps: ReadonlyArray<WholeStep>) => {
  const results = steps.flatMap((step) => (step.is_sidechain ? [] : step.results.map((result) => ({ step, result }))))
  const free = new Set(results)
  const byLength = groupBy(results, ({ result }) => resultText(result).length)
  const take = (candidates: Readonly<typeof results> | undefined, seq: number) => {
    const earlier = candidates?.filter((each) => free.has(each) && each.step.seq < seq) ?? []
    const found = earlier.find(({ step }) => step === earlier.at(-1)?.step)
    if (found) free.delete(found)
    return found
  }
  const exact = outputs.map(([seq, , , characters]) => take(byLength.get(characters), seq))
  // What is left had a picture, or was too long to store whole.
  return outputs.map(([seq], at) => exact[at] ?? take([...free], seq))
}

/** The calls of one session whose output is a part of the kind `tool_output`. Costliest first. */
export const callsBehind = Effect.fnUntraced(function* (key: string, record: SessionRecord, span?: Span) {
  const redact = yield* loadRedact
  const isWanted = matcherFor({ kind: "tool_output", key }, redact)
  const conversations = yield* readCatalog(loadConversations({ sessions: [record.id] }, span))
  const outputs: Array<Entry> = []
  const apart = conversations.map((each) => withOutputsApart(each, outputs))
  const tally = yield* tallyOf(apart, yield* loadPrices, span)
  const calls = callsOf(outputs, (yield* storedSession(record, "steps")).steps)
  return tally.parts().flatMap(({ kind, key: own, usd, tokens }): ReadonlyArray<CarriedCall> => {
    const [shared = "", place] = own.split(APART)
    if (!isWanted({ kind, key: shared })) return []
    const { step, result } = calls[Number(place)] ?? {}
    const call = step?.calls.find(({ tool_use_id }) => tool_use_id === result?.tool_use_id)
    return [
      {
        ...{ step_id: step?.step_id ?? null, tool_use_id: call?.tool_use_id ?? null, tool: call?.tool_name ?? null },
        ...{ gist: call ? gistOfCall(call.input, redact) : null, tokens: Math.round(tokens), usd },
      },
    ]
  })
})
