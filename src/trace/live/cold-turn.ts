// What the turn that has just ended paid for a cold cache, straight from its transcript.

import * as Effect from "effect/Effect"
import { loadPrices } from "../../model/mod.ts"
import { statOf } from "../../platform/mod.ts"
import { loadAgent } from "../agents/mod.ts"
import { promptSizeOf } from "../convert/caveats.ts"
import type { ResponseRow } from "../convert/rows.ts"
import { renamedCandidate, sourceFile } from "../corpus/planning/candidates.ts"
import type { Tail } from "../corpus/transcripts.ts"
import type { Response } from "../profile/conversation.ts"
import { sideCallOf } from "../profile/side-calls.ts"
import { coldRewriteSince } from "../profile/warmth.ts"
import { fromTail } from "./tail.ts"

const isOfConversation = ({ is_sidechain, seq, key }: ResponseRow): boolean =>
  !is_sidechain && seq >= 0 && sideCallOf(key) === null

const responseOf = (row: ResponseRow): Response => ({
  ...row,
  at: row.ts,
  prompt: promptSizeOf(row),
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
  const info = yield* statOf(path)
  // A session that is not saved has no file.
  if (!agent || !info) return undefined
  const file = sourceFile(renamedCandidate(agent, { path, size: Number(info.size), mtime: 0 }), session)
  const read = (tail: Tail) => ({ rows: tail.responses, turnBefore: endOfTurnBefore(tail) })
  const found = yield* fromTail(file, agent, read, ({ turnBefore }) => turnBefore !== undefined).pipe(
    // The next report names a file that cannot be read.
    Effect.orElseSucceed(() => undefined),
  )
  if (!found) return undefined
  const responses = found.rows.filter(isOfConversation).map(responseOf)
  const start = (found.turnBefore?.ts ?? 0) + 1
  return coldRewriteSince(
    start,
    responses.filter(({ prompt }) => prompt > 0),
    yield* loadPrices,
  )
})
