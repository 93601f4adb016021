// Apart from the hook, whose other events need no transcript reader.
import * as Effect from "effect/Effect"
import { SessionReaders } from "../../loop/mod.ts"
import { Prices } from "../../model/mod.ts"
import { compact, dollars } from "../../platform/mod.ts"
import { coldRewriteOfLastTurn } from "../../trace/mod.ts"

/** For the person, when their turn has just paid over a dollar to rewrite a cold cache. */
export const coldCacheNotice = Effect.fnUntraced(function* (agent: string, session: string, transcript: string) {
  const readers = yield* Effect.flatten(SessionReaders)
  const paid = yield* Effect.provide(coldRewriteOfLastTurn(agent, session, transcript), [readers, Prices.layer])
  if (!paid) return undefined
  return `Orlop: the cache had gone cold, so ${compact(paid.tokens)} tokens were paid for again: ${dollars(paid.usd)} at API prices. Run /compact before a break, or /clear for new work.`
})
