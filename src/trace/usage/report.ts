import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type { Prices } from "../../model/mod.ts"
import { loadPrices, type PriceGaps, type PriceList, Totals } from "../../model/mod.ts"
import { groupBy, type Span, type Zone } from "../../platform/mod.ts"
import { Projects, projectOfSession, type Registry } from "../../project/mod.ts"
import { kindsIn, LACKS, type TokenKind } from "../convert/caveats.ts"
import type { Corpus } from "../corpus/corpus.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { UNKNOWN } from "../rules/charge.ts"
import { blockKey, periodKey } from "../rules/periods.ts"
import { type Sum, sumBy, sumsWithTotal } from "../rules/sums.ts"
import type { Selection } from "../storage/selection.ts"
import { listSessions, type SessionRecord } from "../storage/sessions.ts"
import { type Slice, usageSlices } from "./slices.ts"

export const UsageRow = Schema.Struct({ key: Schema.String, ...Totals.fields })
export type UsageRow = typeof UsageRow.Type

const unknownIn = ({ lacking }: Sum) => (lacking === 0 ? {} : { unknown_tokens: kindsIn(lacking) })

export const totalsIn = (sum: Sum): Totals => {
  const count = (kind: TokenKind) => (sum.lacking & ~sum.having & LACKS[kind] ? null : sum[kind])
  const { cache_unsplit, cost_usd, priced_cost_usd, recorded_cost_usd, responses } = sum
  return {
    input: count("input"),
    output: count("output"),
    cache_creation: count("cache_creation"),
    cache_read: count("cache_read"),
    ...(cache_unsplit > 0 && { cache_unsplit }),
    ...unknownIn(sum),
    ...{ cost_usd, priced_cost_usd, recorded_cost_usd, responses },
  }
}

const rowOf = (sum: Sum): UsageRow => ({ key: sum.key, ...totalsIn(sum) })

export const costliestFirst = <A extends Totals>(rows: ReadonlyArray<A>): ReadonlyArray<A> =>
  rows.toSorted((a, b) => b.priced_cost_usd - a.priced_cost_usd || (b.output ?? 0) - (a.output ?? 0))

export const GROUPINGS = ["day", "week", "month", "block", "model", "agent", "project", "session"] as const
type Grouping = (typeof GROUPINGS)[number]

/** The name of a session's project, else its repository, else the folder that it ran in. */
const projectKey = (registry: Registry, { git_dir, remote, cwd, ended_at }: SessionRecord): string =>
  projectOfSession(registry, { git_dir, remote }, ended_at ?? 0)?.name ??
  remote ??
  git_dir?.replace(/[\\/]\.git$/, "") ??
  cwd ??
  UNKNOWN

export const keyFor = Effect.fnUntraced(function* (
  by: Grouping,
  zone: Zone,
  selection: Selection,
  slices: ReadonlyArray<Slice>,
) {
  if (by === "block") return blockKey(slices)
  if (by === "model") return ({ model }: Slice) => model ?? UNKNOWN
  if (by === "session") return ({ session }: Slice) => session
  if (by !== "agent" && by !== "project") return periodKey(by, zone)
  const registry = by === "project" ? yield* (yield* Projects).registry : undefined
  const sessions = yield* listSessions(selection)
  const keys = new Map(
    sessions.map((session) => [session.id, registry ? projectKey(registry, session) : session.agent]),
  )
  return ({ session }: Slice) => keys.get(session) ?? UNKNOWN
})

export const SPLITS = ["model", "agent", "project"] as const

/** A row, with what it is made of if the report was split. */
export const SplitRow = Schema.Struct({ ...UsageRow.fields, parts: Schema.optional(Schema.Array(UsageRow)) })
export type SplitRow = typeof SplitRow.Type

const isBySession = (by: Grouping | undefined): boolean => by === "agent" || by === "project" || by === "session"

export interface UsageReport extends PriceGaps {
  readonly rows: ReadonlyArray<SplitRow>
  readonly total: Totals
}

/** A row for each key, in order of key. With `partOf`, each row is split. */
export const reportOf = <Each extends Slice>(
  slices: ReadonlyArray<Each>,
  prices: PriceList,
  keyOf: (slice: Each) => string,
  partOf: ((slice: Each) => string) | undefined,
): UsageReport => {
  const slicesOf = groupBy(partOf ? slices : [], keyOf)
  const { sums, total } = sumsWithTotal(slices, prices, keyOf)
  const rows = sums.map((sum) => ({
    ...rowOf(sum),
    ...(partOf && { parts: costliestFirst(sumBy(slicesOf.get(sum.key) ?? [], prices, partOf).map(rowOf)) }),
  }))
  return {
    rows,
    total: totalsIn(total),
    ...Struct.pick(total, "unpriced_models", "recorded_models"),
    ...unknownIn(total),
  }
}

export interface UsageRequest {
  readonly split?: (typeof SPLITS)[number]
  readonly selection: Selection
  readonly span?: Span
  readonly zone?: Zone
}

/** Tokens and cost, in order of time or else costliest first. */
export const usageReport = Effect.fnUntraced(function* (
  request: UsageRequest & { readonly by: Grouping },
): Effect.fn.Return<UsageReport, CorpusFault, Corpus | Prices | Projects> {
  const { by, split, selection, span, zone } = request
  const prices = yield* loadPrices
  const perSession = isBySession(by) || isBySession(split)
  const slices = yield* readCatalog(usageSlices({ selection, span, perSession, prices }))
  // Where a window opens depends on the use before it, in the span or not.
  const history = by === "block" && span ? yield* readCatalog(usageSlices({ selection, perSession, prices })) : slices
  const keyOf = yield* keyFor(by, zone, selection, history)
  const report = reportOf(slices, prices, keyOf, split && (yield* keyFor(split, zone, selection, history)))
  return isBySession(by) || by === "model" ? { ...report, rows: costliestFirst(report.rows) } : report
})
