// What the turn that has just ended paid for a cold cache, straight from its transcript.
import * as Effect from "effect/Effect"
import { loadPrices } from "../../model/mod.ts"
import { statOf } from "../../platform/mod.ts"
import { loadAgent } from "../agents/mod.ts"
import type { ResponseRow } from "../convert/rows.ts"
import { renamedCandidate, sourceFile } from "../corpus/planning/candidates.ts"
import { type Tail, Transcripts } from "../corpus/transcripts.ts"
import type { Response } from "../profile/conversation.ts"
import { coldRewriteSince } from "../profile/warmth.ts"

/** Most turns fit in the shorter. */
const [SHORT_TAIL, LONG_TAIL] = [512_000, 16_000_000]

/** A call that the harness made on the side has its response's key, and more after a plus. */
const isOfConversation = ({ is_sidechain, seq, key }: ResponseRow): boolean =>
  !is_sidechain && seq >= 0 && !/\+.*:/.test(key)

const responseOf = (row: ResponseRow): Response => ({
  ...row,
  at: row.ts,
  prompt: row.input + row.cache_read + row.cache_creation,
  isCopy: false,
  aside: null,
})

/** A turn ends with an answer that calls no tool. */
const endOfTurnBefore = ({ steps, calls }: Tail) => {
  const calling = new Set(calls.map(({ step_seq }) => step_seq))
  const own = steps.filter(({ is_sidechain }) => !is_sidechain)
  return own.slice(0, -1).findLast(({ source, seq }) => source === "agent" && !calling.has(seq))
}

/** Nothing if it paid too little to be worth telling. */
export const coldRewriteOfLastTurn = Effect.fnUntraced(function* (agentName: string, session: string, path: string) {
  const agent = yield* Effect.promise(() => loadAgent(agentName))
  const [transcripts, info] = [yield* Transcripts, yield* statOf(path)]
  // A session that is not saved has no file.
  if (!agent || !info) return undefined
  const size = Number(info.size)
  const file = sourceFile(renamedCandidate(agent, { path, size, mtime: 0 }), session)
  const tail = yield* transcripts.tail(file, agent, SHORT_TAIL).pipe(
    Effect.filterOrElse(
      (short) => size <= SHORT_TAIL || endOfTurnBefore(short) !== undefined,
      () => transcripts.tail(file, agent, LONG_TAIL),
    ),
    // The next report names a file that cannot be read.
    Effect.orElseSucceed(() => undefined),
  )
  if (!tail) return undefined
  const responses = tail.responses.filter(isOfConversation).map(responseOf)
  const start = (endOfTurnBefore(tail)?.ts ?? 0) + 1
  return coldRewriteSince(
    start,
    responses.filter(({ prompt }) => prompt > 0),
    yield* loadPrices,
  )
})
