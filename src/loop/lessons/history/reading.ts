// From the corpus to threads.

import * as Effect from "effect/Effect"
import { groupBy } from "../../../platform/mod.ts"
import {
  authorOf,
  type CorpusFault,
  inGroups,
  openViews,
  type Querying,
  responseCosts,
  type SessionRecord,
} from "../../../trace/mod.ts"
import { callOf, NAME_FIELDS, NAMED_TOOL, outcomeOf } from "../../commands.ts"
import { EDIT_TOOL } from "../../edits.ts"
import type { Happening, Thread } from "../thread.ts"

interface Row {
  readonly session_id: string
  readonly source_id: number
  /** Subagents may share their session's file. */
  readonly subagent: string | null
  readonly step: number
  readonly id: string
  readonly kind: "call" | "edited" | "agent" | "user"
  readonly tool: string | null
  readonly command: string | null
  /** The folder that a command named, or the skill or subagent type that a tool did. */
  readonly named: string | null
  readonly text: string | null
  readonly is_error: boolean | null
  readonly exit_code: number | null
  readonly started: number | null
  readonly piece: number
  readonly n: number
}

/** Bounds the memory that any number of sessions takes. Each group opens the corpus anew, so tiny ones go by thousands. */
const STEPS_AT_ONCE = 25_000
const LEAST_STEPS = 5

const NAMED = `coalesce(${["workdir", ...NAME_FIELDS].map((name) => `(input ->> '${name}')`).join(", ")})`

// A step comes before the calls that it makes.
const HAPPENINGS = `
  select session_id, source_id, agent_id as subagent, step_id as step, uuid as id, source as kind, null as tool,
    null as command, null as named, if(source = 'user', message[:2000], null) as text,
    null as is_error, null as exit_code, null as started, piece, seq as n
  from _steps
  where not is_abandoned and is_compact_summary is not true
    and (source = 'agent' or (source = 'user' and message <> '' and not is_sidechain))
  union all
  select session_id, source_id, step_agent, step_id, tool_use_id,
    if(regexp_matches(lower(tool_name), '${EDIT_TOOL}'), 'edited', 'call') as kind, tool_name, command[:4000], named,
    case when length(error_text) > 100000 then error_text[:50000] || chr(10) || error_text[-50000:]
      when is_error then error_text
      when regexp_matches(command, '[|;\\n]')
        then if(length(content) > 8500, content[:500] || chr(10) || content[-8000:], content) end,
    is_error, exit_code, epoch_ms(ts), piece, n
  from _results join _step_ids using (source_id, step_seq)
  left join (
    select source_id, tool_use_id, ${NAMED} as named from _calls
    where regexp_matches(tool_name, '${NAMED_TOOL}$|^(?:exec_command|shell\\w*)$')
  ) using (source_id, tool_use_id)
  where interrupted is not true and (command is not null or regexp_matches(tool_name, '${NAMED_TOOL}$')
    or (is_error is not true and regexp_matches(lower(tool_name), '${EDIT_TOOL}')))
  order by source_id, step, started nulls first, piece, n`

/** What a person typed when they turned a command down. */
const REASON =
  /^The user doesn't want[^\n]*?(?:reason for the rejection:|the user said:)\s*(.*?)\s*(?:\n\n\[error\].*)?$/s

const callsOf = ({
  step,
  id,
  tool,
  command,
  named,
  text,
  is_error,
  exit_code,
  started,
}: Row): ReadonlyArray<Happening> => {
  const output = text ?? ""
  // With neither an exit code nor a verdict, a command was still running. Another tool's result is its verdict.
  const exitCode = is_error ? 1 : (exit_code ?? (is_error === false || command === null ? 0 : undefined))
  const call = command === null ? { command: callOf(tool ?? "", named) } : { command, folder: named ?? undefined }
  const outcome = outcomeOf(call.command, exitCode, output)
  const reason = REASON.exec(outcome === "failed" ? output : "")?.[1]
  return [
    { kind: "ran", step, id, ...call, at: started ?? 0, outcome, output, exitCode },
    ...(reason ? [{ kind: "person", step, id, text: reason } as const] : []),
  ]
}

const happeningsOf = (row: Row, costOf: (piece: number, seq: number) => number): ReadonlyArray<Happening> => {
  const { step, id, kind, text, piece, n } = row
  if (kind === "agent") return [{ kind: "responded", step, id, usd: costOf(piece, n) }]
  if (kind === "user") return authorOf(text ?? "") === "human" ? [{ kind: "person", step, id, text: text ?? "" }] : []
  return kind === "edited" ? [{ kind, step, id }] : callsOf(row)
}

/** Hands the threads of each session to `read`, and gives what that makes of them, in the sessions' order. */
export const readThreads = <A>(
  sessions: ReadonlyArray<SessionRecord>,
  read: (threads: ReadonlyArray<Thread>, session: SessionRecord) => A,
): Effect.Effect<ReadonlyArray<A>, CorpusFault, Querying> =>
  Effect.forEach(
    inGroups(sessions, STEPS_AT_ONCE, ({ steps }) => Math.max(LEAST_STEPS, steps)),
    (some) =>
      Effect.gen(function* () {
        const ids = some.map(({ id }) => id)
        const views = yield* openViews([HAPPENINGS], { sessions: ids })
        const costOf = yield* responseCosts(ids)
        const bySession = groupBy(yield* views.rows<Row>(HAPPENINGS), (row) => row.session_id)
        return yield* Effect.forEach(some, (session) =>
          Effect.sync(() => {
            const threads = groupBy(bySession.get(session.id) ?? [], (row) => `${row.source_id} ${row.subagent}`)
            return read(
              Array.from(threads.values(), (rows) => rows.flatMap((row) => happeningsOf(row, costOf))),
              session,
            )
          }),
        )
      }).pipe(Effect.scoped),
  ).pipe(Effect.map((lists) => lists.flat()))
