// Counts each response once, by the rules that `corpus/committing/` applies in SQL. A test holds the two together.

import type { PriceList } from "../../../model/mod.ts"
import { groupBy, unique } from "../../../platform/mod.ts"
import type { ResponseRow, Usage } from "../../convert/rows.ts"
import { startOf } from "../../corpus/committing/cost-states.ts"
import { isInTotals, type Recorded, reconcile, tokensIn } from "../../rules/reconcile.ts"
import { totalOf } from "../../rules/sums.ts"
import type { Slice } from "../slices.ts"
import type { Spent } from "../spent.ts"
import type { Tail } from "./tail.ts"

/** Each session's transcripts, its subagents' among them. */
export type Sessions = ReadonlyMap<string, ReadonlyArray<Tail>>

interface Copy {
  readonly row: ResponseRow
  readonly session: string
  readonly tail: Tail
}

const promptOf = ({ input, cache_read, cache_creation }: Usage): number => input + cache_read + cache_creation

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
const originalFirst = ({ row: a, tail: ofA }: Copy, { row: b, tail: ofB }: Copy): number =>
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
const borrowedAmong = (copies: ReadonlyArray<Copy>, tails: ReadonlyArray<Tail>): ((copy: Copy) => boolean) => {
  const threads = new Set(tails.map(({ origin }) => origin.subagent ?? origin.session))
  const hasForks = tails.some(({ forkedFrom }) => forkedFrom !== undefined)
  const starts = new Set(hasForks ? copies.map(({ row }) => row.key.replace(/#.*/, "#")) : [])
  return ({ row, tail: { forkedFrom } }) =>
    forkedFrom !== undefined &&
    (row.parent_key !== null && threads.has(forkedFrom) ? starts.has(row.parent_key) : row.is_inherited)
}

const statesOf = (sessions: Sessions) =>
  [...sessions]
    .flatMap(([session_id, tails]) =>
      tails.flatMap(({ parts }) =>
        [...parts.values()].flatMap(({ states }) => states.map((state) => ({ ...state, session_id }))),
      ),
    )
    .sort((a, b) => a.at - b.at || tokensIn(a.totals) - tokensIn(b.totals))

/** What a session's saved totals add: requests that have no record, and a cost for each response. */
const settled = (
  session: string,
  copies: ReadonlyArray<Copy>,
  originals: ReadonlyMap<Copy, Copy>,
  allStates: ReturnType<typeof statesOf>,
) => {
  const isCopy = (copy: Copy) => originals.has(copy) || (copy.row.is_foreign && !copy.row.is_sidechain)
  const isRepeat = (copy: Copy) =>
    originals.has(copy) && (copy.row.is_sidechain || originals.get(copy)?.session === session)
  const timed = copies
    .flatMap((copy): ReadonlyArray<Recorded & { readonly copy: Copy }> => {
      const { ts, model } = copy.row
      return ts === null || model === null || isRepeat(copy) ? [] : [{ ...copy.row, ts, model, copy }]
    })
    .sort((a, b) => a.ts - b.ts)
  const own = timed.filter(({ copy }) => !isCopy(copy) && isInTotals(copy.row.key))
  const copiedUntil = timed.findLast(({ copy, ts }) => isCopy(copy) && ts <= (own[0]?.ts ?? ts))?.ts
  const parent = copies.find(({ tail }) => tail.forkedFrom)?.tail.forkedFrom
  const ancestors = unique([parent ?? [], timed.flatMap(({ copy }) => originals.get(copy)?.session ?? [])].flat())
  const others = allStates.filter(({ session_id }) => session_id !== session)
  const inherited = others.filter(({ session_id }) => ancestors.includes(session_id))
  const states = allStates.filter(
    ({ session_id, at, totals }) =>
      session_id === session && !inherited.some((it) => it.at === at && tokensIn(it.totals) === tokensIn(totals)),
  )
  const start = states[0] ? startOf(states[0], others, { ancestors, parent }, { own, copiedUntil }) : []
  const { unrecorded, dollars } = reconcile(start, states, own)
  return {
    unrecorded: unrecorded.map((each) => ({ ...each, ts: each.state.at, recorded_usd: dollars.get(each) ?? null })),
    dollars: own.map((each) => [each.copy, dollars.get(each)] as const),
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
  const tails = [...sessions.values()].flat()
  const copies = [...sessions].flatMap(([session, own]) =>
    own.flatMap((tail) =>
      [...tail.parts.values()].flatMap(({ responses }) => responses.map((row): Copy => ({ row, session, tail }))),
    ),
  )
  const originals = originalsOf(copies)
  const isBorrowed = borrowedAmong(copies, tails)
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
    grewAt: Math.max(0, ...tails.map(({ grewAt }) => grewAt)) || undefined,
  }
}
