import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import * as Schema from "effect/Schema"
import type { Redactor, StoreError } from "../../contract/mod.ts"
import { loadRedact, type Redact, type Span, StringOrNull, Strings } from "../../platform/mod.ts"
import { findColumn, Text } from "../../store/mod.ts"
import { NO_OUTCOMES } from "../convert/facts.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { type Diagnosis, diagnose, isRefusal } from "../rules/failure-signature.ts"
import { type Querying, queryViews } from "../sql/views.ts"
import { ALL_TIME, type Selection, selected } from "../storage/selection.ts"
import { selectedIds } from "../storage/sessions.ts"

export const FailureGroup = Schema.Struct({
  signature: Schema.String,
  sessions: Schema.Number,
  /** The latest few of them. */
  session_ids: Strings,
  count: Schema.Number,
  tools: Strings,
  first_seen: StringOrNull,
  last_seen: StringOrNull,
  /** The latest time that it happened. */
  example: Schema.Struct({
    session_id: Schema.String,
    tool_use_id: StringOrNull,
    command: StringOrNull,
    lines: Strings,
  }),
})
export type FailureGroup = typeof FailureGroup.Type

export interface FailedResult {
  readonly session_id: string
  readonly tool_use_id: string | null
  readonly ts: string | null
  readonly tool: string
  readonly command: string | null
  readonly text: string
  /** Where the step that made the call is. */
  readonly piece: number
  readonly step_seq: number | null
}

const COMMAND_CHARACTERS = 200
const SESSIONS_NAMED = 5

/**
 * Failures by signature, newest first. A signature may hold part of a secret, in a shape
 * that no rule would know, so what is shown is diagnosed from text that was redacted first.
 */
export const bySignature = (failures: ReadonlyArray<FailedResult>, redact: Redact) => {
  const diagnoses = new Map<string, Diagnosis>()
  const groups = new Map<string, { readonly lines: ReadonlyArray<string>; readonly members: Array<FailedResult> }>()
  const newestFirst = failures.toSorted((a, b) => Order.string(b.ts ?? "", a.ts ?? ""))
  for (const failure of newestFirst) {
    const { tool, text, command } = failure
    if (isRefusal(text)) continue
    const identity = `${tool}\n${command}\n${text}`
    const diagnosis =
      diagnoses.get(identity) ?? diagnose({ tool, text: redact(text), command: redact(command ?? "") || undefined })
    diagnoses.set(identity, diagnosis)
    const group = groups.get(diagnosis.signature) ?? { lines: diagnosis.lines, members: [] }
    groups.set(diagnosis.signature, group)
    group.members.push(failure)
  }
  return groups
}

/** Those in the most sessions first. */
const groupFailures = (failures: ReadonlyArray<FailedResult>, redact: Redact): ReadonlyArray<FailureGroup> =>
  [...bySignature(failures, redact)]
    .flatMap(([signature, { lines, members }]) =>
      members.slice(0, 1).map(({ session_id, tool_use_id, command, ts }) => ({
        signature,
        sessions: new Set(members.map((member) => member.session_id)).size,
        session_ids: [...new Set(members.map((member) => member.session_id))].slice(0, SESSIONS_NAMED),
        count: members.length,
        tools: [...new Set(members.map(({ tool }) => tool))].sort(),
        first_seen: members.findLast((member) => member.ts !== null)?.ts ?? null,
        last_seen: ts,
        example: { session_id, tool_use_id, command: command && redact(command).slice(0, COMMAND_CHARACTERS), lines },
      })),
    )
    .sort((a, b) => b.sessions - a.sessions || b.count - a.count || (a.signature < b.signature ? -1 : 1))

/** Only this much of each end of an output can bear on its signature. */
const END_CHARACTERS = 50_000

const FAILED_RESULTS = `
  select session_id, tool_use_id, ts, coalesce(tool_name, 'unknown') as tool, command, piece, step_seq,
    if(length(error_text) > ${2 * END_CHARACTERS},
      error_text[:${END_CHARACTERS}] || chr(10) || error_text[-${END_CHARACTERS}:], coalesce(error_text, '')) as text
  from _results
  where is_error and interrupted is not true
    and coalesce(epoch_ms(ts), 0) >= ?::DOUBLE and coalesce(epoch_ms(ts), 0) < ?::DOUBLE
  order by tool_use_id`

/** The failed tool calls of the selected sessions. */
export const failedCalls = Effect.fnUntraced(function* (
  selection: Selection,
  span: Span = ALL_TIME,
): Effect.fn.Return<ReadonlyArray<FailedResult>, CorpusFault, Querying> {
  const failures = yield* queryViews<FailedResult>(FAILED_RESULTS, [String(span.start), String(span.end)])
  const ids = yield* selectedIds(selection)
  const wanted = ids && new Set(ids)
  return failures.filter(({ session_id }) => wanted?.has(session_id) ?? true)
})

/** The agents of the selected sessions that have calls of which nothing says whether they failed. */
export const agentsWithoutOutcomes = (
  selection: Selection,
  { start, end }: Span = ALL_TIME,
): Effect.Effect<ReadonlyArray<string>, StoreError, Corpus> =>
  readCatalog(
    (sql) => findColumn(Text)`
      select distinct agent from sessions
      where ${selected(sql, selection)} and coalesce(ended_at, 0) >= ${start} and coalesce(started_at, 0) < ${end}
        and instr(facts, ${`"${NO_OUTCOMES}"`}) order by agent`,
  )

export const failureGroups = (
  selection: Selection,
  span?: Span,
): Effect.Effect<ReadonlyArray<FailureGroup>, CorpusFault, Querying | Redactor> =>
  Effect.zipWith(failedCalls(selection, span), loadRedact, groupFailures)
