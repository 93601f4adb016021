import * as Effect from "effect/Effect"
import type { Agent } from "../convert/agent.ts"
import type { SourceFile, Unreadable } from "../corpus/job.ts"
import { type Tail, Transcripts } from "../corpus/transcripts.ts"

/** One picture or long output may fill the shorter. */
const [SHORT_TAIL, LONG_TAIL] = [512_000, 16_000_000]

/** What the end of a transcript tells. More of it is read only if a little was not enough. */
export const fromTail = Effect.fnUntraced(function* <A>(
  file: SourceFile,
  agent: Agent,
  read: (tail: Tail) => A,
  isEnough: (found: A) => boolean,
): Effect.fn.Return<A, Unreadable, Transcripts> {
  const { tail } = yield* Transcripts
  const found = read(yield* tail(file, agent, SHORT_TAIL))
  return isEnough(found) || file.size <= SHORT_TAIL ? found : read(yield* tail(file, agent, LONG_TAIL))
})
