// From the corpus to threads.

import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { parseJson } from "../../platform/mod.ts"
import { authorOf, type CorpusFault, openViews, type Querying, type SessionRecord } from "../../trace/mod.ts"
import { outcomeOf } from "../commands.ts"
import { EDIT_TOOL, editsIn, PATCH_FIELDS, PATH_FIELDS } from "../edits.ts"
import type { Happening, Thread } from "./thread.ts"

interface Row {
  readonly session_id: string
  readonly source_id: number
  /** Subagents may share their session's file. */
  readonly subagent: string | null
  readonly step: number
  readonly id: string
  readonly kind: "ran" | "edited" | "agent" | "user"
  readonly command: string | null
  readonly text: string | null
  readonly is_error: boolean | null
  readonly exit_code: number | null
  readonly started: number | null
}

/** Bounds the memory that any number of sessions takes. */
const SESSIONS_AT_ONCE = 250

const firstOf = (fields: ReadonlyArray<string>) =>
  `coalesce(${fields.map((name) => `(input ->> '${name}')`).join(", ")})`

/** Of a long edit, only the files that it names are loaded. */
const FILES_ONLY = `json_object('path', ${firstOf(PATH_FIELDS)},
  'patch', array_to_string(regexp_extract_all(${firstOf(PATCH_FIELDS)}, '(?m)^[*]{3} \\w+ File:.*'), chr(10)))::VARCHAR`

// Whatever a step says comes before the calls that it makes.
const HAPPENINGS = `
  select session_id, source_id, agent_id as subagent, step_id as step, uuid as id, source as kind, null as command,
    message[:2000] as text,
    null as is_error, null as exit_code, null as started, -1 as piece, 0 as n
  from _steps
  where message <> '' and not is_abandoned and is_compact_summary is not true
    and (source = 'agent' or (source = 'user' and not is_sidechain))
  union all
  select session_id, source_id, step_agent, step_id, tool_use_id, 'ran', command[:4000],
    case when length(error_text) > 100000 then error_text[:50000] || chr(10) || error_text[-50000:]
      when is_error then error_text
      when regexp_matches(command, '[|;\\n]') then content[-8000:] end,
    is_error, exit_code, epoch_ms(ts), piece, n
  from _results join _step_ids using (source_id, step_seq)
  where command is not null and interrupted is not true
  union all
  select results.session_id, results.source_id, step_agent, step_id, tool_use_id, 'edited', null,
    if(length(input) < 50000, input, ${FILES_ONLY}), false, null, null,
    results.piece, n
  from _results results join _step_ids using (source_id, step_seq)
  join (select source_id, tool_use_id, input from _calls where regexp_matches(lower(tool_name), '${EDIT_TOOL}'))
    using (source_id, tool_use_id)
  where is_error is not true
  order by source_id, step, piece, n`

/** What a person typed when they turned a command down. */
const REASON =
  /^The user doesn't want[^\n]*?(?:reason for the rejection:|the user said:)\s*(.*?)\s*(?:\n\n\[error\].*)?$/s

const happeningsOf = (row: Row): ReadonlyArray<Happening> => {
  const { step, id, kind, command, text, is_error, exit_code, started } = row
  const said = text ?? ""
  if (kind === "agent") return [{ kind, step, id, text: said }]
  if (kind === "user") return authorOf(said) === "human" ? [{ kind: "person", step, id, text: said }] : []
  if (kind === "edited") return [{ kind, step, id, edits: editsIn(parseJson(said)) }]
  // With neither an exit code nor a verdict, the command was still running.
  const outcome = outcomeOf(command ?? "", is_error ? 1 : (exit_code ?? (is_error === false ? 0 : undefined)), said)
  const output = outcome === "failed" ? said : ""
  const reason = REASON.exec(output)?.[1]
  return [
    { kind, step, id, command: command ?? "", at: started ?? 0, outcome, output, hasExitCode: exit_code !== null },
    ...(reason ? [{ kind: "person", step, id, text: reason } as const] : []),
  ]
}

/** Hands each thread of the sessions to `read`, and gathers what that finds. */
export const readThreads = <A>(
  sessions: ReadonlyArray<SessionRecord>,
  read: (thread: Thread, session: SessionRecord) => ReadonlyArray<A>,
): Effect.Effect<ReadonlyArray<A>, CorpusFault, Querying> =>
  Effect.forEach(Arr.chunksOf(sessions, SESSIONS_AT_ONCE), (some) =>
    Effect.gen(function* () {
      const views = yield* openViews([HAPPENINGS], { sessions: some.map(({ id }) => id) })
      const byThread = Arr.groupBy(yield* views.rows<Row>(HAPPENINGS), (row) => `${row.source_id} ${row.subagent}`)
      return Object.values(byThread).flatMap((rows) => {
        const session = some.find(({ id }) => id === rows[0].session_id)
        return session ? read(rows.flatMap(happeningsOf), session) : []
      })
    }).pipe(Effect.scoped),
  ).pipe(Effect.map((lists) => lists.flat()))
