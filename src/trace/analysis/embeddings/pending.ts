import * as Effect from "effect/Effect"
import { type Corpus, readCatalog } from "../../corpus/corpus.ts"
import { OF_SESSIONS } from "../../sql/duckdb.ts"
import { openViews } from "../../sql/views.ts"
import type { SessionVersion } from "../checkpoints.ts"
import { type StepKey, storedSteps } from "./store.ts"

export interface Step extends StepKey {
  readonly ts: number | null
  readonly source: string
  readonly text: string
}

const SHORTEST_TEXT = 32

const STEPS = `
  select session_id, uuid, step_id, md5(message) as text_hash, epoch_ms(ts) as ts, source, message as text from _steps
  where not is_copy and length(message) >= ${SHORTEST_TEXT} and ${OF_SESSIONS}`

/**
 * Hands over those steps of the sessions that are new or whose text changed, or `all` of them. Gives the stored steps
 * that their sessions no longer have, and those whose text is the same under another number.
 */
export const scanPendingSteps = Effect.fnUntraced(function* (
  sessions: ReadonlyArray<SessionVersion>,
  { all, newestFirst }: { readonly all: boolean; readonly newestFirst: boolean },
  each: (steps: ReadonlyArray<Step>) => Effect.Effect<unknown, never, Corpus>,
) {
  if (sessions.length === 0) return { gone: [], moved: [] }
  const ids = sessions.map(({ id }) => id)
  const keyOf = ({ session_id, uuid }: StepKey) => `${session_id}\n${uuid}`
  const stored = all ? [] : yield* readCatalog(storedSteps(ids))
  const unseen = new Map(stored.map((step) => [keyOf(step), step]))
  const moved: Array<readonly [number, number]> = []

  const isPending = (step: Step) => {
    const known = unseen.get(keyOf(step))
    unseen.delete(keyOf(step))
    if (known && known.step_id !== step.step_id) moved.push([known.id, step.step_id])
    return known?.text_hash !== step.text_hash
  }
  const views = yield* openViews([STEPS])
  yield* views.batches(
    newestFirst ? `${STEPS} order by ts desc, uuid` : STEPS,
    [JSON.stringify(ids)],
    (steps: ReadonlyArray<Step>) => each(steps.filter(isPending)),
  )
  return { gone: Array.from(unseen.values(), ({ id }) => id), moved }
}, Effect.scoped)
