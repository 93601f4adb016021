import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { notReadField, operation } from "../../contract/mod.ts"
import { costText, loadPrices, SOME_NOT_RECORDED, Totals } from "../../model/mod.ts"
import {
  compact,
  DAY_MS,
  dateIn,
  dollars,
  inRealTime,
  isoTime,
  localTime,
  Machine,
  MINUTE_MS,
  objectOf,
  oneLine,
  parseJson,
  type Span,
  StringOrNull,
  textOf,
  textOfFile,
} from "../../platform/mod.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { corpusErrors } from "../errors.ts"
import { Warmth, warmthOf } from "../profile/warmth.ts"
import { BLOCK_MS, blockKey, periodKey } from "../rules/periods.ts"
import { totalOf } from "../rules/sums.ts"
import type { Selection } from "../storage/selection.ts"
import { totalsIn } from "../usage/report.ts"
import { SLOT_MS, usageSlices } from "../usage/slices.ts"
import { answering, readerFields } from "./shared.ts"

const STDIN_PATIENCE_MS = 300
/** A window's start depends on the use before it, back to the last five-hour pause. */
const HISTORY_MS = 14 * DAY_MS

/** What Claude Code tells its status line, if it is the caller. */
const harnessInput = Effect.gen(function* () {
  const { interactive, stdin } = yield* Machine
  if (interactive) return {}
  const bytes = yield* Effect.orElseSucceed(
    inRealTime(Effect.timeout(stdin, STDIN_PATIENCE_MS)),
    () => new Uint8Array(),
  )
  return objectOf(parseJson(new TextDecoder().decode(bytes)))
})

/**
 * Claude Code asks after every message, and a look at all transcripts takes longer the more there are. So the others
 * are looked at only this often.
 */
const WHOLE_LOOK_MS = 30_000

/** Notes that one is being made now, if it is due. */
const isWholeLookDue = Effect.gen(function* () {
  const [{ home }, { join }, fs, now] = yield* Effect.all([Machine, Path, FileSystem, Clock.currentTimeMillis])
  const note = join(home, "statusline.looked")
  if (Math.abs(now - Number.parseInt(yield* textOfFile(note), 10)) < WHOLE_LOOK_MS) return false
  yield* Effect.ignore(fs.writeFileString(note, String(now), { mode: 0o600 }))
  return true
})

const spendOf = Effect.fnUntraced(function* (session: string | null, model: unknown) {
  const prices = yield* loadPrices
  const now = yield* Clock.currentTimeMillis
  const span = { start: now - HISTORY_MS - (now % SLOT_MS), end: now - (now % SLOT_MS) + SLOT_MS }
  const slicesOf = (selection: Selection, span?: Span) =>
    readCatalog(usageSlices({ selection, span, perSession: false, prices }))
  const recent = yield* slicesOf({}, span)
  const own = session && (yield* slicesOf({ sessions: [session] }))
  // The window is a limit of Claude's plans, so only its use counts.
  const claude = yield* slicesOf({ agent: "claude-code" }, span)
  const [dayOf, blockOf] = [periodKey("day", undefined), blockKey(claude)]
  const open = claude.filter((slice) => Date.parse(blockOf(slice)) + BLOCK_MS > now)
  const end = open[0] && Date.parse(blockOf(open[0])) + BLOCK_MS
  const spent = (slices: typeof recent) => totalsIn(totalOf(slices, prices))
  return {
    model: textOf(objectOf(model).display_name),
    session: own ? spent(own) : null,
    today: spent(recent.filter((slice) => dayOf(slice) === dateIn(now, undefined))),
    block: end
      ? {
          ...spent(open),
          ends_at: isoTime(end),
          minutes_left: Math.ceil((end - now) / MINUTE_MS),
        }
      : null,
    context: session ? yield* readCatalog(warmthOf(session, prices, now)) : null,
  }
})

export const traceStatusline = operation({
  path: "trace statusline",
  description: "print one line of spend, for Claude Code's status line: this session, today, this five-hour window",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct(readerFields),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({
    model: StringOrNull,
    session: Schema.NullOr(Totals),
    today: Totals,
    block: Schema.NullOr(Schema.Struct({ ...Totals.fields, ends_at: Schema.String, minutes_left: Schema.Number })),
    context: Schema.NullOr(Warmth),
    ...notReadField,
  }),
  errors: [...corpusErrors],
  run: Effect.fnUntraced(function* (input) {
    const { session_id, model } = yield* harnessInput
    const session = textOf(session_id)
    const isQuick = session !== null && input.refresh && !(yield* isWholeLookDue)
    const only = isQuick ? { agent: "claude-code", ofSession: session } : undefined
    return yield* answering({ ...input, patienceMs: 0, only })(spendOf(session, model))
  }),
  // It exits 0 even when it is behind, since Claude Code shows nothing of a command that does not.
  render: ({ model, session, today, block, context, not_read }) =>
    [
      model && oneLine(model),
      session && `${costText(session)} session`,
      `${costText(today)} today`,
      block
        ? `${costText(block)} block (${Math.floor(block.minutes_left / 60)}h ${block.minutes_left % 60}m left)`
        : "no open block",
      context && `${compact(context.tokens)} context`,
      context?.cold_at && (context.is_cold ? "cache is cold" : `cache cold at ${localTime(context.cold_at).slice(11)}`),
      context?.rewrite_usd && `just paid ${dollars(context.rewrite_usd)} to rewrite a cold cache`,
      [session, today, block].some((each) => each && each.recorded_cost_usd > 0) && "~ as the agent recorded",
      today.cost_usd === null && today.unknown_tokens && SOME_NOT_RECORDED,
      not_read && "not all read",
    ]
      .filter(Boolean)
      .join(" | "),
})
