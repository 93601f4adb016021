// Counts each response once, by the rules that `corpus/committing/` applies in SQL. A test holds the two together.

import type { PriceList } from "../../../model/mod.ts"
import { groupBy, unique } from "../../../platform/mod.ts"
import { promptOf, type ResponseRow } from "../../convert/rows.ts"
import { oldestFirst, reconcileSession, type SessionResponse, type SessionState } from "../../rules/saved-totals.ts"
import { totalOf } from "../../rules/sums.ts"
import type { Slice } from "../slices.ts"
import type { Spent } from "../spent.ts"
import type { Tally } from "./tally.ts"

/** Each session's transcripts, its subagents' among them. */
export type Sessions = ReadonlyMap<string, ReadonlyArray<Tally>>

interface Copy {
  readonly row: ResponseRow
  readonly session: string
  readonly tally: Tally
}

/** Whether two records with one id are of two responses, as they are behind some relays. */
const areTwo = (one: ResponseRow, other: ResponseRow): boolean => {
  if (one.instance === null || other.instance === null || one.instance === other.instance || one.ts === other.ts)
    return false
  const [size, otherSize] = [promptOf(one), promptOf(other)]
  const areOwn = [one, other].every((row) => !row.is_foreign && !row.is_sidechain)
  return (size !== otherSize && Math.min(size, otherSize) > 0) || (areOwn && !/^[^+]*\d/.test(one.key))
}

const byResponse = (sameKey: ReadonlyArray<Copy>): Iterable<ReadonlyArray<Copy>> =>
  sameKey.length > 1 && sameKey.some(({ row }) => row.is_key_reused || sameKey.some((other) => areTwo(row, other.row)))
    ? groupBy(sameKey, ({ row }) => row.instance ?? "").values()
    : [sameKey]

/** An early line of a response holds a partial count, so the largest output comes first. */
const originalFirst = ({ row: a, tally: ofA }: Copy, { row: b, tally: ofB }: Copy): number =>
  b.output - a.output ||
  Number(a.is_inherited) - Number(b.is_inherited) ||
  (a.ts ?? Number.MAX_VALUE) - (b.ts ?? Number.MAX_VALUE) ||
  Number(a.is_foreign) - Number(b.is_foreign) ||
  Number(a.is_sidechain) - Number(b.is_sidechain) ||
  (ofA.began ?? 0) - (ofB.began ?? 0) ||
  Number(ofA.forkedFrom !== undefined) - Number(ofB.forkedFrom !== undefined)

/** For each copy, the one that counts in its place. */
const originalsOf = (copies: ReadonlyArray<Copy>): ReadonlyMap<Copy, Copy> => {
  const originals = new Map<Copy, Copy>()
  for (const sameKey of groupBy(copies, ({ row }) => row.key).values()) {
    for (const same of byResponse(sameKey)) {
      const [original, ...others] = same.toSorted(originalFirst)
      if (original) for (const copy of others) originals.set(copy, original)
    }
  }
  return originals
}

/** A fork's response is its parent's if the parent has it too. Without the parent, the fork's own record decides. */
const borrowedAmong = (copies: ReadonlyArray<Copy>, tallies: ReadonlyArray<Tally>): ((copy: Copy) => boolean) => {
  const threads = new Set(tallies.map(({ origin }) => origin.subagent ?? origin.session))
  const hasForks = tallies.some(({ forkedFrom }) => forkedFrom !== undefined)
  const starts = new Set(hasForks ? copies.map(({ row }) => row.key.replace(/#.*/, "#")) : [])
  return ({ row, tally: { forkedFrom } }) =>
    forkedFrom !== undefined &&
    (row.parent_key !== null && threads.has(forkedFrom) ? starts.has(row.parent_key) : row.is_inherited)
}

const statesOf = (sessions: Sessions) =>
  [...sessions]
    .flatMap(([session_id, tallies]) =>
      tallies.flatMap(({ parts }) =>
        [...parts.values()].flatMap(({ states }) => states.map((state) => ({ ...state, session_id }))),
      ),
    )
    .sort(oldestFirst)

/** Gives `reconcileSession` what the catalog would, and its answer in terms of the copies. */
const settled = (
  session: string,
  copies: ReadonlyArray<Copy>,
  originals: ReadonlyMap<Copy, Copy>,
  states: ReadonlyArray<SessionState>,
) => {
  const isCopy = (copy: Copy) => originals.has(copy) || (copy.row.is_foreign && !copy.row.is_sidechain)
  const isRepeat = (copy: Copy) =>
    originals.has(copy) && (copy.row.is_sidechain || originals.get(copy)?.session === session)
  const timed = copies
    .flatMap((copy): ReadonlyArray<SessionResponse & { readonly copy: Copy }> => {
      const { ts, model } = copy.row
      return ts === null || model === null || isRepeat(copy) ? [] : [{ ...copy.row, ts, model, copy }]
    })
    .sort((a, b) => a.ts - b.ts)
  const parent = copies.find(({ tally }) => tally.forkedFrom)?.tally.forkedFrom
  const ancestors = unique([parent ?? [], timed.flatMap(({ copy }) => originals.get(copy)?.session ?? [])].flat())
  const { unrecorded, dollars } = reconcileSession(session, {
    ancestry: { ancestors, parent },
    states,
    responses: timed,
    isCopy: ({ copy }) => isCopy(copy),
  })
  return {
    unrecorded: unrecorded.map((each) => ({ ...each, ts: each.state.at, recorded_usd: dollars.get(each) ?? null })),
    dollars: timed.map((each) => [each.copy, dollars.get(each)] as const),
  }
}

type Request = Omit<Slice, "session" | "at" | "prompt" | "responses"> & { readonly ts: number | null }

const sliceOf = (request: Request, recorded_usd: number | null): Slice => {
  const { ts, model, tier, region, searches, input, output, cache_read, cache_creation, cache_creation_1h } = request
  const prompt = promptOf(request)
  // Spelled out, since this runs for every response and spreading takes several times as long.
  return {
    session: "",
    at: ts,
    responses: 1,
    prompt,
    model,
    tier,
    region,
    searches,
    recorded_usd,
    input,
    output,
    cache_read,
    cache_creation,
    cache_creation_1h,
  }
}

export const spentBy = (sessions: Sessions, prices: PriceList): Spent => {
  const tallies = [...sessions.values()].flat()
  const copies = [...sessions].flatMap(([session, own]) =>
    own.flatMap((tally) =>
      [...tally.parts.values()].flatMap(({ responses }) => responses.map((row): Copy => ({ row, session, tally }))),
    ),
  )
  const originals = originalsOf(copies)
  const isBorrowed = borrowedAmong(copies, tallies)
  const states = statesOf(sessions)
  const settlements = unique(states.map(({ session_id }) => session_id)).map((session) => {
    const own = copies.filter((copy) => copy.session === session)
    return settled(session, own, originals, states)
  })
  const dollars = new Map(settlements.flatMap((each) => each.dollars))
  const slices = [
    ...copies
      .filter((copy) => !originals.has(copy) && !isBorrowed(copy))
      .map((copy) => sliceOf(copy.row, dollars.get(copy) ?? copy.row.recorded_usd)),
    ...settlements.flatMap(({ unrecorded }) => unrecorded.map((each) => sliceOf(each, each.recorded_usd))),
  ]
  const total = totalOf(slices, prices)
  return {
    usd: total.priced_cost_usd,
    tokens: total.input + total.output + total.cache_creation + total.cache_read,
    responses: total.responses,
    unpriced: total.unpriced_models,
    sessions: [...sessions.keys()].sort(),
    grewAt: Math.max(0, ...tallies.map(({ grewAt }) => grewAt)) || undefined,
  }
}
