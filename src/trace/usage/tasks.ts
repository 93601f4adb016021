// What tasks cost: the responses of their sessions, during the time that each session worked on them.

import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Prices } from "../../model/mod.ts"
import { loadPrices } from "../../model/mod.ts"
import { groupBy, type Span } from "../../platform/mod.ts"
import type { Projects } from "../../project/mod.ts"
import { findAll, Num, Text, TextOrNull } from "../../store/mod.ts"
import type { Corpus } from "../corpus/corpus.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import type { Stint } from "../needs.ts"
import { ALL_TIME } from "../storage/selection.ts"
import type { UsageReport } from "./report.ts"
import { costliestFirst, keyFor, reportOf, type UsageRequest } from "./report.ts"
import { usageSlices } from "./slices.ts"

export const NO_TASK = "(no task)"

const Claim = { session: Text, git_dir: TextOrNull, remote: TextOrNull, task: Text, at: Num }

/** The calls of `orlop task claim` that transcripts show. */
export const claimsSeen = readCatalog(findAll(Claim)`
        select sessions.id as session, git_dir, remote, value ->> 'task' as task, value ->> 'at' as at
        from sessions, json_each(facts, '$.task_claims') where instr(facts, '"task_claims"')`)

/** All of one session's time, cut into its stints and the gaps around them. No moment counts twice. */
const partition = (stints: ReadonlyArray<Stint>, { start, end }: Span) => {
  let from = start
  const parts = stints
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ task, ...stint }) => {
      const gap = { task: NO_TASK, start: from, end: Math.min(end, Math.max(from, stint.start)) }
      from = Math.min(end, Math.max(gap.end, stint.end))
      return [gap, { task, start: gap.end, end: from }]
    })
  return [...parts, { task: NO_TASK, start: from, end }].filter((part) => part.start < part.end)
}

/** A row for each task, and one for the rest, so that they add up to the total. */
export const usageByTask = Effect.fnUntraced(function* (
  stints: ReadonlyArray<Stint>,
  { selection, span = ALL_TIME, split }: UsageRequest,
): Effect.fn.Return<UsageReport, CorpusFault, Corpus | Prices | Projects> {
  const prices = yield* loadPrices
  const slices = yield* readCatalog(
    Effect.gen(function* () {
      const whole = yield* usageSlices({ selection, span, perSession: true, prices })
      const claiming = groupBy(stints, ({ session }) => session)
      const linked = new Set(whole.map(({ session }) => session).filter((session) => claiming.has(session)))
      const parts = [...linked].flatMap((session) =>
        partition(claiming.get(session) ?? [], span).map((part) => ({ ...part, session })),
      )
      const shares = yield* Effect.forEach(parts, ({ task, session, ...during }) =>
        Effect.map(usageSlices({ selection: { sessions: [session] }, span: during, perSession: true, prices }), (own) =>
          own.map((slice) => ({ ...slice, task })),
        ),
      )
      return [
        ...shares.flat(),
        ...whole.flatMap((slice) => (linked.has(slice.session) ? [] : { ...slice, task: NO_TASK })),
      ]
    }),
  )
  const partOf = split && (yield* keyFor(split, undefined, selection, slices))
  const report = reportOf(slices, prices, ({ task }) => task, partOf)
  return { ...report, rows: Arr.partition(costliestFirst(report.rows), ({ key }) => key === NO_TASK).flat() }
})
