import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { Feedback } from "../../contract/mod.ts"
import { inRealTime } from "../../platform/mod.ts"
import type { CorpusFault } from "../errors.ts"
import type { CorpusPlace } from "./corpus.ts"
import { Corpus, inCorpus } from "./corpus.ts"
import type { Materializing } from "./materialize.ts"
import { materialize, type PassOptions, type PassReport } from "./materialize.ts"

const SHORTEST_PAUSE_MS = 1000
/** The pause is this many times as long as looking took, which keeps an idle watcher to a small share of a core. */
const IDLE_RATIO = 50
const LONGEST_PAUSE_MS = 30_000

/** How the last pass went: why it failed, if it did, and how many files it could not read. */
export interface LastPass {
  readonly fault: string | undefined
  readonly unreadable: number
}

/** What a watcher does between two passes, given the usual pause. One that hears of changes can end it early. */
export class BetweenPasses extends Context.Reference<BetweenPasses>()("orlop/BetweenPasses", {
  defaultValue: (): ((pauseMs: number, last: LastPass) => Effect.Effect<void>) => Effect.sleep,
}) {}

/**
 * Reads transcripts as they grow, until it is interrupted. It polls: file events are lost on network drives, and
 * the folders may not exist yet. A pass that fails is reported once and tried again.
 */
export const watchTranscripts = Effect.fnUntraced(function* (
  options: PassOptions,
  onNews: (report: PassReport) => Effect.Effect<unknown>,
): Effect.fn.Return<never, never, Materializing | CorpusPlace> {
  const { warn } = yield* Feedback
  const wait = yield* BetweenPasses
  // Opened anew each time, since a rebuild or a restore puts another catalog in its place.
  const pass = inCorpus((yield* Corpus).root, "write")(materialize(options))
  let pause = SHORTEST_PAUSE_MS
  let lastFault: string | undefined
  let unreadable = 0
  const failed = ({ message }: CorpusFault) => {
    const isNew = message !== lastFault
    lastFault = message
    return isNew ? warn(message) : Effect.void
  }
  const passed = (report: PassReport) => {
    lastFault = undefined
    unreadable = report.unreadable.length
    if (report.files_read > 0) return onNews(report)
    pause = Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, report.total_seconds * 1000 * IDLE_RATIO))
    return Effect.void
  }
  return yield* Effect.forever(
    Effect.zipRight(
      inRealTime(Effect.suspend(() => wait(pause, { fault: lastFault, unreadable }))),
      Effect.matchEffect(pass, { onFailure: failed, onSuccess: passed }),
    ),
  )
})
