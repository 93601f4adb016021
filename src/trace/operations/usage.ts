import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, optional, withDefault } from "../../contract/mod.ts"
import { costText, PriceGaps, priceGapLines, Totals } from "../../model/mod.ts"
import { columns, grouped, isoTime, minuteIn, parseZone, StringOrNull } from "../../platform/mod.ts"
import { Freshness } from "../corpus/freshness.ts"
import { Stints } from "../needs.ts"
import { lastMaterialized, shortId } from "../storage/sessions.ts"
import { countText, nothingFound, recordedColumn, tableOf, unknownColumns } from "../text/reports.ts"
import { usageByMachine } from "../usage/machines.ts"
import { GROUPINGS, SPLITS, SplitRow, usageReport } from "../usage/report.ts"
import { usageByTask } from "../usage/tasks.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

const TOKENS = ["input", "output", "cache_creation", "cache_read"] as const
const FIGURES = [...TOKENS, "cost_usd"] as const

export const traceUsage = operation({
  path: "trace usage",
  description: "report tokens and cost, counting each model response once",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct({
    by: withDefault(
      Schema.Literal(...GROUPINGS, "task", "machine"),
      "day",
      "what a row is; a block is a five-hour window",
    ),
    split: optional(Schema.Literal(...SPLITS), "also break each row down by this"),
    timezone: optional(Schema.String, "the zone of days and dates, such as UTC (default: this machine's)"),
    ...filterFields,
  }),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({
    rows: Schema.Array(SplitRow),
    total: Totals,
    ...PriceGaps.fields,
    /** When the corpus was last known to be up to date. */
    as_of: StringOrNull,
    ...notReadField,
  }),
  errors: filterErrors,
  run: (input) =>
    Effect.gen(function* () {
      const filters = { split: input.split, ...(yield* filtersOf(input)) }
      const report =
        input.by === "task"
          ? yield* usageByTask(yield* (yield* Stints).load, filters)
          : input.by === "machine"
            ? yield* usageByMachine(filters)
            : yield* usageReport({ by: input.by, ...filters })
      const { at } = yield* Freshness
      return { ...report, as_of: at === null ? yield* lastMaterialized : isoTime(at) }
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ rows }) =>
    rows.some(({ parts }) => parts)
      ? tableOf(
          rows.flatMap(({ key, parts = [] }) => parts.map((part) => ({ ...part, key, part: part.key }))),
          ["key", "part", ...FIGURES, ...recordedColumn(rows), ...unknownColumns(rows)],
        )
      : tableOf(rows, ["key", ...FIGURES, ...recordedColumn(rows), ...unknownColumns(rows)]),
  render: ({ rows, total, as_of, ...gaps }, style, { by, timezone, corpus_root }) => {
    if (rows.length === 0) return nothingFound("model responses", style, corpus_root)
    const zone = Either.getOrUndefined(parseZone(timezone))
    const label = (key: string) =>
      by === "session" ? shortId(key) : by === "block" && /^\d/.test(key) ? minuteIn(Date.parse(key), zone) : key
    const cells = (row: Totals) => [...TOKENS.map((kind) => countText(row, kind)), costText(row)]
    return [
      ...columns(
        style,
        [
          ...rows.flatMap(({ key, parts = [], ...row }) => [
            [label(key), ...cells(row)],
            ...parts.map((part) => [`  ${part.key}`, ...cells(part)].map(style.dim)),
          ]),
          ["total", ...cells(total)].map(style.bold),
        ],
        {
          header: [by, "input", "output", "cache write", "cache read", "cost"],
          right: [1, 2, 3, 4, 5],
        },
      ),
      total.cache_unsplit !== undefined &&
        style.yellow(
          `${grouped(total.cache_unsplit)} more tokens were read from the cache or written to it; which is not recorded.`,
        ),
      ...priceGapLines(gaps, style),
      as_of !== null && style.dim(`At API prices, from transcripts as of ${minuteIn(Date.parse(as_of), zone)}.`),
      style.next(
        by === "session"
          ? command`trace show ${shortId(rows[0]?.key ?? "")} ${corpusFlag(corpus_root)}`
          : command`trace usage --by session ${corpusFlag(corpus_root)}`,
      ),
    ]
  },
})
