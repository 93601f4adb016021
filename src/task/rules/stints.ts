import * as Schema from "effect/Schema"
import { groupBy, isoTime, MINUTE_MS, StringOrNull } from "../../platform/mod.ts"

const Instant = Schema.String.pipe(Schema.filter((text) => !Number.isNaN(Date.parse(text)) || "must be a time"))

export const SessionClaim = Schema.Struct({ task: Schema.String, session: Schema.String, at: Instant })
export type SessionClaim = typeof SessionClaim.Type

/** The time during which a session's spending counts towards a task. */
export const Stint = Schema.Struct({
  task: Schema.String,
  session: Schema.String,
  from: Schema.String,
  /** Null while it goes on. */
  until: StringOrNull,
})
export type Stint = typeof Stint.Type

/** Choosing a task and summing it up are part of it. */
const MARGIN_MS = 5 * MINUTE_MS

/**
 * A stint runs from a claim until the task is let go, or the session claims another. One session's stints never
 * overlap. A claim may be known in several ways, and counts once.
 */
export const stintsOf = (
  claims: ReadonlyArray<SessionClaim>,
  endings: ReadonlyArray<{ readonly task: string; readonly at: string }>,
): ReadonlyArray<Stint> => {
  const endingsOf = groupBy(endings, ({ task }) => task)
  return [...groupBy(claims, ({ session }) => session)].flatMap(([session, own]) => {
    const ordered = own.map((claim) => ({ ...claim, at: Date.parse(claim.at) })).sort((a, b) => a.at - b.at)
    const spans: Array<{ task: string; from: number; until: number }> = []
    for (const [index, { task, at }] of ordered.entries()) {
      const ends = (endingsOf.get(task) ?? []).map((ending) => Date.parse(ending.at)).filter((end) => end >= at)
      const until = Math.min(Math.min(...ends) + MARGIN_MS, ordered[index + 1]?.at ?? Number.POSITIVE_INFINITY)
      const last = spans.at(-1)
      const from = Math.max(at - MARGIN_MS, last?.until ?? 0)
      if (last?.task === task && last.until === from) last.until = until
      else spans.push({ task, from, until })
    }
    return spans.map(({ task, from, until }) => ({
      task,
      session,
      from: isoTime(from),
      until: Number.isFinite(until) ? isoTime(until) : null,
    }))
  })
}
